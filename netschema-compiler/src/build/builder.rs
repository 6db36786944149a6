//! The options of a build.

use std::collections::BTreeMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::{Path, PathBuf};

use annotate_snippets::Renderer;
use quote::ToTokens;
use syn::punctuated::Punctuated;

use super::selectors::{self, Selection, parse, parse_type};
use super::{Error, output, watch};
use crate::check::Arena;
use crate::generate::Options;
use crate::model::{MathType, Schema};
use crate::schema::{Environment, Report};

/// Compiles schemas with options. None of them changes the wire or the fingerprint.
///
/// ```no_run
/// // build.rs
/// fn main() -> Result<(), netschema_compiler::Error> {
///     netschema_compiler::Builder::new()
///         .import_path("../common/schemas")
///         .vec3("glam::Vec3")
///         .derive("Stance", "serde::Serialize, serde::Deserialize")
///         .compile(["lobby.netschema", "arena.netschema"])
/// }
/// ```
#[derive(Clone, Debug, Default)]
#[must_use = "a builder does nothing until `compile` or `generate` is called"]
pub struct Builder {
    out_dir: Option<PathBuf>,
    import_paths: Vec<PathBuf>,
    runtime: Option<String>,
    math_types: BTreeMap<MathType, String>,
    extern_types: Vec<Selection>,
    derives: Vec<Selection>,
    attributes: Vec<Selection>,
}

/// The result of [`Builder::generate`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Generated {
    /// The Rust source.
    pub code: String,
    /// The warnings, with their source lines; empty if there are none.
    pub warnings: String,
    /// Every file that was read, the root file first.
    pub inputs: Vec<PathBuf>,
    /// Where a new file would be imported in place of one of the inputs.
    shadows: Vec<PathBuf>,
}

impl Generated {
    /// Tells Cargo what the code at `output` depends on.
    fn watch(&self, output: &Path) -> Result<(), Error> {
        self.inputs.iter().for_each(|input| watch::changes(input));
        let Some(out_dir) = std::env::var_os("OUT_DIR").filter(|_| !self.shadows.is_empty()) else { return Ok(()) };
        let hash = BuildHasherDefault::<DefaultHasher>::default().hash_one(output);
        let scratch = Path::new(&out_dir).join(format!("netschema-shadows-{hash:016x}"));
        watch::creation(&self.shadows, &scratch)
            .map_err(|error| Error::new(format!("cannot write `{}`: {error}", scratch.display())))
    }
}

impl Builder {
    /// The options that [`compile`](crate::compile) uses.
    pub fn new() -> Self {
        Self::default()
    }

    /// Writes into `directory`, not Cargo's `OUT_DIR`, which is where `include_schema!` looks.
    pub fn out_dir(mut self, directory: impl Into<PathBuf>) -> Self {
        self.out_dir = Some(directory.into());
        self
    }

    /// Looks in `directory` for an import that is not beside the importing file. Earlier calls come first.
    pub fn import_path(mut self, directory: impl Into<PathBuf>) -> Self {
        self.import_paths.push(directory.into());
        self
    }

    /// Names the runtime crate by `path`, not `::netschema_runtime`, for a dependency that is renamed or re-exported.
    pub fn runtime_path(mut self, path: impl Into<String>) -> Self {
        self.runtime = Some(path.into());
        self
    }

    /// Uses `ty` for `vec2`. It must be `Copy + Debug + PartialEq`, and convert from and into `[f32; 2]`.
    pub fn vec2(self, ty: impl Into<String>) -> Self {
        self.math_type(MathType::Vec2, ty.into())
    }

    /// Uses `ty` for `vec3`. It must be `Copy + Debug + PartialEq`, and convert from and into `[f32; 3]`.
    pub fn vec3(self, ty: impl Into<String>) -> Self {
        self.math_type(MathType::Vec3, ty.into())
    }

    /// Uses `ty` for `vec4`. It must be `Copy + Debug + PartialEq`, and convert from and into `[f32; 4]`.
    pub fn vec4(self, ty: impl Into<String>) -> Self {
        self.math_type(MathType::Vec4, ty.into())
    }

    /// Uses `ty` for `quat`. It must be `Copy + Debug + PartialEq`, and convert from and into `[x, y, z, w]`.
    pub fn quat(self, ty: impl Into<String>) -> Self {
        self.math_type(MathType::Quat, ty.into())
    }

    /// Makes `name` in a schema stand for the Rust type `ty`, which is derived or comes from another schema.
    ///
    /// If the schema declares `name`, that declaration is checked but not generated. That is how two protocols that
    /// import one file share its types.
    pub fn extern_type(mut self, name: impl Into<String>, ty: impl Into<String>) -> Self {
        self.extern_types.push(Selection { selector: name.into(), code: ty.into() });
        self
    }

    /// Also derives `traits`, a list with commas, for the type named `selector`, or for every type if that is `*`.
    ///
    /// `state *` selects every state except the singletons, which `singleton *` selects. `object *`, `rpc *`,
    /// `input *`, `struct *`, `enum *` and `flags *` select every item of their kind.
    pub fn derive(mut self, selector: impl Into<String>, traits: impl Into<String>) -> Self {
        self.derives.push(Selection { selector: selector.into(), code: traits.into() });
        self
    }

    /// Puts `attribute`, with its `#[…]`, on the type named `selector`, or on every type if that is `*`.
    pub fn attribute(mut self, selector: impl Into<String>, attribute: impl Into<String>) -> Self {
        self.attributes.push(Selection { selector: selector.into(), code: attribute.into() });
        self
    }

