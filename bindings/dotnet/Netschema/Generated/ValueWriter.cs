using System;
using System.Collections.Generic;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Text;

namespace Netschema.Generated
{
    /// <summary>Writes <paramref name="value"/> at the start of <paramref name="writer"/>.</summary>
    public delegate void WriteValue<in T>(ValueWriter writer, T value);

    /// <summary>
    /// Writes the plain format. Null is written as empty. Of a string or a collection that is too long, only the length
    /// is written, so that the native library refuses the value and names the field.
    /// </summary>
    public readonly ref struct ValueWriter
    {
        private static readonly UTF8Encoding Strict = new UTF8Encoding(false, throwOnInvalidBytes: true);

        private readonly Span<byte> bytes;

        internal ValueWriter(Span<byte> bytes) => this.bytes = bytes;

        /// <summary>A writer that starts at <paramref name="offset"/>.</summary>
        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        public ValueWriter At(int offset) => new ValueWriter(bytes.Slice(offset));

        /// <summary>Writes a number, a vector, an id or an enum without fields.</summary>
        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        public void Put<T>(int offset, T value) where T : unmanaged => MemoryMarshal.Write(bytes.Slice(offset), ref value);

        /// <summary>Writes a generated struct.</summary>
        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        public void Struct<T>(int offset, T value) where T : struct, IValue => value.Write(At(offset));

        /// <summary>Writes whether an option has a value, and returns the same.</summary>
        public bool Option(int offset, bool hasValue)
        {
            Put(offset, hasValue);
            return hasValue;
        }

        /// <summary>Writes a string or a token.</summary>
        public void Text(int offset, int max, string? text)
        {
            try
            {
                if (Fits(offset, Strict.GetByteCount(text ?? ""), max) && !string.IsNullOrEmpty(text))
                {
                    Strict.GetBytes(text.AsSpan(), bytes.Slice(offset + sizeof(int), max));
                }
            }
            catch (EncoderFallbackException error)
            {
                throw new NetschemaException(ErrorCode.NotUtf8, $"a string has half a surrogate pair at index {error.Index}");
            }
        }

        /// <summary>Writes <c>bytes</c>.</summary>
        public void Bytes(int offset, int max, byte[]? value)
        {
            if (Fits(offset, value?.Length ?? 0, max))
            {
                value.AsSpan().CopyTo(bytes.Slice(offset + sizeof(int)));
            }
        }

        /// <summary>Writes an array. Null is written as elements that have the default of their C# type.</summary>
        public void Array<T>(int offset, Room room, T[]? array, WriteValue<T> write)
        {
            if (array != null && array.Length != room.Max)
            {
                string message = $"an array has {array.Length} elements, and its field has {room.Max}";
                throw new NetschemaException(ErrorCode.InvalidValue, message);
            }
            for (int index = 0; index < room.Max; index++)
            {
                write(At(offset + room.OffsetOf(index)), array != null ? array[index] : default!);
            }
        }

        // The next three share no loop, because Mono's ahead-of-time code boxes an enumerator whose type is a parameter.

        /// <summary>Writes a list.</summary>
        public void List<T>(int offset, Room room, List<T>? list, WriteValue<T> write)
        {
            if (Fits(offset, list?.Count ?? 0, room.Max) && list != null)
            {
                int index = 0;
                foreach (T element in list)
                {
                    write(At(offset + room.OffsetOf(index++)), element);
                }
            }
        }

        /// <summary>Writes a set.</summary>
        public void Set<T>(int offset, Room room, HashSet<T>? set, WriteValue<T> write)
        {
            if (Fits(offset, set?.Count ?? 0, room.Max) && set != null)
            {
                int index = 0;
                foreach (T element in set)
                {
                    write(At(offset + room.OffsetOf(index++)), element);
                }
            }
        }

        /// <summary>Writes a map.</summary>
        public void Map<TKey, TValue>(
            int offset, Room room, Dictionary<TKey, TValue>? map, WriteValue<KeyValuePair<TKey, TValue>> write)
            where TKey : notnull
        {
            if (Fits(offset, map?.Count ?? 0, room.Max) && map != null)
            {
                int index = 0;
                foreach (KeyValuePair<TKey, TValue> element in map)
                {
                    write(At(offset + room.OffsetOf(index++)), element);
                }
            }
        }

        private bool Fits(int offset, int length, int max)
        {
            Put(offset, length);
            return length <= max;
        }
    }
}
