//! `cargo xtask new`: a copy of the template provider under another name.

mod changes;
mod name;
mod template;

use std::path::{self, Path, PathBuf};
use std::process::Stdio;

use anyhow::{Context, Result, ensure};
use interlock_test::cargo::{self, Project};
use interlock_test::mirror;

use changes::Changes;
use name::Name;
use template::Template;

use crate::address;

/// Where the templates are in a checkout of Interlock. The provider's is a member of the workspace,
/// so that every check covers it.
pub const TEMPLATES: &str = "sdk/tasks/templates";

#[derive(clap::Args)]
pub struct Options {
    /// The provider's type, such as `my-cloud`
    #[arg(value_parser = Name::parse)]
    name: Name,
    /// The address to install and release it under [default: terraform.local/interlock/NAME]
    #[arg(long, value_name = "HOST/NAMESPACE/NAME")]
    address: Option<String>,
    /// Make a crate of its own in this folder, instead of one in providers/
    #[arg(long, value_name = "DIR", requires = "git")]
    outside: Option<PathBuf>,
    /// The repository from which that crate takes the SDK
    #[arg(long, value_name = "URL", requires = "outside", value_parser = git_url)]
    git: Option<String>,
}

pub fn run(options: &Options) -> Result<()> {
    let project = cargo::project()?;
    let name = &options.name;
    name.expect_free(project)?;
    let address = options.address.clone().unwrap_or_else(|| mirror::address(name.as_str()));
    address::check(&address, name.as_str()).context("cannot use --address")?;
    let template = Template { checkout: checkout(project)?, name, address };
    match options.outside.as_ref().zip(options.git.as_ref()) {
        Some((folder, url)) => outside(project, &template, folder, url)?,
        None => inside(project, &template)?,
    }
    let guide = template.checkout.join("docs/writing-a-provider.md");
    eprintln!("{} explains each file.", guide.display());
    Ok(())
}

/// This workspace if it is Interlock's, or else the clone that Cargo built this library from.
fn checkout(project: &Project) -> Result<&Path> {
    let sources = Path::new(env!("CARGO_MANIFEST_DIR")).ancestors();
    let mut candidates = [project.root.as_path()].into_iter().chain(sources);
    candidates
        .find(|folder| folder.join(TEMPLATES).is_dir())
        .context("cannot find the templates; run this in a checkout of Interlock")
}

fn inside(project: &Project, template: &Template<'_>) -> Result<()> {
    let name = template.name;
    ensure!(
        template.checkout == project.root,
        "{} is not a checkout of Interlock; add --outside DIR --git URL to make a crate of its own",
        project.root.display()
    );
    let folders = ["providers", "examples", "docs"].map(|top| format!("{top}/{name}"));
    for folder in &folders {
        ensure!(!project.root.join(folder).exists(), "{folder} exists; choose another name");
    }
    let mut changes = Changes::default();
    changes.create(&project.root, &template.inside()?)?;
    // CI builds with --locked. Cargo writes the file only once it has resolved everything.
    let mut lock = cargo::command();
    lock.args(["update", "--workspace", "--offline", "--quiet"]).stdin(Stdio::null());
    ensure!(lock.status()?.success(), "cannot add {name} to Cargo.lock, so nothing was made");
    changes.keep();
    eprintln!("Made {}. Test it with:\n", folders.join(", "));
    eprintln!("  cargo test --package {}\n", name.package());
    Ok(())
}

fn outside(project: &Project, template: &Template<'_>, folder: &Path, url: &str) -> Result<()> {
    let name = template.name;
    let absolute = path::absolute(folder).context("--outside")?;
    let existing = absolute.ancestors().find_map(|above| above.canonicalize().ok());
    ensure!(
        !existing.unwrap_or_default().starts_with(project.root.canonicalize()?),
        "--outside names {}, which is in this checkout; choose a folder such as ../{name}",
        folder.display()
    );
    let mut changes = Changes::default();
    changes.create(&absolute, &template.outside(url)?)?;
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
