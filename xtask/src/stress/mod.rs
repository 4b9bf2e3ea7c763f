//! `cargo xtask stress`.

use anyhow::{Result, bail};

#[derive(clap::Args)]
pub struct Options {}

pub fn run(_: &Options) -> Result<()> {
    bail!("this command is not written yet")
}
