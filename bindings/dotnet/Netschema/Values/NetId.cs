using System;

namespace Netschema
{
    /// <summary>Names an object, on the server and on every client.</summary>
    public readonly struct NetId : IEquatable<NetId>
    {
        /// <summary>The inverse of <see cref="Bits"/>.</summary>
        public NetId(ulong bits) => Bits = bits;

        /// <summary>The id as one number, for logs and scripts.</summary>
        public ulong Bits { get; }

        /// <summary>The id of no object.</summary>
        public static NetId None => default;

        /// <summary>Whether this is <see cref="None"/>.</summary>
        public bool IsNone => Bits >> 32 == 0;

        /// <summary>Whether the two are the same.</summary>
        public static bool operator ==(NetId left, NetId right) => left.Bits == right.Bits;

        /// <summary>Whether the two differ.</summary>
        public static bool operator !=(NetId left, NetId right) => left.Bits != right.Bits;

        /// <inheritdoc/>
        public bool Equals(NetId other) => this == other;

        /// <inheritdoc/>
        public override bool Equals(object? obj) => obj is NetId other && this == other;

        /// <inheritdoc/>
        public override int GetHashCode() => Bits.GetHashCode();

        /// <inheritdoc/>
        public override string ToString() => IsNone ? "no object" : $"object {(uint)Bits}v{Bits >> 32}";
    }
}
