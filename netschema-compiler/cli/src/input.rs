//! What a path on the command line stands for.

use std::path::{Path, PathBuf};
use std::{fs, io};

use netschema_compiler::schema::{Environment, File, source};
use walkdir::WalkDir;

use crate::files;
use crate::graph::ImportGraph;

/// The argument that means standard input, or standard output.
pub(crate) const STANDARD_STREAM: &str = "-";

/// Where one file's text comes from.
pub(crate) enum Input {
    Stdin,
    /// Such as the `/dev/fd/63` that a shell makes of `<(…)`.
    Pipe(PathBuf),
    File(PathBuf),
}

impl Input {
    /// What `argument` names, which for a folder is every schema file in it.
    pub(crate) fn files(argument: &Path) -> Result<Vec<Self>, String> {
        let path = argument.to_owned();
        match fs::metadata(argument) {
            _ if argument.as_os_str() == STANDARD_STREAM => Ok(vec![Self::Stdin]),
            Ok(metadata) if metadata.is_dir() => match schemas_in(argument) {
                Ok(paths) if paths.is_empty() => Err(format!("there is no .netschema file in `{}`", path.display())),
                Ok(paths) => Ok(paths.into_iter().map(Self::File).collect()),
                Err(error) => Err(format!("cannot list `{}`: {error}", path.display())),
            },
            Ok(metadata) if !metadata.is_file() => Ok(vec![Self::Pipe(path)]),
            _ => Ok(vec![Self::File(path)]),
        }
    }

    /// What `argument` names, which for a folder is the schema files that no other file in it imports.
    pub(crate) fn roots(argument: &Path, environment: &Environment) -> Result<Vec<Self>, String> {
        let files = Self::files(argument)?;
        if files.len() == 1 {
            return Ok(files);
        }
        let mut graph = ImportGraph::default();
        files.iter().for_each(|file| graph.add(file.path(), environment));
        Ok(graph.roots().into_keys().map(|path| Self::File(path.to_owned())).collect())
    }

    /// What messages call it.
    pub(crate) fn path(&self) -> &Path {
        match self {
            Self::Stdin => Path::new("<stdin>"),
            Self::Pipe(path) | Self::File(path) => path,
        }
    }

    pub(crate) fn is_stream(&self) -> bool {
        !matches!(self, Self::File(_))
    }

    /// A stream is in no folder, so its imports are looked for in the current one.
    pub(crate) fn read(&self, environment: &Environment) -> io::Result<File> {
        let bytes = match self {
            Self::File(path) => return environment.read(path),
            Self::Stdin => source::read(io::stdin())?,
            Self::Pipe(path) => source::read(fs::File::open(path)?)?,
        };
        Ok(File { path: self.path().to_owned(), directory: PathBuf::new(), bytes })
    }
}

fn schemas_in(folder: &Path) -> Result<Vec<PathBuf>, walkdir::Error> {
    files::schemas(WalkDir::new(folder), usize::MAX).collect()
}
