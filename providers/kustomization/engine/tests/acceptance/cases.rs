//! The written cases: each builds to kustomize's bytes, or is refused as kustomize refuses it.

use anyhow::{Result, bail, ensure};
use interlock_services::kustomize::Agreed;

use super::archive::{self, Case, ROOT};

fn check(case: &Case) -> Result<()> {
    let flags: Vec<_> = case.flags.iter().map(String::as_str).collect();
    match (case.tree()?.compare(ROOT, &flags)?, &case.refusal) {
        (Agreed::Refused { oracle, .. }, Some(reason)) => {
            ensure!(oracle.contains(reason), "kustomize had another reason: {oracle}");
        }
        (Agreed::Built(text), Some(_)) => bail!("both built it:\n{text}"),
        (agreed, None) => drop(agreed.built()?),
    }
    Ok(())
}

fn check_all(topic: &str) -> Result<()> {
    let cases = archive::parse(&archive::fixture(&format!("{topic}.txt"))?)?;
    ensure!(!cases.is_empty(), "{topic} has no cases");
    let failures: Vec<_> = (cases.iter())
        .filter_map(|case| Some(format!("=== {}\n{:#}", case.title, check(case).err()?)))
        .collect();
    let (failed, all) = (failures.len(), cases.len());
    ensure!(failed == 0, "{failed} of {all} cases of {topic} failed:\n{}", failures.join("\n"));
    Ok(())
}

macro_rules! topics {
    ($($topic:ident),*) => {$(
        #[test]
        fn $topic() -> Result<()> {
            check_all(stringify!($topic))
        }
    )*};
}

topics!(
    kustomization,
    loading,
    yaml,
    identity,
    references,
    generators,
    merge,
    json_patch,
    images,
    replacements,
    vars,
    field_specs,
    every_kind,
    plugins,
    openapi,
    output,
    shared_nodes
);
