using System;
using System.Collections.Generic;
using System.Globalization;
using System.Linq;

namespace Laurels
{
    // Converts what Json.Parse returns to the types of a model's properties.
    internal static class Read
    {
        internal static object Any(object value) => value;

        internal static string Text(object value) =>
            value == null ? null : Convert.ToString(value, CultureInfo.InvariantCulture);

        internal static bool Bool(object value) => (bool)value;

        internal static long Long(object value) => (long)value;

        internal static double Double(object value) => Convert.ToDouble(value, CultureInfo.InvariantCulture);

        internal static decimal Decimal(object value) => Convert.ToDecimal(value, CultureInfo.InvariantCulture);

        internal static DateTimeOffset Time(object value) =>
            DateTimeOffset.Parse((string)value, CultureInfo.InvariantCulture);

        internal static T Model<T>(object value) where T : Model, new() =>
            value == null ? null : Laurels.Model.From<T>((Dictionary<string, object>)value);

        internal static Func<object, T?> Optional<T>(Func<object, T> read) where T : struct =>
            value => value == null ? (T?)null : read(value);

        // A field such as `tiebreak` holds one value or a list.
        internal static Func<object, IList<T>> List<T>(Func<object, T> read) =>
            value => (value as List<object> ?? new List<object> { value }).Select(read).ToList();

        internal static Func<object, IDictionary<string, T>> Map<T>(Func<object, T> read) =>
            value => ((Dictionary<string, object>)value).ToDictionary(pair => pair.Key, pair => read(pair.Value));
    }
}
