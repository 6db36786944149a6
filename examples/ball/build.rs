//! Compiles the game's schema.

fn main() -> Result<(), netschema_compiler::Error> {
    netschema_compiler::compile("ball.netschema")
}
