using System;
using System.Collections.Generic;
using System.Linq;
using System.Runtime.CompilerServices;

namespace Netschema.Tests
{
    /// <summary>The tests use no framework, so that they need no registry and also run on Mono without a JIT.</summary>
    internal static class Assert
    {
        public static void True(bool condition, string problem = "false", [CallerLineNumber] int line = 0)
        {
            if (!condition)
            {
                throw new InvalidOperationException($"line {line}: {problem}");
            }
        }

        public static void Equal<T>(T expected, T actual, [CallerLineNumber] int line = 0) where T : IEquatable<T> =>
            True(expected.Equals(actual), $"expected {expected}, got {actual}", line);

        public static void Lines(IEnumerable<string> actual, params string[] expected) =>
            Equal(string.Join("; ", expected), string.Join("; ", actual.OrderBy(line => line, StringComparer.Ordinal)));

        public static T Throws<T>(Action action, [CallerLineNumber] int line = 0) where T : Exception
        {
            try
            {
                action();
            }
            catch (T error)
            {
                return error;
            }
            throw new InvalidOperationException($"line {line}: nothing was thrown");
        }

        public static void Fails(ErrorCode code, string text, Action action, [CallerLineNumber] int line = 0)
        {
            NetschemaException error = Throws<NetschemaException>(action, line);
            True(error.Code == code && error.Message.Contains(text), $"got {error.Code}: {error.Message}", line);
        }
    }
}
