//! What each command does.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io::{self, Read};
use std::path::{self, Path, PathBuf};

use netschema_compiler::check::Arena;
use netschema_compiler::generate::Options;
use netschema_compiler::output::write_if_changed;
use netschema_compiler::schema::{Environment, File, Report, Valid, identity};
use netschema_layout::ProtocolTables;
use netschema_layout::file::{self, ChunkReader, FileKind};
use netschema_layout::limits::MAX_DESCRIPTION_BYTES;

use crate::arguments::{Arguments, Command};
use crate::backend::Language;
use crate::console::{Console, Format, Status};
use crate::input::{Input, STANDARD_STREAM};
use crate::{compatible, describe, diff, files, lsp};

/// The start of a file that is sure to hold its description.
const MAX_HEAD_BYTES: u64 = MAX_DESCRIPTION_BYTES as u64 + 64;

pub(crate) fn run(Arguments { command, import_paths, extern_types }: Arguments) -> Status {
    let extern_types = extern_types.into_iter().filter_map(|(name, ty)| Some((name, ty.parse().ok()?))).collect();
    let format = if matches!(command, Command::Check { json: true, .. }) { Format::Json } else { Format::Text };
    // `diff` and `fmt` look for something other than mistakes, so a mistake keeps them from their job.
    let on_error =
        if matches!(command, Command::Diff { .. } | Command::Fmt { .. }) { Status::Failure } else { Status::Finding };
    let mut program = Program {
        arena: &Arena::default(),
        environment: Environment { import_paths, extern_types, ..Environment::default() },
        console: Console::new(format),
        on_error,
        has_read_stdin: false,
    };
    match command {
        Command::Check { paths, .. } => paths.iter().for_each(|path| program.check(path)),
        Command::Generate { path, lang, output } => program.generate(&path, lang, output.as_deref()),
        Command::Describe { path, json } => program.describe(&path, json),
        Command::Diff { old, new, compatible } if old.is_dir() && new.is_dir() => {
            program.diff_folders(&old, &new, compatible)
        }
        Command::Diff { old, new, compatible } => program.diff_paths(&old, &new, compatible),
        Command::Export { path, output } => program.export(&path, &output),
        Command::Fmt { paths, check } => paths.iter().for_each(|path| program.format(path, check)),
        Command::Lsp { .. } => program.serve(),
    }
    program.console.status()
}

struct Program<'m> {
    arena: &'m Arena,
    environment: Environment,
    console: Console,
    /// What an error in a schema means for this command.
    on_error: Status,
    has_read_stdin: bool,
}

impl<'m> Program<'m> {
    fn check(&mut self, path: &Path) {
        for root in self.roots(path) {
            self.analyze(&root);
        }
    }

    fn generate(&mut self, path: &Path, language: Language, output: Option<&Path>) {
        let output = output.filter(|output| output.as_os_str() != STANDARD_STREAM);
        let folder = output.filter(|output| output.is_dir() || output.to_string_lossy().ends_with(path::is_separator));
        let roots = if folder.is_some() { self.roots(path) } else { Vec::from_iter(self.only_root(path)) };
        let options = Options { extern_types: self.environment.extern_types.clone(), ..Options::default() };
        let mut written = BTreeSet::new();
        for root in roots {
            let Some((valid, report)) = self.analyze(&root) else { continue };
            let code = match language.generate(&valid.schema, &options, root.path()) {
                Ok(code) => code,
                Err(problem) => {
                    self.console.fail(format!("cannot generate a client from `{}`: {problem}", root.path().display()));
                    continue;
                }
            };
            let target = match (folder, output) {
                (_, None) => return self.console.print(&code),
                (Some(_), _) if root.is_stream() => return self.console.fail("a pipe has no name: give `-o` a file"),
                (Some(folder), _) => {
                    folder.join(root.path().file_name().unwrap_or_default()).with_extension(language.extension())
                }
                (None, Some(file)) => file.to_owned(),
            };
            if report.sources.iter().any(|source| identity(&source.path) == identity(&target)) {
                self.console.fail(format!("`{}` is a file of the schema: choose another output", target.display()));
            } else if !written.insert(target.clone()) {
                self.console.fail(format!("two schemas would be written to `{}`: rename one", target.display()));
            } else if let Err(error) = write_if_changed(&target, &code) {
                self.console.fail(error);
            }
        }
    }

