using System;
using System.Runtime.CompilerServices;
using Netschema.Generated;

namespace Netschema
{
    /// <summary>
    /// One state of many objects, in no particular order. Keep the list and fill it again in each frame, and it allocates
    /// only to grow. Filling it overwrites the collections inside its states, so copy any that you keep.
    /// </summary>
    public sealed class StateList<T> where T : struct, IState
    {
        private NetId[] ids = Array.Empty<NetId>();
        private T[] states = Array.Empty<T>();

        /// <summary>How many objects it has.</summary>
        public int Count { get; private set; }

        /// <summary>The objects.</summary>
        public ReadOnlySpan<NetId> Ids => new ReadOnlySpan<NetId>(ids, 0, Count);

        /// <summary>The state of each of the <see cref="Ids"/>.</summary>
        public ReadOnlySpan<T> States => new ReadOnlySpan<T>(states, 0, Count);

        internal Span<NetId> Room => ids;

        /// <summary>Lists each object with its state.</summary>
        public Enumerator GetEnumerator() => new Enumerator(this);

        internal void Grow(int count)
        {
            Array.Resize(ref ids, count + (count / 4));
            Array.Resize(ref states, ids.Length);
        }

        internal void Read(int count, ReadOnlySpan<byte> values, int size)
        {
            Span<T> target = states.AsSpan(0, count);
            for (int index = 0; index < target.Length; index++)
            {
                target[index].Read(new ValueReader(values.Slice(index * size, size)));
            }
            Count = count;
        }

        /// <summary>What <c>foreach</c> uses.</summary>
        public struct Enumerator
        {
            private readonly StateList<T> list;
            private int index;

            internal Enumerator(StateList<T> list) => (this.list, index) = (list, -1);

            /// <summary>An object and its state.</summary>
            public readonly (NetId Id, T State) Current
            {
                [MethodImpl(MethodImplOptions.AggressiveInlining)]
                get => (list.ids[index], list.states[index]);
            }

            /// <summary>Moves to the next object, if there is one.</summary>
            public bool MoveNext() => ++index < list.Count;
        }
    }
}
