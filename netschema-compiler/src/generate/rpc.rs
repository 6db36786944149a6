//! An RPC's routing, its reply and its `send` stub.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};

use super::constants::{checked, choice, optional, ruled};
use super::encoding::{Encoded, Encodings};
use super::generator::{Generator, Header, self_type};
use crate::model::{Attributes, Item, Route, Value};
use crate::vocabulary::{BUILT_IN_RECIPIENTS, Key};

impl Generator<'_> {
    pub(super) fn rpc(&self, item: &Item, encodings: &mut Encodings<'_>) -> TokenStream {
        let attributes = &item.attributes;
        let reply =
            attributes.ty(Key::Returns).map(|ty| (ty.span, encodings.encode(ty, attributes.nested(Key::Reply))));
        let (header, route) = (&encodings.header, Route::of(attributes));
        let reply_layout = reply.as_ref().map(|(span, Encoded { qualified, .. })| {
            let layout = checked(*span, &quote!(#qualified::LAYOUT));
            quote!(const REPLY: __ns::Option<&'static __ns::Layout> = __ns::Some(#layout);)
        });
        let request = reply.map(|(_, Encoded { ty, encoding, .. })| {
            let header = header.of(&quote!(__ns::Request for));
            quote! {
                #header {
                    type Reply = #ty;
                    fn write_reply(reply: &#ty, out: &mut __ns::Vec<__ns::u8>) -> __ns::Result<(), __ns::ValueError> {
                        __ns::encode::<#encoding, #ty>(reply, out)
                    }
                    fn read_reply(bytes: &[__ns::u8]) -> __ns::Result<#ty, __ns::DecodeError> {
                        __ns::decode::<#encoding, #ty>(bytes)
                    }
                }
            }
        });
        let payload = |arrives| if arrives { quote!(__ns::Call<Self>) } else { quote!(__ns::Never) };
        let (on_server, on_client) = (payload(route.runs_on_server()), payload(route.runs_on_clients()));
        let (rpc, inherent) = (header.of(&quote!(__ns::Rpc for)), header.of(&TokenStream::new()));
        let (routing, target, send) = (routing(attributes, route), self.target(item), self.send(item, route));
        let evaluation = (item.name.is_rust() && item.generics.params.is_empty()).then(|| {
            let ty = self_type(item);
            quote!(const _: () = _ = (<#ty as __ns::Rpc>::ROUTING, <#ty as __ns::Rpc>::REPLY);)
        });
        quote! {
            #rpc {
                const ROUTING: __ns::Routing = #routing;
                #reply_layout
                type OnServer = #on_server;
                type OnClient = #on_client;
            }
            #evaluation #target #request
            #inherent { #send }
        }
    }

    fn target(&self, item: &Item) -> TokenStream {
        let on = item.attributes.ty(Key::On).map(|ty| (ty.span.rust(), self.ty(ty)));
        let bounds = on.iter().map(|(span, ty)| quote_spanned!(*span=> #ty: __ns::TargetIn<__P>)).collect();
        let header = Header { item, bounds }.in_protocol(&quote!(__ns::RpcIn<__P> for));
        let target = optional(on.map(|(_, ty)| quote!(<#ty as __ns::TargetIn<__P>>::TARGET)));
        quote!(#header { const ON: __ns::Option<__ns::Target> = #target; })
    }

    fn send(&self, item: &Item, route: Route<'_>) -> TokenStream {
        let (runtime, attributes) = (&self.options.runtime, &item.attributes);
        let (parameter, peer, protocol) = match route.from {
            "server" => (quote!(__P: #runtime::Protocol), quote!(#runtime::Server<__P>), quote!(__P)),
            _ => (quote!(__C: #runtime::Peer), quote!(__C), quote!(__C::Protocol)),
        };
        let target_parameter = (!route.global).then(|| quote!(, target: #runtime::NetId));
        let target = if route.global { quote!(#runtime::NetId::NONE) } else { quote!(target) };
        let (to_parameter, arguments) = match route.to {
            _ if route.is_for_group() => (quote!(, group: __ns::u32), quote!(group)),
            "client" => (quote!(, to: #runtime::ClientId), quote!(#target, __ns::Some(to))),
            _ => (quote!(), quote!(#target, __ns::None)),
        };
        let (accepted, body) = match attributes.has(Key::Returns) {
            true => (quote!(RequestId), quote!(request)),
            false if route.is_for_group() => (quote!(Sent), quote!(send_to_group)),
            false => (quote!(Sent), quote!(send)),
        };
        let docs =
            self.send_docs(item, route).into_iter().map(|line| if line.is_empty() { line } else { format!(" {line}") });
        quote! {
            #(#[doc = #docs])*
            pub fn send<#parameter>(&self, peer: &mut #peer #target_parameter #to_parameter)
                -> __ns::Result<#runtime::#accepted, #runtime::CallError>
            where
                Self: #runtime::RpcOf<#protocol>,
            {
                __ns::#body(peer, self, #arguments)
            }
        }
    }

    fn send_docs(&self, item: &Item, route: Route<'_>) -> Vec<String> {
        let attributes = &item.attributes;
        let recipients = match route.to {
            "server" => "the server".to_owned(),
            "owner" => "the client that owns `target`".to_owned(),
            "client" => "the client `to`".to_owned(),
            "all" => "the server and every client".to_owned(),
            "others" if route.global => "every client but the caller".to_owned(),
            "others" => "every client but the owner of `target`".to_owned(),
            name if route.global => format!("the clients in `group` of the audience `{name}`"),
            name => format!("the clients that share the audience `{name}` with `target`"),
        };
        let callers = match route.from {
            "server" => "Only the server may call it.",
            "owner" => "The server and the owner of `target` may call it.",
            _ if route.is_for_group() => "The server and any client in that group may call it.",
            _ => "The server and any client may call it.",
        };
        let delivery =
            if route.reliable { "Reliable: it runs exactly once." } else { "Unreliable: it runs at most once." };
        let order = match route.channel {
            _ if !route.ordered => "Unordered: it waits for no other call.".to_owned(),
            Some(channel) => format!("Ordered with the caller's other calls on the channel `{channel}`."),
            None if route.global => "Ordered with the caller's other global calls.".to_owned(),
            None => "Ordered with the caller's other calls on `target`, and after its state.".to_owned(),
        };
        let out_of_view = route.can_miss_its_target().then_some(match route.out_of_view {
            "drop" => "A client that does not have `target` in view is skipped.",
            "queue" => "It waits on the server until a client has `target` in view.",
            _ => "It also runs on a client that does not have `target` in view.",
        });
        let has_position = item.fields().any(|field| field.attributes.has(Key::Position));
        let out_of_view =
            out_of_view.or(has_position.then_some("A client that does not see its `position` is skipped."));
        let on = attributes.ty(Key::On).map(|on| format!("`target` must be or have a `{}`.", self.ty(on)));
        let validated = route.validated.then_some("The server's validator must accept it.");
        let settings = [Key::Level, Key::Expires, Key::Rate, Key::Burst, Key::Timeout].into_iter().filter_map(|key| {
            let value = match attributes.value(key)? {
                Value::Number(number) => number.to_f64().to_string(),
                Value::Rust(constant) | Value::Arithmetic { written: constant, .. } => {
                    constant.to_string().replace('\n', " ")
                }
                _ => attributes.word(key)?.to_owned(),
            };
            Some(format!("`{} = {value}`", key.name()))
        });
        let facts = [Some(callers), Some(delivery), Some(&order), out_of_view, on.as_deref(), validated];
        let facts = facts.into_iter().flatten().map(str::to_owned).chain(settings).map(|fact| format!("- {fact}"));
        let errors =
            ["", "# Errors", "", "The call is not allowed, an argument is out of range, or its queue is full."];
        [format!("Makes the call, which runs on {recipients}."), String::new()]
            .into_iter()
            .chain(facts)
            .chain(errors.map(str::to_owned))
            .collect()
    }
}

fn routing(attributes: &Attributes, route: Route<'_>) -> TokenStream {
    let Route { global, reliable, ordered, validated, .. } = route;
    let to = match route.to {
        word if BUILT_IN_RECIPIENTS.contains(&word) => choice("Recipients", word),
        name => quote!(__ns::Recipients::Audience(#name)),
    };
    let (from, level) = (choice("Callers", route.from), choice("Level", route.level));
    let channel = optional(route.channel.map(|channel| quote!(#channel)));
    let [expires, rate, burst, timeout] =
        [Key::Expires, Key::Rate, Key::Burst, Key::Timeout].map(|key| optional(ruled(attributes, key)));
    let out_of_view = match route.out_of_view {
        "queue" => quote!(__ns::OutOfView::Queue { expires_ms: #expires }),
        word => choice("OutOfView", word),
    };
    quote! {
        __ns::Routing {
            to: #to, from: #from, global: #global, reliable: #reliable, ordered: #ordered, channel: #channel,
            out_of_view: #out_of_view, level: #level, rate: #rate, burst: #burst, validated: #validated,
            timeout_ms: #timeout,
        }
    }
}