    /// Compiles each root file to `STEM.rs`, and tells Cargo about the warnings and the files that were read.
    ///
    /// # Errors
    ///
    /// If a schema has mistakes, an option is not Rust or selects nothing, or the code cannot be written. The
    /// mistakes of all the schemas are reported together, and nothing is written if there are any.
    pub fn compile(&self, roots: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<(), Error> {
        let roots: Vec<_> = roots.into_iter().map(|root| root.as_ref().to_owned()).collect();
        let outputs = self.output_paths(&roots)?;
        for (generated, path) in self.generate_all(&roots)?.iter().zip(outputs) {
            generated.watch(&path)?;
            for line in generated.warnings.lines() {
                println!("cargo::warning={line}");
            }
            output::write_if_changed(&path, &generated.code)?;
        }
        Ok(())
    }

    /// The Rust for one root file. Nothing is written or printed.
    ///
    /// # Errors
    ///
    /// If the schema has mistakes, or an option is not Rust or selects nothing.
    pub fn generate(&self, root: impl AsRef<Path>) -> Result<Generated, Error> {
        Ok(self.generate_all(&[root.as_ref().to_owned()])?.remove(0))
    }

    fn math_type(mut self, math: MathType, ty: String) -> Self {
        self.math_types.insert(math, ty);
        self
    }

    fn output_paths(&self, roots: &[PathBuf]) -> Result<Vec<PathBuf>, Error> {
        let directory = self.out_dir.clone().or_else(|| std::env::var_os("OUT_DIR").map(PathBuf::from));
        let directory = directory.ok_or_else(|| {
            Error::new("`OUT_DIR` is not set: call this from a build script, or set `Builder::out_dir`")
        })?;
        let mut paths: Vec<PathBuf> = Vec::new();
        for root in roots {
            let path = directory.join(root.file_name().unwrap_or_default()).with_extension("rs");
            if let Some(first) = paths.iter().position(|earlier| *earlier == path) {
                let (first, second) = (roots[first].display(), root.display());
                return Err(Error::new(format!("`{first}` and `{second}` have the same stem: rename one of them")));
            }
            paths.push(path);
        }
        Ok(paths)
    }

    fn generate_all(&self, roots: &[PathBuf]) -> Result<Vec<Generated>, Error> {
        let options = self.shared_options()?;
        let environment = Environment {
            import_paths: self.import_paths.clone(),
            extern_types: options.extern_types.clone(),
            ..Environment::default()
        };
        let (mut analyzed, mut failures) = (Vec::new(), String::new());
        for root in roots {
            let mut report = Report::default();
            let arena = Arena::default();
            let valid = report.read(root, &environment).and_then(|file| report.analyze(&file, &environment, &arena));
            let rendered = report.render(&Renderer::plain());
            match valid {
                Some(valid) => analyzed.push((root, valid.schema, report, rendered)),
                None => failures += &format!("could not compile `{}`\n\n{rendered}\n\n", root.display()),
            }
        }
        if !failures.is_empty() {
            return Err(Error::new(failures.trim_end()));
        }

        self.expect_matches(&options, &analyzed.iter().map(|(_, schema, ..)| schema).collect::<Vec<_>>())?;
        let generated = analyzed.into_iter().map(|(root, schema, report, warnings)| {
            let code = output::rust_source(&schema, &self.options_for(&schema, options.clone())?, root);
            let inputs = report.sources.iter().map(|source| source.path.clone()).collect();
            Ok(Generated { code, warnings, inputs, shadows: report.loaded.shadows })
        });
        generated.collect()
    }

    /// The options that do not depend on what a schema declares.
    fn shared_options(&self) -> Result<Options, Error> {
        let mut options = Options::default();
        if let Some(path) = &self.runtime {
            options.runtime = parse("runtime_path", path, syn::Path::parse_mod_style)?.into_token_stream();
        }
        for (&math, ty) in &self.math_types {
            options.math_types.insert(math, parse_type(&format!("{math:?}").to_lowercase(), ty)?);
        }
        for Selection { selector, code } in &self.extern_types {
            options.extern_types.insert(selector.clone(), parse_type("extern_type", code)?);
        }
        Ok(options)
    }

    fn options_for(&self, schema: &Schema, mut options: Options) -> Result<Options, Error> {
        for derive in &self.derives {
            let traits = parse("derive", &derive.code, Punctuated::<syn::Path, syn::Token![,]>::parse_terminated)?;
            for name in derive.types(schema) {
                options
                    .derives
                    .entry(name.to_owned())
                    .or_default()
                    .extend(traits.iter().map(ToTokens::to_token_stream));
            }
        }
        for attribute in &self.attributes {
            let parsed = parse("attribute", &attribute.code, syn::Attribute::parse_outer)?;
            for name in attribute.types(schema) {
                options
                    .attributes
                    .entry(name.to_owned())
                    .or_default()
                    .extend(parsed.iter().map(ToTokens::to_token_stream));
            }
        }
        Ok(options)
    }

    fn expect_matches(&self, options: &Options, schemas: &[&Schema]) -> Result<(), Error> {
        for ty in &self.extern_types {
            if !schemas.iter().any(|schema| selectors::uses_rust_type(schema, &options.extern_types[&ty.selector])) {
                ty.expect_match("extern_type", schemas)?;
            }
        }
        self.derives.iter().try_for_each(|derive| derive.expect_match("derive", schemas))?;
        self.attributes.iter().try_for_each(|attribute| attribute.expect_match("attribute", schemas))
    }
}
