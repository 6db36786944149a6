//! Recordings and replays.

mod controls;
mod equality;
mod files;
mod observers;
mod random;
mod rig;

#[path = "../fuzz/harness/protocol.rs"]
mod rich;

mod old {
    netschema_runtime::include_schema!("patch_old");
}

mod new {
    netschema_runtime::include_schema!("patch_new");
}
