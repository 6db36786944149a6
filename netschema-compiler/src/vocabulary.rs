//! Every attribute: its name, the value that it takes and where it may be written.

/// The kind of value that an attribute takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Takes {
    /// Nothing.
    Flag,
    /// A constant number.
    Number,
    /// `a..=b`, or a list of those.
    Range,
    /// A constant of the field's type, or a variant's name. On a variant it is a flag.
    Literal,
    /// One of these words.
    Choice(&'static [&'static str]),
    /// One word, which is never a constant.
    Word,
    /// Words joined by `|`.
    Words,
    /// A type, or for `crate`, a path.
    Type,
    /// More attributes, in parentheses.
    Nested,
}

/// Where an attribute is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    State,
    StateField,
    /// A struct, an enum or an input.
    Type,
    /// A field of a struct.
    Field,
    Variant,
    VariantField,
    Flag,
    Object,
    ObjectField,
    InputField,
    Rpc,
    Argument,
    /// Inside `each(…)` or `key(…)`, or on an element of a tuple.
    Element,
    Protocol,
}

impl Place {
    pub(crate) fn noun(self) -> &'static str {
        match self {
            Self::State => "a state",
            Self::StateField => "a state's field",
            Self::Type => "a struct, an enum or an input",
            Self::Field => "a struct's field",
            Self::VariantField => "a variant's field",
            Self::Variant => "a variant",
            Self::Flag => "a flag",
            Self::Object => "an object",
            Self::ObjectField => "an object's field",
            Self::InputField => "an input's field",
            Self::Rpc => "an RPC",
            Self::Argument => "an RPC's argument",
            Self::Element => "an element or a key",
            Self::Protocol => "a protocol",
        }
    }
}

macro_rules! vocabulary {
    ($($key:ident $name:literal $takes:expr, $places:expr;)*) => {
        /// An attribute's name.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Key { $($key),* }

        impl Key {
            pub const ALL: &[Self] = &[$(Self::$key),*];

            pub fn parse(name: &str) -> Option<Self> {
                match name { $($name => Some(Self::$key),)* _ => None }
            }

            pub fn name(self) -> &'static str {
                match self { $(Self::$key => $name),* }
            }

            pub fn takes(self) -> Takes {
                use Takes::*;
                match self { $(Self::$key => $takes),* }
            }

            pub fn places(self) -> &'static [Place] {
                use Place::*;
                const VALUES: &[Place] = &[StateField, Field, VariantField, InputField, Argument, Element];
                match self { $(Self::$key => $places),* }
            }
        }
    };
}

vocabulary! {
    Range "range" Range, VALUES;
    Step "step" Number, VALUES;
    Bits "bits" Number, VALUES;
    Max "max" Number, VALUES;
    Default "default" Literal, &[StateField, Field, VariantField, InputField, Argument, Element, Variant];
    Kind "kind" Word, VALUES;
    Angle "angle" Flag, VALUES;
    Unit "unit" Flag, VALUES;
    Quat "quat" Flag, VALUES;
    Varint "varint" Flag, VALUES;
    Clamp "clamp" Flag, VALUES;
    Infinite "infinite" Flag, VALUES;
    Elements "elements" Nested, VALUES;
    Each "each" Nested, VALUES;
    MapKey "key" Nested, VALUES;

    Skip "skip" Flag, &[StateField, Field, VariantField, InputField, Argument, ObjectField];
    Via "via" Type, VALUES;
    With "with" Type, VALUES;
    Serde "serde" Flag, VALUES;
    Flags "flags" Flag, &[State];
    Crate "crate" Type, &[State, Type, Object, Rpc, Protocol];

    Audience "audience" Words, &[State, StateField];
    Level "level" Choice(&["foreground", "midground", "background"]), &[State, StateField, Rpc];
    Authority "authority" Choice(&["server", "owner"]), &[State];
    Singleton "singleton" Flag, &[State];
    Conditional "conditional" Flag, &[StateField];
    Once "once" Flag, &[StateField];
    Notify "notify" Flag, &[StateField];
    NotifyElements "notify_elements" Flag, &[StateField];
    Position "position" Flag, &[StateField, Field, Argument];
    Interpolate "interpolate" Flag, &[StateField, Field];
    Pulse "pulse" Flag, &[InputField];

    Was "was" Words, &[State, Type, Object, Rpc, StateField, Field, VariantField, InputField, Argument, Variant, Flag];
    Required "required" Flag, &[State, Type, Rpc, StateField, Field, VariantField, InputField, Argument];
    Unknown "unknown" Flag, &[Variant];
    Priority "priority" Number, &[Object];
    Rate "rate" Number, &[State, StateField, Object, Rpc];
    Relevance "relevance" Choice(&["always", "owner"]), &[Object];

    To "to" Word, &[Rpc];
    From "from" Choice(&["server", "owner", "any"]), &[Rpc];
    On "on" Type, &[Rpc];
    Global "global" Flag, &[Rpc];
    Reliable "reliable" Flag, &[Rpc];
    Unreliable "unreliable" Flag, &[Rpc];
    Ordered "ordered" Flag, &[Rpc];
    Unordered "unordered" Flag, &[Rpc];
    Channel "channel" Word, &[Rpc];
    OutOfView "out_of_view" Choice(&["drop", "queue", "deliver"]), &[Rpc];
    Expires "expires" Number, &[Rpc];
    Burst "burst" Number, &[Rpc];
    Validated "validated" Flag, &[Rpc];
    Timeout "timeout" Number, &[Rpc];
    Returns "returns" Type, &[Rpc];
    Reply "reply" Nested, &[Rpc];
}

impl Key {
    /// Whether it is one of the [`Settings`](netschema_layout::Settings) that say how a value is encoded.
    pub fn is_setting(self) -> bool {
        self as u8 <= Self::MapKey as u8
    }

    /// Whether it has a meaning only in a derive.
    pub fn is_rust_only(self) -> bool {
        matches!(self, Self::Elements | Self::Via | Self::With | Self::Serde | Self::Flags | Self::Crate)
    }
}

/// The words of `audience` that are not an audience's name.
pub const BUILT_IN_AUDIENCES: [&str; 3] = ["all", "owner", "others"];

/// The words of `to` that are not an audience's name.
pub const BUILT_IN_RECIPIENTS: [&str; 5] = ["server", "owner", "client", "all", "others"];
