using System;
using System.Runtime.InteropServices;

namespace Netschema
{
    /// <summary>A connection's statistics. Those of the link are 0 unless it is open.</summary>
    [StructLayout(LayoutKind.Sequential)]
    public readonly struct ConnectionStats
    {
        private readonly double roundTrip;
        private readonly ulong bytesSent;
        private readonly ulong bytesReceived;
        private readonly ulong packetsSent;
        private readonly ulong packetsLost;
        private readonly ulong queuedBytes;
        private readonly ulong skippedCalls;
        private readonly ulong missedInputs;
        private readonly long inputMargin;
        private readonly float loss;
        private readonly uint budget;

        /// <summary>The smoothed round-trip time.</summary>
        public TimeSpan RoundTrip => new TimeSpan((long)(roundTrip * TimeSpan.TicksPerSecond));

        /// <summary>The bytes handed to the transport.</summary>
        public ulong BytesSent => bytesSent;

        /// <summary>The bytes received from the transport.</summary>
        public ulong BytesReceived => bytesReceived;

        /// <summary>The packets handed to the transport.</summary>
        public ulong PacketsSent => packetsSent;

        /// <summary>How many of those packets were lost.</summary>
        public ulong PacketsLost => packetsLost;

        /// <summary>The bytes of reliable calls and large values that the server has not acknowledged.</summary>
        public ulong QueuedBytes => queuedBytes;

        /// <summary>The calls that were skipped because this build lacks them.</summary>
        public ulong SkippedCalls => skippedCalls;

        /// <summary>How many ticks the server has run without their input.</summary>
        public ulong MissedInputs => missedInputs;

        /// <summary>How many ticks the most recent input had to spare. It is negative if the input was late.</summary>
        public long InputMargin => inputMargin;

        /// <summary>The share of recent packets that were lost.</summary>
        public float Loss => loss;

        /// <summary>How many bytes a second the link is estimated to carry, or null if that is unlimited.</summary>
        public uint? Budget => budget == 0 ? (uint?)null : budget;
    }
}
