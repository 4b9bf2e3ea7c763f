//! The platforms that releases are made for.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use object::{Architecture, BinaryFormat, Object};

/// Linux takes musl: a static glibc still loads the machine's own libraries to look up a name.
pub static ALL: &[Platform] = &[
    Platform::new("darwin_amd64", "x86_64-apple-darwin", BinaryFormat::MachO, AMD64),
    Platform::new("darwin_arm64", "aarch64-apple-darwin", BinaryFormat::MachO, ARM64),
    Platform::new("linux_amd64", "x86_64-unknown-linux-musl", BinaryFormat::Elf, AMD64),
    Platform::new("linux_arm64", "aarch64-unknown-linux-musl", BinaryFormat::Elf, ARM64),
    Platform::new("windows_amd64", "x86_64-pc-windows-gnu", BinaryFormat::Pe, AMD64),
];

const AMD64: Architecture = Architecture::X86_64;
const ARM64: Architecture = Architecture::Aarch64;

#[derive(PartialEq)]
pub struct Platform {
    /// In Go's words, which the CLIs use.
    pub name: &'static str,
    /// The Rust target.
    pub triple: &'static str,
    format: BinaryFormat,
    architecture: Architecture,
}

impl Platform {
    const fn new(
        name: &'static str,
        triple: &'static str,
        format: BinaryFormat,
        architecture: Architecture,
    ) -> Self {
        Self { name, triple, format, architecture }
    }

    pub fn named(name: &str) -> Result<&'static Self> {
        let found = ALL.iter().find(|platform| [platform.name, platform.triple].contains(&name));
        found.with_context(|| format!("there is no platform {name:?}; choose from: {}", names()))
    }

    /// Those that have a subfolder. Any other subfolder is an error, lest a misspelt one go unpacked.
    pub fn in_folder(folder: &Path) -> Result<Vec<&'static Self>> {
        let mut found = Vec::new();
        for entry in fs::read_dir(folder)? {
            let entry = entry?;
            if entry.path().is_dir() {
                found.push(Self::named(&entry.file_name().to_string_lossy())?);
            }
        }
        ensure!(!found.is_empty(), "it needs a subfolder per platform, named from: {}", names());
        Ok(found)
    }

    pub fn is_apple(&self) -> bool {
        self.format == BinaryFormat::MachO
    }

    /// The file name of the program `stem`.
    pub fn executable(&self, stem: &str) -> String {
        format!("{stem}{}", if self.format == BinaryFormat::Pe { ".exe" } else { "" })
    }

    /// Reads a program, which must be one for this platform.
    pub fn read_program(&self, path: &Path) -> Result<Vec<u8>> {
        let shown = path.display();
        let bytes = fs::read(path).with_context(|| format!("cannot read {shown}"))?;
        let program =
            object::File::parse(&*bytes).with_context(|| format!("{shown} is not a program"))?;
        let (format, architecture) = (program.format(), program.architecture());
        ensure!(
            (format, architecture) == (self.format, self.architecture),
            "{shown} is not for {}: it is {format:?} for {architecture:?}. Build it for {}",
            self.name,
            self.triple,
        );
        if program.section_by_name(".interp").is_some() {
            eprintln!(
                "warning: {shown} is not static, so Alpine and older systems may not run it. \
                 Build it for {}",
                self.triple
            );
        }
        Ok(bytes)
    }
}

fn names() -> String {
    Vec::from_iter(ALL.iter().map(|platform| platform.name)).join(", ")
}