    fn describe(&mut self, path: &Path, as_json: bool) {
        let roots = self.roots(path);
        for (index, root) in roots.iter().enumerate() {
            let Some((valid, _)) = self.analyze(root) else { continue };
            let Some(tables) = self.tables(root, &valid) else { continue };
            if as_json {
                let mut described = describe::json(tables);
                described["file"] = root.path().to_string_lossy().into();
                self.console.print(&format!("{described}\n"));
            } else {
                if roots.len() > 1 {
                    self.heading(index, root.path());
                }
                self.console.print(&describe::text(tables));
            }
        }
    }

    fn diff_paths(&mut self, old: &Path, new: &Path, compatible: bool) {
        if let Some((old, new)) = self.only_root(old).zip(self.only_root(new)) {
            self.diff(&old, &new, compatible);
        }
    }

    /// Compares the root files that have the same path within each folder.
    fn diff_folders(&mut self, old: &Path, new: &Path, compatible: bool) {
        let mut pairs: BTreeMap<PathBuf, [Option<Input>; 2]> = BTreeMap::new();
        for (side, folder) in [old, new].into_iter().enumerate() {
            for root in self.roots(folder) {
                let within = root.path().strip_prefix(folder).unwrap_or(root.path()).to_owned();
                pairs.entry(within).or_default()[side] = Some(root);
            }
        }
        for (index, (path, pair)) in pairs.into_iter().enumerate() {
            self.heading(index, &path);
            if let [Some(old), Some(new)] = &pair {
                self.diff(old, new, compatible);
            } else if let Some((valid, _)) = pair.iter().flatten().find_map(|root| self.analyze(root)) {
                // A file of shared types that nothing imports is on no wire.
                if valid.tables.is_none_or(|tables| !tables.name.is_empty()) {
                    self.console.raise(Status::Finding);
                }
                self.console.print(if pair[0].is_some() { "the schema is removed\n" } else { "the schema is added\n" });
            }
        }
    }

    fn diff(&mut self, old: &Input, new: &Input, compatible: bool) {
        let [Some(before), Some(after)] = [old, new].map(|root| self.protocol(root)) else { return };
        let (passes, text) = if compatible {
            compatible::compare(&before, &after)
        } else {
            (before.fingerprint() == after.fingerprint(), diff::diff(&before, &after))
        };
        self.console.raise(if passes { Status::Success } else { Status::Finding });
        self.console.print(&text);
    }

    fn export(&mut self, path: &Path, output: &Path) {
        let Some(root) = self.only_root(path) else { return };
        let Some(tables) = self.protocol(&root) else { return };
        if let Err(error) = file::read_description(&file::describe(&tables), self.arena) {
            self.console.fail(format!("`{}` cannot be described: {error}", root.path().display()));
        } else if output.extension().is_some_and(|it| it == "netschema") || identity(output) == identity(root.path()) {
            self.console.fail(format!("`{}` would be overwritten: choose another output", output.display()));
        } else if let Err(error) = fs::write(output, file::description_file(&tables)) {
            self.console.fail(format!("cannot write `{}`: {error}", output.display()));
        }
    }

