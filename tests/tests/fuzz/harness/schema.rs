//! The compiler, from a file's bytes to Rust or to its errors.

use std::fs;
use std::path::Path;

use fastrand::Rng;
use netschema_compiler::Builder;

/// The most memory that compiling a few kilobytes may take. Aliases may expand to 500,000 parts.
const MAX_BYTES: u64 = 256 << 20;

/// Values at the edges of what the language allows.
const EXTREMES: &str = "0 1 -1 2 32 33 64 65 255 256 4194304 4194305 4294967296 18446744073709551615 \
    -9223372036854775808 170141183460469231731687303715884105727 0.5 -0.0 1e-45 1e-320 3.5e38 1e308 (1<<127) (1/0) (0%0)";

/// Compiles `text` as the only file of `folder`, and says whether it is valid.
///
/// # Panics
///
/// If the compiler does, if an error does not say where it is, or if it takes too much memory.
pub fn compile(folder: &Path, text: &[u8]) -> bool {
    if could_leave_folder(text) {
        return false;
    }
    let (path, mut error) = (folder.join("fuzzed.netschema"), None);
    fs::write(&path, text).unwrap();
    let memory = allocation_counter::measure(|| error = Builder::new().generate(&path).err().map(|it| it.to_string()));
    assert!(memory.bytes_max <= MAX_BYTES, "the compiler took {} bytes", memory.bytes_max);
    error.inspect(|error| assert!(error.contains("error[NS") && error.contains(".netschema"), "{error}")).is_none()
}

/// Whether an import could name a file elsewhere, which is not the harness's to read.
pub fn could_leave_folder(text: &[u8]) -> bool {
    let text = String::from_utf8_lossy(text);
    text.contains("import") && ["\"/", "../", "..\"", "\\"].iter().any(|part| text.contains(part))
}

/// The repository's schemas, valid and not, without their imports.
pub fn samples(repository: &Path) -> Vec<Vec<u8>> {
    let folders = [
        "schemas",
        "schemas/common",
        "tests/schemas",
        "netschema-compiler/tests/schema/format",
        "netschema-compiler/tests/schema/invalid",
    ];
    let files = folders.iter().flat_map(|folder| fs::read_dir(repository.join(folder)).unwrap());
    let mut paths: Vec<_> = files.map(|file| file.unwrap().path()).collect();
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "netschema"));
    paths.sort();
    let without_imports = |text: Vec<u8>| {
        let lines = text.split_inclusive(|&byte| byte == b'\n');
        lines.filter(|line| !line.starts_with(b"import")).flatten().copied().collect()
    };
    paths.iter().map(|path| without_imports(fs::read(path).unwrap())).collect()
}

/// Makes one change that is likely to leave the syntax whole, so that the checker and the generator are reached.
pub fn mutate(text: &[u8], rng: &mut Rng) -> Vec<u8> {
    let is_wordy = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
    let mut parts: Vec<&[u8]> = match rng.u8(..4) {
        0 => text.split_inclusive(|byte| b",\n".contains(byte)).collect(),
        _ => text.chunk_by(|a, b| is_wordy(a) && is_wordy(b)).collect(),
    };
    let is_number = |part: &[u8]| part[0].is_ascii_digit();
    let numbers = rng.bool();
    let fitting = (0..parts.len()).filter(|&at| parts[at].iter().any(is_wordy) && is_number(parts[at]) == numbers);
    let fitting: Vec<_> = fitting.collect();
    if let Some((&at, &other)) = rng.choice(&fitting).zip(rng.choice(&fitting)) {
        let extremes: Vec<_> = EXTREMES.split(' ').collect();
        parts[at] = if numbers { extremes[rng.usize(..extremes.len())].as_bytes() } else { parts[other] };
    }
    parts.concat()
}
