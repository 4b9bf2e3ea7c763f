//! What a platform's programs are compiled with. Whatever is missing is installed.

use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::{env, io};

use anyhow::{Context, Result, ensure};
use interlock_test::cargo;
use interlock_test::tools::Tool;

use super::platform::Platform;

const ZIGBUILD_VERSION: &str = "0.24.1";

/// The way to build for one platform.
pub struct Toolchain {
    pub platform: &'static Platform,
    /// The Rust target.
    pub triple: String,
    zig: Option<Zig>,
    build_std: bool,
}

/// Zig as the C compiler and linker.
struct Zig {
    program: PathBuf,
    /// Our own copy of cargo-zigbuild, unless the user has one.
    zigbuild: Option<PathBuf>,
}

impl Toolchain {
    /// One whose programs run on every machine of `platform`.
    pub fn portable(platform: &'static Platform, build_std: bool) -> Result<Self> {
        let set_up = || {
            // A Mac has all that it needs to build for a Mac.
            let needs_zig = !(platform.is_apple() && cfg!(target_os = "macos"));
            ensure!(
                !(needs_zig && platform.is_apple()) || env::var_os("SDKROOT").is_some(),
                "Apple's SDK is missing: build on a Mac, or name the SDK in SDKROOT"
            );
            install_standard_library(platform, build_std)?;
            let zig = if needs_zig { Some(Zig::find_or_install()?) } else { None };
            Ok(Self { platform, triple: platform.triple.to_owned(), zig, build_std })
        };
        set_up().with_context(|| format!("cannot build for {}", platform.triple))
    }

    /// The one that `cargo build` uses on this machine, whose platform is `platform`.
    pub fn native(platform: &'static Platform) -> Result<Self> {
        Ok(Self { platform, triple: ask_rustc("host-tuple")?, zig: None, build_std: false })
    }

    /// A release build with these compiler flags, which lacks only its packages.
    pub fn command(&self, mut flags: Vec<String>) -> Command {
        let mut command = cargo::command();
        if let Some(zig) = &self.zig {
            if let Some(zigbuild) = &zig.zigbuild {
                command = Command::new(zigbuild);
            }
            command.arg("zigbuild").env("CARGO_ZIGBUILD_ZIG_PATH", &zig.program);
            if !self.platform.is_apple() {
                // Zig brings the C runtime, which a standard library built from source lacks.
                flags.push("-Clink-self-contained=no".to_owned());
            }
        } else {
            command.arg("build");
        }
        command.args(["--release", "--locked", "--target", &self.triple]);
        // This variable outranks every other source of flags, so the user's cannot slip in.
        command.env("CARGO_ENCODED_RUSTFLAGS", flags.join("\x1f"));
        if self.build_std {
            command.arg("-Zbuild-std=std,panic_unwind").env("RUSTC_BOOTSTRAP", "1");
        }
        command
    }
}

impl Zig {
    fn find_or_install() -> Result<Self> {
        let program = Tool::new("zig", &["version"], (0, 15), "zig=0.15.2").path()?.to_owned();
        let asked = cargo::command().args(["zigbuild", "--help"]).output();
        if asked.is_ok_and(|output| output.status.success()) {
            return Ok(Self { program, zigbuild: None });
        }
        let tools = cargo::project()?.target.join("tools");
        let root = tools.join(format!("cargo-zigbuild-{ZIGBUILD_VERSION}"));
        let zigbuild = root.join(format!("bin/cargo-zigbuild{}", env::consts::EXE_SUFFIX));
        if !zigbuild.is_file() {
            eprintln!("Installing cargo-zigbuild {ZIGBUILD_VERSION} into {}", root.display());
            let package = format!("cargo-zigbuild@{ZIGBUILD_VERSION}");
            // It only passes arguments on, so optimising it would cost more time than it saves.
            let mut install = cargo::command();
            install.args(["install", "--locked", "--debug", &package, "--root"]).arg(&root);
            ensure!(succeeds(&mut install), "`cargo install --locked {package}` failed");
        }
        Ok(Self { program, zigbuild: Some(zigbuild) })
    }
}

fn install_standard_library(platform: &Platform, build_std: bool) -> Result<()> {
    let (folder, args, alternative) = if build_std {
        ("src/rust/library", ["component", "add", "rust-src"], "")
    } else {
        (platform.triple, ["target", "add", platform.triple], ", or use --build-std")
    };
    let folder = sysroot()?.join("lib/rustlib").join(folder);
    if folder.is_dir() {
        return Ok(());
    }
    let shown = format!("rustup {}", args.join(" "));
    eprintln!("Running `{shown}`");
    // A Rust that rustup does not manage gains nothing from a command that succeeds.
    ensure!(
        succeeds(Command::new("rustup").args(args)) && folder.is_dir(),
        "`{shown}` did not install the standard library in {}. Install it as you did \
         Rust{alternative}",
        folder.display()
    );
    Ok(())
}

pub fn sysroot() -> Result<PathBuf> {
    ask_rustc("sysroot").map(PathBuf::from)
}

fn ask_rustc(what: &str) -> Result<String> {
    let mut rustc = Command::new(env::var_os("RUSTC").unwrap_or_else(|| "rustc".into()));
    let output = rustc.args(["--print", what]).output().context("cannot run rustc")?;
    ensure!(output.status.success(), "`rustc --print {what}` failed");
    Ok(String::from_utf8(output.stdout)?.trim_end().to_owned())
}

/// Standard output is kept for the settings that the user pastes.
fn succeeds(command: &mut Command) -> bool {
    command.stdin(Stdio::null()).stdout(io::stderr()).status().is_ok_and(|status| status.success())
}
