using System;
using System.Collections.Generic;
using Hostile;
using Netschema.Generated;

namespace Netschema.Tests
{
    /// <summary>What hostile schemas generate. That this project compiles is the main test of their names.</summary>
    internal static class GeneratedCodeTests
    {
        public static readonly Action[] All =
        {
            TextStaysText,
            OddShapesSurviveThePlainFormat,
            AnotherProtocolIsRefused,
        };

        private static void TextStaysText()
        {
            Assert.Equal("\"; } \\ \n\0 */ \u2028 {0} 🎮", Constants_.Text);
            Assert.Equal(Constants_.Text, Shapes.Default.Text);
        }

        private static void OddShapesSurviveThePlainFormat()
        {
            Shapes shapes = Shapes.Default;
            shapes.OptionalKeys[default] = "none";
            shapes.OptionalKeys[new Maybe<byte>(1)] = null;
            shapes.ListKeys[new List<byte> { 1, 2 }] = (3, new byte[] { 4 });
            shapes.Thrice = new Maybe<Maybe<string?>>(new Maybe<string?>(""));
            shapes.OptionalElements.Add(null);
            shapes.Jagged[1][2] = 7;
            shapes.Long.Item12 = 12;
            shapes.Kind = new KindKind_ { Kind = 5 };
            byte[] bytes = new byte[((IMember)shapes).Descriptor.Size];
            new ValueWriter(bytes).Struct(0, shapes);

            Shapes read = new ValueReader(bytes).Struct(0, default(Shapes));
            Assert.Equal(shapes, read);
            Assert.Equal(shapes.GetHashCode(), read.GetHashCode());
            Assert.True(read.OptionalKeys[default] == "none" && read.Jagged[1][2] == 7 && read != Shapes.Default);

            new ValueWriter(bytes).Struct(0, Shapes.Default);
            Assert.Equal(Shapes.Default, new ValueReader(bytes).Struct(0, read));
        }

        private static void AnotherProtocolIsRefused()
        {
            using var client = new HostileClient_(Session.Options());
            Assert.True(Session.End(client).Reason == DisconnectReason.Mismatch);
            Assert.Fails(ErrorCode.InvalidArgument, "another protocol", () => client.Has<Conformance.Body>(NetId.None));
        }
    }
}
