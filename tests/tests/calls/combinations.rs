//! Every way to declare an RPC that the checker accepts. `senseless` shows that none is missing.

use netschema_runtime::{Answer, Call, CallError, Peer, Rpc};

use super::table::{Accepted, Arrival, Probe, Row};
use crate::game::{Health, Unit};

/// Calls a stub, with the parameters that its attributes give it.
macro_rules! send {
    ($rpc:expr, $peer:expr, $target:expr, $to:expr; to = client, from = $from:tt, global $($rest:tt)*) => {
        $rpc.send($peer, $to)
    };
    ($rpc:expr, $peer:expr, $target:expr, $to:expr; to = client $($rest:tt)*) => {
        $rpc.send($peer, $target, $to)
    };
    ($rpc:expr, $peer:expr, $target:expr, $to:expr; to = team, from = $from:tt, global $($rest:tt)*) => {
        $rpc.send($peer, 1)
    };
    ($rpc:expr, $peer:expr, $target:expr, $to:expr; to = $_:tt, from = $from:tt, global $($rest:tt)*) => {
        $rpc.send($peer)
    };
    ($rpc:expr, $peer:expr, $target:expr, $to:expr; $($rest:tt)*) => {
        $rpc.send($peer, $target)
    };
}

macro_rules! sender {
    ($name:ident $($attribute:tt)*) => {
        |peer, _target, _to, n| send!($name { n }, peer, _target, _to; $($attribute)*).map(Accepted::from)
    };
}

/// The stub of an RPC that only the server may call takes no other peer.
macro_rules! open_sender {
    ($name:ident to = $to:tt, from = server $($rest:tt)*) => { None };
    ($($all:tt)*) => { Some(sender!($($all)*)) };
}

macro_rules! combinations {
    ($($name:ident $(-> $reply:tt)? [$($attribute:tt)*];)*) => {
        $(
            declare!($name [$(returns = $reply,)?] $($attribute)*);

            impl Probe for $name {
                fn n(&self) -> u32 {
                    self.n
                }
                $(
                    fn reply(call: &Call<Self>, peer: &mut impl Peer<Protocol = Table>) {
                        call.reply(peer, &(call.args.n as $reply)).unwrap();
                    }
                    fn read(answer: &Answer<Table>) -> Option<Result<u32, CallError>> {
                        answer.get::<Self>()
                    }
                )?
            }
        )*

        netschema_runtime::protocol! {
            pub Table { objects: [Unit], states: [Health], rpcs: [$($name),*], audiences: [team] }
        }

        /// In the order of the protocol's tables.
        pub const ROWS: &[Row] = &[$(Row {
            declaration: stringify!($(-> $reply)? [$($attribute)*]),
            by_server: sender!($name $($attribute)*),
            by_client: open_sender!($name $($attribute)*),
            by_bot: open_sender!($name $($attribute)*),
            read: $name::read,
        }),*];

        impl Arrival for TableServerRpc {
            fn run(self, peer: &mut impl Peer<Protocol = Table>) -> super::table::Run {
                match self { $(Self::$name(call) => call.run(peer),)* }
            }
        }

        impl Arrival for TableClientRpc {
            fn run(self, peer: &mut impl Peer<Protocol = Table>) -> super::table::Run {
                match self { $(Self::$name(call) => call.run(peer),)* }
            }
        }
    };
}