    /// The tables of a schema, a description or a save.
    fn protocol(&mut self, root: &Input) -> Option<ProtocolTables<'m>> {
        let mut head = Vec::new();
        // A save can be far larger than a schema may be, and only its start is needed.
        if let Input::File(path) = root {
            _ = fs::File::open(path).and_then(|file| file.take(MAX_HEAD_BYTES).read_to_end(&mut head));
        }
        if head.starts_with(&file::SIGNATURE[..4]) {
            return self.description(root, &head);
        }
        let file = self.read(root)?;
        if file.bytes.starts_with(&file::SIGNATURE[..4]) {
            return self.description(root, &file.bytes);
        }
        let (valid, report) = self.analyze_file(&file)?;
        if let Some(import) = report.sources.iter().nth(1).filter(|_| root.is_stream()) {
            let (root, import) = (root.path().display(), import.path.display());
            self.console.warn(format!(
                "`{root}` imports `{import}` as it is on disk; to see changes to imports too, compare two folders"
            ));
        }
        self.tables(root, &valid).copied()
    }

    fn description(&mut self, root: &Input, bytes: &[u8]) -> Option<ProtocolTables<'m>> {
        ChunkReader::new(bytes, &[FileKind::Description, FileKind::Save], "a description or a save")
            .and_then(|mut file| file::read_description_chunk(&mut file, self.arena))
            .map_err(|error| self.console.fail(format!("cannot open `{}`: {error}", root.path().display())))
            .ok()
    }

    fn format(&mut self, path: &Path, only_check: bool) {
        for input in self.or_fail(Input::files(path)) {
            let Some(file) = self.read(&input) else { continue };
            let mut report = Report::default();
            let formatted = report.format(&file);
            self.console.show(&mut report, self.on_error);
            match formatted {
                Some(text) if input.is_stream() && !only_check => self.console.print(&text),
                Some(text) if text.as_bytes() == file.bytes => {}
                Some(_) if only_check => {
                    self.console.raise(Status::Finding);
                    self.console.print(&format!("{} is not formatted\n", file.path.display()));
                }
                Some(text) => {
                    if let Err(error) = files::replace(&file.path, &text) {
                        self.console.fail(format!("cannot write `{}`: {error}", file.path.display()));
                    }
                }
                None => {}
            }
        }
    }

    fn serve(&mut self) {
        match lsp::serve(io::stdin().lock(), io::stdout().lock(), self.environment.clone()) {
            Ok(lsp::Exit::AfterShutdown) => {}
            // The protocol asks for the status 1.
            Ok(lsp::Exit::Abrupt) => self.console.raise(Status::Finding),
            Err(error) => self.console.fail(format!("cannot talk to the editor: {error}")),
        }
    }

    fn heading(&mut self, index: usize, path: &Path) {
        self.console.print(&format!("{}==> {} <==\n", if index == 0 { "" } else { "\n" }, path.display()));
    }

    fn roots(&mut self, path: &Path) -> Vec<Input> {
        self.or_fail(Input::roots(path, &self.environment))
    }

    fn only_root(&mut self, path: &Path) -> Option<Input> {
        let mut roots = self.roots(path);
        if let [first, second, ..] = &roots[..] {
            let [folder, first, second] = [path, first.path(), second.path()].map(Path::display);
            self.console.fail(format!("`{folder}` has several root files, such as `{first}` and `{second}`: name one"));
            return None;
        }
        roots.pop()
    }

    fn or_fail(&mut self, inputs: Result<Vec<Input>, String>) -> Vec<Input> {
        inputs.map_err(|message| self.console.fail(message)).unwrap_or_default()
    }

    fn read(&mut self, input: &Input) -> Option<File> {
        if matches!(input, Input::Stdin) && std::mem::replace(&mut self.has_read_stdin, true) {
            self.console.fail("`-` is given twice, and standard input can be read only once");
            return None;
        }
        let unreadable = |error| {
            let mut report = Report::default();
            report.unreadable(input.path(), &error);
            self.console.show(&mut report, Status::Failure);
        };
        input.read(&self.environment).map_err(unreadable).ok()
    }

    fn analyze(&mut self, root: &Input) -> Option<(Valid<'m>, Report)> {
        let file = self.read(root)?;
        self.analyze_file(&file)
    }

    fn analyze_file(&mut self, file: &File) -> Option<(Valid<'m>, Report)> {
        let mut report = Report::default();
        let valid = report.analyze(file, &self.environment, self.arena);
        self.console.show(&mut report, self.on_error);
        Some((valid?, report))
    }

    fn tables<'a>(&mut self, root: &Input, valid: &'a Valid<'m>) -> Option<&'a ProtocolTables<'m>> {
        if valid.tables.is_none() {
            let root = root.path().display();
            self.console.fail(format!("the wire of `{root}` depends on extern types, which only rustc can see"));
        }
        valid.tables.as_ref()
    }
}
