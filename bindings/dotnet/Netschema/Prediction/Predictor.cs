using System;
using System.Collections.Generic;
using Netschema.Generated;

namespace Netschema
{
    /// <summary>
    /// Predicts one object or several with a step, and rolls them back together when the server's states differ.
    /// <typeparamref name="TState"/> is a state, or several in <see cref="States{TFirst, TSecond}"/>.
    /// </summary>
    public sealed unsafe class Predictor<TState, TInput> : IDisposable
        where TState : struct, IPredictable
        where TInput : struct, IInput
    {
        private const uint DefaultSmoothingMs = 250;

        private readonly Client client;
        private readonly Handle handle;
        private readonly Stepper stepper;
        private readonly byte[] record;
        private readonly Scratch<NetId> objects = new Scratch<NetId>();

        /// <summary>A predictor without objects. The error of a rollback fades out over the smoothing, by default 250 ms.</summary>
        public Predictor(Client client, PredictionStep<TState, TInput> step, TimeSpan? smoothing = null)
        {
            this.client = client ?? throw new ArgumentNullException(nameof(client));
            stepper = new Stepper(step ?? throw new ArgumentNullException(nameof(step)));
            if (smoothing < TimeSpan.Zero)
            {
                throw new ArgumentOutOfRangeException(nameof(smoothing), "The smoothing cannot be negative.");
            }
            uint smoothingMs = (uint)Math.Min(smoothing?.TotalMilliseconds ?? DefaultSmoothingMs, uint.MaxValue);

            var states = new List<Descriptor>();
            Record.Add(default(TState), states);
            uint[] indices = new uint[states.Count];
            int size = 0;
            for (int index = 0; index < states.Count; index++)
            {
                indices[index] = client.Own(states[index]).Index;
                size += Record.Padded(states[index]);
            }
            Descriptor input = client.Own(default(TInput).Descriptor);
            fixed (uint* first = indices)
            {
                Native.Check(Native.netschema_predictor_new(
                    input.Schema.Handle, first, (nuint)indices.Length, input.Index, smoothingMs, out ulong predictor));
                handle = new Handle(predictor, "Predictor", Native.netschema_predictor_free);
            }
            record = new byte[size];
        }

        /// <summary>Starts to predict an object. It leaves by itself once it has ended and is no longer shown.</summary>
        public void Add(NetId id) => handle.Check(Native.netschema_predictor_insert(handle.Number, id.Bits));

        /// <summary>Stops predicting an object.</summary>
        public void Remove(NetId id) => handle.Check(Native.netschema_predictor_remove(handle.Number, id.Bits));

        /// <summary>Whether it has an object.</summary>
        public bool Contains(NetId id) => handle.Check(Native.netschema_predictor_contains(handle.Number, id.Bits));

        /// <summary>Lists the objects that have predictions. The result is valid until this is called again.</summary>
        public ReadOnlySpan<NetId> GetObjects()
        {
            for (int capacity = objects.Capacity; ;)
            {
                fixed (NetId* ids = objects.Take(capacity))
                {
                    ErrorCode result = Native.netschema_predictor_objects(handle.Number, ids, (nuint)capacity, out nuint count);
                    capacity = (int)count;
                    if (result != ErrorCode.BufferSize && handle.Check(result))
                    {
                        return objects.Take(capacity);
                    }
                }
            }
        }

        /// <summary>
        /// Rolls back if the server's states differ from the predictions, and steps on to the newest input. Call it once a
        /// frame, after the input is given. Returns the tick in which the server differed, if it did. If a step throws, it
        /// changes no state, though what it has spawned stays. Its exception is thrown here once the update is complete.
        /// </summary>
        /// <exception cref="NetschemaException">A step left a state that does not fit. It has kept its earlier value.</exception>
        public Tick? Update()
        {
            handle.Check(stepper.Update(handle.Number, client.Handle.Number, out ulong rollback));
            return rollback == 0 ? (Tick?)null : new Tick(rollback);
        }

        /// <summary>Reads an object's prediction for the newest tick into <paramref name="state"/>, if there is one.</summary>
        public bool ReadInto(NetId id, ref TState state) => Read(id, Source.Newest, ref state);

        /// <summary>Reads the prediction to draw in this frame into <paramref name="state"/>, if there is one.</summary>
        public bool SampleInto(NetId id, ref TState state) => Read(id, Source.Sampled, ref state);

        /// <summary>
        /// Predicts an object that the client asks for with a call, and returns a provisional id for it. Call it after
        /// <see cref="Update"/>, in the frame of that call. The result is <see cref="NetId.None"/> if the client is not
        /// connected or too many spawns are waiting.
        /// </summary>
        public NetId Spawn(TState state)
        {
            state.Write(new ValueWriter(record));
            fixed (byte* bytes = record)
            {
                handle.Check(Native.netschema_predictor_spawn(
                    handle.Number, client.Handle.Number, bytes, (nuint)record.Length, out ulong id));
                return new NetId(id);
            }
        }

        /// <summary>Frees the predictions.</summary>
        public void Dispose() => handle.Dispose();

        private bool Read(NetId id, Source source, ref TState state)
        {
            fixed (byte* bytes = record)
            {
                bool isFound = handle.Check(Native.netschema_predictor_read(
                    handle.Number, client.Handle.Number, id.Bits, source, bytes, (nuint)record.Length));
                if (isFound)
                {
                    state.Read(new ValueReader(record));
                }
                return isFound;
            }
        }

        private sealed class Stepper : StepCallback
        {
            private readonly PredictionStep<TState, TInput> step;
            private readonly Scratch<byte> stepped = new Scratch<byte>();
            private TState[] states = Array.Empty<TState>();
            private TInput input;

            public Stepper(PredictionStep<TState, TInput> step) => this.step = step;

            protected override void Run(in NativeStep native)
            {
                int count = (int)native.Count, size = (int)native.RecordSize;
                var records = new Span<byte>(native.Records, checked(count * size));
                if (count > states.Length)
                {
                    Array.Resize(ref states, count * 2);
                }
                for (int index = 0; index < count; index++)
                {
                    states[index].Read(new ValueReader(records.Slice(index * size, size)));
                }
                input = new ValueReader(new ReadOnlySpan<byte>(native.Input, input.Descriptor.Size)).Struct(0, input);

                step(new PredictedObjects<TState>(native, states.AsSpan(0, count)), input);

                // Writing can throw, and must not leave a record half written.
                Span<byte> written = stepped.Take(records.Length);
                for (int index = 0; index < count; index++)
                {
                    states[index].Write(new ValueWriter(written.Slice(index * size, size)));
                }
                written.CopyTo(records);
            }
        }
    }
}
