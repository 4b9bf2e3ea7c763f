//! What a comparison with kustomize cannot show. The builds here read from memory.

mod errors;
mod fuzz;
mod layers;
mod limits;
mod sharing;

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;

use crate::{Engine, Files, Options, Resolved, Result};

const CONF: &str = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: conf}\ndata: {a: b}\n";

#[derive(Clone, Default)]
struct Memory(Arc<Mutex<BTreeMap<PathBuf, Vec<u8>>>>);

impl Memory {
    fn with(files: &[(&str, &str)]) -> Self {
        let memory = Self::default();
        files.iter().for_each(|(path, content)| memory.write(path, content));
        memory
    }

    /// A path that ends in `/` stands for that folder's kustomization.
    fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        let name = if path.ends_with('/') { "kustomization.yaml" } else { "" };
        self.0.lock().insert(format!("{path}{name}").into(), content.as_ref().into());
    }

    fn build(&self, target: &str) -> Result<String> {
        yaml(&Engine::new().with_files(self.clone()), target)
    }

    fn refusal(&self, target: &str) -> String {
        self.build(target).unwrap_err().to_string()
    }
}

impl Files for Memory {
    fn resolve(&self, path: &Path, _: &Path) -> io::Result<Resolved> {
        let files = self.0.lock();
        match files.range(path.to_owned()..).next().filter(|(file, _)| file.starts_with(path)) {
            Some((file, _)) => Ok(Resolved { path: path.into(), is_directory: file != path }),
            None => Err(io::ErrorKind::NotFound.into()),
        }
    }

    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        self.0.lock().get(path).cloned().ok_or(io::ErrorKind::NotFound.into())
    }
}

fn yaml(engine: &Engine, target: &str) -> Result<String> {
    engine.build(target, &Options::default())?.yaml()
}

#[test]
fn a_build_needs_no_disk() {
    let files = Memory::with(&[
        ("/app/", "{resources: [../base], namePrefix: p-}"),
        ("/base/", "{resources: [conf.yaml]}"),
        ("/base/conf.yaml", CONF),
        ("/thief/", "{resources: [../base/conf.yaml]}"),
    ]);
    let expected = "apiVersion: v1\ndata:\n  a: b\nkind: ConfigMap\nmetadata:\n  name: p-conf\n";
    assert_eq!(files.build("/app").unwrap(), expected);
    assert!(files.refusal("/thief").contains("is not in or below"));
}
