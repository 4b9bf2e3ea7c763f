//! Turns `proto/*.proto` into the committed Rust, so that no build needs `protoc`.

use std::fs;

use anyhow::{Context, Result, ensure};
use clap::Parser;
use interlock_test::cargo;

const PACKAGES: [&str; 2] = ["plugin", "tfplugin6"];

/// Generate proto/src/generated from the .proto files
#[derive(Parser)]
#[command(bin_name = "cargo xtask codegen")]
struct Options {
    /// Fail if the code is stale instead of writing it
    #[arg(long)]
    check: bool,
}

fn main() -> Result<()> {
    let Options { check } = Options::parse();
    let root = &cargo::project()?.root;
    let proto = root.join("proto");
    let scratch = root.join("target/codegen");
    fs::create_dir_all(&scratch)?;
    let descriptors = protox::compile(PACKAGES.map(|name| format!("{name}.proto")), [&proto])?;
    tonic_prost_build::configure()
        .build_client(false)
        .emit_rerun_if_changed(false)
        .out_dir(&scratch)
        .compile_fds(descriptors)?;

    for package in PACKAGES {
        let file = format!("{package}.rs");
        let fresh = fs::read_to_string(scratch.join(&file))?;
        let committed = proto.join("src/generated").join(&file);
        if check {
            ensure!(
                fs::read_to_string(&committed).is_ok_and(|text| text == fresh),
                "{} is stale: run `cargo xtask codegen`",
                committed.display()
            );
        } else {
            fs::write(&committed, fresh).with_context(|| committed.display().to_string())?;
        }
    }
    Ok(())
}
