//! Generates code for each language. All but Rust are back ends on one [model](model::Model).

mod c;
mod csharp;
mod declarations;
mod defaults;
mod lower;
mod model;
mod scope;
mod typescript;

use std::path::Path;

use clap::ValueEnum;
use netschema_compiler::check::Arena;
use netschema_compiler::generate::Options;
use netschema_compiler::model::Schema;
use netschema_compiler::output::rust_source;

#[derive(Clone, Copy, ValueEnum)]
pub(crate) enum Language {
    Rust,
    Typescript,
    C,
    Csharp,
}

impl Language {
    pub(crate) fn extension(self) -> &'static str {
        match self {
            Self::Rust => "rs",
            Self::Typescript => "ts",
            Self::C => "h",
            Self::Csharp => "cs",
        }
    }

    /// The code for a schema without errors, whose root file is `root`.
    pub(crate) fn generate(self, schema: &Schema, options: &Options, root: &Path) -> Result<String, String> {
        let backend: fn(&model::Model<'_>) -> String = match self {
            Self::Rust => return Ok(rust_source(schema, options, root)),

            Self::Typescript => typescript::generate,

            Self::C => c::generate,

            Self::Csharp => csharp::generate,
        };
        Ok(backend(&lower::lower(schema, root, &Arena::default())?))
    }
}
