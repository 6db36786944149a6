using System;
using System.Collections.Generic;
using System.Numerics;
using System.Threading.Tasks;
using Conformance;
using Action = System.Action;

namespace Netschema.Tests
{
    /// <summary>Events, calls and tasks.</summary>
    internal static class EventTests
    {
        public static readonly Action[] All =
        {
            FieldsNotify,
            StatesComeAndGo,
            ObjectsComeAndGo,
            CallsFollowTheirRoutes,
            AwaitResumesOnTheClientsThread,
            AHandlerThatThrowsLosesNoOtherEvent,
        };

        private static void FieldsNotify()
        {
            using var session = new Session();
            var (client, log, round) = (session.Client, new List<string>(), default(Round));
            Assert.True(client.ReadSingletonInto(ref round));
            client.WatchedHealthChanged += it => log.Add($"health {it.Old} {it.New} {it.Id == session.Player}");
            client.WatchedItemsChanged += it => log.Add($"items {it.Kind} {it.Index} {it.Old} {it.New}");
            client.WatchedScoresChanged += it => log.Add($"scores {it.Kind} {it.Key} {it.Old} {it.New}");
            client.WatchedTagsChanged += it => log.Add($"tags {it.Kind} {it.Element}");
            client.RoundNumberChanged += it => log.Add($"round {it.New - round.Number} {client.SingletonChanged<Round>()}");
            session.Perform(ActionKind.Change);
            session.Until(() => log.Count >= 5);
            Assert.Lines(
                log, "health 100 60 True", "items Removed 1 2 0", "round 1 True", "scores Changed 1 one uno", "tags Added 8");
        }

        private static void StatesComeAndGo()
        {
            using var session = new Session();
            bool hasMarker = false;
            session.Client.StateAdded += it => hasMarker = it.Is<Marker>() && !it.Is<Body>();
            session.Client.StateRemoved += it => hasMarker = !it.Is<Marker>();
            session.Perform(ActionKind.AddMarker);
            session.Until(() => hasMarker);
            Assert.True(session.Client.Has<Marker>(session.Player));
            session.Perform(ActionKind.RemoveMarker);
            session.Until(() => !hasMarker);
            Assert.True(!session.Client.Has<Marker>(session.Player));
        }

        private static void ObjectsComeAndGo()
        {
            using var session = new Session();
            var (client, keys, bodies) = (session.Client, new Dictionary<NetId, ulong>(), new StateList<Body>());
            client.Spawned += it => keys.Add(it.Id, it.Key!.Value);
            client.Despawned += it =>
                Assert.True(it.Reason == EndReason.Destroyed && client.Has<Body>(it.Id) && keys.Remove(it.Id));
            session.SpawnProps(300);
            Assert.True(client.GetChanged(bodies).Count > 0);
            Assert.Equal(301, client.GetAll(bodies).Count);
            session.Until(() => client.SampleAll(bodies).Count == 301);
            foreach ((NetId id, Body body) in bodies)
            {
                bool isProp = keys.TryGetValue(id, out ulong key);
                Assert.Equal(new Vector2(key % 100, key / 100), body.Position);
                Assert.True(client.KindOf(id) == (isProp ? ConformanceKind.Prop : ConformanceKind.Player));
            }
            session.SpawnProps(0);
            Assert.Equal((0, 1), (keys.Count, client.GetAll(bodies).Count));
        }

        private static void CallsFollowTheirRoutes()
        {
            using var session = new Session();
            var (client, log) = (session.Client, new List<string>());
            client.ChatReceived += call => log.Add($"chat {call.Args.Text} {call.Group} {call.Caller == client.Id}");
            client.WhisperReceived += call => log.Add($"whisper {call.Args.Text} {call.Target.IsNone}");
            client.WaveReceived += call => log.Add($"wave {call.IsByOwner} {call.Target == session.Player}");
            client.CallFailed += failure => log.Add($"failed {failure.Code} {failure.Message.Contains("Even")}");
            client.SendChat(3, new Chat { Text = "all" });
            client.SendWhisper(client.Id, new Whisper { Text = "you" });
            client.SendWave(session.Player);
            client.SendEven(new Even { Number = 1 });
            session.Until(() => log.Count >= 4);
            Assert.Lines(log, "chat all 3 True", "failed Refused True", "wave True True", "whisper you True");
            Assert.Fails(ErrorCode.TimedOut, "Ignored", () => session.Await(client.IgnoredAsync()));
        }

        private static void AwaitResumesOnTheClientsThread()
        {
            using var session = new Session();
            Assert.Equal(Environment.CurrentManagedThreadId, session.Await(Ask()));

            async Task<int> Ask()
            {
                await session.Client.EchoAsync(Echo.Default);
                await session.Client.EchoAsync(Echo.Default);
                return Environment.CurrentManagedThreadId;
            }
        }

        private static void AHandlerThatThrowsLosesNoOtherEvent()
        {
            using var session = new Session();
            bool isAsked = false;
            session.Client.ShowReceived += _ => session.Client.Receive();
            session.Client.AskReceived += _ => isAsked = true;
            session.Perform(ActionKind.Quiz);
            var error = Assert.Throws<InvalidOperationException>(() => session.Until(() => isAsked));
            Assert.True(error.Message.Contains("Receive was called"), error.Message);
            session.Until(() => isAsked);
        }
    }
}
