//! Reads a crate's modules, and finds the file that defines each item that another file names.
//!
//! This is much less than the compiler's name resolution. It sees paths, so it misses a method that is called without
//! naming its type or trait, and it treats a `use` in a function as if it stood at the top of the module.

use std::collections::{BTreeMap, BTreeSet};

use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens;
use syn::{Attribute, ImplItem, Item, UseTree};

/// The segments of a path. A module's path starts below the crate root, so the root's is empty.
pub(crate) type Path = Vec<String>;

/// Gives the text of a file under `src`, if the file exists.
type ReadFile<'a> = &'a dyn Fn(&str) -> Option<String>;

/// One file's use of an item that another file defines. A file is known by the path of its module.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Dependency {
    pub from: Path,
    pub to: Path,
    pub item: String,
}

#[derive(Default)]
struct Module {
    /// The module whose file holds this one: itself, unless it is written inline.
    file: Path,
    defined: BTreeSet<String>,
    imported: BTreeMap<String, Path>,
    globs: Vec<Path>,
    /// Every path that is written in it.
    named: BTreeSet<Path>,
}

enum Target {
    Module(Path),
    Item { module: Path, name: String },
}

/// The modules of a library, without its tests.
#[derive(Default)]
pub(crate) struct Crate {
    modules: BTreeMap<Path, Module>,
    /// The module that defines each `#[macro_export]` macro. Rust puts these macros in the crate root.
    exported_macros: BTreeMap<String, Path>,
}

impl Crate {
    pub(crate) fn read(read_file: ReadFile<'_>) -> Self {
        let mut library = Self::default();
        library.add_file(Path::new(), read_file);
        library
    }

    pub(crate) fn top_level_modules(&self) -> Vec<String> {
        self.modules.keys().filter(|path| path.len() == 1).map(|path| path[0].clone()).collect()
    }

    pub(crate) fn dependencies(&self) -> BTreeSet<Dependency> {
        let mut dependencies = BTreeSet::new();
        for (scope, module) in &self.modules {
            for path in &module.named {
                if let Some(Target::Item { module: home, name }) = self.resolve(scope, path, &mut Vec::new()) {
                    let (from, to) = (module.file.clone(), self.modules[&home].file.clone());
                    dependencies.extend((from != to).then_some(Dependency { from, to, item: name }));
                }
            }
        }
        dependencies
    }

    fn add_file(&mut self, path: Path, read_file: ReadFile<'_>) {
        let stem = if path.is_empty() { "lib".to_owned() } else { path.join("/") };
        let other = if path.is_empty() { "main.rs".to_owned() } else { format!("{stem}/mod.rs") };
        let text = read_file(&format!("{stem}.rs")).or_else(|| read_file(&other));
        let text = text.unwrap_or_else(|| panic!("there is no file for the module {stem}"));
        let file = syn::parse_file(&text).unwrap_or_else(|error| panic!("{stem}: {error}"));
        self.add_module(path.clone(), path, file.items, read_file);
    }

    fn add_module(&mut self, path: Path, file: Path, items: Vec<Item>, read_file: ReadFile<'_>) {
        let mut module = Module { file, ..Module::default() };
        for mut item in items.into_iter().filter(|item| !is_only_for_tests(item)) {
            match &mut item {
                Item::Mod(child) => {
                    let child_path = joined(&path, child.ident.to_string());
                    match child.content.take() {
                        _ if child.ident == "tests" => {}
                        Some((_, items)) => self.add_module(child_path, module.file.clone(), items, read_file),
                        None => self.add_file(child_path, read_file),
                    }
                    continue;
                }
                Item::Impl(block) => block.items.retain(|member: &ImplItem| !is_only_for_tests(member)),
                Item::Macro(item) if item.attrs.iter().any(|attribute| attribute.path().is_ident("macro_export")) => {
                    self.exported_macros.extend(item.ident.as_ref().map(|name| (name.to_string(), path.clone())));
                }
                _ => {}
            }
            module.defined.extend(defined_names(&item));
            module.scan(item.to_token_stream());
        }
        self.modules.insert(path, module);
    }

    /// What `path` means in the module `scope`, or `None` for a local variable or a name from another crate. `pending`
    /// holds the look-ups under way, because glob imports can lead back to where they started.
    fn resolve(&self, scope: &Path, path: &[String], pending: &mut Vec<(Path, String)>) -> Option<Target> {
        let Some((name, rest)) = path.split_first() else { return Some(Target::Module(scope.clone())) };
        let child = Some(joined(scope, name.clone())).filter(|child| self.modules.contains_key(child));
        let target = match (name.as_str(), child) {
            ("crate", _) => Target::Module(Path::new()),
            ("self", _) => Target::Module(scope.clone()),
            ("super", _) => Target::Module(scope.split_last()?.1.to_vec()),
            // A module and a function can share a name. Only the module can have a segment after it.
            (_, Some(child)) if !rest.is_empty() => Target::Module(child),
            (_, child) => self.look_up(scope, name, pending).or(child.map(Target::Module))?,
        };
        match target {
            Target::Module(module) => self.resolve(&module, rest, pending),
            item => Some(item),
        }
    }

