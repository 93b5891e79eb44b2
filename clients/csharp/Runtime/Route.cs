using System.Collections.Generic;

namespace Laurels
{
    internal sealed class Route
    {
        internal Route(string method, string path, bool repeatable, bool slow, string body = null)
        {
            Method = method;
            Path = path;
            IsRepeatable = repeatable;
            IsSlow = slow;
            BodyFields = body?.Split(' ') ?? new string[0];
        }

        internal string Method { get; }

        internal string Path { get; }

        // Sending it twice does no more than sending it once.
        internal bool IsRepeatable { get; }

        // It takes as long as the data is large, and so has no timeout.
        internal bool IsSlow { get; }

        internal IList<string> BodyFields { get; }
    }
}
