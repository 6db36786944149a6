using System;
using System.Numerics;
using Conformance;
using Action = System.Action;

namespace Netschema.Tests
{
    /// <summary>A steady frame allocates no managed memory.</summary>
    internal static class GarbageTests
    {
        public static readonly Action[] All =
        {
            ASteadyFrameMakesNoGarbage,
        };

        private static void ASteadyFrameMakesNoGarbage()
        {
            using var session = new Session();
            session.SpawnProps(200);
            var (client, player) = (session.Client, session.Player);
            using var predictor = new Predictor<States<Body, Defaults>, Controls>(client, PredictionTests.Step);
            predictor.Add(player);
            var (bodies, samples, mirror) = (new StateList<Body>(), new StateList<Sample>(), new Mirror { Value = session.Sample });
            (Sample sample, States<Body, Defaults> me, Round round) = (default, default, default);
            var (frames, waves, drawn, before) = (0, 0, 0, 0L);
            client.WaveReceived += _ => waves++;

            // The frames before the measurement grow the buffers, and take each path once.
            session.Until(() => Frame() && waves > 20);
            long allocated = 0;
            (frames, waves, drawn) = (0, 0, 0);
            session.Until(() =>
            {
                before = frames == 0 ? GC.GetAllocatedBytesForCurrentThread() : before;
                Frame();
                allocated = GC.GetAllocatedBytesForCurrentThread() - before;
                return frames >= 200 && waves > 0;
            });
            Assert.Equal(0, allocated);
            Assert.True(drawn >= 200 * 200 && me.First.Position.X > 0);
            Assert.Equal(session.Sample, sample.Value);

            // The counter would have noticed.
            before = GC.GetAllocatedBytesForCurrentThread();
            client.TryGet(player, out sample);
            Assert.True(GC.GetAllocatedBytesForCurrentThread() > before);

            bool Frame()
            {
                client.Input(new Controls { Run = new Vector2(0.5f, 0) });
                predictor.Update();
                mirror.Value.Tiny = (byte)frames++;
                client.Set(player, mirror);
                client.SendWave(player);
                foreach ((NetId id, Body _) in client.SampleAll(bodies))
                {
                    drawn += client.KindOf(id) == ConformanceKind.Prop ? 1 : 0;
                }
                client.GetChanged(bodies);
                return client.GetAll(samples).Count == 1 && client.ReadInto(player, ref sample) && client.ReadSingletonInto(ref round)
                    && predictor.SampleInto(player, ref me) && client.GetObjects().Length == 201
                    && client.Stats.BytesSent > 0 && client.Status.RenderTime != null && client.SampleAll(bodies).Count == 201;
            }
        }
    }
}
