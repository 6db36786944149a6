//! Brings a compiled schema into a crate.

#[doc = include_str!("include.md")]
#[macro_export]
macro_rules! include_schema {
    ($stem:literal $(,)?) => {
        ::core::include!(::core::concat!(
            ::core::env!("OUT_DIR", "`include_schema!` needs a build.rs that calls `netschema_compiler::compile`"),
            "/",
            $stem,
            ".rs"
        ));
    };
}
