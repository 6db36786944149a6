using System;
using System.Buffers;
using Netschema.Generated;

namespace Netschema
{
    /// <summary>
    /// Advances the predicted objects by one tick. It should do what the server does, and depend on nothing else that changes.
    /// It cannot use its client or its predictor. The next run overwrites the collections in the states and in the input,
    /// so the step must neither keep them nor give a state a collection that is used elsewhere.
    /// </summary>
    public delegate void PredictionStep<TState, TInput>(PredictedObjects<TState> objects, TInput input)
        where TState : struct, IPredictable;

    /// <summary>The objects in one run of a step.</summary>
    public readonly ref struct PredictedObjects<TState> where TState : struct, IPredictable
    {
        private readonly int recordSize;

        internal unsafe PredictedObjects(in NativeStep step, Span<TState> states)
        {
            Ids = new ReadOnlySpan<NetId>(step.Objects, states.Length);
            States = states;
            (Tick, IsReplay, recordSize) = (step.Tick, step.IsReplay, (int)step.RecordSize);
        }

        /// <summary>The objects.</summary>
        public ReadOnlySpan<NetId> Ids { get; }

        /// <summary>The state of each of the <see cref="Ids"/>, for the step to change.</summary>
        public Span<TState> States { get; }

        /// <summary>The tick in which the server runs this step.</summary>
        public Tick Tick { get; }

        /// <summary>Whether this tick has been predicted before, so that its sounds and effects have been played.</summary>
        public bool IsReplay { get; }

        /// <summary>
        /// Predicts that the server spawns an object in this tick, and returns a provisional id for it. The result is
        /// <see cref="NetId.None"/> in a replay, and while too many spawns are waiting.
        /// </summary>
        public unsafe NetId Spawn(TState state)
        {
            byte[] record = ArrayPool<byte>.Shared.Rent(recordSize);
            try
            {
                state.Write(new ValueWriter(record));
                fixed (byte* bytes = record)
                {
                    Native.Check(Native.netschema_step_spawn(bytes, (nuint)recordSize, out ulong id));
                    return new NetId(id);
                }
            }
            finally
            {
                ArrayPool<byte>.Shared.Return(record);
            }
        }
    }
}
