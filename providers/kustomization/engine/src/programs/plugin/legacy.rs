//! Exec plugins under the plugin home: a config file as the argument, plain YAML in and out.

use std::env;
use std::path::PathBuf;
use std::process::Command;

use interlock_goyaml::Node;

use super::{Identity, as_yaml};
use crate::base::error::{Error, Result, fail};
use crate::external::{Scratch, process};
use crate::load::loader::Loader;
use crate::nodes::documents;

const CONFIG_VARIABLE: &str = "KUSTOMIZE_PLUGIN_CONFIG_STRING";

/// Linux refuses to start a program with a longer `NAME=value`.
const LONGEST_VARIABLE: usize = (128 << 10) - 1;

pub(super) struct Legacy {
    program: PathBuf,
    arguments: Vec<String>,
    config: String,
}

impl Legacy {
    pub(super) fn find(config: &Node, loader: &Loader) -> Result<Self> {
        let Identity { group, version, kind, .. } = Identity::of(config);
        let mut program = home()?;
        for part in [&group, &version, &kind.to_lowercase(), &kind] {
            if part == ".." || part.contains(['/', '\\']) {
                fail!("'{part}' in apiVersion or kind cannot name a plugin");
            }
            program.push(part);
        }
        if !program.exists() {
            if program.with_added_extension("so").exists() {
                fail!("Go plugins are not supported; use an exec function");
            }
            fail!("it declares no function, and there is no plugin at '{}'", program.display());
        }
        let field = |name: &str| {
            let entry = config.entries().iter().find(|entry| entry.key.eq_ignore_ascii_case(name));
            entry.map(|entry| entry.value.value()).unwrap_or_default()
        };
        let mut arguments = words(field("argsOneLiner"))?;
        let path = field("argsFromFile");
        if !path.is_empty() {
            let content = loader.read(path)?;
            let content = String::from_utf8_lossy(&content);
            let lines = content.trim_start_matches('\u{feff}').lines();
            let lines = lines.map(|line| line.trim_start_matches(' '));
            arguments.extend(lines.filter(|line| !line.is_empty()).map(str::to_owned));
        }
        Ok(Self { program, arguments, config: as_yaml(config)? })
    }

    pub(super) fn run(&self, objects: &[Node], loader: &Loader) -> Result<Vec<Node>> {
        let input = objects.iter().map(as_yaml).collect::<Result<Vec<_>>>()?.join("---\n");
        let scratch = Scratch::new()?;
        let mut command = Command::new(&self.program);
        command.arg(scratch.write("config.yaml", self.config.as_bytes())?).args(&self.arguments);
        command.current_dir(loader.root()).env("KUSTOMIZE_PLUGIN_CONFIG_ROOT", loader.root());
        if CONFIG_VARIABLE.len() + 1 + self.config.len() <= LONGEST_VARIABLE {
            command.env(CONFIG_VARIABLE, &self.config);
        }
        let finished = process::run(&mut command, input.into_bytes(), &loader.options().stop)?;
        let output = finished.output(&format!("'{}'", self.program.display()))?;
        documents::parse(&output, loader.budget())
            .map_err(|error| error.in_file("the plugin's output"))
    }
}

/// The first of the places for plugins that exists.
fn home() -> Result<PathBuf> {
    let user = if cfg!(windows) { "USERPROFILE" } else { "HOME" };
    let places = [
        ("KUSTOMIZE_PLUGIN_HOME", ""),
        ("XDG_CONFIG_HOME", "kustomize/plugin"),
        (user, ".config/kustomize/plugin"),
        (user, "kustomize/plugin"),
    ];
    let found = places.into_iter().find_map(|(variable, below)| {
        let base = std::path::absolute(env::var_os(variable)?).ok()?;
        Some(base.join(below)).filter(|place| place.exists())
    });
    found.ok_or_else(|| {
        Error::new(
            "it declares no function, and there is no plugin root; set KUSTOMIZE_PLUGIN_HOME",
        )
    })
}

/// Splits a line with quotes, backslashes and a `#` comment. Empty words are dropped.
fn words(line: &str) -> Result<Vec<String>> {
    let (mut words, mut word) = (Vec::new(), String::new());
    let mut characters = line.chars();
    while let Some(character) = characters.next() {
        match character {
            '#' => break,
            '\\' => word.extend(characters.next()),
            quote @ ('\'' | '"') => loop {
                match characters.next() {
                    None => fail!("argsOneLiner has an unclosed quote"),
                    Some('\\') if quote == '"' => word.extend(characters.next()),
                    Some(inner) if inner == quote => break,
                    Some(inner) => word.push(inner),
                }
            },
            blank if blank.is_whitespace() => words.push(std::mem::take(&mut word)),
            other => word.push(other),
        }
    }
    words.push(word);
    words.retain(|word| !word.is_empty());
    Ok(words)
}
