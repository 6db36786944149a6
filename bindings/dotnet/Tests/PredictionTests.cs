using System;
using System.Numerics;
using Conformance;
using Action = System.Action;

namespace Netschema.Tests
{
    /// <summary>Steps in C#, which the native library calls.</summary>
    internal static class PredictionTests
    {
        public static readonly Action[] All =
        {
            APushRollsBack,
            AFailingStepThrowsFromUpdate,
            UnconfirmedSpawnsAreWithdrawn,
        };

        private static readonly Controls Running = new Controls { Run = new Vector2(0.5f, 0) };

        public static void Step(PredictedObjects<States<Body, Defaults>> objects, Controls controls)
        {
            foreach (ref States<Body, Defaults> states in objects.States)
            {
                states.First.Position += controls.Run * Constants.Stride;
            }
        }

        private static void APushRollsBack()
        {
            using var session = new Session();
            int replays = 0;
            using var predictor = new Predictor<States<Body, Defaults>, Controls>(session.Client, (objects, controls) =>
            {
                replays += objects.IsReplay ? 1 : 0;
                Step(objects, controls);
            });
            predictor.Add(session.Player);
            States<Body, Defaults> predicted = default;
            session.Until(() =>
            {
                Frame(Running);
                float known = session.Get<Body>().Position.X;
                return known > 1 && predicted.First.Position.X > known;
            });
            Assert.Equal(Defaults.Default, predicted.Second);
            Assert.True(predictor.Contains(session.Player) && predictor.GetObjects()[0] == session.Player);

            replays = 0;
            float pushed = session.Get<Body>().Position.X + 100;
            session.Perform(ActionKind.Push);
            session.Until(() => Frame(Running) != null && predicted.First.Position.X >= pushed);
            Assert.True(replays > 0);

            // At rest the prediction, its sample and the server's state come to agree.
            States<Body, Defaults> drawn = default;
            session.Until(() =>
            {
                Frame(default);
                return predictor.SampleInto(session.Player, ref drawn)
                    && drawn.First == predicted.First && predicted.First == session.Get<Body>();
            });
            predictor.Remove(session.Player);
            Assert.True(!predictor.ReadInto(session.Player, ref predicted));

            Tick? Frame(Controls controls)
            {
                session.Client.Input(controls);
                Tick? rollback = predictor.Update();
                predictor.ReadInto(session.Player, ref predicted);
                return rollback;
            }
        }

        private static void AFailingStepThrowsFromUpdate()
        {
            using var session = new Session();
            Assert.Throws<FormatException>(() => Predict((_, _) => throw new FormatException()));
            Assert.Fails(ErrorCode.Busy, "step", () => Predict((_, _) => session.Client.Send()));
            Assert.Fails(ErrorCode.InvalidValue, "position", () => Predict((objects, _) => objects.States[0].Position.X = 1e9f));
            Assert.Fails(ErrorCode.InvalidArgument, "rate",
                () => new Predictor<Private, Controls>(session.Client, (_, _) => { }).Dispose());

            void Predict(PredictionStep<Body, Controls> step)
            {
                using var predictor = new Predictor<Body, Controls>(session.Client, step);
                predictor.Add(session.Player);
                session.Until(() =>
                {
                    session.Client.Input(Running);
                    predictor.Update();
                    return false;
                });
            }
        }

        private static void UnconfirmedSpawnsAreWithdrawn()
        {
            using var session = new Session();
            var (shot, inStep, byCall, withdrawn) = (new Body { Position = Vector2.One }, NetId.None, NetId.None, 0);
            using var predictor = new Predictor<Body, Controls>(
                session.Client, (objects, _) => inStep = inStep.IsNone ? objects.Spawn(shot) : inStep);
            predictor.Add(session.Player);
            session.Client.SpawnWithdrawn += id => withdrawn += id == inStep || id == byCall ? 1 : 0;
            session.Until(() =>
            {
                session.Client.Input(Controls.Default);
                predictor.Update();
                if (!inStep.IsNone && byCall.IsNone)
                {
                    byCall = predictor.Spawn(shot);
                    Body read = default;
                    Assert.True(predictor.ReadInto(byCall, ref read) && read == shot);
                }
                return withdrawn == 2;
            });
        }
    }
}
