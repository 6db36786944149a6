using System;
using System.Collections.Generic;

namespace Netschema
{
    /// <summary>An option where null cannot stand for none: around another option, and as a map's key.</summary>
    public readonly struct Maybe<T> : IEquatable<Maybe<T>>
    {
        /// <summary>An option that has a value. The default of this type has none.</summary>
        public Maybe(T value) => (HasValue, Value) = (true, value);

        /// <summary>Whether there is a value.</summary>
        public bool HasValue { get; }

        /// <summary>The value, or the default of its type if there is none.</summary>
        public T Value { get; }

        /// <summary>Whether the two are the same.</summary>
        public static bool operator ==(Maybe<T> left, Maybe<T> right) => left.Equals(right);

        /// <summary>Whether the two differ.</summary>
        public static bool operator !=(Maybe<T> left, Maybe<T> right) => !left.Equals(right);

        /// <inheritdoc/>
        public bool Equals(Maybe<T> other) =>
            HasValue == other.HasValue && EqualityComparer<T>.Default.Equals(Value, other.Value);

        /// <inheritdoc/>
        public override bool Equals(object? obj) => obj is Maybe<T> other && Equals(other);

        /// <inheritdoc/>
        public override int GetHashCode() => HashCode.Combine(HasValue, Value);
    }
}
