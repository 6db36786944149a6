using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;

namespace Netschema.Tests
{
    /// <summary>Runs the tests against a conformance server, and then stops that server.</summary>
    internal static class Program
    {
        private static int Main(string[] args)
        {
            if (args.Length != 3)
            {
                Console.Error.WriteLine("usage: Netschema.Tests ADDRESS HASH NETSCHEMA_H");
                return 2;
            }
            Session.Server = (args[0], args[1]);
            HeaderTests.Header = File.ReadAllText(args[2]);
            IEnumerable<Action> tests = HeaderTests.All.Concat(GeneratedCodeTests.All).Concat(ValueTests.All)
                .Concat(EventTests.All).Concat(ConnectionTests.All).Concat(PredictionTests.All).Concat(GarbageTests.All);

            int failures = 0;
            foreach (Action test in tests.Append(Session.StopTheServer))
            {
                try
                {
                    test();
                    Console.WriteLine($"ok      {test.Method.Name}");
                }
                catch (Exception error)
                {
                    failures++;
                    Console.WriteLine($"FAILED  {test.Method.Name}: {error}");
                }
            }
            return failures == 0 ? 0 : 1;
        }
    }
}
