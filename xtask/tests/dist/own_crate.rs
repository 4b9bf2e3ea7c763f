//! `dist` really building, in a crate so small that this takes a moment.

use std::env;
use std::os::unix::fs::PermissionsExt;

use super::*;

const MANIFEST: &str = r#"
[package]
name = "any-name"
version = "2.3.4"
edition = "2024"

[package.metadata.provider]
address = "example.com/acme/tiny"

[[bin]]
name = "terraform-provider-tiny"
path = "main.rs"

[workspace]
"#;

/// The crate, on a machine that has Rust and a linker, and where nothing can be installed.
struct Tiny(TempDir);

impl Tiny {
    fn new() -> Result<Self> {
        let tiny = Self(tempfile::tempdir()?);
        fs::write(tiny.path("Cargo.toml"), MANIFEST)?;
        let lock = "version = 4\n\n[[package]]\nname = \"any-name\"\nversion = \"2.3.4\"\n";
        fs::write(tiny.path("Cargo.lock"), lock)?;
        fs::write(tiny.path("main.rs"), r#"fn main() { print!("it runs") }"#)?;
        fs::create_dir(tiny.path("stubs"))?;
        for installer in ["rustup", "micromamba", "zig"] {
            let stub = tiny.path("stubs").join(installer);
            fs::write(&stub, "#!/bin/sh\nexit 1\n")?;
            fs::set_permissions(stub, fs::Permissions::from_mode(0o755))?;
        }
        Ok(tiny)
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn dist(&self, args: &[&str]) -> Result<Output> {
        let mut folders = vec![self.path("stubs"), Path::new(env!("CARGO")).with_file_name("")];
        folders.extend(env::split_paths(&env::var_os("PATH").unwrap_or_default()));
        let mut command = Command::new(env!("CARGO_BIN_EXE_xtask"));
        command.env_clear().env("PATH", env::join_paths(folders)?).env("HOME", self.path("home"));
        command.env("CARGO_NET_OFFLINE", "true").current_dir(self.0.path()).arg("dist").args(args);
        run(command)
    }

    fn zip(&self) -> Result<zip::ZipArchive<fs::File>> {
        let name = format!("terraform-provider-tiny_2.3.4_{}.zip", mirror::platform());
        let file = self.path("target/dist/mirror/example.com/acme/tiny").join(name);
        Ok(zip::ZipArchive::new(fs::File::open(file)?)?)
    }
}

#[test]
fn a_plain_dist_needs_no_installs_and_says_what_it_left_out() -> Result<()> {
    let tiny = Tiny::new()?;
    let output = tiny.dist(&[])?.success()?;
    mentions(&output.stderr, &["No licence is packed for tiny", "no docs are exported"])?;
    mentions(&output.stdout, &["include = [\"example.com/acme/tiny\"]"])?;
    if cfg!(target_os = "linux") {
        mentions(&output.stderr, &["cannot build for", "-musl", "this machine's C library"])?;
    }
    tiny.zip()?.extract(tiny.path("unpacked"))?;
    let program = Command::new(tiny.path("unpacked/terraform-provider-tiny_v2.3.4"));
    assert_eq!(run(program)?.success()?.stdout, "it runs");

    for licence in ["LICENSE-MIT", "LICENSE-APACHE"] {
        fs::write(tiny.path(licence), "terms")?;
    }
    assert!(!tiny.dist(&[])?.success()?.stderr.contains("No licence"));
    assert_eq!(tiny.zip()?.len(), 3);
    assert!(tiny.zip()?.by_name("LICENSE-MIT").is_ok());
    assert!(tiny.path("target/dist/repository/tiny/LICENSE-APACHE").is_file());
    Ok(())
}

#[test]
fn a_named_platform_is_never_built_in_a_lesser_way() -> Result<()> {
    let tiny = Tiny::new()?;
    let output = tiny.dist(&["--target=linux_amd64"])?.failure()?;
    mentions(&output.stderr, &["cannot build for x86_64-unknown-linux-musl"])?;
    assert!(!tiny.path("target/dist/bin").exists());
    Ok(())
}

#[test]
fn a_bad_address_is_refused_with_its_file() -> Result<()> {
    let tiny = Tiny::new()?;
    for (old, new, cure) in [
        ("example.com/acme", "acme", "HOST/NAMESPACE/TYPE"),
        ("acme/tiny", "acme/other", "end it with /tiny"),
        ("address =", "adress =", "expected `address`"),
    ] {
        fs::write(tiny.path("Cargo.toml"), MANIFEST.replace(old, new))?;
        mentions(&tiny.dist(&[])?.failure()?.stderr, &["Cargo.toml", cure])?;
    }
    Ok(())
}
