//! Auto traits are part of the API, and a private field could take them away unnoticed.

use std::error::Error as StdError;
use std::fmt::Debug;

use netschema_runtime::mirror::{Edge, EdgeError};
use netschema_runtime::sim::{SimError, Simulation};
use netschema_runtime::transport::quic::{Identity, IdentityHandle, QuicError, Trust};
use netschema_runtime::*;

#[derive(Replicated, Clone, Debug, PartialEq)]
struct Height(#[net(range = 0.0..=10.0, step = 0.5)] f32);

protocol! { Game { states: [Height] } }

const fn is_sendable<T: Send + Debug>() {}
const fn is_shareable<T: Send + Sync + Clone + Debug>() {}
const fn is_an_error<T: StdError + Send + Sync + 'static>() {}

const _: () = {
    is_sendable::<(Server<Game>, Client<Game>, Edge<Game>, Simulation<Game>)>();
    is_sendable::<(ServerEvent<Game>, ClientEvent<Game>)>();
    is_shareable::<(ServerConfig, ClientConfig, Identity, IdentityHandle, Trust)>();
    is_shareable::<(Call<Height>, Answer<Game>, Predicted<Height>, Token)>();
    is_an_error::<Error>();
    is_an_error::<CallError>();
    is_an_error::<InputError>();
    is_an_error::<ValueError>();
    is_an_error::<DecodeError>();
    is_an_error::<DisconnectReason>();
    is_an_error::<EdgeError>();
    is_an_error::<QuicError>();
    is_an_error::<SimError>();
    is_an_error::<netschema_compiler::Error>();
    is_an_error::<netschema_nats::Error>();
};

#[test]
fn a_glob_import_leaves_no_method_ambiguous() {
    let mut height = Height(1.3);
    height.snap().unwrap();
    assert_eq!(height, Height(1.5));
}
