using System;
using System.Linq;
using System.Threading;
using System.Threading.Tasks;

namespace Laurels
{
    // A key or a token, and the way to a new one.
    internal sealed class Credentials
    {
        readonly object gate = new object();
        readonly Func<CancellationToken, Task<string>> renewToken;
        readonly CancellationToken closing;
        Task<string> secret;

        internal Credentials(ClientOptions options, CancellationToken closing)
        {
            renewToken = options.RenewToken;
            this.closing = closing;
            if (!string.IsNullOrEmpty(options.Key) || !CanRenew) secret = Task.FromResult(Checked(options.Key));
        }

        internal bool CanRenew => renewToken != null;

        // Calls that find no token at the same time share one renewal, which none of them can cancel for the others.
        internal Task<string> CurrentAsync(CancellationToken cancellation)
        {
            lock (gate)
            {
                if (secret == null || secret.IsFaulted || secret.IsCanceled) secret = Task.Run(() => RenewAsync());
                return Waiting.UnlessCancelledAsync(secret, cancellation);
            }
        }

        // Forgets a token that the server refused, unless another call has already replaced it.
        internal void Discard(string refused)
        {
            lock (gate)
            {
                if (secret?.Status == TaskStatus.RanToCompletion && secret.Result == refused) secret = null;
            }
        }

        async Task<string> RenewAsync() => Checked(await renewToken(closing).ConfigureAwait(false));

        static string Checked(string key)
        {
            // A key read from a file ends in a newline.
            string trimmed = (key ?? string.Empty).Trim();
            if (trimmed.All(each => each >= ' ' && each <= '~')) return trimmed;
            throw new LaurelsException(
                ErrorCodes.Invalid, "The key or token holds characters that none has. Copy it again.");
        }
    }
}
