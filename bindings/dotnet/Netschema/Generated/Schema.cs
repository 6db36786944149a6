using System;

namespace Netschema.Generated
{
    /// <summary>A protocol's tables. The native library loads them for the first client, and keeps them from then on.</summary>
    public sealed class Schema
    {
        private readonly Lazy<ulong> handle;

        /// <summary>The protocol that the compiler has described in <paramref name="bytes"/>.</summary>
        public Schema(byte[] bytes) => handle = new Lazy<ulong>(() => Load(bytes));

        internal ulong Handle => handle.Value;

        private static unsafe ulong Load(byte[] bytes)
        {
            fixed (byte* data = bytes)
            {
                Native.Check(Native.netschema_schema_load(data, (nuint)bytes.Length, out ulong loaded));
                return loaded;
            }
        }
    }
}
