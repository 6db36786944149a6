using Netschema.Generated;

namespace Netschema
{
    /// <summary>A call that is to run on this client.</summary>
    public readonly struct Call<TArgs>
    {
        internal Call(in NativeEvent raw, TArgs args)
        {
            Args = args;
            Target = raw.Object;
            Caller = raw.Client;
            IsByOwner = raw.IsByOwner;
            Group = raw.HasGroup ? raw.Group : (uint?)null;
            ViewTime = raw.ViewTime;
            Tick = raw.Tick;
        }

        /// <summary>Its arguments.</summary>
        public TArgs Args { get; }

        /// <summary>The object that it runs on, or <see cref="NetId.None"/> if the call is global.</summary>
        public NetId Target { get; }

        /// <summary>The client that made it, or <see cref="ClientId.None"/> for the server.</summary>
        public ClientId Caller { get; }

        /// <summary>Whether the caller owned the target.</summary>
        public bool IsByOwner { get; }

        /// <summary>The group that it was sent to, if it is a global call to a named audience.</summary>
        public uint? Group { get; }

        /// <summary>What the caller was looking at, in ticks.</summary>
        public double ViewTime { get; }

        /// <summary>The server's tick.</summary>
        public Tick Tick { get; }
    }

    /// <summary>A call whose caller waits for this client's reply.</summary>
    public readonly struct Request<TArgs, TReply>
    {
        private readonly Client client;
        private readonly ulong number;
        private readonly uint rpc;
        private readonly int size;
        private readonly WriteValue<TReply> write;

        internal Request(Client client, in NativeEvent raw, TArgs args, int size, WriteValue<TReply> write)
        {
            (this.client, number, rpc, this.size, this.write) = (client, raw.Request, raw.Index, size, write);
            Call = new Call<TArgs>(raw, args);
        }

        /// <summary>The call, with its target and its caller.</summary>
        public Call<TArgs> Call { get; }

        /// <summary>Its arguments.</summary>
        public TArgs Args => Call.Args;

        /// <summary>Replies, now or in a later frame.</summary>
        /// <exception cref="NetschemaException">The reply does not fit, or the request has been answered.</exception>
        public void Reply(TReply reply) => client.Reply(number, rpc, size, write, reply);
    }
}
