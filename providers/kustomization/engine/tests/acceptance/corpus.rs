//! Kustomizations from public repositories, byte for byte.

use std::fs;
use std::io::{self, Write};

use anyhow::{Context, Result, ensure};
use interlock_services::kustomize::{Agreed, Corpus, Program, sha256};
use interlock_services::tools::KUSTOMIZE;

fn every_real_target_gives_the_same_bytes() -> Result<()> {
    let corpus = Corpus::find()?.context("no corpus; name one in INTERLOCK_CORPUS")?;
    ensure!(!corpus.targets.is_empty(), "the corpus lists no target");
    // kustomize needs minutes for these, so the hash of each output is kept beside the corpus.
    let hashes = corpus.root.join(format!(".kustomize-{}", KUSTOMIZE.version()?));
    fs::create_dir_all(&hashes)?;
    let check = |target: &String| {
        let engine = Program::Engine.build(&corpus.root, target, &[])?.success()?;
        let kept = hashes.join(sha256(target.as_bytes()));
        if fs::read_to_string(&kept).ok() != Some(sha256(engine.stdout.as_bytes())) {
            let oracle = Program::Oracle.build(&corpus.root, target, &[])?.success()?;
            fs::write(kept, sha256(oracle.stdout.as_bytes()))?;
            Agreed::between(oracle, engine)?;
        }
        anyhow::Ok(())
    };
    let failures: Vec<_> = (corpus.targets.iter())
        .filter_map(|target| Some(format!("=== {target}\n{:#}", check(target).err()?)))
        .collect();
    let (failed, all) = (failures.len(), corpus.targets.len());
    ensure!(failed == 0, "{failed} of {all} targets differ:\n{}", failures.join("\n"));
    writeln!(io::stderr(), "All {all} targets of the corpus match kustomize")?;
    Ok(())
}

interlock_services::corpus_tests!(every_real_target_gives_the_same_bytes);
