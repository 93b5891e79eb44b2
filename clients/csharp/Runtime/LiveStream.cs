using System;
using System.Net.Http;
using System.Threading;
using System.Threading.Tasks;

namespace Laurels
{
    /// <summary>A read that goes on. It opens again after a restart, a stall or the end of a token.</summary>
    public sealed class LiveStream<T> : IDisposable where T : Model, new()
    {
        readonly CancellationTokenSource closing = new CancellationTokenSource();
        readonly Transport transport;
        readonly Func<HttpRequestMessage> newMessage;
        EventReader events;
        string secret;

        internal LiveStream(Transport transport, Request request)
        {
            this.transport = transport;
            newMessage = request.Prepare(transport.Url);
        }

        /// <summary>
        /// Told why, on any thread, each time that the stream is lost or cannot be opened and will be tried again.
        /// </summary>
        public Action<LaurelsException> OnDisconnect { get; set; }

        /// <summary>
        /// The first call returns the result now, and each later one waits for a change or a new connection. Await one
        /// call before making the next.
        /// </summary>
        public async Task<T> NextAsync(CancellationToken cancellation = default(CancellationToken))
        {
            if (closing.IsCancellationRequested) throw new ObjectDisposedException(nameof(LiveStream<T>));
            using (CancellationTokenSource call = transport.Link(cancellation, closing.Token))
                return Read.Model<T>(Json.Parse(await NextDataAsync(call.Token).ConfigureAwait(false)));
        }

        /// <summary>Closes the connection, and cancels a NextAsync that is waiting.</summary>
        public void Dispose()
        {
            closing.Cancel();
            Disconnect();
        }

        async Task<string> NextDataAsync(CancellationToken cancellation)
        {
            Credentials credentials = transport.Credentials;
            bool mayRenew = credentials.CanRenew;
            for (int failures = 0; ;)
            {
                if (events == null) secret = await credentials.CurrentAsync(cancellation).ConfigureAwait(false);
                TimeSpan? asked;
                try
                {
                    return await ReadAsync(cancellation).ConfigureAwait(false);
                }
                catch (LaurelsException error)
                {
                    if (error.Code == ErrorCodes.Unauthorized && mayRenew)
                    {
                        credentials.Discard(secret);
                        mayRenew = false;
                        continue;
                    }
                    if (!error.IsOutage && !error.WasTurnedAway) throw;
                    OnDisconnect?.Invoke(error);
                    asked = error.RetryAfter;
                }
                // The token may expire during an outage.
                mayRenew = credentials.CanRenew;
                await Waiting.PauseAsync(failures++, asked, cancellation).ConfigureAwait(false);
            }
        }

        async Task<string> ReadAsync(CancellationToken cancellation)
        {
            try
            {
                EventReader reader = events ?? await transport
                    .AnswerAsync(OpenAsync, transport.StallTimeout, cancellation).ConfigureAwait(false);
                events = reader;
                return await reader.NextAsync(cancellation).ConfigureAwait(false);
            }
            catch
            {
                Disconnect();
                throw;
            }
        }

        Task<EventReader> OpenAsync(CancellationToken cancellation) =>
            EventReader.OpenAsync(transport, newMessage(), secret, cancellation);

        void Disconnect() => Interlocked.Exchange(ref events, null)?.Dispose();
    }
}
