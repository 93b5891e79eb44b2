using System;
using System.Collections.Generic;
using System.IO;
using System.Net;
using System.Net.Http;
using System.Net.Sockets;
using System.Security.Authentication;
using System.Threading;
using System.Threading.Tasks;

namespace Laurels
{
    // Talks to a server, trying again only where that is safe.
    internal sealed class Transport : IDisposable
    {
        // A handler that is built on HttpWebRequest allows two to a server, and each live stream holds one.
        const int Connections = 256;

        readonly CancellationTokenSource closing = new CancellationTokenSource();
        readonly HttpClient http;
        readonly TimeSpan timeout;
        readonly int retries;

        internal Transport(string url, ClientOptions options)
        {
            Url = CheckedUrl(url);
            Credentials = new Credentials(options, closing.Token);
            StallTimeout = options.StallTimeout;
            timeout = options.Timeout;
            retries = options.Retries;
            var handler = options.Handler ?? new HttpClientHandler { AllowAutoRedirect = false, UseCookies = false };
            http = new HttpClient(handler) { Timeout = Timeout.InfiniteTimeSpan };
        }

        internal string Url { get; }

        internal Credentials Credentials { get; }

        internal TimeSpan StallTimeout { get; }

        // The source is left undisposed, as calls under way still read its token. It holds no timer.
        public void Dispose()
        {
            closing.Cancel();
            http.Dispose();
        }

        // It is also cancelled when the client is disposed of.
        internal CancellationTokenSource Link(
            CancellationToken caller, CancellationToken other = default(CancellationToken))
        {
            if (closing.IsCancellationRequested) throw new ObjectDisposedException(nameof(LaurelsClient));
            return CancellationTokenSource.CreateLinkedTokenSource(closing.Token, caller, other);
        }

        internal async Task<T> CallAsync<T>(Request request, CancellationToken cancellation) where T : Model, new() =>
            Read.Model<T>(await CallAsync(request, cancellation).ConfigureAwait(false));

        internal async Task<Dictionary<string, object>> CallAsync(Request request, CancellationToken cancellation)
        {
            using (CancellationTokenSource call = Link(cancellation))
                return await RetryAsync(request.Route, request.Prepare(Url), call.Token).ConfigureAwait(false);
        }

        async Task<Dictionary<string, object>> RetryAsync(
            Route route, Func<HttpRequestMessage> newMessage, CancellationToken cancellation)
        {
            TimeSpan limit = route.IsSlow ? Timeout.InfiniteTimeSpan : timeout;
            bool mayRenew = Credentials.CanRenew;
            for (int failures = 0; ;)
            {
                string secret = await Credentials.CurrentAsync(cancellation).ConfigureAwait(false);
                TimeSpan? asked;
                try
                {
                    return await AnswerAsync(step => ReplyAsync(newMessage(), secret, step), limit, cancellation)
                        .ConfigureAwait(false);
                }
                catch (LaurelsException error)
                {
                    if (error.Code == ErrorCodes.Unauthorized && mayRenew)
                    {
                        Credentials.Discard(secret);
                        mayRenew = false;
                        continue;
                    }
                    asked = error.RetryAfter;
                    if (!IsSafeToRetry(route, error) || failures >= retries || asked > Waiting.LongestPause) throw;
                }
                await Waiting.PauseAsync(failures++, asked, cancellation).ConfigureAwait(false);
            }
        }

        // Waits for something from the network. A failure or a timeout is `unavailable`.
        internal async Task<T> AnswerAsync<T>(
            Func<CancellationToken, Task<T>> step, TimeSpan limit, CancellationToken cancellation)
        {
            cancellation.ThrowIfCancellationRequested();
            using (var timer = CancellationTokenSource.CreateLinkedTokenSource(cancellation))
            {
                timer.CancelAfter(limit);
                try
                {
                    return await Waiting.UnlessCancelledAsync(step(timer.Token), timer.Token).ConfigureAwait(false);
                }
                catch (Exception failure) when (IsFromNetwork(failure))
                {
                    cancellation.ThrowIfCancellationRequested();
                    string reason = timer.IsCancellationRequested
                        ? $"nothing came for {limit.TotalSeconds} seconds"
                        : failure.GetBaseException().Message.TrimEnd('.');
                    string message = $"No answer from {Url}: {reason}. Check that the server is running.";
                    throw new LaurelsException(ErrorCodes.Unavailable, message, cause: failure);
                }
            }
        }

