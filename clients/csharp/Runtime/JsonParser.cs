using System;
using System.Collections.Generic;
using System.Globalization;
using System.Text;

namespace Laurels
{
    internal sealed class JsonParser
    {
        // A decimal has 28 places, so it would lose some of a smaller double's 17 digits.
        const double SmallestDecimal = 1e-11;

        readonly string text;
        int position;

        internal JsonParser(string text)
        {
            this.text = text;
        }

        internal object ReadAll()
        {
            object value = ReadValue(0);
            SkipSpaces();
            if (position < text.Length) throw Malformed();
            return value;
        }

        object ReadValue(int depth)
        {
            if (depth > Json.MaxDepth) throw Malformed();
            if (Takes("\"")) return ReadRestOfString();
            if (Takes("{")) return ReadRestOfObject(depth);
            if (Takes("[")) return ReadRestOfArray(depth);
            if (Takes("null")) return null;
            if (Takes("true")) return true;
            if (Takes("false")) return false;
            return ReadNumber();
        }

        Dictionary<string, object> ReadRestOfObject(int depth)
        {
            var fields = new Dictionary<string, object>();
            while (!Takes("}"))
            {
                if (fields.Count > 0) Expect(",");
                Expect("\"");
                string name = ReadRestOfString();
                Expect(":");
                fields[name] = ReadValue(depth + 1);
            }
            return fields;
        }

        List<object> ReadRestOfArray(int depth)
        {
            var items = new List<object>();
            while (!Takes("]"))
            {
                if (items.Count > 0) Expect(",");
                items.Add(ReadValue(depth + 1));
            }
            return items;
        }

        string ReadRestOfString()
        {
            var value = new StringBuilder();
            for (char each = Next(); each != '"'; each = Next()) value.Append(each == '\\' ? ReadEscape() : each);
            return value.ToString();
        }

        char ReadEscape()
        {
            char letter = Next();
            if (letter == 'u')
            {
                var digits = new string(new[] { Next(), Next(), Next(), Next() });
                if (int.TryParse(digits, NumberStyles.AllowHexSpecifier, CultureInfo.InvariantCulture, out int code))
                    return (char)code;
            }
            int found = "\"\\/bfnrt".IndexOf(letter);
            if (found < 0) throw Malformed();
            return "\"\\/\b\f\n\r\t"[found];
        }

        object ReadNumber()
        {
            int start = position;
            while (position < text.Length && "0123456789+-.eE".IndexOf(text[position]) >= 0) position++;
            string digits = text.Substring(start, position - start);
            CultureInfo culture = CultureInfo.InvariantCulture;
            if (long.TryParse(digits, NumberStyles.AllowLeadingSign, culture, out long whole)) return whole;
            if (!double.TryParse(digits, NumberStyles.Float, culture, out double near)) throw Malformed();
            bool isTiny = Math.Abs(near) > 0 && Math.Abs(near) < SmallestDecimal;
            if (!isTiny && decimal.TryParse(digits, NumberStyles.Float, culture, out decimal exact)) return exact;
            return near;
        }

        char Next()
        {
            if (position == text.Length) throw Malformed();
            return text[position++];
        }

        bool Takes(string token)
        {
            SkipSpaces();
            if (string.CompareOrdinal(text, position, token, 0, token.Length) != 0) return false;
            position += token.Length;
            return true;
        }

        void Expect(string token)
        {
            if (!Takes(token)) throw Malformed();
        }

        void SkipSpaces()
        {
            while (position < text.Length && " \t\r\n".IndexOf(text[position]) >= 0) position++;
        }

        FormatException Malformed() => new FormatException($"The text is not JSON, at character {position}.");
    }
}
