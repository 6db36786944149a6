using System;
using System.Linq;
using System.Text.RegularExpressions;

namespace Netschema.Tests
{
    /// <summary>The library's enums have the numbers of <c>netschema.h</c>.</summary>
    internal static class HeaderTests
    {
        public static readonly Action[] All =
        {
            EnumsMatchTheHeader,
        };

        public static string Header { get; set; } = "";

        private static void EnumsMatchTheHeader()
        {
            Compare(typeof(ErrorCode), "RESULT");
            Compare(typeof(EventKind), "EVENT_KIND");
            Compare(typeof(EventPart), "PART");
            Compare(typeof(Source), "SOURCE");
            Compare(typeof(DisconnectReason), "DISCONNECT");
            Compare(typeof(EndReason), "END");
            Compare(typeof(CorrectionCause), "CORRECTION");
        }

        private static void Compare(Type type, string prefix)
        {
            string[] ours = Enum.GetNames(type)
                .Select(name => $"{name.ToUpperInvariant()} {(int)Enum.Parse(type, name)}").ToArray();
            Array.Sort(ours, StringComparer.Ordinal);
            MatchCollection theirs = Regex.Matches(Header, $@"NETSCHEMA_{prefix}_(\w+) = (\d+)");
            Assert.Lines(theirs.Select(match => $"{match.Groups[1].Value.Replace("_", "")} {match.Groups[2].Value}"), ours);
        }
    }
}
