//! The committed header is what cbindgen makes of the source.

use std::{env, fs};

#[test]
fn the_header_is_current() {
    let config = cbindgen::Config::from_file("cbindgen.toml").unwrap();
    let mut builder = cbindgen::Builder::new().with_config(config).with_src("src/lib.rs");
    for module in ["client", "error", "event", "status"] {
        builder = builder.with_src(format!("../core/src/{module}.rs"));
    }
    let mut header = Vec::new();
    builder.generate().unwrap().write(&mut header);
    if env::var_os("UPDATE_HEADER").is_some() {
        fs::write("include/netschema.h", &header).unwrap();
    }
    let is_current = fs::read("include/netschema.h").unwrap() == header;
    assert!(is_current, "include/netschema.h is out of date: run `UPDATE_HEADER=1 cargo test -p netschema-c`");
}
