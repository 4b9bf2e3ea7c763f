//! Lets the tests that need a corpus of kustomizations count as ignored where there is none.

use std::path::Path;

/// As `kustomize::CORPUS`, from this crate's folder.
const USUAL_PLACE: &str = "../../../shared/kustomize-corpus/real.tar.xz";

fn main() {
    println!("cargo::rustc-check-cfg=cfg(has_corpus)");
    println!("cargo::rerun-if-env-changed=INTERLOCK_CORPUS");
    if std::env::var_os("INTERLOCK_CORPUS").is_some() || Path::new(USUAL_PLACE).exists() {
        println!("cargo::rustc-cfg=has_corpus");
    }
}
