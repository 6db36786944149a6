//! Compiles the schema of the released game, and that of its patch.

fn main() -> Result<(), netschema_compiler::Error> {
    netschema_compiler::compile("released.netschema")?;
    netschema_compiler::compile("patched.netschema")
}
