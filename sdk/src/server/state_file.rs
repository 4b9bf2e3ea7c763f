//! The parts of a state file that `check` and `leftovers` need.

use std::io::{IsTerminal, Read};
use std::path::Path;

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;

use crate::{Error, Result, ResultExt, bail, text};

const MAX_BYTES: u64 = 1 << 30;
const HINT: &str = "Name a state file, or pipe in `terraform state pull` or `tofu state pull`.";

#[derive(Deserialize)]
struct File {
    version: Option<u64>,
    encrypted_data: Option<IgnoredAny>,
    resources: Option<Vec<Block>>,
}

/// A `resource` or `data` block, with its instances.
#[derive(Deserialize)]
pub struct Block {
    module: Option<String>,
    pub mode: Mode,
    #[serde(rename = "type")]
    pub type_name: String,
    name: String,
    provider: String,
    #[serde(default)]
    pub instances: Vec<Instance>,
}

#[derive(Clone, Copy, Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    Managed,
    Data,
}

#[derive(Deserialize)]
pub struct Instance {
    #[serde(default)]
    pub index_key: serde_json::Value,
    #[serde(default)]
    pub schema_version: i64,
    pub attributes: Option<Box<RawValue>>,
    /// In base64.
    #[serde(default)]
    pub private: String,
}

impl Block {
    pub fn address(&self) -> String {
        let module = self.module.as_ref().map(|module| format!("{module}.")).unwrap_or_default();
        let mode = if self.mode == Mode::Data { "data." } else { "" };
        format!("{module}{mode}{}.{}", self.type_name, self.name)
    }

    pub fn is_of(&self, provider_type: &str) -> bool {
        self.provider().rsplit('/').next() == Some(provider_type)
    }

    /// `HOST/NAMESPACE/TYPE`, out of `module.m.provider["HOST/NAMESPACE/TYPE"].alias`.
    pub fn provider(&self) -> &str {
        let rest = self.provider.rsplit_once("provider[\"").map_or("", |(_, rest)| rest);
        rest.split_once('"').map_or("", |(address, _)| address)
    }
}

/// Reads `file`, or else standard input.
pub fn read(file: Option<&Path>) -> Result<Vec<Block>> {
    match file {
        Some(file) => {
            let text = text::read(file, MAX_BYTES).hint(HINT)?;
            parse(&text).context(format!("Cannot read {}", file.display())).hint(HINT)
        }
        None => {
            let blocks = standard_input().and_then(|text| parse(&text));
            blocks.context("Cannot read a state from standard input").hint(HINT)
        }
    }
}

fn standard_input() -> Result<String> {
    let input = std::io::stdin();
    if input.is_terminal() {
        bail!("it is a terminal");
    }
    let mut bytes = Vec::new();
    input.take(MAX_BYTES + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > MAX_BYTES {
        bail!("it is larger than the limit of {} MiB", MAX_BYTES >> 20);
    }
    text::decode(&bytes)
}

fn parse(text: &str) -> Result<Vec<Block>> {
    if text.trim().is_empty() {
        bail!("it is empty");
    }
    // The parser's own message could quote a secret.
    let file: File = serde_json::from_str(text).map_err(|error| {
        Error::new(format!("it is not a state (line {}, column {})", error.line(), error.column()))
    })?;
    match file {
        File { encrypted_data: Some(_), .. } => bail!("it is encrypted"),
        File { version: Some(4), resources, .. } => Ok(resources.unwrap_or_default()),
        File { version: Some(version), .. } => bail!(
            "it has format {version}, not 4, as a state from before Terraform 0.12 or the \
             settings in .terraform/terraform.tfstate do"
        ),
        File { version: None, .. } => {
            bail!("it is not a state; the output of `show -json` is not one")
        }
    }
}
