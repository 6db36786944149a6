namespace Netschema
{
    /// <summary>Why an object ended.</summary>
    public enum EndReason
    {
        /// <summary>The server destroyed it.</summary>
        Destroyed = 0,

        /// <summary>It left this client's view, and may come back under the same id.</summary>
        OutOfView = 1,

        /// <summary>It left this client's view, and will either return or be evicted.</summary>
        Cached = 2,

        /// <summary>The server has stopped replicating it, and the game may keep it.</summary>
        TornOff = 3,
    }
}
