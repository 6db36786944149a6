namespace Netschema
{
    /// <summary>What happened to an element of a collection.</summary>
    public enum ChangeKind
    {
        /// <summary>It is new.</summary>
        Added,

        /// <summary>It has another value.</summary>
        Changed,

        /// <summary>It is gone.</summary>
        Removed,
    }

    /// <summary>A change of a <c>notify</c> field.</summary>
    public readonly struct FieldChange<T>
    {
        internal FieldChange(in NativeEvent raw, T old, T value)
        {
            Id = raw.Object;
            Old = old;
            New = value;
            Tick = raw.Tick;
        }

        /// <summary>The object, or <see cref="NetId.None"/> if the state is a singleton.</summary>
        public NetId Id { get; }

        /// <summary>The value before.</summary>
        public T Old { get; }

        /// <summary>The value now.</summary>
        public T New { get; }

        /// <summary>The server's tick of the update.</summary>
        public Tick Tick { get; }
    }

    /// <summary>A change in a list or an array with <c>notify_elements</c>.</summary>
    public readonly struct ListChange<T>
    {
        internal ListChange(in NativeEvent raw, T old, T value)
        {
            Id = raw.Object;
            Kind = (ChangeKind)(raw.Kind - EventKind.ElementAdded);
            Index = (int)raw.Position;
            Old = old;
            New = value;
            Tick = raw.Tick;
        }

        /// <summary>The object, or <see cref="NetId.None"/> if the state is a singleton.</summary>
        public NetId Id { get; }

        /// <summary>What happened to the element.</summary>
        public ChangeKind Kind { get; }

        /// <summary>The element's index.</summary>
        public int Index { get; }

        /// <summary>The value before, or the default of its type if the element was added.</summary>
        public T Old { get; }

        /// <summary>The value now, or the default of its type if the element was removed.</summary>
        public T New { get; }

        /// <summary>The server's tick of the update.</summary>
        public Tick Tick { get; }
    }

    /// <summary>A change in a set with <c>notify_elements</c>.</summary>
    public readonly struct SetChange<T>
    {
        internal SetChange(in NativeEvent raw, T element)
        {
            Id = raw.Object;
            Kind = (ChangeKind)(raw.Kind - EventKind.ElementAdded);
            Element = element;
            Tick = raw.Tick;
        }

        /// <summary>The object, or <see cref="NetId.None"/> if the state is a singleton.</summary>
        public NetId Id { get; }

        /// <summary>What happened to the element.</summary>
        public ChangeKind Kind { get; }

        /// <summary>The element.</summary>
        public T Element { get; }

        /// <summary>The server's tick of the update.</summary>
        public Tick Tick { get; }
    }

    /// <summary>A change in a map with <c>notify_elements</c>.</summary>
    public readonly struct MapChange<TKey, TValue>
    {
        internal MapChange(in NativeEvent raw, TKey key, TValue old, TValue value)
        {
            Id = raw.Object;
            Kind = (ChangeKind)(raw.Kind - EventKind.ElementAdded);
            Key = key;
            Old = old;
            New = value;
            Tick = raw.Tick;
        }

        /// <summary>The object, or <see cref="NetId.None"/> if the state is a singleton.</summary>
        public NetId Id { get; }

        /// <summary>What happened to the element.</summary>
        public ChangeKind Kind { get; }

        /// <summary>The entry's key.</summary>
        public TKey Key { get; }

        /// <summary>The value before, or the default of its type if the element was added.</summary>
        public TValue Old { get; }

        /// <summary>The value now, or the default of its type if the element was removed.</summary>
        public TValue New { get; }

        /// <summary>The server's tick of the update.</summary>
        public Tick Tick { get; }
    }
}
