//! Compiles the schema.

fn main() -> Result<(), netschema_compiler::Error> {
    netschema_compiler::compile("conformance.netschema")
}
