// Compares the cost of reading 2,000 objects in C# and in Rust. The two take turns against one conformance server, and
// each figure is the fastest of all passes.

using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.Globalization;
using System.Threading;
using Conformance;
using Netschema;

const ushort Props = 2000;
const int Rounds = 3;
const int Passes = 2000;
const int PassesInAFrame = 20;

if (args.Length != 3)
{
    Console.Error.WriteLine("usage: Benchmark ADDRESS HASH READ_OBJECTS_PROGRAM");
    return 2;
}

var fastest = new Dictionary<string, double>();
var bodies = new StateList<Body>();
for (int round = 0; round < Rounds; round++)
{
    MeasureRust();
    MeasureCSharp(isLast: round == Rounds - 1);
}
foreach (string job in new[] { "read", "sample" })
{
    (double rust, double csharp) = (fastest[$"rust {job}"], fastest[$"csharp {job}"]);
    Console.WriteLine($"{job} {Props} objects: Rust {rust / 1000:F1} µs, C# {csharp / 1000:F1} µs, {csharp / rust:F2} times");
}
return 0;

void Record(string name, double nanoseconds) => fastest[name] = Math.Min(nanoseconds, fastest.GetValueOrDefault(name, nanoseconds));

void MeasureRust()
{
    using Process rust = Process.Start(new ProcessStartInfo(args[2], args[..2]) { RedirectStandardOutput = true })!;
    while (rust.StandardOutput.ReadLine()?.Split(' ') is string[] words)
    {
        Record($"{words[0]} {words[1]}", double.Parse(words[2], CultureInfo.InvariantCulture));
    }
    rust.WaitForExit();
    if (rust.ExitCode != 0)
    {
        throw new InvalidOperationException("The Rust program failed.");
    }
}

void MeasureCSharp(bool isLast)
{
    using var client = new ConformanceClient(new ClientOptions(args[0]) { CertificateHash = args[1] });
    NetId player = default;
    client.Spawned += spawn => player = spawn.Kind == ConformanceKind.Player ? spawn.Id : player;

    // The Rust program has left its props behind.
    Until(client, () => !player.IsNone && client.SampleAll(bodies).Count == Props + 1);
    for (int pass = 0; pass < Passes; pass++)
    {
        if (pass % PassesInAFrame == 0)
        {
            Frame(client);
        }
        float read = Time("csharp read", () => client.GetAll(bodies));
        float sampled = Time("csharp sample", () => client.SampleAll(bodies));
        if (read == 0 || read != sampled)
        {
            throw new InvalidOperationException("The props are not where they should be.");
        }
    }
    if (isLast)
    {
        client.SendPerform(player, new Perform { Action = new Conformance.Action { Kind = ActionKind.Finish } });
        Until(client, () => client.Status.HasEnded);
    }
}

// Like the Rust program, this times the filling of a buffer that is kept. It returns a sum of what was read.
float Time(string name, System.Action fill)
{
    long start = Stopwatch.GetTimestamp();
    fill();
    Record(name, (Stopwatch.GetTimestamp() - start) * 1e9 / Stopwatch.Frequency);
    float sum = 0;
    foreach ((NetId _, Body body) in bodies)
    {
        sum += body.Position.X + body.Position.Y + body.Heading;
    }
    return sum;
}

static void Until(Client client, Func<bool> isDone)
{
    for (int frame = 0; !isDone(); frame++)
    {
        if (frame == 2000 || client.Status.HasEnded)
        {
            throw new InvalidOperationException("The server did not do what it was asked.");
        }
        Frame(client);
    }
}

static void Frame(Client client)
{
    client.Receive();
    client.Send();
    Thread.Sleep(16);
}
