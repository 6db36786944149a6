//! The `netschema` program.

fn main() -> std::process::ExitCode {
    netschema_compiler::cli::main()
}
