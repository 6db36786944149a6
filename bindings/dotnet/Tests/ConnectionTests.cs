using System;
using System.Collections.Generic;
using System.Text;
using System.Threading.Tasks;
using Conformance;
using Action = System.Action;

namespace Netschema.Tests
{
    /// <summary>Each way of joining and leaving.</summary>
    internal static class ConnectionTests
    {
        public static readonly Action[] All =
        {
            BadOptionsAreRefused,
            FailedJoinsSayWhy,
            AKickEndsTheRequests,
            HoldsAndLostConnectionsPass,
            StatusAndStatsDescribeTheConnection,
            AHandlerMayDisposeItsClient,
        };

        private static void BadOptionsAreRefused()
        {
            Refused("certificate_hash", options => options.CertificateHash = null);
            Refused("", options => options.CertificateHash = "abc");
            Refused("CertificateHash", options => options.CertificateHash += "\0");
            Refused("SeatToken", options => options.SeatToken = new byte[3]);
            Refused("Timeout", options => options.Timeout = TimeSpan.FromSeconds(-1));
            Assert.Throws<ArgumentNullException>(() => new ConformanceClient(null!).Dispose());

            static void Refused(string text, Action<ClientOptions> spoil)
            {
                ClientOptions options = Session.Options();
                spoil(options);
                Assert.Fails(ErrorCode.InvalidArgument, text, () => new ConformanceClient(options).Dispose());
            }
        }

        private static void FailedJoinsSayWhy()
        {
            ClientOptions options = Session.Options();
            options.Credentials = Encoding.UTF8.GetBytes("refuse me");
            using var refused = new ConformanceClient(options);
            Assert.Equal(0, refused.Input(Controls.Default));
            Disconnection end = Session.End(refused);
            Assert.True(end.Reason == DisconnectReason.Refused && end.Message.Contains("as you wish"), end.Message);

            options.CertificateHash = new string('0', 64);
            using var wary = new ConformanceClient(options);
            end = Session.End(wary);
            Assert.True(end.Reason == DisconnectReason.Transport && end.Message.Contains("certificate"), end.Message);
        }

        private static void AKickEndsTheRequests()
        {
            using var session = new Session();
            session.Perform(ActionKind.Kick);
            Task waiting = session.Client.IgnoredAsync();
            Disconnection end = Session.End(session.Client);
            Assert.True(end.Reason == DisconnectReason.Kicked && end.Message.Contains("goodbye"), end.Message);
            Assert.True(waiting.IsFaulted && session.Client.Status.HasEnded);
            Assert.Fails(ErrorCode.NotConnected, "Echo", () => session.Await(session.Client.EchoAsync(Echo.Default)));
        }

        private static void HoldsAndLostConnectionsPass()
        {
            ClientOptions options = Session.Options();
            using var session = new Session(options);
            var (client, log) = (session.Client, new List<string>());
            client.Held += () => log.Add($"held {client.Status.IsHeld}");
            client.Reconnecting += _ => log.Add($"lost {client.Status.IsReconnecting}");
            client.Reconnected += () => log.Add("back");
            client.Synced += _ => log.Add("synced");
            session.Perform(ActionKind.Hold);
            session.Until(() => log.Count >= 2);
            session.Perform(ActionKind.Cut);
            session.Until(() => log.Count >= 5);
            Assert.Equal("held True, synced, lost True, back, synced", string.Join(", ", log));

            options.SeatToken = client.GetSeatToken();
            using var heir = new Session(options);
            Assert.Equal(session.Player, heir.Player);
        }

        private static void StatusAndStatsDescribeTheConnection()
        {
            using var session = new Session();
            session.Until(() => session.Client.Status.RenderTime != null);
            (ClientStatus status, ConnectionStats stats) = (session.Client.Status, session.Client.Stats);
            Assert.Equal((60, 1f, false), (status.TickRate, status.SyncProgress, status.HasEnded));
            Assert.True(status.RenderTime < status.ServerTime && status.Tick > new Tick(0));
            Assert.True(stats.RoundTrip > TimeSpan.Zero && stats.BytesSent > stats.PacketsSent && stats.BytesReceived > 0);
            session.Client.Disconnect();
            session.Until(() => session.Client.Status is { HasEnded: true, IsSettled: true });
        }

        private static void AHandlerMayDisposeItsClient()
        {
            using var session = new Session();
            Task? waiting = null;
            session.Client.ShowReceived += _ =>
            {
                waiting = session.Client.IgnoredAsync();
                session.Dispose();
            };
            session.Perform(ActionKind.Quiz);
            Assert.Throws<ObjectDisposedException>(() => session.Until(() => false));
            Assert.Fails(ErrorCode.NotConnected, "disposed", () => waiting!.GetAwaiter().GetResult());
        }
    }
}
