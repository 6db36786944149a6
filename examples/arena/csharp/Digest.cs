using System;
using System.Buffers.Binary;
using System.Numerics;
using System.Text;
using Netschema;

namespace Arena
{
    /// <summary>One number for all that a client holds, computed as the server's <c>digest.rs</c> does.</summary>
    internal sealed class Digest
    {
        // Whether an object between these distances is in view depends on where it has been, so it is left out.
        private const float SurelyInView = 18 - 0.01f;
        private const float SurelyOutOfView = 19 + 0.01f;

        private ulong hash = 0xcbf2_9ce4_8422_2325;

        public static ulong Of(ArenaClient client, NetId player)
        {
            client.TryGet(player, out Body viewer);
            ulong sum = 0;
            foreach (NetId id in client.GetObjects())
            {
                float distance = client.TryGet(id, out Body body) ? Vector2.Distance(viewer.Position, body.Position) : 0;
                sum += distance is < SurelyInView or >= SurelyOutOfView ? OfObject(client, id) : 0;
            }
            return sum;
        }

        // States and fields go in the order of their names.
        private static ulong OfObject(ArenaClient client, NetId id)
        {
            Digest digest = new Digest().Integer(id.Bits);
            if (client.TryGet(id, out Body body))
            {
                digest.Float(body.Heading).Float(body.Position.X).Float(body.Position.Y);
            }
            if (client.TryGet(id, out Fighter fighter))
            {
                digest.Integer(fighter.Health).Text(fighter.Name).Integer(fighter.Score);
            }
            if (client.TryGet(id, out Gun gun))
            {
                digest.Integer(gun.Ammo).Integer(gun.ReloadTicks);
            }
            if (client.TryGet(id, out Shot shot))
            {
                digest.Float(shot.Length).Integer(shot.Shooter.Bits).Integer(shot.Victim.Bits);
            }
            if (client.TryGet(id, out Stock stock))
            {
                digest.Text(stock.Supply.ToString());
            }
            return digest.hash;
        }

        private Digest Integer(ulong value)
        {
            Span<byte> bytes = stackalloc byte[sizeof(ulong)];
            BinaryPrimitives.WriteUInt64LittleEndian(bytes, value);
            return Mix(bytes);
        }

        private Digest Float(float value) => Mix(BitConverter.GetBytes(value));

        private Digest Text(string text) => Mix(Encoding.UTF8.GetBytes(text));

        private Digest Mix(ReadOnlySpan<byte> bytes)
        {
            foreach (byte next in bytes)
            {
                hash = (hash ^ next) * 0x100_0000_01b3;
            }
            return this;
        }
    }
}
