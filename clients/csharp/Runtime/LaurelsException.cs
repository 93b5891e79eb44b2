using System;
using System.Collections.Generic;

namespace Laurels
{
    /// <summary>A call that failed. Code is stable; Message names the cause and the remedy.</summary>
    public sealed class LaurelsException : Exception
    {
        public LaurelsException(
            string code, string message, int? status = null, TimeSpan? retryAfter = null, Exception cause = null)
            : base(message, cause)
        {
            Code = code;
            Status = status;
            RetryAfter = retryAfter;
        }

        /// <summary>One of ErrorCodes.</summary>
        public string Code { get; }

        /// <summary>The HTTP status, if there was a reply.</summary>
        public int? Status { get; }

        /// <summary>How long the server asked the caller to wait.</summary>
        public TimeSpan? RetryAfter { get; }

        // The server refused the request before doing anything, so any request can be sent again.
        internal bool WasTurnedAway => Code == ErrorCodes.Overloaded || Code == ErrorCodes.RateLimited;

        // The server or the way to it failed. The request may have taken effect.
        internal bool IsOutage => Status == null ? Code == ErrorCodes.Unavailable : Status >= 502 && Status <= 504;

        // Returns null if the text is not a problem document.
        internal static LaurelsException FromProblem(string text, TimeSpan? retryAfter = null)
        {
            if (!Json.TryParseObject(text, out Dictionary<string, object> problem)) return null;
            problem.TryGetValue("code", out object code);
            problem.TryGetValue("detail", out object detail);
            problem.TryGetValue("status", out object status);
            if (code == null || detail == null) return null;
            return new LaurelsException(Read.Text(code), Read.Text(detail), (int?)(status as long?), retryAfter);
        }
    }
}
