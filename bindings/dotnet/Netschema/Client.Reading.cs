using System;
using Netschema.Generated;

namespace Netschema
{
    public abstract unsafe partial class Client
    {
        private readonly Scratch<NetId> objects = new Scratch<NetId>();

        /// <summary>Lists the objects in view. The result is valid until this is called again.</summary>
        public ReadOnlySpan<NetId> GetObjects()
        {
            for (int capacity = objects.Capacity; ;)
            {
                fixed (NetId* ids = objects.Take(capacity))
                {
                    ErrorCode result = Native.netschema_objects(Handle.Number, ids, (nuint)capacity, out nuint count);
                    capacity = (int)count;
                    if (result != ErrorCode.BufferSize && Handle.Check(result))
                    {
                        return objects.Take(capacity);
                    }
                }
            }
        }

        /// <summary>Finds what is known of an object that can be read or sampled.</summary>
        public bool TryGetInfo(NetId id, out ObjectInfo info)
        {
            ObjectInfo found = default;
            bool isFound = Handle.Check(Native.netschema_object_info(Handle.Number, id.Bits, &found));
            info = found;
            return isFound;
        }

        /// <summary>Whether an object is in view and has a state.</summary>
        public bool Has<T>(NetId id) where T : struct, IState => !Fetch(id, default(T).Descriptor, Source.Newest).IsEmpty;

        /// <summary>Reads an object's newest state. Its strings and collections are allocated anew.</summary>
        public bool TryGet<T>(NetId id, out T state) where T : struct, IState
        {
            state = default;
            return ReadInto(id, ref state);
        }

        /// <summary>Like <see cref="TryGet"/>, but reuses the strings and overwrites the collections of the state.</summary>
        public bool ReadInto<T>(NetId id, ref T state) where T : struct, IState => Read(id, Source.Newest, ref state);

        /// <summary>Reads a state at the render time, with its <c>interpolate</c> fields between two updates.</summary>
        public bool TrySample<T>(NetId id, out T state) where T : struct, IState
        {
            state = default;
            return SampleInto(id, ref state);
        }

        /// <summary>Like <see cref="TrySample"/>, but reuses the strings and overwrites the collections of the state.</summary>
        public bool SampleInto<T>(NetId id, ref T state) where T : struct, IState => Read(id, Source.Sampled, ref state);

        /// <summary>Reads a singleton into <paramref name="state"/>, if it has arrived.</summary>
        public bool ReadSingletonInto<T>(ref T state) where T : struct, ISingleton => Read(default, Source.Newest, ref state);

        /// <summary>Samples a singleton into <paramref name="state"/>, if it has arrived.</summary>
        public bool SampleSingletonInto<T>(ref T state) where T : struct, ISingleton => Read(default, Source.Sampled, ref state);

        /// <summary>Whether a singleton arrived or changed in the last <see cref="Receive"/>.</summary>
        public bool SingletonChanged<T>() where T : struct, ISingleton =>
            !Fetch(default, default(T).Descriptor, Source.Changed).IsEmpty;

        /// <summary>Fills a list with the newest state of every object that has it, and returns the list.</summary>
        public StateList<T> GetAll<T>(StateList<T> list) where T : struct, IState => Fill(list, Source.Newest);

        /// <summary>Fills a list with a sample of every object that is shown, and returns the list.</summary>
        public StateList<T> SampleAll<T>(StateList<T> list) where T : struct, IState => Fill(list, Source.Sampled);

        /// <summary>Fills and returns a list of the states that the last <see cref="Receive"/> brought or changed.</summary>
        public StateList<T> GetChanged<T>(StateList<T> list) where T : struct, IState => Fill(list, Source.Changed);

        private bool Read<T>(NetId id, Source source, ref T state) where T : struct, IMember
        {
            ReadOnlySpan<byte> value = Fetch(id, state.Descriptor, source);
            if (!value.IsEmpty)
            {
                state.Read(new ValueReader(value));
            }
            return !value.IsEmpty;
        }

        /// <summary>The bytes of a state, which are empty if it is absent.</summary>
        private ReadOnlySpan<byte> Fetch(NetId id, Descriptor state, Source source)
        {
            Span<byte> value = scratch.Take(Own(state).Size);
            fixed (byte* bytes = value)
            {
                ErrorCode result = Native.netschema_read(Handle.Number, id.Bits, state.Index, source, bytes, (nuint)state.Size);
                return Handle.Check(result) ? value : default;
            }
        }

        private StateList<T> Fill<T>(StateList<T> list, Source source) where T : struct, IState
        {
            _ = list ?? throw new ArgumentNullException(nameof(list));
            Descriptor state = Own(default(T).Descriptor);
            while (true)
            {
                int capacity = list.Room.Length;
                if ((long)capacity * state.Size > int.MaxValue)
                {
                    throw new NetschemaException(ErrorCode.BufferSize, "the states take over 2 GiB; read them one at a time");
                }
                Span<byte> values = scratch.Take(capacity * state.Size);
                fixed (NetId* ids = list.Room)
                fixed (byte* bytes = values)
                {
                    ErrorCode result = Native.netschema_read_all(
                        Handle.Number, state.Index, source, ids, bytes, (nuint)state.Size, (nuint)capacity, out nuint count);
                    if (result != ErrorCode.BufferSize || (int)count <= capacity)
                    {
                        Handle.Check(result);
                        list.Read((int)count, values, state.Size);
                        return list;
                    }
                    list.Grow((int)count);
                }
            }
        }
    }
}
