namespace Netschema
{
    /// <summary>Why a connection ended.</summary>
    public enum DisconnectReason
    {
        /// <summary>The client left.</summary>
        Left = 0,

        /// <summary>The game kicked the client.</summary>
        Kicked = 1,

        /// <summary>The game refused the client's credentials.</summary>
        Refused = 2,

        /// <summary>The server has as many clients as it allows.</summary>
        Full = 3,

        /// <summary>The server is not accepting new clients.</summary>
        NotAccepting = 4,

        /// <summary>The server has shut down.</summary>
        ShutDown = 5,

        /// <summary>Another connection has taken this client's seat.</summary>
        Replaced = 6,

        /// <summary>The seat is no longer kept.</summary>
        NoSeat = 7,

        /// <summary>Nothing was heard for too long.</summary>
        TimedOut = 8,

        /// <summary>This game left its event queue full.</summary>
        ClientNotPolling = 9,

        /// <summary>The server's game left its event queue full.</summary>
        ServerNotPolling = 10,

        /// <summary>The two builds have incompatible protocols.</summary>
        Mismatch = 11,

        /// <summary>The two builds have different wire formats.</summary>
        WireVersion = 12,

        /// <summary>One end broke the protocol.</summary>
        Violation = 13,

        /// <summary>The other end closed the connection.</summary>
        Closed = 14,

        /// <summary>The edge server has lost its origin.</summary>
        Edge = 15,

        /// <summary>The transport failed, as with a wrong certificate.</summary>
        Transport = 16,
    }
}
