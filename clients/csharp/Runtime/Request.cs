using System;
using System.Collections;
using System.Collections.Generic;
using System.Linq;
using System.Net.Http;
using System.Net.Http.Headers;
using System.Text;

namespace Laurels
{
    // A call's fields, and their places in the path, the query and the body.
    internal sealed class Request
    {
        const int BodyBytes = 16 * 1024 * 1024;

        readonly Dictionary<string, object> fields;

        internal Request(Route route, Model options = null)
        {
            Route = route;
            fields = options?.CopyFields() ?? new Dictionary<string, object>();
        }

        internal Route Route { get; }

        internal static string NewId() => Guid.NewGuid().ToString("N");

        internal Request With(string name, object value)
        {
            fields[name] = value;
            return this;
        }

        // Encodes the fields once. A message can be sent only once, so each try needs a new one.
        internal Func<HttpRequestMessage> Prepare(string url)
        {
            var address = new Uri(url + Target());
            byte[] body = Body();
            return () =>
            {
                var message = new HttpRequestMessage(new HttpMethod(Route.Method), address);
                message.Headers.ExpectContinue = false;
                if (body == null) return message;
                message.Content = new ByteArrayContent(body);
                message.Content.Headers.ContentType = new MediaTypeHeaderValue("application/json");
                return message;
            };
        }

        string Target()
        {
            string path = Route.Path;
            var query = new List<string>();
            foreach (KeyValuePair<string, object> field in fields)
            {
                string name = field.Key, place = "{" + name + "}";
                if (Route.Path.Contains(place)) path = path.Replace(place, PathSegment(name, field.Value));
                else if (field.Value != null && !Route.BodyFields.Contains(name))
                    query.AddRange(Items(field.Value).Select(item => name + "=" + Escaped(item)));
            }
            return query.Count > 0 ? path + "?" + string.Join("&", query) : path;
        }

        byte[] Body()
        {
            // HttpClient may send a request again by itself, unless the request has a body, even an empty one.
            if (Route.BodyFields.Count == 0) return Route.IsRepeatable ? null : new byte[0];
            var sent = Route.BodyFields.Where(fields.ContainsKey).ToDictionary(name => name, name => fields[name]);
            byte[] body = Encoding.UTF8.GetBytes(Json.Write(sent));
            if (body.Length <= BodyBytes) return body;
            throw new LaurelsException(
                ErrorCodes.TooLarge, $"The request is {body.Length} bytes. The limit is {BodyBytes}.");
        }

        static IEnumerable<object> Items(object value) =>
            value is IEnumerable items && !(value is string) ? items.Cast<object>() : new[] { value };

        static string PathSegment(string name, object value)
        {
            string segment = Escaped(value ?? string.Empty);
            // Uri resolves these however they are escaped, and the request would reach another route.
            if (segment.Length > 0 && segment != "." && segment != "..") return segment;
            throw new LaurelsException(
                ErrorCodes.Invalid, $"`{name}` is \"{segment}\", which a URL cannot hold. Use another.");
        }

        static string Escaped(object value) => Uri.EscapeDataString(Json.Whole(value as string ?? Json.Write(value)));
    }
}
