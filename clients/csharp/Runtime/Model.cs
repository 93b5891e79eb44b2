using System;
using System.Collections;
using System.Collections.Generic;
using System.Linq;

namespace Laurels
{
    /// <summary>
    /// A JSON object with typed properties. A property that was never set is not sent, and one that was set to
    /// null is sent as null.
    /// </summary>
    public abstract class Model
    {
        readonly object gate = new object();
        Dictionary<string, object> fields = new Dictionary<string, object>();
        HashSet<string> oneOrMany;

        /// <summary>The object as JSON, with any fields that this version has no property for.</summary>
        public override string ToString() => Json.Write(this);

        internal static T From<T>(Dictionary<string, object> fields) where T : Model, new()
        {
            var model = new T();
            ((Model)model).fields = fields;
            return model;
        }

        internal Dictionary<string, object> CopyFields()
        {
            lock (gate)
            {
                var copy = new Dictionary<string, object>(fields);
                foreach (string name in oneOrMany ?? Enumerable.Empty<string>())
                    if (copy[name] is IList list && list.Count == 1) copy[name] = list[0];
                return copy;
            }
        }

        internal T Get<T>(string name, Func<object, T> read)
        {
            lock (gate)
            {
                if (!fields.TryGetValue(name, out object value) || value == null) return default(T);
                if (value is T) return (T)value;
                T typed = read(value);
                // Keep a list or an object, so that it is made once and changes to it last.
                if (!(typed is ValueType)) fields[name] = typed;
                return typed;
            }
        }

        internal void Set(string name, object value)
        {
            lock (gate) fields[name] = value;
        }

        // For a field such as `tiebreak`, which holds one value or a list. A list of one is sent as its value.
        internal void SetOneOrMany(string name, object value)
        {
            lock (gate)
            {
                fields[name] = value;
                (oneOrMany = oneOrMany ?? new HashSet<string>()).Add(name);
            }
        }
    }
}
