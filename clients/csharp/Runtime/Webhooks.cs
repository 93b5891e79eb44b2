using System;
using System.Collections.Generic;
using System.Globalization;
using System.Linq;
using System.Security.Cryptography;
using System.Text;

namespace Laurels
{
    /// <summary>Checks that a request to your webhook came from Laurels, as Standard Webhooks specifies.</summary>
    public static class Webhooks
    {
        const int ToleranceSeconds = 300;

        /// <summary>
        /// Returns the PeriodEvent or DigestEvent in the body, which must be exactly as it arrived. Throws
        /// <c>unauthorized</c> if the signature is wrong, or was made over five minutes from now. A repeated event has
        /// the same <c>webhook-id</c> header.
        /// </summary>
        public static Model Verify(string secret, byte[] body, Func<string, string> header)
        {
            byte[] key = KeyIn(secret ?? string.Empty);
            string id = Required(header, "webhook-id"), timestamp = Required(header, "webhook-timestamp");
            if (!long.TryParse(timestamp, NumberStyles.None, CultureInfo.InvariantCulture, out long signedAt)
                || Math.Abs(DateTimeOffset.UtcNow.ToUnixTimeSeconds() - signedAt) > ToleranceSeconds)
                throw Refused("The webhook's timestamp is over five minutes from this clock.");
            byte[] signed = Encoding.UTF8.GetBytes(id + "." + timestamp + ".").Concat(body).ToArray();
            string expected;
            using (var mac = new HMACSHA256(key)) expected = "v1," + Convert.ToBase64String(mac.ComputeHash(signed));
            if (!Required(header, "webhook-signature").Split(' ').Any(each => EqualInConstantTime(each, expected)))
                throw Refused("The signature does not match. Check the secret, and pass the body as it arrived.");
            var fields = (Dictionary<string, object>)Json.Parse(Encoding.UTF8.GetString(body));
            if ((string)fields["type"] == "digest.batch") return Model.From<DigestEvent>(fields);
            return Model.From<PeriodEvent>(fields);
        }

        static byte[] KeyIn(string secret)
        {
            string encoded = secret.Replace("whsec_", string.Empty).Trim().TrimEnd('=');
            const string Remedy = "The secret must be `whsec_` and then base64.";
            if (string.IsNullOrEmpty(encoded)) throw new LaurelsException(ErrorCodes.Invalid, Remedy);
            try
            {
                return Convert.FromBase64String(encoded.PadRight((encoded.Length + 3) / 4 * 4, '='));
            }
            catch (FormatException cause)
            {
                throw new LaurelsException(ErrorCodes.Invalid, Remedy, cause: cause);
            }
        }

        static string Required(Func<string, string> header, string name)
        {
            string value = header(name);
            if (string.IsNullOrEmpty(value)) throw Refused($"The request has no {name} header.");
            return value;
        }

        static bool EqualInConstantTime(string one, string other)
        {
            if (one.Length != other.Length) return false;
            int difference = 0;
            for (int place = 0; place < one.Length; place++) difference |= one[place] ^ other[place];
            return difference == 0;
        }

        static LaurelsException Refused(string message) => new LaurelsException(ErrorCodes.Unauthorized, message);
    }
}
