//! netschema's derive macros. Use them through `netschema-runtime`, which re-exports them.
//!
//! Each lowers its input to the model of `netschema-compiler`, whose checker and generator do the rest.

mod attributes;
mod item;
mod literal;
mod number;
mod protocol;
mod recursion;
mod tokens;

use netschema_compiler::check::{Arena, check};
use netschema_compiler::diagnostic::Diagnostic;
use netschema_compiler::generate::{Options, generate, stub};
use netschema_compiler::model::{Fields, Item, ItemKind, Schema};
use proc_macro::TokenStream;
use syn::parse_macro_input;

/// Makes a struct or an enum a state, or a value that a state, a call or an input can hold.
///
/// Each field takes the attributes of the schema language as `#[net(…)]`: for its encoding `range`, `step`, `bits`,
/// `varint`, `angle`, `unit`, `clamp`, `infinite`, `max` and `default`; and in a state `audience`, `level`, `rate`,
/// `conditional`, `once`, `notify`, `notify_elements`, `position` and `interpolate`. A field with `skip` is
/// not sent, and needs `Default`. A state itself takes `audience`, `level`, `rate`,
/// `authority` and `singleton`. The runtime's `include_schema!` shows them in use. These are only for derives:
///
/// - `via = T`: it is sent as a `T`, and converted both ways with `From`. It needs `Clone`.
/// - `with = C`: it is sent as what the `Codec` `C` writes.
/// - `serde, max = N`: it is sent as at most `N` bytes of MessagePack. It needs `Default`, and the `serde` feature.
/// - `kind = Player`: the `NetId` is a schema's `ref<Player>`. The name is the one that the object has in `protocol!`.
/// - `quat`: the `[f32; 4]` is a quaternion.
/// - `elements(0(…), 1(…))`: the attributes of a tuple's elements, or of the two sides of a `Result`.
/// - `flags`, on a struct inside `bitflags!`: it is sent as one bit for each flag.
///
/// Inside an option or a collection, write them in `each(…)`. On the type, `#[net(crate = path)]` names the runtime
/// crate if it has been renamed. A type with `notify` fields gets an enum of their changes, named like it with `Change`
/// at the end.
#[proc_macro_derive(Replicated, attributes(net))]
pub fn derive_replicated(input: TokenStream) -> TokenStream {
    derive(input, ItemKind::State)
}

/// Makes a struct of distinct states a kind of object. It takes `priority`, `rate` and `relevance`.
#[proc_macro_derive(Object, attributes(net))]
pub fn derive_object(input: TokenStream) -> TokenStream {
    derive(input, ItemKind::Object)
}

/// Makes a struct the arguments of a remote call, and gives it a `send` method.
///
/// It needs `#[net(to = …)]`, and `reliable` or `unreliable`. A request names its reply with `returns = T`, and gives
/// that type's attributes in `reply(…)`. It also takes `from`, `on` or `global`, `unordered`, `channel`, `out_of_view`,
/// `expires`, `level`, `rate`, `burst`, `validated` and `timeout`. An argument of a `global` call may be its `position`.
///
/// The method is `send(&self, peer, target)`, where the peer is a server or a client. A `global` call takes no target,
/// and one with `to = client` also takes the recipient.
#[proc_macro_derive(Rpc, attributes(net))]
pub fn derive_rpc(input: TokenStream) -> TokenStream {
    derive(input, ItemKind::Rpc)
}

/// Makes a struct a player's controls for one tick. Its fields may be `pulse`.
#[proc_macro_derive(Input, attributes(net))]
pub fn derive_input(input: TokenStream) -> TokenStream {
    derive(input, ItemKind::Input)
}

/// Declares a protocol of derived types, a schema's types or both.
///
/// ```text
/// protocol! {
///     pub Arena {
///         objects: [Player], states: [Transform, Vitals, Buff<Heat> as HeatBuff],
///         rpcs: [Fire], inputs: [Controls], audiences: [team],
///     }
/// }
/// ```
///
/// This defines `Arena`, `ArenaServerRpc`, `ArenaClientRpc`, `ArenaKind` and `ArenaNotify`. Any list may be left out,
/// and their order does not matter. A member is named by the end of its path, or by `as`. With `#[cfg(…)]` before
/// it, a member or an audience is in only some builds.
#[proc_macro]
pub fn protocol(input: TokenStream) -> TokenStream {
    let declaration = parse_macro_input!(input as protocol::Declaration);
    if let Some(alternatives) = declaration.split_on_cfg() {
        return alternatives.into();
    }
    let mut errors = Vec::new();
    let item = declaration.lower(&mut errors);
    expand(item, errors)
}

fn derive(input: TokenStream, kind: fn(Fields) -> ItemKind) -> TokenStream {
    let mut errors = Vec::new();
    let item = item::lower(parse_macro_input!(input as syn::DeriveInput), kind, &mut errors);
    expand(item, errors)
}

fn expand(item: Item, mut errors: Vec<syn::Error>) -> TokenStream {
    let options = Options { runtime: attributes::runtime(&item.attributes), ..Options::default() };
    let schema = Schema { items: vec![item] };
    // Stable Rust gives a macro no way to warn.
    errors.extend(check(&schema, &Arena::default()).diagnostics.into_iter().filter(Diagnostic::is_error).map(to_error));
    if errors.is_empty() {
        return generate(&schema, &options).into();
    }
    let stubs = schema.items.iter().filter(|item| !matches!(item.kind, ItemKind::Protocol(_)));
    let errors = errors.into_iter().map(syn::Error::into_compile_error);
    errors.chain(stubs.map(|item| stub(item, &options))).collect::<proc_macro2::TokenStream>().into()
}

fn to_error(Diagnostic { mut message, span, help, suggestion, .. }: Diagnostic) -> syn::Error {
    let suggestion = suggestion.map(|suggestion| format!("did you mean `{suggestion}`?"));
    for help in suggestion.into_iter().chain(help) {
        message = format!("{message}\nhelp: {help}");
    }
    syn::Error::new(span.rust(), message)
}
