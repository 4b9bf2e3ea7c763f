//! `cargo xtask new`: a copy of the template provider under another name.

mod changes;
mod name;
mod template;

use std::path::{self, Path, PathBuf};
use std::process::Stdio;

use anyhow::{Context, Result, ensure};
use interlock_test::cargo::{self, Project};

use changes::Changes;
use name::Name;

/// A member of the workspace, so that every check covers it.
pub const TEMPLATE: &str = "xtask/templates/provider";

#[derive(clap::Args)]
pub struct Options {
    /// The provider's type, such as `my-cloud`
    #[arg(value_parser = Name::parse)]
    name: Name,
    /// Make a crate of its own in this folder, instead of one in providers/
    #[arg(long, value_name = "DIR", requires = "git")]
    outside: Option<PathBuf>,
    /// The repository from which that crate takes the SDK
    #[arg(long, value_name = "URL", requires = "outside", value_parser = git_url)]
    git: Option<String>,
}

pub fn run(options: &Options) -> Result<()> {
    let (project, name) = (cargo::project()?, &options.name);
    ensure!(project.root.join(TEMPLATE).is_dir(), "run this in a checkout of Interlock");
    name.expect_free(project)?;
    match options.outside.as_ref().zip(options.git.as_ref()) {
        Some((folder, url)) => outside(project, name, folder, url)?,
        None => inside(project, name)?,
    }
    eprintln!("{} explains each file.", project.root.join("docs/writing-a-provider.md").display());
    Ok(())
}

fn inside(project: &Project, name: &Name) -> Result<()> {
    let folders = ["providers", "examples", "docs"].map(|top| format!("{top}/{name}"));
    for folder in &folders {
        ensure!(!project.root.join(folder).exists(), "{folder} exists; choose another name");
    }
    let mut changes = Changes::default();
    changes.create(&project.root, &template::inside(&project.root, name)?)?;
    // CI builds with --locked. Cargo writes the file only once it has resolved everything.
    let mut lock = cargo::command();
    lock.args(["update", "--workspace", "--offline", "--quiet"]).stdin(Stdio::null());
    ensure!(lock.status()?.success(), "cannot add {name} to Cargo.lock, so nothing was made");
    changes.keep();
    eprintln!("Made {}. Test it with:\n", folders.join(", "));
    eprintln!("  cargo test --package {}\n", name.package());
    Ok(())
}

fn outside(project: &Project, name: &Name, folder: &Path, url: &str) -> Result<()> {
    let absolute = path::absolute(folder).context("--outside")?;
    let existing = absolute.ancestors().find_map(|above| above.canonicalize().ok());
    ensure!(
        !existing.unwrap_or_default().starts_with(project.root.canonicalize()?),
        "--outside names {}, which is in this checkout; choose a folder such as ../{name}",
        folder.display()
    );
    let mut changes = Changes::default();
    changes.create(&absolute, &template::outside(&project.root, name, url)?)?;
    changes.keep();
    eprintln!("Made {}. Test it there with:\n\n  cargo test\n", folder.display());
    Ok(())
}

fn git_url(text: &str) -> Result<String> {
    let schemes = ["https://", "http://", "ssh://", "git://", "file://"];
    let rest = schemes.iter().find_map(|scheme| text.strip_prefix(scheme));
    ensure!(
        rest.is_some_and(|rest| !rest.is_empty() && !rest.contains(char::is_control)),
        "Cargo needs a whole URL: https://HOST/PATH, ssh://git@HOST/PATH or file:///PATH"
    );
    Ok(text.to_owned())
}
