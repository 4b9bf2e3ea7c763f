//! Detached signatures, made by the user's own `gpg`.

use std::env;
use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

const PASSPHRASE: &str = "GPG_PASSPHRASE";
/// RSA and DSA, as OpenPGP numbers them.
const REGISTRY_ALGORITHMS: [&str; 2] = ["1", "17"];

pub struct Signer {
    key: String,
}

impl Signer {
    /// Tries the key at once, so that a wrong one does not cost a build.
    pub fn new(key: &str) -> Result<Self> {
        ensure!(!key.is_empty(), "--sign is empty; give a key's fingerprint");
        let signer = Self { key: key.to_owned() };
        let folder = tempfile::tempdir()?;
        let trial = folder.path().join("trial");
        std::fs::write(&trial, "")?;
        let status = signer.gpg(&trial)?;
        let created = status.lines().find_map(|line| line.strip_prefix("[GNUPG:] SIG_CREATED D "));
        let algorithm = created.and_then(|fields| fields.split(' ').next());
        if algorithm.is_some_and(|algorithm| !REGISTRY_ALGORITHMS.contains(&algorithm)) {
            eprintln!("warning: the Terraform Registry takes RSA and DSA keys; {key} is neither");
        }
        Ok(signer)
    }

    /// Writes `<file>.sig`.
    pub fn sign(&self, file: &Path) -> Result<()> {
        self.gpg(file).map(drop)
    }

    /// Signs, and gives gpg's status lines.
    fn gpg(&self, file: &Path) -> Result<String> {
        let mut gpg = Command::new("gpg");
        // Registries want a binary signature of the exact bytes, whatever gpg.conf prefers.
        gpg.args(["--batch", "--no-armor", "--no-textmode", "--status-fd=1", "--local-user"]);
        gpg.arg(&self.key).stdin(Stdio::null());
        if let Some(passphrase) = env::var_os(PASSPHRASE).filter(|text| !text.is_empty()) {
            let (reader, mut writer) = std::io::pipe()?;
            writer.write_all(passphrase.as_encoded_bytes())?;
            gpg.args(["--pinentry-mode=loopback", "--passphrase-fd=0"]).stdin(reader);
        }
        let output = gpg.args(["--detach-sign", "--"]).arg(file).output();
        let output = output.context("--sign needs gpg on PATH; install GnuPG")?;
        ensure!(
            output.status.success(),
            "cannot sign with --sign {}. `gpg --list-secret-keys` must show the key, and \
             {PASSPHRASE} or the agent must have its passphrase:\n{}",
            self.key,
            String::from_utf8_lossy(&output.stderr).trim_end()
        );
        Ok(String::from_utf8_lossy(&output.stdout).into_owned())
    }
}
