using System.Collections.Generic;
using System.Linq;
using System.Threading;
using System.Threading.Tasks;

namespace Laurels
{
    // Splits a call with any number of reports or ids into batches within the limits.
    internal sealed class Batches
    {
        const int BatchItems = 10000;
        static readonly string[] Counts = { "counted", "uncounted", "duplicate", "held", "late", "ignored" };

        readonly Transport transport;
        readonly string board;
        readonly CancellationToken cancellation;

        internal Batches(Transport transport, string board, CancellationToken cancellation)
        {
            this.transport = transport;
            this.board = board;
            this.cancellation = cancellation;
        }

        // A copy, so that a report which is sent in two calls gets two ids.
        internal static Dictionary<string, object> WithId(Model report)
        {
            Dictionary<string, object> fields = report.CopyFields();
            if (!fields.TryGetValue("id", out object id) || id == null) fields["id"] = Request.NewId();
            return fields;
        }

        internal async Task<BatchResult> SubmitAsync(IEnumerable<Report> reports)
        {
            var total = new BatchResult();
            foreach (string count in Counts) total.Set(count, 0L);
            total.Set("refused", new List<Refusal>());
            int start = 0;
            foreach (List<Dictionary<string, object>> chunk in Chunks(reports.Select(WithId)))
            {
                await SendAsync(chunk, start, total).ConfigureAwait(false);
                start += chunk.Count;
            }
            return total;
        }

        internal async Task<Page> RanksAsync(IEnumerable<string> players, RanksOptions options)
        {
            Request request = new Request(Routes.Ranks, options).With("board", board);
            Page whole = null;
            foreach (List<string> chunk in Chunks(players).DefaultIfEmpty(new List<string>()))
            {
                Page page = await transport.CallAsync<Page>(request.With("players", chunk), cancellation)
                    .ConfigureAwait(false);
                // Pin the period, so that a call that runs past midnight does not mix two.
                request = request.With("window", page.Window).With("period", page.Period);
                if (whole == null) whole = page;
                else foreach (Entry entry in page.Entries) whole.Entries.Add(entry);
            }
            return whole;
        }

        async Task SendAsync(List<Dictionary<string, object>> scores, int start, BatchResult total)
        {
            Request request = new Request(Routes.SubmitBatch).With("board", board).With("scores", scores);
            try
            {
                Add(await transport.CallAsync<BatchResult>(request, cancellation).ConfigureAwait(false), start, total);
                return;
            }
            catch (LaurelsException error)
            {
                // With large `meta`, a batch can exceed the limit on bytes. It is then sent in halves.
                if (error.Code != ErrorCodes.TooLarge || scores.Count == 1)
                {
                    if (start == 0) throw;
                    string message = $"{error.Message} The reports before index {start} were sent. Resume there.";
                    throw new LaurelsException(error.Code, message, error.Status, error.RetryAfter, error);
                }
            }
            int half = scores.Count / 2;
            await SendAsync(scores.GetRange(0, half), start, total).ConfigureAwait(false);
            await SendAsync(scores.GetRange(half, scores.Count - half), start + half, total).ConfigureAwait(false);
        }

        static void Add(BatchResult result, int start, BatchResult total)
        {
            foreach (string count in Counts)
                total.Set(count, total.Get<long>(count, Read.Long) + result.Get<long>(count, Read.Long));
            foreach (Refusal refusal in result.Refused)
            {
                refusal.Set("index", start + refusal.Index);
                total.Refused.Add(refusal);
            }
        }

        static IEnumerable<List<T>> Chunks<T>(IEnumerable<T> items)
        {
            var chunk = new List<T>();
            foreach (T item in items)
            {
                chunk.Add(item);
                if (chunk.Count < BatchItems) continue;
                yield return chunk;
                chunk = new List<T>();
            }
            if (chunk.Count > 0) yield return chunk;
        }
    }
}
