using System;
using System.Net.Http;
using System.Threading;
using System.Threading.Tasks;

namespace Laurels
{
    /// <summary>How a LaurelsClient reaches its server.</summary>
    public sealed class ClientOptions
    {
        /// <summary>A key or a player token. Public boards need neither. Never ship a key to players.</summary>
        public string Key { get; set; }

        /// <summary>
        /// Gets a player token from your server. It is called when there is none, or when one is refused, and may be
        /// called on any thread.
        /// </summary>
        public Func<CancellationToken, Task<string>> RenewToken { get; set; }

        /// <summary>How long each try may wait for its reply.</summary>
        public TimeSpan Timeout { get; set; } = TimeSpan.FromSeconds(30);

        /// <summary>How many more times a call that is safe to repeat is tried.</summary>
        public int Retries { get; set; } = 4;

        /// <summary>How long a live stream may be silent before it is opened again: three heartbeats.</summary>
        public TimeSpan StallTimeout { get; set; } = TimeSpan.FromSeconds(45);

        /// <summary>Sends the requests in place of HttpClientHandler. The client disposes of it.</summary>
        public HttpMessageHandler Handler { get; set; }
    }
}
