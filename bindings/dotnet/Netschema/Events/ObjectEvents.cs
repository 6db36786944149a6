namespace Netschema
{
    /// <summary>An object that has arrived, with all its states.</summary>
    public readonly struct Spawn<TKind> where TKind : unmanaged, System.Enum
    {
        internal Spawn(in NativeEvent raw)
        {
            Id = raw.Object;
            Kind = Kinds.Of<TKind>(raw.Index);
            Owner = raw.Client;
            Parent = raw.Parent;
            Key = raw.HasKey ? raw.Key : (ulong?)null;
            HasReturned = raw.HasReturned;
            Predicted = raw.Predicted;
            Tick = raw.Tick;
        }

        /// <summary>The object.</summary>
        public NetId Id { get; }

        /// <summary>Its kind, unless it has none.</summary>
        public TKind? Kind { get; }

        /// <summary>Its owner, or <see cref="ClientId.None"/>.</summary>
        public ClientId Owner { get; }

        /// <summary>Its parent, or <see cref="NetId.None"/>.</summary>
        public NetId Parent { get; }

        /// <summary>Its key, if it was placed in a map.</summary>
        public ulong? Key { get; }

        /// <summary>Whether it returns from the client's cache.</summary>
        public bool HasReturned { get; }

        /// <summary>The provisional id of the predicted spawn whose place it takes, or <see cref="NetId.None"/>.</summary>
        public NetId Predicted { get; }

        /// <summary>The server's tick of the update.</summary>
        public Tick Tick { get; }
    }

    /// <summary>An object that has ended. It can be read until the handlers return.</summary>
    public readonly struct Despawn
    {
        internal Despawn(in NativeEvent raw)
        {
            Id = raw.Object;
            Reason = (EndReason)raw.Code;
            Tick = raw.Tick;
        }

        /// <summary>The object.</summary>
        public NetId Id { get; }

        /// <summary>Why it ended.</summary>
        public EndReason Reason { get; }

        /// <summary>The server's tick of the update.</summary>
        public Tick Tick { get; }
    }

    /// <summary>A state that an object has gained or lost.</summary>
    public readonly struct StateChange
    {
        internal StateChange(in NativeEvent raw)
        {
            Id = raw.Object;
            Tick = raw.Tick;
            State = raw.Index;
        }

        /// <summary>The object.</summary>
        public NetId Id { get; }

        /// <summary>The server's tick of the update.</summary>
        public Tick Tick { get; }

        private uint State { get; }

        /// <summary>Whether the state is <typeparamref name="T"/>.</summary>
        public bool Is<T>() where T : struct, IState => default(T).Descriptor.Index == State;
    }

    /// <summary>An object that has a new owner, or none.</summary>
    public readonly struct OwnerChange
    {
        internal OwnerChange(in NativeEvent raw)
        {
            Id = raw.Object;
            Owner = raw.Client;
            Tick = raw.Tick;
        }

        /// <summary>The object.</summary>
        public NetId Id { get; }

        /// <summary>Its owner, or <see cref="ClientId.None"/>.</summary>
        public ClientId Owner { get; }

        /// <summary>The server's tick of the update.</summary>
        public Tick Tick { get; }
    }

    /// <summary>An object that has a new parent, or none.</summary>
    public readonly struct ParentChange
    {
        internal ParentChange(in NativeEvent raw)
        {
            Id = raw.Object;
            Parent = raw.Parent;
            Tick = raw.Tick;
        }

        /// <summary>The object.</summary>
        public NetId Id { get; }

        /// <summary>Its parent, or <see cref="NetId.None"/>.</summary>
        public NetId Parent { get; }

        /// <summary>The server's tick of the update.</summary>
        public Tick Tick { get; }
    }

    /// <summary>An object that has been dropped from the cache.</summary>
    public readonly struct Eviction
    {
        internal Eviction(in NativeEvent raw)
        {
            Id = raw.Object;
            Tick = raw.Tick;
        }

        /// <summary>The object.</summary>
        public NetId Id { get; }

        /// <summary>The server's tick of the update.</summary>
        public Tick Tick { get; }
    }

    /// <summary>A state in which the server has overruled this client's writes.</summary>
    public readonly struct StateCorrection
    {
        internal StateCorrection(in NativeEvent raw)
        {
            Id = raw.Object;
            Cause = (CorrectionCause)raw.Code;
            Tick = raw.Tick;
            State = raw.Index;
        }

        /// <summary>The object.</summary>
        public NetId Id { get; }

        /// <summary>Why the server did so.</summary>
        public CorrectionCause Cause { get; }

        /// <summary>The server's tick of the update.</summary>
        public Tick Tick { get; }

        private uint State { get; }

        /// <summary>Whether the state is <typeparamref name="T"/>.</summary>
        public bool Is<T>() where T : struct, IState => default(T).Descriptor.Index == State;
    }
}
