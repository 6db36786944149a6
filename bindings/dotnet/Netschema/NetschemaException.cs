using System;

namespace Netschema
{
    /// <summary>A failure of the client, of a call or of a value.</summary>
    public sealed class NetschemaException : Exception
    {
        internal NetschemaException(ErrorCode code, string message) : base(message) => Code = code;

        /// <summary>The kind of failure.</summary>
        public ErrorCode Code { get; }
    }
}
