//! What a finished command printed.

use std::fmt;
use std::process::ExitStatus;

use anyhow::{Result, ensure};
use serde_json::Value;

/// How the CLIs report a provider that died or broke the protocol, rather than one that said no.
const PROVIDER_FAULTS: [&str; 5] = [
    "Plugin did not respond",
    "Plugin error",
    "Request cancelled",
    "Provider produced",
    "Provider returned invalid",
];

/// The result of one command.
#[derive(Clone, Debug)]
pub struct Output {
    /// The command line, for messages.
    pub command: String,
    /// How it ended.
    pub status: ExitStatus,
    /// Standard output.
    pub stdout: String,
    /// Standard error.
    pub stderr: String,
}

impl Output {
    /// Fails, with all that was printed, unless the command succeeded.
    pub fn success(self) -> Result<Self> {
        ensure!(self.status.success(), "{self}");
        Ok(self)
    }

    /// Fails unless the command reported an error. A crashed or misbehaving provider does not count.
    pub fn failure(self) -> Result<Self> {
        ensure!(self.status.code() == Some(1), "expected an error, but {self}");
        let text = self.text();
        let faulty = PROVIDER_FAULTS.iter().any(|fault| text.contains(fault));
        ensure!(!faulty, "the provider crashed or broke the protocol: {self}");
        Ok(self)
    }

    /// Both streams on one line, so that a phrase matches wherever the CLI wrapped it.
    pub fn text(&self) -> String {
        unwrapped(&format!("{} {}", self.stdout, self.stderr))
    }

    /// The errors of a command run with `-json`, as `address: summary: detail`, one to a line.
    ///
    /// Unlike [`Self::text`] this quotes no configuration, so a match is the provider's own words.
    pub fn errors(&self) -> String {
        self.diagnostics("error")
    }

    /// The warnings of a command run with `-json`, in the form of [`Self::errors`].
    pub fn warnings(&self) -> String {
        self.diagnostics("warning")
    }

    /// The messages of type `kind` from a command run with `-json`.
    pub fn messages(&self, kind: &str) -> impl Iterator<Item = Value> {
        let messages = self.stdout.lines().filter_map(|line| serde_json::from_str(line).ok());
        messages.filter(move |message: &Value| message["type"] == kind)
    }

    fn diagnostics(&self, severity: &str) -> String {
        self.messages("diagnostic")
            .filter(|message| message["diagnostic"]["severity"] == severity)
            .map(|message| {
                let parts = ["address", "summary", "detail"].into_iter();
                let parts = parts.filter_map(|part| message["diagnostic"][part].as_str());
                unwrapped(&parts.collect::<Vec<_>>().join(": ")) + "\n"
            })
            .collect()
    }
}

impl fmt::Display for Output {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}` ended with {}:\n{}{}", self.command, self.status, self.stdout, self.stderr)
    }
}

/// Fails unless `text` holds each of `phrases`.
pub fn mentions(text: &str, phrases: &[&str]) -> Result<()> {
    for phrase in phrases {
        ensure!(text.contains(phrase), "expected {phrase:?} in:\n{text}");
    }
    Ok(())
}

fn unwrapped(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}
