using System;
using System.Text;
using Netschema.Generated;

namespace Netschema
{
    public abstract unsafe partial class Client
    {
        private bool isReceiving;

        /// <summary>The server has accepted this client.</summary>
        public event Action<ClientId>? Connected;

        /// <summary>The connection is lost, and the client is trying to return to its seat.</summary>
        public event Action<Disconnection>? Reconnecting;

        /// <summary>The client has its seat again.</summary>
        public event Action? Reconnected;

        /// <summary>The server is holding back this client's state. <see cref="Synced"/> follows the release.</summary>
        public event Action? Held;

        /// <summary>Everything that was in view on joining, on reconnecting or at the end of a hold has arrived.</summary>
        public event Action<Tick>? Synced;

        /// <summary>The server has not confirmed the predicted spawn with this provisional id.</summary>
        public event Action<NetId>? SpawnWithdrawn;

        /// <summary>An object has gained a state.</summary>
        public event Action<StateChange>? StateAdded;

        /// <summary>An object has lost a state.</summary>
        public event Action<StateChange>? StateRemoved;

        /// <summary>An object has a new owner, or none.</summary>
        public event Action<OwnerChange>? OwnerChanged;

        /// <summary>An object has a new parent, or none.</summary>
        public event Action<ParentChange>? ParentChanged;

        /// <summary>The server has overruled a state that this client writes.</summary>
        public event Action<StateCorrection>? Corrected;

        /// <summary>An object has ended.</summary>
        public event Action<Despawn>? Despawned;

        /// <summary>An object that ended as <see cref="EndReason.Cached"/> has been dropped from the cache.</summary>
        public event Action<Eviction>? Evicted;

        /// <summary>A reliable call that this client made has failed.</summary>
        public event Action<CallFailure>? CallFailed;

        /// <summary>A server of another build has sent a value that a field cannot hold.</summary>
        public event Action<ClampedField>? Clamped;

        /// <summary>The connection has ended, or could not be made. This is the last event.</summary>
        public event Action<Disconnection>? Disconnected;

        /// <summary>
        /// Reads every packet that has arrived, raises the events and completes the tasks of requests. Call it at the start
        /// of each frame. If a handler throws, the exception passes through, and the next call raises the other events.
        /// </summary>
        /// <exception cref="InvalidOperationException">A handler of this client has called it.</exception>
        public void Receive()
        {
            if (isReceiving)
            {
                throw new InvalidOperationException("Receive was called from one of the events or tasks that it runs.");
            }
            Handle.Check(Native.netschema_receive(Handle.Number));
            isReceiving = true;
            try
            {
                NativeEvent raw;
                while (!Handle.IsDisposed && Handle.Check(Native.netschema_poll_event(Handle.Number, &raw)))
                {
                    Raise(raw);
                }
            }
            finally
            {
                isReceiving = false;
            }
        }

        /// <summary>A part of the event that is being raised. It is valid until the client is next used.</summary>
        internal ReadOnlySpan<byte> Part(EventPart part)
        {
            for (int capacity = scratch.Capacity; ;)
            {
                Span<byte> buffer = scratch.Take(capacity);
                fixed (byte* bytes = buffer)
                {
                    ErrorCode result = Native.netschema_event_part(Handle.Number, part, bytes, (nuint)capacity, out nuint size);
                    if (result != ErrorCode.BufferSize)
                    {
                        return Handle.Check(result) ? buffer.Slice(0, (int)size) : default;
                    }
                    capacity = (int)size;
                }
            }
        }

        /// <summary>Raises the generated event of a call.</summary>
        protected virtual void RaiseCall(in Incoming incoming)
        {
        }

        /// <summary>Raises the generated event of a field.</summary>
        protected virtual void RaiseChange(in Incoming incoming)
        {
        }

        private protected abstract void RaiseSpawn(in NativeEvent raw);

        private string Message() => Encoding.UTF8.GetString(Part(EventPart.Text));

        private void Raise(in NativeEvent raw)
        {
            switch (raw.Kind)
            {
                case EventKind.Connected: Connected?.Invoke(raw.Client); break;
                case EventKind.Reconnecting: Reconnecting?.Invoke(new Disconnection(raw, Message())); break;
                case EventKind.Reconnected: Reconnected?.Invoke(); break;
                case EventKind.Held: Held?.Invoke(); break;
                case EventKind.Synced: Synced?.Invoke(raw.Tick); break;
                case EventKind.SpawnWithdrawn: SpawnWithdrawn?.Invoke(raw.Object); break;
                case EventKind.StateAdded: StateAdded?.Invoke(new StateChange(raw)); break;
                case EventKind.StateRemoved: StateRemoved?.Invoke(new StateChange(raw)); break;
                case EventKind.OwnerChanged: OwnerChanged?.Invoke(new OwnerChange(raw)); break;
                case EventKind.ParentChanged: ParentChanged?.Invoke(new ParentChange(raw)); break;
                case EventKind.Corrected: Corrected?.Invoke(new StateCorrection(raw)); break;
                case EventKind.Despawned: Despawned?.Invoke(new Despawn(raw)); break;
                case EventKind.Evicted: Evicted?.Invoke(new Eviction(raw)); break;
                case EventKind.CallFailed: CallFailed?.Invoke(new CallFailure(raw, Message())); break;
                case EventKind.Clamped: Clamped?.Invoke(new ClampedField(raw, Message())); break;
                case EventKind.Disconnected: Disconnected?.Invoke(new Disconnection(raw, Message())); break;
                case EventKind.Spawned: RaiseSpawn(raw); break;
                case EventKind.Call: RaiseCall(new Incoming(this, raw)); break;
                case EventKind.Answered: Answer(raw); break;
                case EventKind.Notify or EventKind.ElementAdded or EventKind.ElementChanged or EventKind.ElementRemoved:
                    RaiseChange(new Incoming(this, raw));
                    break;
            }
        }
    }
}
