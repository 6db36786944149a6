namespace Netschema
{
    /// <summary>The kind of a failure.</summary>
    public enum ErrorCode
    {
        /// <summary>It succeeded.</summary>
        Ok = 0,

        /// <summary>The object, the state or the prediction is not there. This is an answer, and has no message.</summary>
        Absent = 1,

        /// <summary>A pointer is null or misaligned.</summary>
        NullPointer = 2,

        /// <summary>A handle has been freed, or never existed.</summary>
        StaleHandle = 3,

        /// <summary>A buffer is too short, or has another size than its type.</summary>
        BufferSize = 4,

        /// <summary>A string is not UTF-8.</summary>
        NotUtf8 = 5,

        /// <summary>An index or an option is out of range, or does not suit the function.</summary>
        InvalidArgument = 6,

        /// <summary>The bytes are not a schema from this release.</summary>
        InvalidSchema = 7,

        /// <summary>A value does not fit its field.</summary>
        InvalidValue = 8,

        /// <summary>The transport could not be opened.</summary>
        Transport = 9,

        /// <summary>The handle is in use by another thread, or by the function that called this step.</summary>
        Busy = 10,

        /// <summary>The library has a bug. Free the handle.</summary>
        Internal = 11,

        /// <summary>The client has not joined yet, or has been disconnected.</summary>
        NotConnected = 12,

        /// <summary>The object does not exist, or is out of view.</summary>
        NoSuchObject = 13,

        /// <summary>This client may not make this call or this write.</summary>
        NotAllowed = 14,

        /// <summary>Too many calls are under way. Try again later.</summary>
        QueueFull = 15,

        /// <summary>The target lacks the kind or the state that the call asks for.</summary>
        WrongTarget = 16,

        /// <summary>The recipient has left, or the target has no owner.</summary>
        NoRecipient = 17,

        /// <summary>The server's validator refused the call.</summary>
        Refused = 18,

        /// <summary>The call is over its <c>rate</c>.</summary>
        OverRate = 19,

        /// <summary>The recipient does not have the target in view.</summary>
        OutOfView = 20,

        /// <summary>The call expired before its target came into view.</summary>
        Expired = 21,

        /// <summary>No reply came in time.</summary>
        TimedOut = 22,

        /// <summary>A reference does not name an object of its declared kind.</summary>
        WrongKind = 23,

        /// <summary>The other end's build lacks the call.</summary>
        UnknownCall = 24,

        /// <summary>The reply cannot be read.</summary>
        BadReply = 25,
    }
}
