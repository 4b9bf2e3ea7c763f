//! `interlock-kustomize build DIR`: the engine behind kustomize's command line.

mod cli;

use std::collections::BTreeSet;
use std::error::Error;
use std::io::{self, Write};
use std::mem::ManuallyDrop;
use std::path::Path;
use std::process::ExitCode;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::{env, fs};

use interlock_kustomize::{Built, Engine, Id, Stop};
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag;

use crate::cli::{Build, Request};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// musl's allocator is several times slower. This one also asks for huge pages, which spare a
/// build most of its page faults.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    match run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            let _ = writeln!(io::stderr(), "Error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn run() -> Result<()> {
    let words: std::result::Result<Vec<_>, _> =
        env::args_os().skip(1).map(|word| word.into_string()).collect();
    let words = words.map_err(|word| format!("'{}' is not UTF-8", word.display()))?;
    match cli::parse(words.into_iter())? {
        Request::Help => print(cli::USAGE),
        Request::Version => print(concat!(env!("CARGO_PKG_VERSION"), "\n")),
        Request::Build(request) => build(request),
    }
}

fn build(Build { target, output, mut options }: Build) -> Result<()> {
    options.stop = stop_on_signals()?;
    // The engine is dropped, which removes its clones; freeing the objects would only take time.
    let built = Engine::new().build(target.as_deref().unwrap_or("."), &options)?;
    let built = ManuallyDrop::new(built);
    for warning in &built.warnings {
        let _ = writeln!(io::stderr(), "# Warning: {warning}");
    }
    match output {
        None => print(&built.yaml()?),
        Some(directory) if directory.is_dir() => write_each(&built, &directory),
        Some(file) => write(&file, &built.yaml()?),
    }
}

/// The first signal ends the build, with its programs and clones; a second ends the process.
fn stop_on_signals() -> io::Result<Stop> {
    let thrown = Arc::new(AtomicBool::new(false));
    for signal in [SIGINT, SIGTERM] {
        flag::register_conditional_default(signal, Arc::clone(&thrown))?;
        flag::register(signal, Arc::clone(&thrown))?;
    }
    Ok(thrown.into())
}

fn print(text: &str) -> Result<()> {
    let mut stdout = io::stdout().lock();
    match stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()) {
        // The reader has all that it wants.
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        written => Ok(written.map_err(|error| format!("cannot write the output: {error}"))?),
    }
}

fn write(file: &Path, text: &str) -> Result<()> {
    Ok(fs::write(file, text).map_err(|e| format!("cannot write '{}': {e}", file.display()))?)
}

/// One file per object. Names start with the namespace if there are several.
fn write_each(built: &Built, directory: &Path) -> Result<()> {
    let namespaces: BTreeSet<_> = built.objects.iter().filter_map(|o| namespace(o.id())).collect();
    for object in &built.objects {
        let id = object.id();
        let prefix = namespace(id).filter(|_| namespaces.len() > 1).unwrap_or_default();
        let mut parts = vec![prefix, &id.group, &id.version, &id.kind, &id.name];
        parts.retain(|part| !part.is_empty());
        let name = parts.join("_").to_lowercase() + ".yaml";
        if name.contains(std::path::is_separator) {
            return Err(format!("'{name}' cannot be a file's name; give --output a file").into());
        }
        let mut text = String::new();
        object.write_yaml(&mut text)?;
        write(&directory.join(name), &text)?;
    }
    Ok(())
}

fn namespace(id: &Id) -> Option<&str> {
    let namespace = if id.namespace.is_empty() { "default" } else { &id.namespace };
    (!id.cluster_scoped).then_some(namespace)
}
