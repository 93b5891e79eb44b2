using System;
using System.IO;
using System.Net.Http;
using System.Text;
using System.Threading;
using System.Threading.Tasks;

namespace Laurels
{
    // The server-sent events of one connection.
    internal sealed class EventReader : IDisposable
    {
        const string DataPrefix = "data: ";

        readonly Transport transport;
        readonly HttpResponseMessage response;
        readonly StreamReader lines;

        EventReader(Transport transport, HttpResponseMessage response, Stream body)
        {
            this.transport = transport;
            this.response = response;
            lines = new StreamReader(body, Encoding.UTF8);
        }

        internal static async Task<EventReader> OpenAsync(
            Transport transport, HttpRequestMessage message, string secret, CancellationToken cancellation)
        {
            HttpResponseMessage response = await transport
                .SendAsync(message, secret, HttpCompletionOption.ResponseHeadersRead, cancellation)
                .ConfigureAwait(false);
            if (response.Content.Headers.ContentType?.MediaType != "text/event-stream")
            {
                using (response) throw transport.NotLaurels(response);
            }
            Stream body = await response.Content.ReadAsStreamAsync().ConfigureAwait(false);
            return new EventReader(transport, response, body);
        }

        public void Dispose()
        {
            response.Dispose();
            lines.Dispose();
        }

        // The next event's data. When there are no more, it throws the reason.
        internal async Task<string> NextAsync(CancellationToken cancellation)
        {
            string data = null;
            bool isLast = false;
            while (true)
            {
                string line = await transport
                    .AnswerAsync(_ => lines.ReadLineAsync(), transport.StallTimeout, cancellation)
                    .ConfigureAwait(false);
                if (line == null) throw new LaurelsException(ErrorCodes.Unavailable, "The live stream was closed.");
                if (line.StartsWith(DataPrefix, StringComparison.Ordinal)) data = line.Substring(DataPrefix.Length);
                else if (line == "event: end") isLast = true;
                else if (line.Length == 0 && data != null) break;
            }
            if (isLast) throw LaurelsException.FromProblem(data) ?? transport.NotLaurels(response);
            return data;
        }
    }
}
