using System.Collections.Generic;
using System.Linq;
using System.Threading;
using System.Threading.Tasks;
using Fields = System.Collections.Generic.Dictionary<string, object>;
// A report, under its index among the caller's.
using Item = System.Collections.Generic.KeyValuePair<long, System.Collections.Generic.Dictionary<string, object>>;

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
        internal static Fields WithId(Model report)
        {
            Fields fields = report.CopyFields();
            if (!fields.TryGetValue("id", out object id) || id == null) fields["id"] = Request.NewId();
            return fields;
        }

        internal async Task<BatchResult> SubmitAsync(IEnumerable<Report> reports)
        {
            var total = new BatchResult();
            foreach (string count in Counts) total.Set(count, 0L);
            total.Set("refused", new List<Refusal>());
            foreach (List<Item> chunk in Chunks(Writable(reports, total.Refused)))
                await SendAsync(chunk, total).ConfigureAwait(false);
            total.Set("refused", total.Refused.OrderBy(refusal => refusal.Index).ToList());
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

        // A report that cannot be written as JSON is refused here, as it would fail its whole batch.
        static IEnumerable<Item> Writable(IEnumerable<Report> reports, ICollection<Refusal> refused)
        {
            foreach (Item item in reports.Select((report, index) => new Item(index, WithId(report))))
            {
                try
                {
                    Json.Write(item.Value);
                }
                catch (LaurelsException error)
                {
                    var fields = new Fields { ["index"] = item.Key, ["code"] = error.Code, ["detail"] = error.Message };
                    refused.Add(Model.From<Refusal>(fields));
                    continue;
                }
                yield return item;
            }
        }

        async Task SendAsync(List<Item> items, BatchResult total)
        {
            IEnumerable<Fields> scores = items.Select(item => item.Value);
            Request request = new Request(Routes.SubmitBatch).With("board", board).With("scores", scores);
            try
            {
                Add(await transport.CallAsync<BatchResult>(request, cancellation).ConfigureAwait(false), items, total);
                return;
            }
            catch (LaurelsException error)
            {
                // With large `meta`, a batch can exceed the limit on bytes. It is then sent in halves.
                if (error.Code != ErrorCodes.TooLarge || items.Count == 1)
                {
                    if (total.Counted + total.Uncounted + total.Held == 0) throw;
                    string message =
                        $"{error.Message} The reports before index {items[0].Key} were sent. Resume there.";
                    throw new LaurelsException(error.Code, message, error.Status, error.RetryAfter, error);
                }
            }
            int half = items.Count / 2;
            await SendAsync(items.GetRange(0, half), total).ConfigureAwait(false);
            await SendAsync(items.GetRange(half, items.Count - half), total).ConfigureAwait(false);
        }

        static void Add(BatchResult result, List<Item> items, BatchResult total)
        {
            foreach (string count in Counts)
                total.Set(count, total.Get<long>(count, Read.Long) + result.Get<long>(count, Read.Long));
            foreach (Refusal refusal in result.Refused)
            {
                refusal.Set("index", items[(int)refusal.Index].Key);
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
