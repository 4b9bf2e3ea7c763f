//! What is copied from the template provider, or into it, stays the same as its source.

use std::fs;

use anyhow::{Context, Result, ensure};
use interlock_test::cargo;

const GUIDE: &str = "docs/writing-a-provider.md";

fn read(path: &str) -> Result<String> {
    fs::read_to_string(cargo::project()?.root.join(path)).context(path.to_owned())
}

fn link_targets(text: &str) -> impl Iterator<Item = &str> {
    text.split("](").skip(1).filter_map(|rest| rest.split([')', '#']).next())
}

fn unindented(text: &str) -> String {
    text.lines().map(|line| format!("\n{}", line.trim_start())).collect::<String>() + "\n"
}

/// Each block but a shell command must be in the file that was last linked above it: one of the
/// template's, or one of the SDK's tests.
#[test]
fn the_guide_quotes_the_template() -> Result<()> {
    let guide = read(GUIDE)?;
    let is_example = |to: &&str| to.contains("/templates/") || to.contains("/sdk/tests/it/");
    let (mut file, mut quoted) = (None, 0);
    for section in guide.split("```").collect::<Vec<_>>().chunks_exact(2) {
        let (prose, block) = (section[0], section[1]);
        file = link_targets(prose).filter(is_example).last().or(file);
        let (language, code) = block.split_once('\n').context("an empty block")?;
        if language != "sh" {
            let file = file.context("a block comes before any link to the template")?;
            let source = unindented(&read(&format!("docs/{file}"))?);
            ensure!(source.contains(&unindented(code)), "{file} lacks this of {GUIDE}:\n{code}");
            quoted += 1;
        }
    }
    ensure!(quoted > 0, "{GUIDE} quotes nothing");
    Ok(())
}

#[test]
fn the_guide_links_to_files_that_exist() -> Result<()> {
    let docs = cargo::project()?.root.join("docs");
    for target in link_targets(&read(GUIDE)?) {
        ensure!(docs.join(target).exists(), "{GUIDE} links to {target}, which is gone");
    }
    Ok(())
}

#[test]
fn an_outside_crate_gets_the_bans_and_settings_of_the_workspace() -> Result<()> {
    assert_eq!(read("sdk/tasks/templates/provider/clippy.toml")?, read("providers/clippy.toml")?);
    let settings = read(".cargo/config.toml")?;
    for line in read("sdk/tasks/templates/outside/.cargo/config.toml")?.lines() {
        ensure!(settings.contains(line), ".cargo/config.toml lacks: {line}");
    }
    Ok(())
}
