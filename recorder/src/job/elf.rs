//! What the file of an executable or library says of itself.

use std::ffi::OsString;
use std::fs::File;
use std::hash::Hasher;
use std::io::{BufRead, BufReader};
use std::path::Path;

use object::{Object, ObjectSymbol, ReadCache};

pub struct Elf {
    /// The libraries that it links to.
    pub needed: Vec<String>,
    /// In hexadecimal, and empty if it has none.
    pub build_id: String,
    /// Whether MPI is linked into it.
    pub defines_mpi: bool,
}

impl Elf {
    pub fn open(path: &Path) -> Option<Elf> {
        let data = ReadCache::new(File::open(path).ok()?);
        let file = object::File::parse(&data).ok()?;
        let needed = file.import_libraries().into_iter().flatten().flatten();
        let is_init = |name| matches!(name, "MPI_Init" | "PMPI_Init" | "MPI_Init_thread" | "PMPI_Init_thread");
        Some(Elf {
            needed: needed.map(|library| String::from_utf8_lossy(library.name()).into_owned()).collect(),
            build_id: file.build_id().ok()?.unwrap_or_default().iter().map(|byte| format!("{byte:02x}")).collect(),
            defines_mpi: file.symbols().any(|symbol| !symbol.is_undefined() && symbol.name().is_ok_and(is_init)),
        })
    }

    /// The executables that a command names. A launcher also looks for its program in the current folder.
    pub fn among(words: &[OsString]) -> impl Iterator<Item = (&OsString, Elf)> {
        let file = |word| which::which(word).or_else(|_| which::which(Path::new(".").join(word))).ok();
        words.iter().filter_map(move |word| Some((word, Elf::open(&file(word)?)?)))
    }

    /// The soname of its MPI library.
    pub fn mpi(&self) -> Option<&str> {
        self.needed.iter().map(String::as_str).find(|name| is_of_mpi(name))
    }
}

/// Whether a library is MPI's own, such as `libmpi.so.40`, `libmpi_mpifh.so.40` or `libmpichfort.so.12`.
pub fn is_of_mpi(name: &str) -> bool {
    ["libmpi.", "libmpi_", "libmpich", "libmpifort", "libmpicxx"].iter().any(|start| name.starts_with(start))
}

/// A hash that is the same on every computer, in hexadecimal.
pub fn digest(reader: impl std::io::Read) -> std::io::Result<String> {
    let (mut reader, mut hasher) = (BufReader::new(reader), twox_hash::XxHash64::with_seed(0));
    while let chunk @ [_, ..] = reader.fill_buf()? {
        hasher.write(chunk);
        let length = chunk.len();
        reader.consume(length);
    }
    Ok(format!("{:016x}", hasher.finish()))
}

pub fn digest_of_text(text: &str) -> String {
    format!("{:016x}", twox_hash::XxHash64::oneshot(0, text.as_bytes()))
}
