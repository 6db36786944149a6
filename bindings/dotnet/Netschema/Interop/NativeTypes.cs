using System;
using System.Runtime.InteropServices;

namespace Netschema
{
    internal enum Source
    {
        Newest = 0,
        Sampled = 1,
        Changed = 2,
    }

    internal enum EventPart
    {
        Value = 0,
        Old = 1,
        Key = 2,
        Text = 3,
    }

    // These mirror the structs of netschema.h. Each is passed by pointer, so nothing is marshalled and a bool is one byte.
    [StructLayout(LayoutKind.Sequential)]
    internal struct NativeEvent
    {
        public NetId Object;
        public Tick Tick;
        public NetId Parent;
        public NetId Predicted;
        public ulong Key;
        public ulong Request;
        public double ViewTime;
        public EventKind Kind;
        public uint Index;
        public uint Field;
        public uint Position;
        public ClientId Client;
        public uint Group;
        public int Code;
        public bool HasKey;
        public bool HasGroup;
        public bool HasReturned;
        public bool IsByOwner;
        public ulong Serial;
    }

    [StructLayout(LayoutKind.Sequential)]
    internal unsafe struct NativeConfig
    {
        public byte* Address;
        public byte* CertificateHash;
        public byte* ServerName;
        public byte* Roots;
        public byte* Credentials;
        public nuint CredentialsSize;
        public byte* SeatToken;
        public nuint MaxStateBytes;
        public uint TimeoutMs;
        public uint RequestTimeoutMs;
        public uint LingerMs;
        public uint Bandwidth;
        public uint MaxEvents;
        public uint MaxObjects;
        public uint RenderMargin;
        public bool HasRenderMargin;
        public bool NoReconnect;
    }

    [StructLayout(LayoutKind.Sequential)]
    internal unsafe struct NativeStep
    {
        public Tick Tick;
        public NetId* Objects;
        public byte* Records;
        public byte* Input;
        public nuint Count;
        public nuint RecordSize;
        public bool IsReplay;
    }

    internal static class Kinds
    {
        private const uint NoIndex = uint.MaxValue;

        /// <summary>A generated enum of kinds is an int, whose values are the indices.</summary>
        public static unsafe TKind? Of<TKind>(uint index) where TKind : unmanaged, Enum =>
            index == NoIndex ? (TKind?)null : *(TKind*)&index;
    }
}
