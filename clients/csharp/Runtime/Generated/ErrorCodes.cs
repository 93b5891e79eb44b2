// Generated from the OpenAPI document by `make client-types`. Do not edit.

namespace Laurels
{
    /// <summary>The values of LaurelsException.Code. A later server may add more.</summary>
    public static class ErrorCodes
    {
        public const string AwardNotFound = "award_not_found";
        public const string BoardFull = "board_full";
        public const string BoardNotFound = "board_not_found";
        public const string Compacted = "compacted";
        public const string Conflict = "conflict";
        public const string CorruptIndex = "corrupt_index";
        public const string CorruptLedger = "corrupt_ledger";
        public const string DigestNotFound = "digest_not_found";
        public const string FolderInUse = "folder_in_use";
        public const string Forbidden = "forbidden";
        public const string IdRequired = "id_required";
        public const string Internal = "internal";
        public const string Invalid = "invalid";
        public const string InvalidFile = "invalid_file";
        public const string InvalidScore = "invalid_score";
        public const string InvalidTime = "invalid_time";
        public const string KeyNotFound = "key_not_found";
        public const string MethodNotAllowed = "method_not_allowed";
        public const string NewerFormat = "newer_format";
        public const string NoAttemptsLeft = "no_attempts_left";
        public const string NoLeague = "no_league";
        public const string NotFound = "not_found";
        public const string NotHeld = "not_held";
        public const string NotMember = "not_member";
        public const string NotRanked = "not_ranked";
        public const string Overflow = "overflow";
        public const string Overloaded = "overloaded";
        public const string PeriodNotFound = "period_not_found";
        public const string PlayerNotFound = "player_not_found";
        public const string PortInUse = "port_in_use";
        public const string PreconditionFailed = "precondition_failed";
        public const string RateLimited = "rate_limited";
        public const string ReportNotFound = "report_not_found";
        public const string RewriteRequired = "rewrite_required";
        public const string RunNotFound = "run_not_found";
        public const string ScoreOutOfRange = "score_out_of_range";
        public const string TooLarge = "too_large";
        public const string TooSlow = "too_slow";
        public const string Unauthorized = "unauthorized";
        public const string Unavailable = "unavailable";
        public const string UnknownSegment = "unknown_segment";
        public const string UnknownWindow = "unknown_window";
        public const string WebhookNotFound = "webhook_not_found";
    }
}
