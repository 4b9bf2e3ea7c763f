//! The parts of a kustomize build that leave the process, against the real `kustomize`.

mod credentials;
mod flags;
mod git;
mod helm;
mod http;
mod plugins;
mod stop;

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use interlock_services::kustomize::{Agreed, Program, Tree};
use interlock_test::{DEADLINE, Output, Running, mentions};

/// A tree with its own `home`, `tmp` and `bin`, which leads PATH.
struct Site {
    tree: Tree,
    variables: Vec<(&'static str, String)>,
}

impl Site {
    fn new() -> Result<Self> {
        let config = "[user]\nname = Test\nemail = test@example.test\n\
                      [init]\ndefaultBranch = main\n[protocol \"file\"]\nallow = always\n";
        let site = Self { tree: Tree::with([("home/.gitconfig", config)])?, variables: Vec::new() };
        fs::create_dir(site.path("tmp"))?;
        Ok(site)
    }

    fn path(&self, relative: &str) -> String {
        self.tree.path().join(relative).display().to_string()
    }

    fn write(&self, path: &str, content: impl AsRef<[u8]>) -> Result<()> {
        self.tree.write(path, content)
    }

    fn kustomization(&self, dir: &str, text: impl AsRef<[u8]>) -> Result<()> {
        self.write(&format!("{dir}/kustomization.yaml"), text)
    }

    fn script(&self, path: &str, body: &str) -> Result<()> {
        self.write(path, format!("#!/bin/sh\nset -e\n{body}\n"))?;
        Ok(fs::set_permissions(self.path(path), fs::Permissions::from_mode(0o755))?)
    }

    fn prepare(&self, command: &mut Command) -> Result<()> {
        command.env("PATH", format!("{}:{}", self.path("bin"), std::env::var("PATH")?));
        command.env("TMPDIR", self.path("tmp")).envs(self.variables.iter().cloned());
        Ok(())
    }

    /// Runs a shell script in `dir`, to set things up.
    fn shell(&self, dir: &str, script: &str) -> Result<String> {
        fs::create_dir_all(self.path(dir))?;
        let mut command = Command::new("sh");
        command.args(["-ec", script]).current_dir(self.path(dir)).env_clear();
        command.env("HOME", self.path("home")).env("GIT_CONFIG_NOSYSTEM", "1");
        self.prepare(&mut command)?;
        Ok(Running::start(command, DEADLINE)?.wait()?.success()?.stdout)
    }

    fn command(&self, program: Program, dir: &str, flags: &[&str]) -> Result<Command> {
        let home = self.path("home");
        let mut command = program.command(self.tree.path(), Path::new(&home), dir, flags)?;
        self.prepare(&mut command)?;
        Ok(command)
    }

    fn start(&self, program: Program, dir: &str, flags: &[&str]) -> Result<Running> {
        Running::start(self.command(program, dir, flags)?, DEADLINE)
    }

    /// Builds with the engine, which must leave nothing in the temporary directory.
    fn ours(&self, dir: &str, flags: &[&str]) -> Result<Output> {
        let output = self.start(Program::Engine, dir, flags)?.wait()?;
        self.expect_tidy()?;
        Ok(output)
    }

    fn expect_tidy(&self) -> Result<()> {
        for entry in fs::read_dir(self.path("tmp"))? {
            let name = entry?.file_name().display().to_string();
            ensure!(!name.starts_with("interlock"), "{name} was left behind");
        }
        Ok(())
    }

    fn compare(&self, dir: &str, flags: &[&str]) -> Result<Agreed> {
        let ours = self.ours(dir, flags)?;
        let oracle = self.start(Program::Oracle, dir, flags)?.wait()?;
        let text = fs::read_to_string(self.path(dir) + "/kustomization.yaml").unwrap_or_default();
        Agreed::between(oracle, ours).with_context(|| format!("build {dir} {flags:?}\n{text}"))
    }

    /// Both build it alike, and the output has these phrases.
    fn builds(&self, dir: &str, flags: &[&str], phrases: &[&str]) -> Result<String> {
        let text = self.compare(dir, flags)?.built()?;
        mentions(&text, phrases)?;
        Ok(text)
    }

    /// Both refuse it, the engine with these phrases.
    fn refuses(&self, dir: &str, flags: &[&str], phrases: &[&str]) -> Result<String> {
        let text = self.compare(dir, flags)?.refused()?;
        mentions(&text, phrases)?;
        Ok(text)
    }

    /// The engine refuses it with these phrases, whatever kustomize does.
    fn we_refuse(&self, dir: &str, flags: &[&str], phrases: &[&str]) -> Result<String> {
        let output = self.ours(dir, flags)?;
        ensure!(output.status.code() == Some(1), "{}: {}", output.status, output.stderr);
        mentions(&output.stderr, phrases)?;
        Ok(output.stderr)
    }
}

fn config_map(name: &str, value: &str) -> String {
    format!("apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {name}\ndata:\n  value: {value}\n")
}
