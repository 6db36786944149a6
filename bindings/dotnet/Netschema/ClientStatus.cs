using System.Runtime.InteropServices;

namespace Netschema
{
    /// <summary>A client's connection and clocks. A time is in ticks, and is null while its clock is not running.</summary>
    [StructLayout(LayoutKind.Sequential)]
    public readonly struct ClientStatus
    {
        private readonly Tick tick;
        private readonly double serverTime;
        private readonly double renderTime;
        private readonly double inputTime;
        private readonly ClientId id;
        private readonly uint tickRate;
        private readonly float syncProgress;
        private readonly byte hasEnded;
        private readonly byte isReconnecting;
        private readonly byte isHeld;
        private readonly byte isSettled;

        /// <summary>The newest tick heard from the server.</summary>
        public Tick Tick => tick;

        /// <summary>An estimate of the server's time.</summary>
        public double? ServerTime => serverTime < 0 ? (double?)null : serverTime;

        /// <summary>The moment to show.</summary>
        public double? RenderTime => renderTime < 0 ? (double?)null : renderTime;

        /// <summary>The moment that inputs are given for.</summary>
        public double? InputTime => inputTime < 0 ? (double?)null : inputTime;

        /// <summary>This client's id, or <see cref="ClientId.None"/> unless it is connected.</summary>
        public ClientId Id => id;

        /// <summary>The server's ticks a second, or 0 unless the client is connected.</summary>
        public int TickRate => (int)tickRate;

        /// <summary>How far the client is on its way to being synced, from 0 to 1.</summary>
        public float SyncProgress => syncProgress;

        /// <summary>Whether the connection has ended, or could not be made.</summary>
        public bool HasEnded => hasEnded != 0;

        /// <summary>Whether the connection is lost, and the client is trying to return.</summary>
        public bool IsReconnecting => isReconnecting != 0;

        /// <summary>Whether the server is holding back this client's state.</summary>
        public bool IsHeld => isHeld != 0;

        /// <summary>Whether nothing is left to send or to be acknowledged, and the client is neither joining nor leaving.</summary>
        public bool IsSettled => isSettled != 0;
    }
}
