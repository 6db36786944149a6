using System;
using Netschema.Generated;

namespace Netschema
{
    /// <summary>
    /// One connection to a server, and the part of its world that is in view. A schema generates a subclass with its calls.
    /// A client has no thread of its own, and only one thread at a time may use it.
    /// </summary>
    public abstract unsafe partial class Client : IDisposable
    {
        private readonly Schema schema;
        private readonly Scratch<byte> scratch = new Scratch<byte>();

        private protected Client(Schema schema, ClientOptions options)
        {
            this.schema = schema;
            ulong client = (options ?? throw new ArgumentNullException(nameof(options))).Connect(schema.Handle);
            Handle = new Handle(client, nameof(Client), Native.netschema_client_free);
        }

        /// <summary>This client's id, or <see cref="ClientId.None"/> unless it is connected.</summary>
        public ClientId Id => Status.Id;

        /// <summary>The state of the connection, and the clocks.</summary>
        public ClientStatus Status
        {
            get
            {
                ClientStatus status;
                Handle.Check(Native.netschema_status(Handle.Number, &status));
                return status;
            }
        }

        /// <summary>The connection's statistics.</summary>
        public ConnectionStats Stats
        {
            get
            {
                ConnectionStats stats;
                Handle.Check(Native.netschema_stats(Handle.Number, &stats));
                return stats;
            }
        }

        internal Handle Handle { get; }

        /// <summary>Sends acknowledgements, inputs, writes and calls. Call it at the end of each frame.</summary>
        public void Send() => Handle.Check(Native.netschema_send(Handle.Number));

        /// <summary>Leaves the server. Go on receiving and sending until <see cref="ClientStatus.IsSettled"/>.</summary>
        public void Disconnect() => Handle.Check(Native.netschema_disconnect(Handle.Number));

        /// <summary>The secret with which another client can take this one's seat, or null if the server keeps no seats.</summary>
        public byte[]? GetSeatToken()
        {
            byte[] token = new byte[ClientOptions.SeatTokenSize];
            fixed (byte* bytes = token)
            {
                return Handle.Check(Native.netschema_seat_token(Handle.Number, bytes, (nuint)token.Length)) ? token : null;
            }
        }

        /// <summary>
        /// Closes the connection at once, and fails the requests that are still waiting. To let the last calls arrive,
        /// <see cref="Disconnect"/> first.
        /// </summary>
        public void Dispose()
        {
            if (!Handle.IsDisposed)
            {
                // One last packet tells the server that this client has left. If a reliable call is still open, that
                // packet carries the call instead, and the server sees only that the connection has closed.
                _ = Native.netschema_disconnect(Handle.Number);
                _ = Native.netschema_send(Handle.Number);
                Handle.Dispose();
                FailRequests("the client has been disposed");
            }
            GC.SuppressFinalize(this);
        }

        /// <summary>A type of another protocol could have the id and the size of one of ours.</summary>
        internal Descriptor Own(Descriptor member) => member.Schema == schema
            ? member
            : throw new NetschemaException(ErrorCode.InvalidArgument, "the type belongs to another protocol than the client");
    }

    /// <summary>A client whose protocol has the object kinds <typeparamref name="TKind"/>.</summary>
    public abstract class Client<TKind> : Client where TKind : unmanaged, Enum
    {
        /// <summary>Starts to join a server. This blocks only to resolve a host name and to load the system's roots.</summary>
        protected Client(Schema schema, ClientOptions options) : base(schema, options)
        {
        }

        /// <summary>An object has arrived, with all its states.</summary>
        public event Action<Spawn<TKind>>? Spawned;

        /// <summary>An object's kind, or null if it has none or is not in view.</summary>
        public TKind? KindOf(NetId id) => TryGetInfo(id, out ObjectInfo info) ? Kinds.Of<TKind>(info.KindIndex) : null;

        private protected sealed override void RaiseSpawn(in NativeEvent raw) => Spawned?.Invoke(new Spawn<TKind>(raw));
    }
}
