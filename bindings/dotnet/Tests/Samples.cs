using System;
using System.Collections.Generic;
using System.Linq;
using System.Numerics;
using Conformance;

namespace Netschema.Tests
{
    /// <summary>The values of the conformance server's <c>samples.rs</c>.</summary>
    internal static class Samples
    {
        public static Everything Everything(NetId player, ClientId who) => new Everything
        {
            Y = -2,
            X = 3,
            Yes = true,
            Tiny = 255,
            Small = 65_535,
            Medium = 4_000_000_000,
            Large = ulong.MaxValue - 1,
            SignedTiny = -128,
            SignedSmall = -32_768,
            SignedMedium = -2_000_000_000,
            SignedLarge = long.MinValue + 1,
            Ranged = 17,
            Narrow = -16,
            Stepped = -35,
            ShortWhenSmall = 300,
            Clamped = 100,
            Exact = 0.1f,
            Precise = -1e300,
            Endless = float.PositiveInfinity,
            Gridded = -7.75f,
            Coarse = 11,
            Unbounded = 1234.5f,
            Heading = MathF.PI,
            Flat = new Vector2(1.5f, -2.5f),
            Point = new Vector3(1, -2, 3.5f),
            Color = new Vector4(0, 0.125f, 0.5f, 1),
            Facing = -Vector3.UnitZ,
            Turn = new Quaternion(0.5f, -0.5f, 0.5f, 0.5f),
            PackedTurn = new Quaternion(0, 1, 0, 0),
            Text = "Grüße 🎮",
            Label = "sword",
            Blob = new byte[] { 0, 255, 7 },
            Anything = player,
            Player = player,
            Who = who,
            When = new Tick(1UL << 40),
            Elapsed = new Duration(1_500_001_000),
            Cooldown = (Duration)TimeSpan.FromMilliseconds(2250),
            Some = 513,
            None = null,
            Twice = new Maybe<bool?>(null),
            Triple = new short[] { -1, 0, 1 },
            PairOfFloats = new[] { 0.25, -0.75 },
            Many = Enumerable.Range(0, 20).Select(index => (byte)(3 * index)).ToArray(),
            Slots = new List<Slot> { new Slot { Item = "axe", Count = 1 }, new Slot { Item = "", Count = 200 } },
            Rows = new List<List<byte>> { new List<byte> { 1, 2, 3 }, new List<byte>() },
            Tags = new HashSet<ushort> { 600, 5 },
            Scores = new Dictionary<string, long> { ["bo"] = 1L << 40, ["al"] = -5 },
            Tuple = (7, 2.5, true),
            Side = Side.Nobody,
            Stance = Stance.Prone,
            Effects = new List<Effect>
            {
                new EffectBurning { Damage = 50, Source = "lava" },
                new Effect { Kind = EffectKind.Nothing },
                new EffectScaled { Item1 = 1.5, Item2 = true },
            },
            Keys = Keys.Down | Keys.Fire,
            Wide = Wide.High,
            Lives = new Lives { Value = 9 },
        };
    }
}
