using System;

namespace Netschema
{
    /// <summary>Names a client.</summary>
    public readonly struct ClientId : IEquatable<ClientId>
    {
        /// <summary>The inverse of <see cref="Bits"/>.</summary>
        public ClientId(uint bits) => Bits = bits;

        /// <summary>The id as a number, for logs and scripts.</summary>
        public uint Bits { get; }

        /// <summary>The id of no client.</summary>
        public static ClientId None => default;

        /// <summary>Whether this is <see cref="None"/>.</summary>
        public bool IsNone => Bits == 0;

        /// <summary>Whether the two are the same.</summary>
        public static bool operator ==(ClientId left, ClientId right) => left.Bits == right.Bits;

        /// <summary>Whether the two differ.</summary>
        public static bool operator !=(ClientId left, ClientId right) => left.Bits != right.Bits;

        /// <inheritdoc/>
        public bool Equals(ClientId other) => this == other;

        /// <inheritdoc/>
        public override bool Equals(object? obj) => obj is ClientId other && this == other;

        /// <inheritdoc/>
        public override int GetHashCode() => Bits.GetHashCode();

        /// <inheritdoc/>
        public override string ToString() => IsNone ? "no client" : $"client {Bits}";
    }
}
