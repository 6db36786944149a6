using System;
using System.Text;

namespace Netschema
{
    /// <summary>
    /// How to connect. Give either a <see cref="CertificateHash"/> or a <see cref="ServerName"/>. A setting that is null
    /// has the default of the Rust client.
    /// </summary>
    public sealed class ClientOptions
    {
        internal const int SeatTokenSize = 16;

        /// <summary>Options for the server at an address such as <c>127.0.0.1:7777</c> or <c>play.example.com:7777</c>.</summary>
        public ClientOptions(string address) => Address = address ?? throw new ArgumentNullException(nameof(address));

        /// <summary>The server's host and port.</summary>
        public string Address { get; }

        /// <summary>The SHA-256 of the one certificate to accept, in hexadecimal.</summary>
        public string? CertificateHash { get; set; }

        /// <summary>The name that the server's certificate must be valid for.</summary>
        public string? ServerName { get; set; }

        /// <summary>With a server name, the authorities to trust in place of the system's, as PEM.</summary>
        public string? Roots { get; set; }

        /// <summary>What the server's game sees when it decides whether to accept this client.</summary>
        public byte[]? Credentials { get; set; }

        /// <summary>An earlier client's <see cref="Client.GetSeatToken"/>, to take its seat.</summary>
        public byte[]? SeatToken { get; set; }

        /// <summary>Whether the client returns to its seat when its connection is lost, if the server keeps seats. It does by default.</summary>
        public bool Reconnect { get; set; } = true;

        /// <summary>How long the server may stay silent.</summary>
        public TimeSpan? Timeout { get; set; }

        /// <summary>How long a request without a <c>timeout</c> waits.</summary>
        public TimeSpan? RequestTimeout { get; set; }

        /// <summary>How long a client that leaves waits for its last reliable calls to arrive.</summary>
        public TimeSpan? Linger { get; set; }

        /// <summary>How many bytes a second may be sent.</summary>
        public int? Bandwidth { get; set; }

        /// <summary>How many events may wait to be raised.</summary>
        public int? MaxEvents { get; set; }

        /// <summary>How many objects the client will hold.</summary>
        public int? MaxObjects { get; set; }

        /// <summary>About how much memory objects may take.</summary>
        public int? MaxStateBytes { get; set; }

        /// <summary>How many updates may be lost in a row without a pause in what is shown.</summary>
        public byte? RenderMargin { get; set; }

        internal unsafe ulong Connect(ulong schema)
        {
            if (SeatToken != null && SeatToken.Length != SeatTokenSize)
            {
                throw Invalid(nameof(SeatToken), $"must have {SeatTokenSize} bytes");
            }
            fixed (byte* address = Text(Address, nameof(Address)), hash = Text(CertificateHash, nameof(CertificateHash)))
            fixed (byte* name = Text(ServerName, nameof(ServerName)), roots = Text(Roots, nameof(Roots)))
            fixed (byte* credentials = Credentials, token = SeatToken)
            {
                var config = new NativeConfig
                {
                    Address = address,
                    CertificateHash = hash,
                    ServerName = name,
                    Roots = roots,
                    Credentials = credentials,
                    CredentialsSize = (nuint)(Credentials?.Length ?? 0),
                    SeatToken = token,
                    MaxStateBytes = Positive(MaxStateBytes, nameof(MaxStateBytes)),
                    TimeoutMs = Positive(Timeout?.TotalMilliseconds, nameof(Timeout)),
                    RequestTimeoutMs = Positive(RequestTimeout?.TotalMilliseconds, nameof(RequestTimeout)),
                    LingerMs = Positive(Linger?.TotalMilliseconds, nameof(Linger)),
                    Bandwidth = Positive(Bandwidth, nameof(Bandwidth)),
                    MaxEvents = Positive(MaxEvents, nameof(MaxEvents)),
                    MaxObjects = Positive(MaxObjects, nameof(MaxObjects)),
                    RenderMargin = RenderMargin ?? 0,
                    HasRenderMargin = RenderMargin != null,
                    NoReconnect = !Reconnect,
                };
                Native.Check(Native.netschema_connect(schema, &config, out ulong client));
                return client;
            }
        }

        // The native library would take a zero inside the text for its end.
        private static byte[]? Text(string? text, string name) => text switch
        {
            null => null,
            _ when text.Contains('\0') => throw Invalid(name, "has a zero character"),
            _ => Encoding.UTF8.GetBytes(text + '\0'),
        };

        // The native library takes 0 for its default.
        private static uint Positive(double? number, string name) => number switch
        {
            null => 0,
            <= 0 => throw Invalid(name, "must be above zero"),
            _ => (uint)Math.Min(Math.Ceiling(number.Value), uint.MaxValue),
        };

        private static NetschemaException Invalid(string name, string problem) =>
            new NetschemaException(ErrorCode.InvalidArgument, $"`{name}` {problem}");
    }
}