        // Returns only a response of success.
        internal async Task<HttpResponseMessage> SendAsync(
            HttpRequestMessage message, string secret, HttpCompletionOption until, CancellationToken cancellation)
        {
            if (secret.Length > 0) message.Headers.TryAddWithoutValidation("Authorization", "Bearer " + secret);
            AllowConnections(message.RequestUri);
            HttpResponseMessage response = await http.SendAsync(message, until, cancellation).ConfigureAwait(false);
            if (response.IsSuccessStatusCode) return response;
            using (response)
            {
                string text = await response.Content.ReadAsStringAsync().ConfigureAwait(false);
                throw LaurelsException.FromProblem(text, response.Headers.RetryAfter?.Delta) ?? NotLaurels(response);
            }
        }

        internal LaurelsException NotLaurels(HttpResponseMessage response)
        {
            int status = (int)response.StatusCode;
            string message = $"{Url} answered with status {status}, and not as Laurels does. "
                + "Check the address, and any proxy before it.";
            return new LaurelsException(ErrorCodes.Unavailable, message, status, response.Headers.RetryAfter?.Delta);
        }

        async Task<Dictionary<string, object>> ReplyAsync(
            HttpRequestMessage message, string secret, CancellationToken cancellation)
        {
            const HttpCompletionOption Whole = HttpCompletionOption.ResponseContentRead;
            using (message)
            using (var response = await SendAsync(message, secret, Whole, cancellation).ConfigureAwait(false))
            {
                if (response.StatusCode == HttpStatusCode.NoContent) return null;
                string text = await response.Content.ReadAsStringAsync().ConfigureAwait(false);
                if (Json.TryParseObject(text, out Dictionary<string, object> reply)) return reply;
                // Some handlers end a body without an error when its connection breaks.
                if (response.Content.Headers.ContentType?.MediaType == "application/json")
                    throw new IOException("the reply was cut short");
                throw NotLaurels(response);
            }
        }

        // This is done for each request, since the runtime forgets a server that has been idle for a while.
        static void AllowConnections(Uri address)
        {
            ServicePoint server = ServicePointManager.FindServicePoint(address);
            if (server.ConnectionLimit < Connections) server.ConnectionLimit = Connections;
        }

        static bool IsFromNetwork(Exception failure) =>
            failure is HttpRequestException || failure is WebException || failure is IOException
            || failure is SocketException || failure is OperationCanceledException
            || failure is ObjectDisposedException;

        static bool IsSafeToRetry(Route route, LaurelsException error)
        {
            for (Exception cause = error; cause != null; cause = cause.InnerException)
            {
                if (cause is AuthenticationException) return false;
                if (WasNeverSent(cause)) return true;
            }
            return error.WasTurnedAway || (route.IsRepeatable && error.IsOutage);
        }

        static bool WasNeverSent(Exception cause)
        {
            SocketError? code = (cause as SocketException)?.SocketErrorCode;
            WebExceptionStatus? status = (cause as WebException)?.Status;
            return code == SocketError.ConnectionRefused || code == SocketError.HostNotFound
                || status == WebExceptionStatus.ConnectFailure || status == WebExceptionStatus.NameResolutionFailure;
        }

        static string CheckedUrl(string url)
        {
            if (Uri.TryCreate(url, UriKind.Absolute, out Uri parsed)
                && (parsed.Scheme == Uri.UriSchemeHttp || parsed.Scheme == Uri.UriSchemeHttps)
                && (parsed.UserInfo + parsed.Query + parsed.Fragment).Length == 0)
                return parsed.AbsoluteUri.TrimEnd('/');
            // The message leaves the address out, in case it holds a password.
            throw new LaurelsException(
                ErrorCodes.Invalid,
                "The URL is not a plain http or https address. Give it like http://127.0.0.1:8750, and the key apart.");
        }
    }
}