combinations! {
    C000 [to = server, from = server, reliable, ordered];
    C001 -> u32 [to = server, from = server, reliable, ordered];
    C002 [to = server, from = server, reliable, unordered];
    C003 -> u32 [to = server, from = server, reliable, unordered];
    C004 [to = server, from = server, reliable, channel = side];
    C005 -> u32 [to = server, from = server, reliable, channel = side];
    C006 [to = server, from = server, unreliable, ordered];
    C007 [to = server, from = server, unreliable, unordered];
    C008 [to = server, from = server, unreliable, channel = side];
    C009 [to = server, from = server, global, reliable, ordered];
    C010 -> u32 [to = server, from = server, global, reliable, ordered];
    C011 [to = server, from = server, global, reliable, unordered];
    C012 -> u32 [to = server, from = server, global, reliable, unordered];
    C013 [to = server, from = server, global, reliable, channel = side];
    C014 -> u32 [to = server, from = server, global, reliable, channel = side];
    C015 [to = server, from = server, global, unreliable, ordered];
    C016 [to = server, from = server, global, unreliable, unordered];
    C017 [to = server, from = server, global, unreliable, channel = side];
    C018 [to = server, from = owner, reliable, ordered];
    C019 -> u32 [to = server, from = owner, reliable, ordered];
    C020 [to = server, from = owner, reliable, unordered];
    C021 -> u32 [to = server, from = owner, reliable, unordered];
    C022 [to = server, from = owner, reliable, channel = side];
    C023 -> u32 [to = server, from = owner, reliable, channel = side];
    C024 [to = server, from = owner, unreliable, ordered];
    C025 [to = server, from = owner, unreliable, unordered];
    C026 [to = server, from = owner, unreliable, channel = side];
    C027 [to = server, from = any, reliable, ordered];
    C028 -> u32 [to = server, from = any, reliable, ordered];
    C029 [to = server, from = any, reliable, unordered];
    C030 -> u32 [to = server, from = any, reliable, unordered];
    C031 [to = server, from = any, reliable, channel = side];
    C032 -> u32 [to = server, from = any, reliable, channel = side];
    C033 [to = server, from = any, unreliable, ordered];
    C034 [to = server, from = any, unreliable, unordered];
    C035 [to = server, from = any, unreliable, channel = side];
    C036 [to = server, from = any, global, reliable, ordered];
    C037 -> u32 [to = server, from = any, global, reliable, ordered];
    C038 [to = server, from = any, global, reliable, unordered];
    C039 -> u32 [to = server, from = any, global, reliable, unordered];
    C040 [to = server, from = any, global, reliable, channel = side];
    C041 -> u32 [to = server, from = any, global, reliable, channel = side];
    C042 [to = server, from = any, global, unreliable, ordered];
    C043 [to = server, from = any, global, unreliable, unordered];
    C044 [to = server, from = any, global, unreliable, channel = side];
    C045 [to = owner, from = server, reliable, ordered];
    C046 -> u32 [to = owner, from = server, reliable, ordered];
    C047 [to = owner, from = server, reliable, unordered];
    C048 -> u32 [to = owner, from = server, reliable, unordered];
    C049 [to = owner, from = server, reliable, channel = side];
    C050 -> u32 [to = owner, from = server, reliable, channel = side];
    C051 [to = owner, from = server, unreliable, ordered];
    C052 [to = owner, from = server, unreliable, unordered];
    C053 [to = owner, from = server, unreliable, channel = side];
    C054 [to = owner, from = owner, reliable, ordered];
    C055 -> u32 [to = owner, from = owner, reliable, ordered];
    C056 [to = owner, from = owner, reliable, unordered];
    C057 -> u32 [to = owner, from = owner, reliable, unordered];
    C058 [to = owner, from = owner, reliable, channel = side];
    C059 -> u32 [to = owner, from = owner, reliable, channel = side];
    C060 [to = owner, from = owner, unreliable, ordered];
    C061 [to = owner, from = owner, unreliable, unordered];
    C062 [to = owner, from = owner, unreliable, channel = side];
    C063 [to = owner, from = any, reliable, ordered];
    C064 -> u32 [to = owner, from = any, reliable, ordered];
    C065 [to = owner, from = any, reliable, unordered];
    C066 -> u32 [to = owner, from = any, reliable, unordered];
    C067 [to = owner, from = any, reliable, channel = side];
    C068 -> u32 [to = owner, from = any, reliable, channel = side];
    C069 [to = owner, from = any, unreliable, ordered];
    C070 [to = owner, from = any, unreliable, unordered];
    C071 [to = owner, from = any, unreliable, channel = side];
    C072 [to = client, from = server, reliable, ordered, out_of_view = drop];
    C073 -> u32 [to = client, from = server, reliable, ordered, out_of_view = drop];
    C074 [to = client, from = server, reliable, ordered, out_of_view = queue];
    C075 -> u32 [to = client, from = server, reliable, ordered, out_of_view = queue];
    C076 [to = client, from = server, reliable, ordered, out_of_view = deliver];
    C077 -> u32 [to = client, from = server, reliable, ordered, out_of_view = deliver];
    C078 [to = client, from = server, reliable, unordered, out_of_view = drop];
    C079 -> u32 [to = client, from = server, reliable, unordered, out_of_view = drop];
    C080 [to = client, from = server, reliable, unordered, out_of_view = queue];
    C081 -> u32 [to = client, from = server, reliable, unordered, out_of_view = queue];
    C082 [to = client, from = server, reliable, unordered, out_of_view = deliver];
    C083 -> u32 [to = client, from = server, reliable, unordered, out_of_view = deliver];
    C084 [to = client, from = server, reliable, channel = side, out_of_view = drop];
    C085 -> u32 [to = client, from = server, reliable, channel = side, out_of_view = drop];
    C086 [to = client, from = server, reliable, channel = side, out_of_view = deliver];
    C087 -> u32 [to = client, from = server, reliable, channel = side, out_of_view = deliver];
    C088 [to = client, from = server, unreliable, ordered];
    C089 [to = client, from = server, unreliable, ordered, out_of_view = deliver];
    C090 [to = client, from = server, unreliable, unordered];
    C091 [to = client, from = server, unreliable, unordered, out_of_view = deliver];
    C092 [to = client, from = server, unreliable, channel = side];
    C093 [to = client, from = server, unreliable, channel = side, out_of_view = deliver];
    C094 [to = client, from = server, global, reliable, ordered];
    C095 -> u32 [to = client, from = server, global, reliable, ordered];
    C096 [to = client, from = server, global, reliable, unordered];
    C097 -> u32 [to = client, from = server, global, reliable, unordered];
    C098 [to = client, from = server, global, reliable, channel = side];
    C099 -> u32 [to = client, from = server, global, reliable, channel = side];
    C100 [to = client, from = server, global, unreliable, ordered];
    C101 [to = client, from = server, global, unreliable, unordered];
    C102 [to = client, from = server, global, unreliable, channel = side];
    C103 [to = client, from = owner, reliable, ordered, out_of_view = drop];
    C104 -> u32 [to = client, from = owner, reliable, ordered, out_of_view = drop];
    C105 [to = client, from = owner, reliable, ordered, out_of_view = queue];
    C106 -> u32 [to = client, from = owner, reliable, ordered, out_of_view = queue];
    C107 [to = client, from = owner, reliable, ordered, out_of_view = deliver];
    C108 -> u32 [to = client, from = owner, reliable, ordered, out_of_view = deliver];
    C109 [to = client, from = owner, reliable, unordered, out_of_view = drop];
    C110 -> u32 [to = client, from = owner, reliable, unordered, out_of_view = drop];
    C111 [to = client, from = owner, reliable, unordered, out_of_view = queue];
    C112 -> u32 [to = client, from = owner, reliable, unordered, out_of_view = queue];
    C113 [to = client, from = owner, reliable, unordered, out_of_view = deliver];
    C114 -> u32 [to = client, from = owner, reliable, unordered, out_of_view = deliver];
    C115 [to = client, from = owner, reliable, channel = side, out_of_view = drop];
    C116 -> u32 [to = client, from = owner, reliable, channel = side, out_of_view = drop];
    C117 [to = client, from = owner, reliable, channel = side, out_of_view = deliver];
    C118 -> u32 [to = client, from = owner, reliable, channel = side, out_of_view = deliver];
    C119 [to = client, from = owner, unreliable, ordered];
    C120 [to = client, from = owner, unreliable, ordered, out_of_view = deliver];
    C121 [to = client, from = owner, unreliable, unordered];
    C122 [to = client, from = owner, unreliable, unordered, out_of_view = deliver];
    C123 [to = client, from = owner, unreliable, channel = side];
    C124 [to = client, from = owner, unreliable, channel = side, out_of_view = deliver];
    C125 [to = client, from = any, reliable, ordered, out_of_view = drop];
    C126 -> u32 [to = client, from = any, reliable, ordered, out_of_view = drop];
    C127 [to = client, from = any, reliable, ordered, out_of_view = queue];
    C128 -> u32 [to = client, from = any, reliable, ordered, out_of_view = queue];
    C129 [to = client, from = any, reliable, ordered, out_of_view = deliver];
    C130 -> u32 [to = client, from = any, reliable, ordered, out_of_view = deliver];
    C131 [to = client, from = any, reliable, unordered, out_of_view = drop];
    C132 -> u32 [to = client, from = any, reliable, unordered, out_of_view = drop];
    C133 [to = client, from = any, reliable, unordered, out_of_view = queue];
    C134 -> u32 [to = client, from = any, reliable, unordered, out_of_view = queue];
    C135 [to = client, from = any, reliable, unordered, out_of_view = deliver];
    C136 -> u32 [to = client, from = any, reliable, unordered, out_of_view = deliver];
    C137 [to = client, from = any, reliable, channel = side, out_of_view = drop];
    C138 -> u32 [to = client, from = any, reliable, channel = side, out_of_view = drop];
    C139 [to = client, from = any, reliable, channel = side, out_of_view = deliver];
    C140 -> u32 [to = client, from = any, reliable, channel = side, out_of_view = deliver];
    C141 [to = client, from = any, unreliable, ordered];
    C142 [to = client, from = any, unreliable, ordered, out_of_view = deliver];
    C143 [to = client, from = any, unreliable, unordered];
    C144 [to = client, from = any, unreliable, unordered, out_of_view = deliver];
    C145 [to = client, from = any, unreliable, channel = side];
    C146 [to = client, from = any, unreliable, channel = side, out_of_view = deliver];
    C147 [to = client, from = any, global, reliable, ordered];
    C148 -> u32 [to = client, from = any, global, reliable, ordered];
    C149 [to = client, from = any, global, reliable, unordered];
    C150 -> u32 [to = client, from = any, global, reliable, unordered];
    C151 [to = client, from = any, global, reliable, channel = side];
    C152 -> u32 [to = client, from = any, global, reliable, channel = side];
    C153 [to = client, from = any, global, unreliable, ordered];
    C154 [to = client, from = any, global, unreliable, unordered];
    C155 [to = client, from = any, global, unreliable, channel = side];
    C156 [to = all, from = server, reliable, ordered, out_of_view = drop];
    C157 [to = all, from = server, reliable, ordered, out_of_view = queue];
    C158 [to = all, from = server, reliable, ordered, out_of_view = deliver];
    C159 [to = all, from = server, reliable, unordered, out_of_view = drop];
    C160 [to = all, from = server, reliable, unordered, out_of_view = queue];
    C161 [to = all, from = server, reliable, unordered, out_of_view = deliver];
    C162 [to = all, from = server, reliable, channel = side, out_of_view = drop];
    C163 [to = all, from = server, reliable, channel = side, out_of_view = deliver];
    C164 [to = all, from = server, unreliable, ordered];
    C165 [to = all, from = server, unreliable, ordered, out_of_view = deliver];
    C166 [to = all, from = server, unreliable, unordered];
    C167 [to = all, from = server, unreliable, unordered, out_of_view = deliver];
    C168 [to = all, from = server, unreliable, channel = side];
    C169 [to = all, from = server, unreliable, channel = side, out_of_view = deliver];
    C170 [to = all, from = server, global, reliable, ordered];
    C171 [to = all, from = server, global, reliable, unordered];
    C172 [to = all, from = server, global, reliable, channel = side];
    C173 [to = all, from = server, global, unreliable, ordered];
    C174 [to = all, from = server, global, unreliable, unordered];
    C175 [to = all, from = server, global, unreliable, channel = side];
    C176 [to = all, from = owner, reliable, ordered, out_of_view = drop];
    C177 [to = all, from = owner, reliable, ordered, out_of_view = queue];
    C178 [to = all, from = owner, reliable, ordered, out_of_view = deliver];
    C179 [to = all, from = owner, reliable, unordered, out_of_view = drop];
    C180 [to = all, from = owner, reliable, unordered, out_of_view = queue];
    C181 [to = all, from = owner, reliable, unordered, out_of_view = deliver];
    C182 [to = all, from = owner, reliable, channel = side, out_of_view = drop];
    C183 [to = all, from = owner, reliable, channel = side, out_of_view = deliver];
    C184 [to = all, from = owner, unreliable, ordered];
    C185 [to = all, from = owner, unreliable, ordered, out_of_view = deliver];
    C186 [to = all, from = owner, unreliable, unordered];
    C187 [to = all, from = owner, unreliable, unordered, out_of_view = deliver];
    C188 [to = all, from = owner, unreliable, channel = side];
    C189 [to = all, from = owner, unreliable, channel = side, out_of_view = deliver];
    C190 [to = all, from = any, reliable, ordered, out_of_view = drop];
    C191 [to = all, from = any, reliable, ordered, out_of_view = queue];
    C192 [to = all, from = any, reliable, ordered, out_of_view = deliver];
    C193 [to = all, from = any, reliable, unordered, out_of_view = drop];
    C194 [to = all, from = any, reliable, unordered, out_of_view = queue];
    C195 [to = all, from = any, reliable, unordered, out_of_view = deliver];
    C196 [to = all, from = any, reliable, channel = side, out_of_view = drop];
    C197 [to = all, from = any, reliable, channel = side, out_of_view = deliver];
    C198 [to = all, from = any, unreliable, ordered];
    C199 [to = all, from = any, unreliable, ordered, out_of_view = deliver];
    C200 [to = all, from = any, unreliable, unordered];
    C201 [to = all, from = any, unreliable, unordered, out_of_view = deliver];
    C202 [to = all, from = any, unreliable, channel = side];
    C203 [to = all, from = any, unreliable, channel = side, out_of_view = deliver];
    C204 [to = all, from = any, global, reliable, ordered];
    C205 [to = all, from = any, global, reliable, unordered];
    C206 [to = all, from = any, global, reliable, channel = side];
    C207 [to = all, from = any, global, unreliable, ordered];
    C208 [to = all, from = any, global, unreliable, unordered];
    C209 [to = all, from = any, global, unreliable, channel = side];
    C210 [to = others, from = server, reliable, ordered, out_of_view = drop];
    C211 [to = others, from = server, reliable, ordered, out_of_view = queue];
    C212 [to = others, from = server, reliable, ordered, out_of_view = deliver];
    C213 [to = others, from = server, reliable, unordered, out_of_view = drop];
    C214 [to = others, from = server, reliable, unordered, out_of_view = queue];
    C215 [to = others, from = server, reliable, unordered, out_of_view = deliver];
    C216 [to = others, from = server, reliable, channel = side, out_of_view = drop];
    C217 [to = others, from = server, reliable, channel = side, out_of_view = deliver];
    C218 [to = others, from = server, unreliable, ordered];
    C219 [to = others, from = server, unreliable, ordered, out_of_view = deliver];
    C220 [to = others, from = server, unreliable, unordered];
    C221 [to = others, from = server, unreliable, unordered, out_of_view = deliver];
    C222 [to = others, from = server, unreliable, channel = side];
    C223 [to = others, from = server, unreliable, channel = side, out_of_view = deliver];
    C224 [to = others, from = server, global, reliable, ordered];
    C225 [to = others, from = server, global, reliable, unordered];
    C226 [to = others, from = server, global, reliable, channel = side];
    C227 [to = others, from = server, global, unreliable, ordered];
    C228 [to = others, from = server, global, unreliable, unordered];
    C229 [to = others, from = server, global, unreliable, channel = side];
    C230 [to = others, from = owner, reliable, ordered, out_of_view = drop];
    C231 [to = others, from = owner, reliable, ordered, out_of_view = queue];
    C232 [to = others, from = owner, reliable, ordered, out_of_view = deliver];
    C233 [to = others, from = owner, reliable, unordered, out_of_view = drop];
    C234 [to = others, from = owner, reliable, unordered, out_of_view = queue];
    C235 [to = others, from = owner, reliable, unordered, out_of_view = deliver];
    C236 [to = others, from = owner, reliable, channel = side, out_of_view = drop];
    C237 [to = others, from = owner, reliable, channel = side, out_of_view = deliver];
    C238 [to = others, from = owner, unreliable, ordered];
    C239 [to = others, from = owner, unreliable, ordered, out_of_view = deliver];
    C240 [to = others, from = owner, unreliable, unordered];
    C241 [to = others, from = owner, unreliable, unordered, out_of_view = deliver];
    C242 [to = others, from = owner, unreliable, channel = side];
    C243 [to = others, from = owner, unreliable, channel = side, out_of_view = deliver];
    C244 [to = others, from = any, reliable, ordered, out_of_view = drop];
    C245 [to = others, from = any, reliable, ordered, out_of_view = queue];
    C246 [to = others, from = any, reliable, ordered, out_of_view = deliver];
    C247 [to = others, from = any, reliable, unordered, out_of_view = drop];
    C248 [to = others, from = any, reliable, unordered, out_of_view = queue];
    C249 [to = others, from = any, reliable, unordered, out_of_view = deliver];
    C250 [to = others, from = any, reliable, channel = side, out_of_view = drop];
    C251 [to = others, from = any, reliable, channel = side, out_of_view = deliver];
    C252 [to = others, from = any, unreliable, ordered];
    C253 [to = others, from = any, unreliable, ordered, out_of_view = deliver];
    C254 [to = others, from = any, unreliable, unordered];
    C255 [to = others, from = any, unreliable, unordered, out_of_view = deliver];
    C256 [to = others, from = any, unreliable, channel = side];
    C257 [to = others, from = any, unreliable, channel = side, out_of_view = deliver];
    C258 [to = others, from = any, global, reliable, ordered];
    C259 [to = others, from = any, global, reliable, unordered];
    C260 [to = others, from = any, global, reliable, channel = side];
    C261 [to = others, from = any, global, unreliable, ordered];
    C262 [to = others, from = any, global, unreliable, unordered];
    C263 [to = others, from = any, global, unreliable, channel = side];
    C264 [to = team, from = server, reliable, ordered, out_of_view = drop];
    C265 [to = team, from = server, reliable, ordered, out_of_view = queue];
    C266 [to = team, from = server, reliable, ordered, out_of_view = deliver];
    C267 [to = team, from = server, reliable, unordered, out_of_view = drop];
    C268 [to = team, from = server, reliable, unordered, out_of_view = queue];
    C269 [to = team, from = server, reliable, unordered, out_of_view = deliver];
    C270 [to = team, from = server, reliable, channel = side, out_of_view = drop];
    C271 [to = team, from = server, reliable, channel = side, out_of_view = deliver];
    C272 [to = team, from = server, unreliable, ordered];
    C273 [to = team, from = server, unreliable, ordered, out_of_view = deliver];
    C274 [to = team, from = server, unreliable, unordered];
    C275 [to = team, from = server, unreliable, unordered, out_of_view = deliver];
    C276 [to = team, from = server, unreliable, channel = side];
    C277 [to = team, from = server, unreliable, channel = side, out_of_view = deliver];
    C278 [to = team, from = owner, reliable, ordered, out_of_view = drop];
    C279 [to = team, from = owner, reliable, ordered, out_of_view = queue];
    C280 [to = team, from = owner, reliable, ordered, out_of_view = deliver];
    C281 [to = team, from = owner, reliable, unordered, out_of_view = drop];
    C282 [to = team, from = owner, reliable, unordered, out_of_view = queue];
    C283 [to = team, from = owner, reliable, unordered, out_of_view = deliver];
    C284 [to = team, from = owner, reliable, channel = side, out_of_view = drop];
    C285 [to = team, from = owner, reliable, channel = side, out_of_view = deliver];
    C286 [to = team, from = owner, unreliable, ordered];
    C287 [to = team, from = owner, unreliable, ordered, out_of_view = deliver];
    C288 [to = team, from = owner, unreliable, unordered];
    C289 [to = team, from = owner, unreliable, unordered, out_of_view = deliver];
    C290 [to = team, from = owner, unreliable, channel = side];
    C291 [to = team, from = owner, unreliable, channel = side, out_of_view = deliver];
    C292 [to = team, from = any, reliable, ordered, out_of_view = drop];
    C293 [to = team, from = any, reliable, ordered, out_of_view = queue];
    C294 [to = team, from = any, reliable, ordered, out_of_view = deliver];
    C295 [to = team, from = any, reliable, unordered, out_of_view = drop];
    C296 [to = team, from = any, reliable, unordered, out_of_view = queue];
    C297 [to = team, from = any, reliable, unordered, out_of_view = deliver];
    C298 [to = team, from = any, reliable, channel = side, out_of_view = drop];
    C299 [to = team, from = any, reliable, channel = side, out_of_view = deliver];
    C300 [to = team, from = any, unreliable, ordered];
    C301 [to = team, from = any, unreliable, ordered, out_of_view = deliver];
    C302 [to = team, from = any, unreliable, unordered];
    C303 [to = team, from = any, unreliable, unordered, out_of_view = deliver];
    C304 [to = team, from = any, unreliable, channel = side];
    C305 [to = team, from = any, unreliable, channel = side, out_of_view = deliver];
    C306 [to = team, from = server, global, reliable, ordered];
    C307 [to = team, from = server, global, reliable, unordered];
    C308 [to = team, from = server, global, reliable, channel = side];
    C309 [to = team, from = server, global, unreliable, ordered];
    C310 [to = team, from = server, global, unreliable, unordered];
    C311 [to = team, from = server, global, unreliable, channel = side];
    C312 [to = team, from = any, global, reliable, ordered];
    C313 [to = team, from = any, global, reliable, unordered];
    C314 [to = team, from = any, global, reliable, channel = side];
    C315 [to = team, from = any, global, unreliable, ordered];
    C316 [to = team, from = any, global, unreliable, unordered];
    C317 [to = team, from = any, global, unreliable, channel = side];
}
