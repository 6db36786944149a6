namespace Netschema
{
    /// <summary>A connection that has ended or is lost.</summary>
    public readonly struct Disconnection
    {
        internal Disconnection(in NativeEvent raw, string message)
        {
            Reason = (DisconnectReason)raw.Code;
            Message = message;
        }

        /// <summary>Why.</summary>
        public DisconnectReason Reason { get; }

        /// <summary>The explanation, for a programmer to read.</summary>
        public string Message { get; }
    }

    /// <summary>A reliable call that the server refused, or that did not reach a recipient.</summary>
    public readonly struct CallFailure
    {
        internal CallFailure(in NativeEvent raw, string message)
        {
            Target = raw.Object;
            Code = (ErrorCode)raw.Code;
            Message = message;
        }

        /// <summary>The object that it runs on, or <see cref="NetId.None"/> if the call is global.</summary>
        public NetId Target { get; }

        /// <summary>The kind of failure.</summary>
        public ErrorCode Code { get; }

        /// <summary>The name of the RPC, and why it failed.</summary>
        public string Message { get; }
    }

    /// <summary>A field that cannot hold what a server of another build has sent.</summary>
    public readonly struct ClampedField
    {
        internal ClampedField(in NativeEvent raw, string field)
        {
            Id = raw.Object;
            Field = field;
        }

        /// <summary>The object.</summary>
        public NetId Id { get; }

        /// <summary>Its name, such as <c>Vitals.health</c>.</summary>
        public string Field { get; }
    }
}
