using System;

namespace Netschema
{
    /// <summary>
    /// Owns a native handle. It is a 64-bit number on every platform, which a SafeHandle cannot hold. The native library
    /// recognizes a handle that has been freed, so a race with the finalizer cannot corrupt memory.
    /// </summary>
    internal sealed class Handle : IDisposable
    {
        private readonly string owner;
        private readonly Func<ulong, ErrorCode> free;
        private ulong number;

        public Handle(ulong number, string owner, Func<ulong, ErrorCode> free) =>
            (this.number, this.owner, this.free) = (number, owner, free);

        ~Handle() => free(number);

        public bool IsDisposed => number == 0;

        public ulong Number => IsDisposed ? throw new ObjectDisposedException(owner) : number;

        /// <summary>Like <see cref="Native.Check"/>, and keeps the handle alive until the function has returned.</summary>
        public bool Check(ErrorCode result)
        {
            GC.KeepAlive(this);
            return Native.Check(result);
        }

        public void Dispose()
        {
            free(number);
            number = 0;
            GC.SuppressFinalize(this);
        }
    }
}
