namespace Netschema
{
    /// <summary>What a <see cref="NativeEvent"/> reports. <c>netschema.h</c> says which fields each kind has.</summary>
    internal enum EventKind
    {
        Connected = 0,
        Reconnecting = 1,
        Reconnected = 2,
        Held = 3,
        Synced = 4,
        Spawned = 5,
        SpawnWithdrawn = 6,
        StateAdded = 7,
        StateRemoved = 8,
        OwnerChanged = 9,
        ParentChanged = 10,
        Notify = 11,
        ElementAdded = 12,
        ElementChanged = 13,
        ElementRemoved = 14,
        Corrected = 15,
        Evicted = 16,
        Despawned = 17,
        Call = 18,
        Answered = 19,
        CallFailed = 20,
        Clamped = 21,
        Disconnected = 22,
    }
}
