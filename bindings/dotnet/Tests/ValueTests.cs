using System;
using System.Collections.Generic;
using System.Numerics;
using Conformance;
using Action = System.Action;

namespace Netschema.Tests
{
    /// <summary>Every type goes both ways, by each path that a value can take.</summary>
    internal static class ValueTests
    {
        public static readonly Action[] All =
        {
            ConstantsKeepTheirValues,
            StatesArrive,
            EqualityLooksInsideCollections,
            RequestsGoBothWays,
            WritesAndInputsReachTheServer,
            ValuesThatDoNotFitAreRefused,
        };

        private static void ConstantsKeepTheirValues()
        {
            Assert.Equal((100, long.MinValue, ulong.MaxValue), ((int)Constants.MaxHealth, Constants.Lowest, Constants.Highest));
            Assert.Equal((0.25f, 1.0 / 3, true), (Constants.Stride, Constants.Third, Constants.IsStrict));
            Assert.Equal(("Grüße, \"world\"", Vector3.UnitY), (Constants.Greeting, Constants.Up));
        }

        private static void StatesArrive()
        {
            using var session = new Session();
            Assert.Equal(session.Sample, session.Get<Sample>().Value);
            Assert.Equal(Defaults.Default, session.Get<Defaults>());
            Assert.Equal(Mirror.Default, session.Get<Mirror>());
            Assert.Equal("a \"b\" \\ é", session.Get<Defaults>().Name);
            Assert.Equal(new Private { Mine = 1, Shared = 1, Fixed = 1, Slow = 1, Near = 1 }, session.Get<Private>());
            Assert.True(!session.Client.TryGet(NetId.None, out Sample _));
            Assert.True(session.Client.TryGetInfo(session.Player, out ObjectInfo info) && info.IsInView);
            Assert.True(info.Owner == session.Client.Id && info.Parent.IsNone && info.Level == Level.Foreground);
        }

        private static void EqualityLooksInsideCollections()
        {
            Action<Everything>[] changes =
            {
                value => value.Blob[2] = 8,
                value => value.Triple[0] = 5,
                value => value.Rows[0][1] = 9,
                value => value.Tags.SymmetricExceptWith(new ushort[] { 5, 6 }),
                value => value.Scores["al"] = 5,
                value => value.Effects[0] = new EffectBurning { Damage = 50, Source = "fire" },
            };
            foreach (Action<Everything> change in changes)
            {
                Everything value = Samples.Everything(default, default);
                change(value);
                Assert.True(value != Samples.Everything(default, default));
            }
        }

        private static void RequestsGoBothWays()
        {
            using var session = new Session();
            ConformanceClient client = session.Client;
            Assert.Equal("", session.Await(client.CheckAsync(session.Player, new Check { Value = session.Sample })));
            Assert.True(session.Await(client.CheckAsync(session.Player, Check.Default)) != "");
            Assert.Equal(session.Sample, session.Await(client.EchoAsync(new Echo { Value = session.Sample })));

            (Everything shown, Request<Ask, Everything>? asked, bool? verdict) = (default, null, null);
            client.ShowReceived += call => shown = call.Args.Value;
            client.AskReceived += request => asked = request;
            client.VerdictReceived += call => verdict = call.Args.Matches;
            session.Perform(ActionKind.Quiz);
            session.Until(() => asked != null);
            Assert.Equal(session.Sample, shown);
            Assert.True(asked!.Value.Args.Number == 42 && asked.Value.Call.Target == session.Player);
            asked.Value.Reply(session.Sample);
            Assert.Fails(ErrorCode.StaleHandle, "Ask", () => asked.Value.Reply(session.Sample));
            session.Until(() => verdict != null);
            Assert.True(verdict == true);
        }

        private static void WritesAndInputsReachTheServer()
        {
            using var session = new Session();
            Assert.True(session.Client.CanSet<Mirror>(session.Player) && !session.Client.CanSet<Mirror>(NetId.None));
            session.Client.Set(session.Player, new Mirror { Value = session.Sample });
            session.Client.Teleport(session.Player);
            var run = new Vector2(0.5f, -1);
            session.Until(() =>
            {
                session.Client.Input(new Controls { Run = run, Jump = true });
                return session.Get<Seen>() is { MirrorMatches: true, Jumps: > 0 } seen && seen.Run == run;
            });

            StateCorrection? correction = null;
            session.Client.Corrected += it => correction = it;
            session.Perform(ActionKind.Correct);
            session.Until(() => correction != null);
            Assert.True(correction!.Value.Is<Mirror>() && correction.Value.Cause == CorrectionCause.Overwritten);
            Assert.Equal(Mirror.Default, session.Get<Mirror>());
        }

        private static void ValuesThatDoNotFitAreRefused()
        {
            using var session = new Session();
            Refused(ErrorCode.InvalidValue, "ranged", (ref Everything value) => value.Ranged = 21);
            Refused(ErrorCode.InvalidValue, "exact", (ref Everything value) => value.Exact = float.NaN);
            Refused(ErrorCode.InvalidValue, "text", (ref Everything value) => value.Text = new string('é', 17));
            Refused(ErrorCode.InvalidValue, "blob", (ref Everything value) => value.Blob = new byte[100_000]);
            Refused(ErrorCode.InvalidValue, "slots", (ref Everything value) => value.Slots = new List<Slot>(new Slot[5]));
            Refused(ErrorCode.InvalidValue, "side", (ref Everything value) => value.Side = (Side)3);
            Refused(ErrorCode.InvalidValue, "keys", (ref Everything value) => value.Keys = (Keys)4);
            Refused(ErrorCode.InvalidValue, "2 elements", (ref Everything value) => value.Triple = new short[2]);
            Refused(ErrorCode.NotUtf8, "surrogate", (ref Everything value) => value.Text = "a\uD800");
            Assert.Fails(ErrorCode.InvalidValue, "run", () => session.Client.Input(new Controls { Run = new Vector2(9, 0) }));

            Everything nulls = session.Sample;
            (nulls.Text, nulls.Blob, nulls.Slots, nulls.Scores, nulls.Triple) = (null!, null!, null!, null!, null!);
            Everything echo = session.Await(session.Client.EchoAsync(new Echo { Value = nulls }));
            Assert.True(echo.Text == "" && echo.Blob.Length + echo.Slots.Count + echo.Scores.Count == 0 && echo.Triple[0] == 0);

            void Refused(ErrorCode code, string text, Spoil spoil)
            {
                Everything value = session.Sample;
                spoil(ref value);
                Assert.Fails(code, text, () => session.Client.Set(session.Player, new Mirror { Value = value }));
                Assert.Fails(code, text, () => session.Await(session.Client.EchoAsync(new Echo { Value = value })));
            }
        }

        private delegate void Spoil(ref Everything value);
    }
}
