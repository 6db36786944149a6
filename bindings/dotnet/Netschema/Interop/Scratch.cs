using System;

namespace Netschema
{
    /// <summary>A buffer that is reused from call to call. No game code runs while it holds a value.</summary>
    internal sealed class Scratch<T> where T : unmanaged
    {
        private T[] buffer = new T[64];

        public int Capacity => buffer.Length;

        /// <summary>Room for <paramref name="length"/> elements, whose contents are undefined.</summary>
        public Span<T> Take(int length)
        {
            if (length > buffer.Length)
            {
                buffer = new T[Math.Max(length, length + (length / 4))];
            }
            return buffer.AsSpan(0, length);
        }
    }
}
