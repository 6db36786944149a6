using System;
using System.Runtime.CompilerServices;
using System.Threading;
using System.Threading.Tasks;
using Conformance;

namespace Netschema.Tests
{
    /// <summary>A client that has joined the conformance server.</summary>
    internal sealed class Session : IDisposable
    {
        private const int MostFrames = 6000;

        public Session(ClientOptions? options = null)
        {
            Client = new ConformanceClient(options ?? Options());
            bool isSynced = false;
            Client.Spawned += spawn =>
                Player = spawn.Kind == ConformanceKind.Player && spawn.Owner == Client.Id ? spawn.Id : Player;
            Client.Synced += _ => isSynced = true;
            Until(() => isSynced && !Player.IsNone);
        }

        public static (string Address, string Hash) Server { get; set; }

        public ConformanceClient Client { get; }

        public NetId Player { get; private set; }

        public Everything Sample => Samples.Everything(Player, Client.Id);

        public static ClientOptions Options() => new ClientOptions(Server.Address) { CertificateHash = Server.Hash };

        public static void StopTheServer()
        {
            using var session = new Session();
            session.Perform(ActionKind.Finish);
            Assert.True(End(session.Client).Reason == DisconnectReason.ShutDown);
        }

        /// <summary>Runs frames until <paramref name="isDone"/>, which is called in the middle of each.</summary>
        public static void Run(Client client, Func<bool> isDone, [CallerLineNumber] int line = 0)
        {
            for (int frame = 0; frame < MostFrames; frame++)
            {
                client.Receive();
                bool isLast = isDone();
                client.Send();
                if (isLast)
                {
                    return;
                }
                Thread.Sleep(5);
            }
            Assert.True(false, "it never happened", line);
        }

        public static Disconnection End(Client client)
        {
            Disconnection? end = null;
            client.Disconnected += it => end = it;
            Run(client, () => end != null);
            return end!.Value;
        }

        public void Until(Func<bool> isDone, [CallerLineNumber] int line = 0) => Run(Client, isDone, line);

        public void Await(Task task)
        {
            Until(() => task.IsCompleted);
            task.GetAwaiter().GetResult();
        }

        public T Await<T>(Task<T> task)
        {
            Await((Task)task);
            return task.Result;
        }

        public T Get<T>() where T : struct, IState
        {
            Assert.True(Client.TryGet(Player, out T state), "the player lacks the state");
            return state;
        }

        public void Perform(ActionKind kind) => Perform(new Conformance.Action { Kind = kind });

        public void Perform(Conformance.Action action) => Client.SendPerform(Player, new Perform { Action = action });

        public void SpawnProps(ushort count)
        {
            Perform(new ActionProps { Value = count });
            Until(() => Client.GetObjects().Length == count + 1);
        }

        public void Dispose() => Client.Dispose();
    }
}
