using System.Collections.Generic;
using Netschema.Generated;

namespace Netschema
{
    /// <summary>Two states that are predicted together. For more, make the second a pair too.</summary>
    public struct States<TFirst, TSecond> : IPredictable, IStateGroup
        where TFirst : struct, IState
        where TSecond : struct, IPredictable
    {
        /// <summary>The first state.</summary>
        public TFirst First;

        /// <summary>The second state.</summary>
        public TSecond Second;

        void IValue.Read(ValueReader reader)
        {
            First.Read(reader);
            Second.Read(reader.At(Record.Padded(First.Descriptor)));
        }

        void IValue.Write(ValueWriter writer)
        {
            First.Write(writer);
            Second.Write(writer.At(Record.Padded(First.Descriptor)));
        }

        void IStateGroup.AddTo(List<Descriptor> states)
        {
            states.Add(First.Descriptor);
            Record.Add(Second, states);
        }
    }

    internal interface IStateGroup
    {
        void AddTo(List<Descriptor> states);
    }

    /// <summary>The native library keeps an object's predicted states one after another, each padded to 8 bytes.</summary>
    internal static class Record
    {
        public static int Padded(Descriptor state) => (state.Size + 7) & ~7;

        public static void Add(IPredictable predicted, List<Descriptor> states)
        {
            if (predicted is IStateGroup group)
            {
                group.AddTo(states);
            }
            else
            {
                states.Add(((IState)predicted).Descriptor);
            }
        }
    }
}
