//! Reads the case files in `tests/fixtures`.
//!
//! ```text
//! -- shared.yaml --          files before the first case are given to every case
//! === builds: a title | --a-flag
//! resources: [shared.yaml]   text under the title is kustomization.yaml
//! -- base/ --                a folder's name stands for its kustomization.yaml
//! -- a.yaml crlf bom --      words after a name change the content, in order: see `convert`
//! -- link.yaml -> a.yaml --
//! === refused: a title | what kustomize's complaint must hold
//! ```

use std::fs;

use anyhow::{Context, Result, bail};
use interlock_services::kustomize::Tree;

/// The folder of a case's tree that is built, so that `../` leads somewhere.
pub const ROOT: &str = "app";

#[derive(Clone, Debug, Default)]
pub struct Case {
    pub title: String,
    /// Part of kustomize's complaint, if the case must be refused.
    pub refusal: Option<String>,
    pub flags: Vec<String>,
    files: Vec<(String, String)>,
}

pub fn fixture(name: &str) -> Result<String> {
    let path = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures").join(name);
    fs::read_to_string(&path).with_context(|| path.display().to_string())
}

pub fn parse(text: &str) -> Result<Vec<Case>> {
    let (mut shared, mut cases) = (Case::default(), Vec::new());
    for line in text.lines() {
        if let Some(header) = line.strip_prefix("=== ") {
            cases.push(Case::start(header, &shared).with_context(|| line.to_owned())?);
            continue;
        }
        let files = &mut cases.last_mut().unwrap_or(&mut shared).files;
        match line.strip_prefix("-- ").and_then(|rest| rest.strip_suffix(" --")) {
            Some(header) => files.push((header.to_owned(), String::new())),
            None => files.last_mut().context("text before the first file")?.1.extend([line, "\n"]),
        }
    }
    Ok(cases)
}

impl Case {
    fn start(header: &str, shared: &Self) -> Result<Self> {
        let mut parts = header.split(" | ").map(str::to_owned);
        let title = parts.next().unwrap_or_default();
        let refusal = match title.split_once(": ") {
            Some(("builds", _)) => None,
            Some(("refused", _)) => Some(parts.next().context("a refusal needs its reason")?),
            _ => bail!("a case either builds or is refused"),
        };
        let files = [shared.files.clone(), vec![("./".to_owned(), String::new())]].concat();
        Ok(Self { title, refusal, flags: parts.collect(), files })
    }

    pub fn tree(&self) -> Result<Tree> {
        let tree = Tree::with([(format!("{ROOT}/.keep"), "")])?;
        for (header, text) in &self.files {
            let words: Vec<_> = header.split(' ').collect();
            let path = format!("{ROOT}/{}", words[0]);
            match &words[1..] {
                ["->", target] => link(target, tree.path().join(path))?,
                [] if header == "./" && text.is_empty() => {}
                conversions => {
                    let name = if path.ends_with('/') { "kustomization.yaml" } else { "" };
                    let bytes = conversions.iter().try_fold(text.clone().into_bytes(), convert)?;
                    tree.write(path + name, bytes)?;
                }
            }
        }
        Ok(tree)
    }
}

#[cfg(unix)]
use std::os::unix::fs::symlink as link;
#[cfg(windows)]
use std::os::windows::fs::symlink_file as link;

fn convert(bytes: Vec<u8>, conversion: &&str) -> Result<Vec<u8>> {
    let text = String::from_utf8(bytes)?;
    let utf16 = || "\u{feff}".encode_utf16().chain(text.encode_utf16());
    Ok(match *conversion {
        "bom" => format!("\u{feff}{text}").into(),
        "crlf" => text.replace('\n', "\r\n").into(),
        "chomp" => text.trim_end_matches('\n').into(),
        "utf16le" => utf16().flat_map(u16::to_le_bytes).collect(),
        "utf16be" => utf16().flat_map(u16::to_be_bytes).collect(),
        "percent" => percent_decode(&text)?,
        "every-kind" => for_every_kind(&text)?.into(),
        other => bail!("no conversion is called {other}"),
    })
}

fn percent_decode(text: &str) -> Result<Vec<u8>> {
    let mut parts = text.split('%');
    let mut bytes = parts.next().unwrap_or_default().as_bytes().to_vec();
    for part in parts {
        let (hex, rest) = part.split_at_checked(2).context("% needs two digits")?;
        bytes.push(u8::from_str_radix(hex, 16)?);
        bytes.extend(rest.as_bytes());
    }
    Ok(bytes)
}

/// One document for each apiVersion and kind in `kinds.txt`, with `KIND` filled in.
fn for_every_kind(body: &str) -> Result<String> {
    let mut documents = String::new();
    for line in fixture("kinds.txt")?.lines() {
        let (version, kinds) = line.split_once(' ').context("a line of kinds.txt has no kind")?;
        for kind in kinds.split(' ') {
            let body = body.replace("KIND", kind);
            documents += &format!("---\napiVersion: {version}\nkind: {kind}\n{body}");
        }
    }
    Ok(documents)
}
