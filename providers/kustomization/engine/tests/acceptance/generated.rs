//! Seeded random trees. `INTERLOCK_KUSTOMIZE_SEEDS=100..5000` runs other seeds.

use std::env;
use std::io::{self, Write};

use anyhow::{Context, Result, ensure};
use fastrand::Rng;
use interlock_services::kustomize::Agreed;

use super::archive::{self, ROOT};
use super::grammar::Grammar;

/// Puts a value of another shape in the place of one word, as a slip of the hand would.
fn damage(files: &str, rng: &mut Rng) -> String {
    let values = files.match_indices(": ").filter_map(|(at, _)| {
        let rest = &files[at + 2..];
        let length = rest.find(|c: char| !c.is_ascii_alphanumeric() && c != '/')?;
        (length > 0 && rest[length..].starts_with([',', '}', '\n']))
            .then_some(at + 2..at + 2 + length)
    });
    let mut damaged = files.to_owned();
    let shapes = ["", "null", "\"\"", "{}", "[]", "[a]", "{a: b}", "1", "true", "no", "other"];
    if let Some((place, shape)) = rng.choice(values.collect::<Vec<_>>()).zip(rng.choice(shapes)) {
        damaged.replace_range(place, shape);
    }
    damaged
}

#[test]
fn random_trees_give_the_same_bytes() -> Result<()> {
    let seeds = env::var("INTERLOCK_KUSTOMIZE_SEEDS").unwrap_or_else(|_| "0..100".into());
    let (first, end) = seeds.split_once("..").context("write the seeds as FIRST..END")?;
    let grammar = Grammar::parse(&archive::fixture("grammar.txt")?)?;
    let (mut all, mut built, mut failed) = (0, 0, 0);
    for seed in first.parse()?..end.parse()? {
        let rng = &mut Rng::with_seed(seed);
        let mut files = grammar.expand("«tree»", rng)?;
        if seed % 2 == 1 {
            files = damage(&files, rng);
        }
        let cases = archive::parse(&format!("=== builds: seed {seed}\n{files}\n"))?;
        let tree = cases.first().context("the grammar made no case")?.tree()?;
        all += 1;
        match tree.compare(ROOT, &[]) {
            Ok(Agreed::Built(_)) => built += 1,
            Ok(Agreed::Refused { .. }) => {}
            Err(error) => {
                failed += 1;
                eprintln!("=== seed {seed}, kept in {}\n{error:#}", tree.keep().display());
            }
        }
    }
    writeln!(io::stderr(), "Of {all} generated trees, {built} built alike and {failed} differ")?;
    ensure!(failed == 0, "{failed} of {all} trees differ");
    ensure!(built * 2 > all, "only {built} of {all} trees build");
    Ok(())
}