    fn look_up(&self, scope: &Path, name: &String, pending: &mut Vec<(Path, String)>) -> Option<Target> {
        let module = &self.modules[scope];
        let exporter = self.exported_macros.get(name).filter(|_| scope.is_empty());
        if let Some(home) = module.defined.contains(name).then_some(scope).or(exporter) {
            return Some(Target::Item { module: home.clone(), name: name.clone() });
        }
        let key = (scope.clone(), name.clone());
        if pending.contains(&key) {
            return None;
        }
        pending.push(key);
        let target = match module.imported.get(name) {
            Some(path) => self.resolve(scope, path, pending),
            None => module.globs.iter().find_map(|glob| match self.resolve(scope, glob, pending)? {
                Target::Module(source) => self.resolve(&source, std::slice::from_ref(name), pending),
                Target::Item { .. } => None,
            }),
        };
        pending.pop();
        target
    }
}

impl Module {
    /// Collects the imports and paths in `tokens`. Unlike a syntax tree, tokens also show the paths inside macros.
    fn scan(&mut self, tokens: TokenStream) {
        let tokens: Vec<_> = tokens.into_iter().collect();
        let mut rest = tokens.as_slice();
        while let [first, after @ ..] = rest {
            rest = after;
            match first {
                TokenTree::Group(group) => self.scan(group.stream()),
                // The paths in a `quote!` belong to the generated code.
                TokenTree::Ident(name) if name.to_string().contains("quote") && starts_with(rest, '!') => {
                    rest = &rest[2..];
                }
                TokenTree::Ident(name) if name == "use" => {
                    let end = rest.iter().position(|token| is(token, ';')).unwrap_or(rest.len());
                    if let Ok(tree) = syn::parse2(rest[..end].iter().cloned().collect()) {
                        self.import(&[], &tree);
                        rest = &rest[end..];
                    }
                }
                TokenTree::Ident(name) => {
                    let mut path = vec![name.to_string()];
                    while let [one, two, TokenTree::Ident(next), after @ ..] = rest
                        && is(one, ':')
                        && is(two, ':')
                    {
                        path.push(next.to_string());
                        rest = after;
                    }
                    self.named.insert(path);
                }
                TokenTree::Punct(_) | TokenTree::Literal(_) => {}
            }
        }
    }

    fn import(&mut self, prefix: &[String], tree: &UseTree) {
        let (name, alias) = match tree {
            UseTree::Path(step) => return self.import(&joined(prefix, step.ident.to_string()), &step.tree),
            UseTree::Group(group) => return group.items.iter().for_each(|tree| self.import(prefix, tree)),
            UseTree::Glob(_) => {
                self.named.insert(prefix.to_vec());
                return self.globs.push(prefix.to_vec());
            }
            UseTree::Name(name) => (&name.ident, None),
            UseTree::Rename(rename) => (&rename.ident, Some(rename.rename.to_string())),
        };
        let path = if name == "self" { prefix.to_vec() } else { joined(prefix, name.to_string()) };
        self.imported.extend(alias.or(path.last().cloned()).map(|name| (name, path.clone())));
        self.named.insert(path);
    }
}

fn defined_names(item: &Item) -> Vec<String> {
    let name = match item {
        Item::Const(item) => &item.ident,
        Item::Enum(item) => &item.ident,
        Item::Fn(item) => &item.sig.ident,
        Item::Static(item) => &item.ident,
        Item::Struct(item) => &item.ident,
        Item::Trait(item) => &item.ident,
        Item::Type(item) => &item.ident,
        Item::Union(item) => &item.ident,
        Item::Macro(syn::ItemMacro { ident: Some(name), .. }) => name,
        Item::Macro(call) => return names_defined_by(call.mac.tokens.clone()),
        _ => return Vec::new(),
    };
    vec![name.to_string()]
}

/// The types that a macro call spells out, as in `ids! { pub struct Tick; }`.
fn names_defined_by(tokens: TokenStream) -> Vec<String> {
    let words: Vec<_> = tokens.into_iter().map(|token| token.to_string()).collect();
    words.windows(2).filter(|pair| ["struct", "enum"].contains(&pair[0].as_str())).map(|pair| pair[1].clone()).collect()
}

/// Whether an item has `#[cfg(test)]` or `#[cfg(all(test, ...))]`.
fn is_only_for_tests(item: &impl ToTokens) -> bool {
    let leading_attributes = |input: syn::parse::ParseStream<'_>| {
        let attributes = Attribute::parse_outer(input)?;
        input.parse::<TokenStream>().map(|_| attributes)
    };
    let attributes = syn::parse::Parser::parse2(leading_attributes, item.to_token_stream()).expect("it parsed before");
    attributes.iter().any(|attribute| {
        let text = attribute.meta.to_token_stream().to_string().replace(' ', "");
        text == "cfg(test)" || text.starts_with("cfg(all(test,")
    })
}

fn joined(prefix: &[String], last: String) -> Path {
    prefix.iter().cloned().chain([last]).collect()
}

fn is(token: &TokenTree, character: char) -> bool {
    matches!(token, TokenTree::Punct(punct) if punct.as_char() == character)
}

fn starts_with(tokens: &[TokenTree], character: char) -> bool {
    tokens.first().is_some_and(|token| is(token, character))
}
