//! Builds that differ: playing together, and opening each other's saves. The property test is with the program's tests.

mod calls;
mod descriptions;
mod edits;
mod handshake;
mod later_saves;
mod rig;
mod saves;
mod states;
mod untyped;
mod writes;

mod old {
    netschema_runtime::include_schema!("patch_old");
}

mod new {
    netschema_runtime::include_schema!("patch_new");
}
