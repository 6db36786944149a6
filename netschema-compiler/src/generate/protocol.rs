//! A protocol: its type, its four enums, its tables and the ids of its members.

use proc_macro2::{Ident, Literal, TokenStream};
use quote::{quote, quote_spanned};

use super::constants::{checked, index};
use super::generator::{Generator, allow_lints, companion, scoped};
use crate::model::{Case, Item, Member, Protocol, Span};

/// A member of one of the tables.
struct Row {
    id: Literal,
    name: String,
    variant: Ident,
    ty: TokenStream,
    span: Span,
}

impl Row {
    /// The doc comment of its variant in one of the protocol's enums.
    fn doc(&self) -> TokenStream {
        let doc = format!(" `{}`.", self.name);
        quote!(#[doc = #doc])
    }

    /// `<ty as bound>`, at the member's span, where rustc then reports one in the wrong list.
    fn cast(&self, bound: &TokenStream) -> TokenStream {
        let ty = &self.ty;
        quote_spanned!(self.span.rust()=> <#ty as #bound>)
    }
}

struct Tables<'a> {
    item: &'a Item,
    protocol: Ident,
    states: Vec<Row>,
    objects: Vec<Row>,
    rpcs: Vec<Row>,
    inputs: Vec<Row>,
    audiences: Vec<&'a str>,
}

impl Generator<'_> {
    pub(super) fn protocol(&self, item: &Item, protocol: &Protocol) -> TokenStream {
        let rows = |members| {
            let row = |(id, member): (usize, &Member)| Row {
                id: index(id),
                name: member.name.converted(Case::Pascal),
                variant: member.name.ident(Case::Pascal),
                ty: self.ty(&member.ty),
                span: member.ty.span,
            };
            Member::on_wire(members).into_iter().enumerate().map(row).collect()
        };
        let tables = Tables {
            item,
            protocol: item.name.ident(Case::Pascal),
            states: rows(&protocol.states),
            objects: rows(&protocol.objects),
            rpcs: rows(&protocol.rpcs),
            inputs: rows(&protocol.inputs),
            audiences: protocol.audience_names(),
        };
        let derives = vec![
            quote!(::core::clone::Clone),
            quote!(::core::marker::Copy),
            quote!(::core::fmt::Debug),
            quote!(::core::default::Default),
        ];
        let (attributes, visibility, name) = (self.outer_attributes(item, derives), &item.visibility, &tables.protocol);
        let enums = tables.enums(&self.options.runtime);
        // The checker has seen a schema whole.
        let checks = item.name.is_rust().then(|| tables.checks());
        let impls = [tables.protocol_impl(), tables.member_impls(), tables.visit_impls(), tables.debug_impls()];
        let impls = scoped(self.options, &quote!(#(#impls)* #checks));
        quote!(#attributes #visibility struct #name; #enums #impls)
    }
}

impl Tables<'_> {
    fn enums(&self, runtime: &TokenStream) -> TokenStream {
        let define = |suffix, what: &str, derives: TokenStream, variants: Vec<TokenStream>| {
            let (name, visibility, allow) = (companion(self.item, suffix), &self.item.visibility, allow_lints());
            let doc = format!(" {what} in `{}`.", self.item.name.converted(Case::Pascal));
            quote!(#[doc = #doc] #allow #derives #visibility enum #name { #(#variants),* })
        };
        let holding = |rows: &[Row], bound: TokenStream, associated: TokenStream| {
            let variant = |row: &Row| {
                let (variant, ty) =
                    (&row.variant, row.cast(&quote_spanned!(row.span.rust()=> #runtime::__private::#bound)));
                let doc = row.doc();
                quote!(#doc #variant(#ty::#associated))
            };
            rows.iter().map(variant).collect()
        };
        let kind_derives = quote! {
            #[derive(
                ::core::clone::Clone, ::core::marker::Copy, ::core::fmt::Debug, ::core::cmp::PartialEq, ::core::cmp::Eq,
                ::core::cmp::PartialOrd, ::core::cmp::Ord, ::core::hash::Hash
            )]
        };
        let kinds = self
            .objects
            .iter()
            .map(|row @ Row { variant, .. }| {
                let doc = row.doc();
                quote!(#doc #variant)
            })
            .collect();
        let changes = holding(&self.states, quote!(Replicated), quote!(Change));
        TokenStream::from_iter([
            define(
                "ServerRpc",
                "A call that has reached the server,",
                quote!(),
                holding(&self.rpcs, quote!(Rpc), quote!(OnServer)),
            ),
            define(
                "ClientRpc",
                "A call that has reached a client,",
                quote!(),
                holding(&self.rpcs, quote!(Rpc), quote!(OnClient)),
            ),
            define("Kind", "A kind of object", kind_derives, kinds),
            define(
                "Notify",
                "A change of a `notify` field of some state",
                quote!(#[derive(::core::fmt::Debug)]),
                changes,
            ),
        ])
    }

    fn protocol_impl(&self) -> TokenStream {
        let [server_rpc, client_rpc, kind, notify] =
            ["ServerRpc", "ClientRpc", "Kind", "Notify"].map(|suffix| companion(self.item, suffix));
        let (protocol, tables) = (&self.protocol, self.tables());
        let states = self.states.iter().map(|row| &row.ty);
        let kinds = self.objects.iter().map(|Row { id, variant, .. }| quote!(#id => __ns::Some(#kind::#variant),));
        let decoder = |method: TokenStream, rpc: &Ident| {
            let arms = self.rpcs.iter().map(
                // A `map` or a `?` would be compiled again for each RPC.
                |Row { id, variant, .. }| quote!(#id => match __ns::CallPayload::decode(info, args) { __ns::Ok(call) => __ns::Ok(#rpc::#variant(call)), __ns::Err(error) => __ns::Err(error) },),
            );
            quote! {
                fn #method(id: __ns::RpcId, info: __ns::CallInfo, args: &[__ns::u8]) -> __ns::Result<#rpc, __ns::DecodeError> {
                    match id.0 { #(#arms)* _ => __ns::Err(__ns::unexpected_call()) }
                }
            }
        };
        let decoders = [decoder(quote!(server_rpc), &server_rpc), decoder(quote!(client_rpc), &client_rpc)];
        let changes = self.states.iter().map(|row| {
            let (Row { id, variant, .. }, state) = (row, row.cast(&quote!(__ns::Replicated)));
            quote!(#id => #state::change(field, old, new, &mut |change| report(#notify::#variant(change))),)
        });
        quote! {
            impl __ns::Protocol for #protocol {
                type ServerRpc = #server_rpc;
                type ClientRpc = #client_rpc;
                type Kind = #kind;
                type Notify = #notify;
                const TABLES: &'static __ns::ProtocolTables = &#tables;
                const STATE_READERS: &'static [fn(&mut __ns::LaneReader<'_>)] = &[#(__ns::read_state::<#states>),*];

                fn kind(id: __ns::KindId) -> __ns::Option<#kind> {
                    match id.0 { #(#kinds)* _ => __ns::None }
                }
                #(#decoders)*
                fn notify(state: __ns::StateId, field: __ns::u16, old: &mut __ns::LaneReader<'_>, new: &mut __ns::LaneReader<'_>, report: &mut dyn __ns::FnMut(#notify)) {
                    match state.0 { #(#changes)* _ => {} }
                }
            }
        }
    }

    fn tables(&self) -> TokenStream {
        let Self { protocol, audiences, .. } = self;
        let name = self.item.name.converted(Case::Pascal);
        let states = self.states.iter().map(|row| {
            let (name, state) = (&row.name, row.cast(&quote!(__ns::Replicated)));
            quote!(__ns::StateEntry { name: #name, descriptor: #state::DESCRIPTOR })
        });
        let objects = self.objects.iter().map(|row| {
            let (name, object) = (&row.name, row.cast(&quote!(__ns::ObjectIn<#protocol>)));
            quote! {
                __ns::ObjectDescriptor {
                    name: #name, states: #object::STATES, priority: #object::PRIORITY, rate: #object::RATE,
                    relevance: #object::RELEVANCE, was: #object::WAS,
                }
            }
        });
        let rpcs = self.rpcs.iter().map(|row| {
            let name = &row.name;
            let [rpc, arguments, target] = [quote!(__ns::Rpc), quote!(__ns::Replicated), quote!(__ns::RpcIn<#protocol>)].map(|bound| row.cast(&bound));
            quote! {
                __ns::RpcDescriptor { name: #name, routing: #rpc::ROUTING, arguments: #arguments::DESCRIPTOR, reply: #rpc::REPLY, on: #target::ON }
            }
        });
        let inputs = self.inputs.iter().map(|row| {
            let (name, input) = (&row.name, row.cast(&quote!(__ns::Input)));
            quote!(__ns::InputEntry { name: #name, descriptor: #input::INPUT })
        });
        quote! {
            __ns::ProtocolTables {
                name: #name, states: &[#(#states),*], objects: &[#(#objects),*], rpcs: &[#(#rpcs),*],
                inputs: &[#(#inputs),*], audiences: &[#(#audiences),*],
            }
        }
    }

    fn member_impls(&self) -> TokenStream {
        let protocol = &self.protocol;
        let states = self.states.iter().map(|Row { id, ty, .. }| {
            quote! {
                impl __ns::State<#protocol> for #ty { const ID: __ns::StateId = __ns::StateId(#id); }
                impl __ns::TargetIn<#protocol> for #ty { const TARGET: __ns::Target = __ns::Target::State(#id); }
            }
        });
        let objects = self.objects.iter().map(|row| {
            let (Row { id, ty, .. }, object) = (row, row.cast(&quote!(__ns::ObjectIn<#protocol>)));
            quote! {
                impl __ns::Bundle<#protocol> for #ty {
                    const KIND: __ns::Option<__ns::KindId> = __ns::Some(__ns::KindId(#id));
                    #[inline]
                    fn visit<__V: __ns::StateVisitor<#protocol>>(&self, visitor: &mut __V) -> __ns::Result<(), __V::Error> {
                        #object::visit(self, visitor)
                    }
                }
                impl __ns::TargetIn<#protocol> for #ty { const TARGET: __ns::Target = __ns::Target::Object(#id); }
            }
        });
        let rpcs = self.rpcs.iter().map(|Row { id, ty, .. }| {
            quote! {
                impl __ns::RpcOf<#protocol> for #ty {
                    const ID: __ns::RpcId = __ns::RpcId(#id);
                    fn write_args(&self, out: &mut __ns::Vec<__ns::u8>) -> __ns::Result<(), __ns::ValueError> {
                        __ns::encode::<__ns::TopLevel, #ty>(self, out)
                    }
                }
            }
        });
        let inputs = self.inputs.iter().map(|Row { id, ty, .. }| {
            quote!(impl __ns::InputOf<#protocol> for #ty { const ID: __ns::InputId = __ns::InputId(#id); })
        });
        states.chain(objects).chain(rpcs).chain(inputs).collect()
    }

    /// The bounds are the visitor's, so a protocol asks nothing of its types until it is visited.
    fn visit_impls(&self) -> TokenStream {
        let protocol = &self.protocol;
        let types = |rows: &[Row], name: TokenStream, method: TokenStream| {
            let bounds: Vec<_> = rows.iter().map(|Row { ty, .. }| quote!(__ns::visit::TypeVisitor<#ty>)).collect();
            quote! {
                impl<__V: #(#bounds)+*> __ns::visit::#name<__V> for #protocol {
                    fn #method(visitor: &mut __V) { #(<__V as #bounds>::visit(visitor);)* }
                }
            }
        };
        let calls = |suffix| {
            let rpc = companion(self.item, suffix);
            let (types, variants) = (self.rpcs.iter().map(|row| &row.ty), self.rpcs.iter().map(|row| &row.variant));
            quote! {
                impl<__V: #(__ns::visit::CallVisitor<#types>)+*> __ns::visit::Calls<__V> for #rpc {
                    fn visit_call(self, visitor: &mut __V) {
                        match self { #(Self::#variants(call) => __ns::visit::Calls::visit_call(call, visitor),)* }
                    }
                }
            }
        };
        TokenStream::from_iter([
            types(&self.states, quote!(States), quote!(visit_states)),
            types(&self.rpcs, quote!(Rpcs), quote!(visit_rpcs)),
            calls("ServerRpc"),
            calls("ClientRpc"),
        ])
    }

    fn debug_impls(&self) -> TokenStream {
        let debug = |suffix| {
            let rpc = companion(self.item, suffix);
            let arms = self.rpcs.iter().map(
                |Row { name, variant, .. }| quote!(Self::#variant(ref call) => __ns::CallPayload::show(call, #name, f),),
            );
            quote! {
                impl __ns::fmt::Debug for #rpc {
                    fn fmt(&self, f: &mut __ns::fmt::Formatter<'_>) -> __ns::fmt::Result { match *self { #(#arms)* } }
                }
            }
        };
        ["ServerRpc", "ClientRpc"].map(debug).into_iter().collect()
    }

    /// The rules that a derive could not apply, since it saw one member alone.
    fn checks(&self) -> TokenStream {
        let protocol = &self.protocol;
        let tables = quote!(<#protocol as __ns::Protocol>::TABLES);
        let check = |row: &Row, rule: TokenStream| {
            let rule = checked(row.span, &rule);
            quote!(const _: () = #rule;)
        };
        let states = self.states.iter().map(|row @ Row { id, .. }| {
            check(row, quote!(__ns::rules::state(#tables.states[#id].descriptor, #tables)))
        });
        let objects = self.objects.iter().map(|row @ Row { id, .. }| {
            check(row, quote!(__ns::rules::object(#tables.objects[#id].states, #tables.states)))
        });
        let rpcs = self
            .rpcs
            .iter()
            .map(|row @ Row { id, .. }| check(row, quote!(__ns::rules::rpc(&#tables.rpcs[#id], #tables))));
        let inputs = self.inputs.iter().map(|row @ Row { id, .. }| {
            check(row, quote!(__ns::rules::kinds(#tables.inputs[#id].descriptor, #tables)))
        });
        states.chain(objects).chain(rpcs).chain(inputs).collect()
    }
}
