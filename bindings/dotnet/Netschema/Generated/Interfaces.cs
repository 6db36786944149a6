namespace Netschema.Generated
{
    /// <summary>A struct that can be read from and written to the plain format.</summary>
    public interface IValue
    {
        /// <summary>Overwrites the fields, and reuses their collections.</summary>
        void Read(ValueReader reader);

        /// <summary>Writes the fields.</summary>
        void Write(ValueWriter writer);
    }

    /// <summary>A state or an input.</summary>
    public interface IMember : IValue
    {
        /// <summary>Its place in its protocol.</summary>
        Descriptor Descriptor { get; }
    }

    /// <summary>What the native library knows a state or an input by.</summary>
    public readonly struct Descriptor
    {
        /// <summary>The one at <paramref name="index"/>, which takes <paramref name="size"/> bytes.</summary>
        public Descriptor(Schema schema, uint index, int size) => (Schema, Index, Size) = (schema, index, size);

        internal Schema Schema { get; }

        internal uint Index { get; }

        internal int Size { get; }
    }
}
