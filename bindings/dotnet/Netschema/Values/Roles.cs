using Netschema.Generated;

namespace Netschema
{
    /// <summary>A state of objects.</summary>
    public interface IState : IMember, IPredictable
    {
    }

    /// <summary>A state with <c>authority = owner</c>, which the owner of its object writes.</summary>
    public interface IOwnedState : IState
    {
    }

    /// <summary>A state of which the world has one.</summary>
    public interface ISingleton : IMember
    {
    }

    /// <summary>What a client sends for every tick.</summary>
    public interface IInput : IMember
    {
    }

    /// <summary>A state, or several in <see cref="States{TFirst, TSecond}"/>.</summary>
    public interface IPredictable : IValue
    {
    }
}
