namespace Netschema.Generated
{
    /// <summary>A call or a field's change, which generated code turns into the argument of an event.</summary>
    public readonly ref struct Incoming
    {
        private readonly Client client;
        private readonly NativeEvent raw;

        internal Incoming(Client client, in NativeEvent raw) => (this.client, this.raw) = (client, raw);

        /// <summary>The id of the RPC or the state.</summary>
        public uint Index => raw.Index;

        /// <summary>The id of the state's field.</summary>
        public uint Field => raw.Field;

        /// <summary>Reads a call.</summary>
        public Call<TArgs> Call<TArgs>() where TArgs : struct, IValue => new Call<TArgs>(raw, Args<TArgs>());

        /// <summary>Reads a request, whose reply takes <paramref name="size"/> bytes.</summary>
        public Request<TArgs, TReply> Request<TArgs, TReply>(int size, WriteValue<TReply> write)
            where TArgs : struct, IValue => new Request<TArgs, TReply>(client, raw, Args<TArgs>(), size, write);

        /// <summary>Reads the change of a whole field.</summary>
        public FieldChange<T> FieldChange<T>(ReadValue<T> read) =>
            new FieldChange<T>(raw, Read(EventPart.Old, read), Read(EventPart.Value, read));

        /// <summary>Reads the change of a list's element.</summary>
        public ListChange<T> ListChange<T>(ReadValue<T> read) =>
            new ListChange<T>(raw, Read(EventPart.Old, read), Read(EventPart.Value, read));

        /// <summary>Reads the change of a set's element.</summary>
        public SetChange<T> SetChange<T>(ReadValue<T> read) => new SetChange<T>(raw, Read(EventPart.Key, read));

        /// <summary>Reads the change of a map's entry.</summary>
        public MapChange<TKey, TValue> MapChange<TKey, TValue>(ReadValue<TKey> key, ReadValue<TValue> value) =>
            new MapChange<TKey, TValue>(raw, Read(EventPart.Key, key), Read(EventPart.Old, value), Read(EventPart.Value, value));

        private TArgs Args<TArgs>() where TArgs : struct, IValue =>
            new ValueReader(client.Part(EventPart.Value)).Struct(0, default(TArgs));

        private T Read<T>(EventPart part, ReadValue<T> read)
        {
            System.ReadOnlySpan<byte> bytes = client.Part(part);
            return bytes.IsEmpty ? default! : read(new ValueReader(bytes), default!);
        }
    }
}
