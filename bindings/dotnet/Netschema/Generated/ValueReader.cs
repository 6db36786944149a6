using System;
using System.Buffers;
using System.Collections.Generic;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Text;

namespace Netschema.Generated
{
    /// <summary>Reads a value at the start of <paramref name="reader"/>, and reuses the memory of <paramref name="old"/>.</summary>
    public delegate T ReadValue<T>(ValueReader reader, T old);

    /// <summary>Where a collection's elements lie, counted from its length.</summary>
    public readonly struct Room
    {
        /// <summary>Room for <paramref name="max"/> elements from <paramref name="first"/> on.</summary>
        public Room(int first, int stride, int max) => (First, Stride, Max) = (first, stride, max);

        internal int First { get; }

        internal int Stride { get; }

        internal int Max { get; }

        internal int OffsetOf(int index) => First + (index * Stride);
    }

    /// <summary>
    /// Reads the plain format, in which the native library lays out each value as a C struct. Every offset comes from
    /// the compiler. A method that is given the old value returns it again wherever it can, so that it allocates nothing.
    /// </summary>
    public readonly ref struct ValueReader
    {
        private readonly ReadOnlySpan<byte> bytes;

        internal ValueReader(ReadOnlySpan<byte> bytes) => this.bytes = bytes;

        /// <summary>A reader that starts at <paramref name="offset"/>.</summary>
        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        public ValueReader At(int offset) => new ValueReader(bytes.Slice(offset));

        /// <summary>Reads a number, a vector, an id or an enum without fields.</summary>
        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        public T Get<T>(int offset) where T : unmanaged => MemoryMarshal.Read<T>(bytes.Slice(offset));

        /// <summary>Reads a generated struct.</summary>
        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        public T Struct<T>(int offset, T old) where T : struct, IValue
        {
            old.Read(At(offset));
            return old;
        }

        /// <summary>Reads a string or a token.</summary>
        public string Text(int offset, string? old)
        {
            ReadOnlySpan<byte> text = Sequence(offset);
            return old != null && Spells(text, old) ? old : Encoding.UTF8.GetString(text);
        }

        /// <summary>Reads <c>bytes</c>.</summary>
        public byte[] Bytes(int offset, byte[]? old)
        {
            ReadOnlySpan<byte> source = Sequence(offset);
            if (old?.Length != source.Length)
            {
                return source.ToArray();
            }
            source.CopyTo(old);
            return old;
        }

        /// <summary>Reads an array, which has no length before its elements.</summary>
        public T[] Array<T>(int offset, Room room, T[]? old, ReadValue<T> read)
        {
            T[] array = old?.Length == room.Max ? old : new T[room.Max];
            for (int index = 0; index < array.Length; index++)
            {
                array[index] = read(At(offset + room.OffsetOf(index)), array[index]);
            }
            return array;
        }

        /// <summary>Reads a list.</summary>
        public List<T> List<T>(int offset, Room room, List<T>? old, ReadValue<T> read)
        {
            int count = Get<int>(offset);
            List<T> list = old ?? new List<T>(count);
            if (list.Count > count)
            {
                list.RemoveRange(count, list.Count - count);
            }
            for (int index = 0; index < count; index++)
            {
                if (index == list.Count)
                {
                    list.Add(default!);
                }
                list[index] = read(At(offset + room.OffsetOf(index)), list[index]);
            }
            return list;
        }

        /// <summary>Reads a set.</summary>
        public HashSet<T> Set<T>(int offset, Room room, HashSet<T>? old, ReadValue<T> read)
        {
            HashSet<T> set = old ?? new HashSet<T>();
            Refill(offset, room, set, read);
            return set;
        }

        /// <summary>Reads a map.</summary>
        public Dictionary<TKey, TValue> Map<TKey, TValue>(
            int offset, Room room, Dictionary<TKey, TValue>? old, ReadValue<KeyValuePair<TKey, TValue>> read)
            where TKey : notnull
        {
            Dictionary<TKey, TValue> map = old ?? new Dictionary<TKey, TValue>();
            Refill(offset, room, map, read);
            return map;
        }

        // A hash table that was only added to lists its entries in that order, so each entry meets its own old value.
        private void Refill<T>(int offset, Room room, ICollection<T> entries, ReadValue<T> read)
        {
            int count = Get<int>(offset), oldCount = entries.Count;
            T[] old = ArrayPool<T>.Shared.Rent(oldCount);
            entries.CopyTo(old, 0);
            entries.Clear();
            for (int index = 0; index < count; index++)
            {
                entries.Add(read(At(offset + room.OffsetOf(index)), index < oldCount ? old[index] : default!));
            }
            ArrayPool<T>.Shared.Return(old, clearArray: true);
        }

        private ReadOnlySpan<byte> Sequence(int offset) => bytes.Slice(offset + sizeof(int), Get<int>(offset));

        private static bool Spells(ReadOnlySpan<byte> utf8, string text)
        {
            const int MostOnStack = 256;
            char[]? rented = utf8.Length > MostOnStack ? ArrayPool<char>.Shared.Rent(utf8.Length) : null;
            Span<char> chars = rented ?? stackalloc char[utf8.Length];
            bool isSame = chars.Slice(0, Encoding.UTF8.GetChars(utf8, chars)).SequenceEqual(text.AsSpan());
            if (rented != null)
            {
                ArrayPool<char>.Shared.Return(rented);
            }
            return isSame;
        }
    }
}
