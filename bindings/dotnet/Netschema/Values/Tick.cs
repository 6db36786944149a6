using System;

namespace Netschema
{
    /// <summary>One step of the server's simulation.</summary>
    public readonly struct Tick : IEquatable<Tick>, IComparable<Tick>
    {
        /// <summary>The inverse of <see cref="Number"/>.</summary>
        public Tick(ulong number) => Number = number;

        /// <summary>How many ticks came before it.</summary>
        public ulong Number { get; }

        /// <summary>Whether the two are the same.</summary>
        public static bool operator ==(Tick left, Tick right) => left.Number == right.Number;

        /// <summary>Whether the two differ.</summary>
        public static bool operator !=(Tick left, Tick right) => left.Number != right.Number;

        /// <inheritdoc/>
        public int CompareTo(Tick other) => Number.CompareTo(other.Number);

        /// <summary>Compares the two by <see cref="Number"/>.</summary>
        public static bool operator <(Tick left, Tick right) => left.Number < right.Number;

        /// <summary>Compares the two by <see cref="Number"/>.</summary>
        public static bool operator <=(Tick left, Tick right) => left.Number <= right.Number;

        /// <summary>Compares the two by <see cref="Number"/>.</summary>
        public static bool operator >(Tick left, Tick right) => left.Number > right.Number;

        /// <summary>Compares the two by <see cref="Number"/>.</summary>
        public static bool operator >=(Tick left, Tick right) => left.Number >= right.Number;

        /// <inheritdoc/>
        public bool Equals(Tick other) => this == other;

        /// <inheritdoc/>
        public override bool Equals(object? obj) => obj is Tick other && this == other;

        /// <inheritdoc/>
        public override int GetHashCode() => Number.GetHashCode();

        /// <inheritdoc/>
        public override string ToString() => $"tick {Number}";
    }
}
