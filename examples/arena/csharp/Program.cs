using System;
using System.Text;
using System.Threading;
using Arena;
using Netschema;

if (args.Length != 2)
{
    Console.Error.WriteLine("usage: ArenaBot ADDRESS HASH, as `arena server` prints them");
    return 2;
}

try
{
    var options = new ClientOptions(args[0]) { CertificateHash = args[1], Credentials = Encoding.UTF8.GetBytes("csharp") };
    using var client = new ArenaClient(options);
    var bot = new Bot(client);
    while (client.Status is not { HasEnded: true, IsSettled: true } || bot.Outcome == null)
    {
        client.Receive();
        bot.Play();
        client.Send();
        Thread.Sleep(TimeSpan.FromSeconds(1.0 / 60));
    }
    Console.WriteLine(bot.Outcome);
    return bot.MatchesServer ? 0 : 1;
}
catch (NetschemaException error)
{
    Console.Error.WriteLine($"error: {error.Message}");
    return 1;
}
