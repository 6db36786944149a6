using System;
using System.Collections.Generic;
using System.Threading.Tasks;
using Netschema.Generated;

namespace Netschema
{
    public abstract unsafe partial class Client
    {
        private readonly Dictionary<ulong, IPendingRequest> requests = new Dictionary<ulong, IPendingRequest>();

        private interface IPendingRequest
        {
            void Complete(ValueReader reply);

            void Fail(NetschemaException error);
        }

        /// <summary>
        /// Gives the player's controls, once a frame. Returns the number of ticks that they went to, which is 0 unless the
        /// client is connected.
        /// </summary>
        /// <exception cref="NetschemaException">A value does not fit its field.</exception>
        public int Input<T>(in T input) where T : struct, IInput
        {
            Descriptor member = Own(default(T).Descriptor);
            fixed (byte* bytes = Encode(input, member.Size))
            {
                ErrorCode result = Native.netschema_input(Handle.Number, member.Index, bytes, (nuint)member.Size, out uint ticks);
                return result != ErrorCode.NotConnected && Handle.Check(result) ? (int)ticks : 0;
            }
        }

        /// <summary>Whether this client may write a state of an object.</summary>
        public bool CanSet<T>(NetId id) where T : struct, IOwnedState =>
            Handle.Check(Native.netschema_can_set(Handle.Number, id.Bits, Own(default(T).Descriptor).Index));

        /// <summary>Writes a state of an object that this client owns.</summary>
        /// <exception cref="NetschemaException">The client may not write it, or a value does not fit its field.</exception>
        public void Set<T>(NetId id, in T state) where T : struct, IOwnedState
        {
            Descriptor member = Own(default(T).Descriptor);
            fixed (byte* bytes = Encode(state, member.Size))
            {
                Handle.Check(Native.netschema_set(Handle.Number, id.Bits, member.Index, bytes, (nuint)member.Size));
            }
        }

        /// <summary>Marks this frame's writes to an object as a jump, so that no client shows it between the two places.</summary>
        public void Teleport(NetId id) => Handle.Check(Native.netschema_teleport(Handle.Number, id.Bits));

        internal void Reply<T>(ulong request, uint rpc, int size, WriteValue<T> write, T reply)
        {
            Span<byte> value = scratch.Take(size);
            write(new ValueWriter(value), reply);
            fixed (byte* bytes = value)
            {
                Handle.Check(Native.netschema_reply(Handle.Number, request, rpc, bytes, (nuint)size));
            }
        }

        /// <summary>Makes a call for generated code. Returns the number of its request, or 0 if it has no reply.</summary>
        protected ulong MakeCall<T>(uint rpc, int size, NetId target, ClientId recipient, uint group, in T args)
            where T : struct, IValue
        {
            fixed (byte* bytes = Encode(args, size))
            {
                Handle.Check(Native.netschema_call(
                    Handle.Number, rpc, target.Bits, recipient.Bits, group, bytes, (nuint)size, out ulong request));
                return request;
            }
        }

        /// <summary>Makes a request for generated code. Every failure to get a reply is reported through the task.</summary>
        protected Task<TReply> MakeRequest<T, TReply>(
            uint rpc, int size, NetId target, ClientId recipient, uint group, in T args, ReadValue<TReply> read)
            where T : struct, IValue
        {
            var request = new PendingRequest<TReply>(read);
            try
            {
                requests.Add(MakeCall(rpc, size, target, recipient, group, args), request);
            }
            catch (NetschemaException error)
            {
                request.Fail(error);
            }
            return request.Task;
        }

        private Span<byte> Encode<T>(T value, int size) where T : struct, IValue
        {
            Span<byte> bytes = scratch.Take(size);
            value.Write(new ValueWriter(bytes));
            return bytes;
        }

        private void Answer(in NativeEvent raw)
        {
            if (!requests.Remove(raw.Request, out IPendingRequest request))
            {
                return;
            }
            if ((ErrorCode)raw.Code == ErrorCode.Ok)
            {
                request.Complete(new ValueReader(Part(EventPart.Value)));
            }
            else
            {
                request.Fail(new NetschemaException((ErrorCode)raw.Code, Message()));
            }
        }

        private void FailRequests(string message)
        {
            var waiting = new List<IPendingRequest>(requests.Values);
            requests.Clear();
            waiting.ForEach(request => request.Fail(new NetschemaException(ErrorCode.NotConnected, message)));
        }

        // Continuations are allowed to run inline, so that the code after an `await` stays on the client's thread.
        private sealed class PendingRequest<T> : TaskCompletionSource<T>, IPendingRequest
        {
            private readonly ReadValue<T> read;

            public PendingRequest(ReadValue<T> read) => this.read = read;

            public void Complete(ValueReader reply)
            {
                try
                {
                    SetResult(read(reply, default!));
                }
                catch (ArgumentException error)
                {
                    // Two keys that are not UTF-8 can read as the same text. The task must end all the same.
                    SetException(error);
                }
            }

            public void Fail(NetschemaException error) => SetException(error);
        }
    }
}
