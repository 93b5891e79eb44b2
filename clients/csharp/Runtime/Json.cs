using System;
using System.Collections;
using System.Collections.Generic;
using System.Globalization;
using System.Text;

namespace Laurels
{
    /// <summary>JSON that keeps every digit of a score. .NET Standard 2.0 has no library that does.</summary>
    public static class Json
    {
        internal const int MaxDepth = 128;

        /// <summary>
        /// Returns null, a bool, a string, a List or a Dictionary of objects, or a number: a long or else a decimal,
        /// or a double if it is out of their range. Throws FormatException.
        /// </summary>
        public static object Parse(string text) => new JsonParser(text).ReadAll();

        /// <summary>Takes what Parse returns, and any other number, dictionary, sequence or Model.</summary>
        public static string Write(object value)
        {
            var text = new StringBuilder();
            Write(text, value, 0);
            return text.ToString();
        }

        internal static bool TryParseObject(string text, out Dictionary<string, object> fields)
        {
            try
            {
                fields = Parse(text) as Dictionary<string, object>;
            }
            catch (FormatException)
            {
                fields = null;
            }
            return fields != null;
        }

        // UTF-8 would turn half of a surrogate pair into U+FFFD, and so one player's id into another's.
        internal static string Whole(string text)
        {
            for (int place = 0; place < text.Length; place++)
            {
                if (char.IsSurrogatePair(text, place)) place++;
                else if (char.IsSurrogate(text[place]))
                    throw Invalid("A text holds half of a character, such as a cut emoji. Send whole ones.");
            }
            return text;
        }

        static void Write(StringBuilder text, object value, int depth)
        {
            if (depth > MaxDepth) throw Invalid("A value is nested too deeply, or holds itself. Flatten it.");
            if (value == null) text.Append("null");
            else if (value is bool flag) text.Append(flag ? "true" : "false");
            else if (value is string words) WriteString(text, words);
            else if (value is DateTimeOffset time) WriteString(text, time.ToString("o", CultureInfo.InvariantCulture));
            else if (value is Model model) WriteObject(text, model.CopyFields(), depth);
            else if (value is IDictionary fields) WriteObject(text, fields, depth);
            else if (value is IEnumerable items) WriteArray(text, items, depth);
            else text.Append(Number(value));
        }

        static string Number(object value)
        {
            Type type = value.GetType();
            TypeCode code = Type.GetTypeCode(type);
            if (type.IsEnum || code < TypeCode.SByte || code > TypeCode.Decimal)
                throw Invalid($"A {type.Name} cannot be written as JSON. Use dictionaries, lists and plain values.");
            bool isFloat = code == TypeCode.Single || code == TypeCode.Double;
            double near = Read.Double(value);
            if (double.IsNaN(near) || double.IsInfinity(near)) throw Invalid("JSON holds only finite numbers.");
            return ((IFormattable)value).ToString(isFloat ? "R" : null, CultureInfo.InvariantCulture);
        }

        static void WriteObject(StringBuilder text, IDictionary fields, int depth)
        {
            int start = text.Append('{').Length;
            foreach (DictionaryEntry field in fields)
            {
                if (text.Length > start) text.Append(',');
                WriteString(text, Read.Text(field.Key));
                Write(text.Append(':'), field.Value, depth + 1);
            }
            text.Append('}');
        }

        static void WriteArray(StringBuilder text, IEnumerable items, int depth)
        {
            int start = text.Append('[').Length;
            foreach (object item in items)
            {
                if (text.Length > start) text.Append(',');
                Write(text, item, depth + 1);
            }
            text.Append(']');
        }

        static void WriteString(StringBuilder text, string value)
        {
            text.Append('"');
            foreach (char each in Whole(value))
            {
                if (each < ' ')
                    text.Append("\\u").Append(((int)each).ToString("x4", CultureInfo.InvariantCulture));
                else if (each == '"' || each == '\\') text.Append('\\').Append(each);
                else text.Append(each);
            }
            text.Append('"');
        }

        static LaurelsException Invalid(string message) => new LaurelsException(ErrorCodes.Invalid, message);
    }
}
