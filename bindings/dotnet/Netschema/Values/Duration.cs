using System;

namespace Netschema
{
    /// <summary>A length of time. A <see cref="TimeSpan"/> would lose the last two digits of the nanoseconds.</summary>
    public readonly struct Duration : IEquatable<Duration>, IComparable<Duration>
    {
        /// <summary>The inverse of <see cref="Nanoseconds"/>.</summary>
        public Duration(ulong nanoseconds) => Nanoseconds = nanoseconds;

        /// <summary>Its length in nanoseconds.</summary>
        public ulong Nanoseconds { get; }

        /// <summary>Its length in seconds.</summary>
        public double TotalSeconds => Nanoseconds / 1e9;

        /// <summary>Rounds down to a multiple of 100 nanoseconds.</summary>
        public static implicit operator TimeSpan(Duration duration) => new TimeSpan((long)(duration.Nanoseconds / 100));

        /// <summary>Converts exactly.</summary>
        /// <exception cref="OverflowException">The span is negative, or longer than 584 years.</exception>
        public static explicit operator Duration(TimeSpan span) => new Duration(checked((ulong)span.Ticks * 100));

        /// <summary>Whether the two are the same.</summary>
        public static bool operator ==(Duration left, Duration right) => left.Nanoseconds == right.Nanoseconds;

        /// <summary>Whether the two differ.</summary>
        public static bool operator !=(Duration left, Duration right) => left.Nanoseconds != right.Nanoseconds;

        /// <inheritdoc/>
        public int CompareTo(Duration other) => Nanoseconds.CompareTo(other.Nanoseconds);

        /// <summary>Compares the two by <see cref="Nanoseconds"/>.</summary>
        public static bool operator <(Duration left, Duration right) => left.Nanoseconds < right.Nanoseconds;

        /// <summary>Compares the two by <see cref="Nanoseconds"/>.</summary>
        public static bool operator <=(Duration left, Duration right) => left.Nanoseconds <= right.Nanoseconds;

        /// <summary>Compares the two by <see cref="Nanoseconds"/>.</summary>
        public static bool operator >(Duration left, Duration right) => left.Nanoseconds > right.Nanoseconds;

        /// <summary>Compares the two by <see cref="Nanoseconds"/>.</summary>
        public static bool operator >=(Duration left, Duration right) => left.Nanoseconds >= right.Nanoseconds;

        /// <inheritdoc/>
        public bool Equals(Duration other) => this == other;

        /// <inheritdoc/>
        public override bool Equals(object? obj) => obj is Duration other && this == other;

        /// <inheritdoc/>
        public override int GetHashCode() => Nanoseconds.GetHashCode();

        /// <inheritdoc/>
        public override string ToString() => $"{Nanoseconds} ns";
    }
}
