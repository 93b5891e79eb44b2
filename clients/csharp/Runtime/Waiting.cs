using System;
using System.Threading;
using System.Threading.Tasks;

namespace Laurels
{
    internal static class Waiting
    {
        // Past this a call fails, with its RetryAfter, rather than hang.
        internal static readonly TimeSpan LongestPause = TimeSpan.FromSeconds(10);
        const double FirstPauseSeconds = 0.1;
        // Random's own seed is the time since boot, which many devices may share.
        static readonly Random Jitter = new Random(Guid.NewGuid().GetHashCode());

        // Waits for as long as the server asked, and then for a random time that doubles with each failure.
        internal static Task PauseAsync(int failures, TimeSpan? asked, CancellationToken cancellation)
        {
            double seconds = Math.Min(FirstPauseSeconds * Math.Pow(2, failures), LongestPause.TotalSeconds);
            lock (Jitter) seconds *= 0.5 + Jitter.NextDouble() / 2;
            return Task.Delay(asked.GetValueOrDefault() + TimeSpan.FromSeconds(seconds), cancellation);
        }

        // Some runtimes ignore a token while they read from a socket.
        internal static async Task<T> UnlessCancelledAsync<T>(Task<T> work, CancellationToken cancellation)
        {
            var cancelled = new TaskCompletionSource<T>(TaskCreationOptions.RunContinuationsAsynchronously);
            using (cancellation.Register(() => cancelled.TrySetCanceled(cancellation)))
            {
                Task<T> first = await Task.WhenAny(cancelled.Task, work).ConfigureAwait(false);
                if (first != work) IgnoreFailure(work);
                return await first.ConfigureAwait(false);
            }
        }

        static void IgnoreFailure(Task abandoned) =>
            abandoned.ContinueWith(task => task.Exception, TaskContinuationOptions.OnlyOnFaulted);
    }
}
