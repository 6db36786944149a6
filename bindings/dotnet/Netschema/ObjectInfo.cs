using System.Runtime.InteropServices;

namespace Netschema
{
    /// <summary>How much detail a client is sent of an object.</summary>
    public enum Level
    {
        /// <summary>The nearest level, at which every field is sent.</summary>
        Foreground,

        /// <summary>The level between the other two.</summary>
        Midground,

        /// <summary>The most distant level.</summary>
        Background,
    }

    /// <summary>What a client knows of an object, apart from its states.</summary>
    [StructLayout(LayoutKind.Sequential)]
    public readonly struct ObjectInfo
    {
        private readonly NetId parent;
        private readonly NetId sampledParent;
        private readonly Tick updatedAt;
        private readonly double renderTime;
        private readonly uint kind;
        private readonly ClientId owner;
        private readonly Level level;
        private readonly byte isInView;
        private readonly byte isShown;

        /// <summary>Its parent, or <see cref="NetId.None"/>.</summary>
        public NetId Parent => parent;

        /// <summary>Its parent at its render time. Draw a sample under this one.</summary>
        public NetId SampledParent => sampledParent;

        /// <summary>The tick of its last update.</summary>
        public Tick UpdatedAt => updatedAt;

        /// <summary>The moment at which it is sampled, in ticks.</summary>
        public double? RenderTime => renderTime < 0 ? (double?)null : renderTime;

        /// <summary>Its owner, or <see cref="ClientId.None"/>.</summary>
        public ClientId Owner => owner;

        /// <summary>The level of its last update.</summary>
        public Level Level => level;

        /// <summary>Whether it is in view.</summary>
        public bool IsInView => isInView != 0;

        /// <summary>Whether its render time is between its arrival and its end.</summary>
        public bool IsShown => isShown != 0;

        internal uint KindIndex => kind;
    }
}
