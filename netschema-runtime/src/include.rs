//! Brings a compiled schema into a crate.

/// Includes the code that `netschema_compiler::compile` generated in the build script, by the stem of the schema's
/// root file.
///
/// ```text
/// mod arena {
///     netschema_runtime::include_schema!("arena"); // from arena.netschema
/// }
/// ```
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
