//! What must be true after a run. Each error starts with the name of its check.

use std::collections::BTreeMap;

use anyhow::{Result, bail, ensure};
use base64::prelude::{BASE64_STANDARD_NO_PAD, Engine};
use interlock_test::Output;

use super::service::{Deed, Live};

const STAMP_LENGTH: usize = 49;

/// An object that state stands for.
#[derive(Clone, Debug)]
pub struct Held {
    pub address: String,
    /// Its id or name.
    pub key: String,
    /// Its successor is there already.
    pub is_retiring: bool,
}

impl Held {
    pub fn is(&self, object: &Live) -> bool {
        self.key == object.id || self.key == object.name
    }
}

fn is_outsiders(object: &Live, deeds: &[Deed]) -> bool {
    deeds.iter().any(|deed| matches!(deed, Deed::Made(name) if *name == object.name))
}

/// The run succeeded or reported an error, and the provider neither died nor panicked.
pub fn no_crash(output: &Output, log: &str) -> Result<()> {
    if !output.status.success() {
        output.clone().failure().map_err(|error| error.context("crash"))?;
    }
    let panic = log.lines().find(|line| line.contains("Panic: ") || line.contains("panicked"));
    panic.map_or(Ok(()), |line| bail!("crash: {line}"))
}

pub fn no_secret(output: &Output, log: &str, provider: &str, secrets: &[String]) -> Result<()> {
    let source = format!("[TRACE] provider.terraform-provider-{provider}");
    ensure!(log.contains(&source), "secret: the log has no trace lines of the provider to search");
    for secret in secrets {
        // The last character also depends on what follows the secret.
        let mut encoded = BASE64_STANDARD_NO_PAD.encode(secret);
        encoded.pop();
        for text in [log, &output.stdout, &output.stderr] {
            if let Some(at) = text.find(secret).or_else(|| text.find(&encoded)) {
                let line = text[..at].rsplit('\n').next().unwrap_or_default();
                bail!("secret: {secret} is shown after: {line}");
            }
        }
    }
    Ok(())
}

pub fn nothing_doubled(live: &[Live], held: &[Held]) -> Result<()> {
    let mut by_name = BTreeMap::new();
    for object in live {
        let owners: Vec<_> = held.iter().filter(|held| held.is(object)).collect();
        if let [first, second, ..] = owners[..] {
            bail!("doubled: {} and {} both hold {}", first.address, second.address, object.name);
        }
        if !owners.iter().any(|owner| owner.is_retiring)
            && let Some(other) = by_name.insert(&object.name, &object.id)
        {
            bail!("doubled: {} is there as {other} and as {}", object.name, object.id);
        }
    }
    Ok(())
}

pub fn nothing_leaked(live: &[Live], held: &[Held], deeds: &[Deed]) -> Result<()> {
    let is_known = |it: &&Live| held.iter().any(|held| held.is(it)) || is_outsiders(it, deeds);
    let leaked =
        live.iter().filter(|it| !is_known(it)).map(|it| format!("{} ({})", it.name, it.id));
    let leaked: Vec<_> = leaked.collect();
    ensure!(leaked.is_empty(), "leak: the service has what state lacks: {}", leaked.join(", "));
    Ok(())
}

pub fn outside_work_intact(live: &[Live], deeds: &[Deed]) -> Result<()> {
    for deed in deeds {
        match deed {
            Deed::Made(name) => {
                ensure!(live.iter().any(|it| it.name == *name), "outside work: {name} is gone");
            }
            Deed::Marked { id, mark } => {
                if let Some(it) = live.iter().find(|it| it.id == *id && !it.text.contains(mark)) {
                    bail!("outside work: {} has lost {mark}", it.name);
                }
            }
            Deed::Removed => {}
        }
    }
    Ok(())
}

pub fn leftovers_reported(rerun: &Output, leftovers: &[&Live]) -> Result<()> {
    let warnings = rerun.warnings();
    // A long list is cut short, and then only counted.
    if warnings.contains(&format!("left {} objects behind", leftovers.len())) {
        return Ok(());
    }
    for object in leftovers {
        let id = object.lasting_id();
        ensure!(
            warnings.contains(&format!("{id} (")),
            "silence: {} ({id}) is left behind",
            object.name
        );
    }
    Ok(())
}

/// Every object is still there, with the same stamp.
pub fn untouched(before: &[Live], after: &[Live]) -> Result<()> {
    let stamp = |object: &Live| {
        let mut words = object.text.split('"');
        words
            .find(|word| word.len() == STAMP_LENGTH && word.find('-') == Some(16))
            .map(str::to_owned)
    };
    for object in before {
        let is_same = |it: &Live| it.id == object.id && stamp(it) == stamp(object);
        ensure!(after.iter().any(is_same), "rival: {} was taken or deleted", object.name);
    }
    Ok(())
}

/// A create that leaves its resource tainted has said so.
pub fn doubt_reported(output: &Output, newly_tainted: &[String]) -> Result<()> {
    let errors = output.errors();
    for address in newly_tainted {
        let is_named = errors.lines().any(|line| line.starts_with(&format!("{address}: ")));
        ensure!(is_named, "silence: {address} is tainted, and no error names it");
    }
    Ok(())
}

/// The service has what the configuration asks for and no more, and state has only that.
pub fn as_declared(
    live: &[Live],
    held: &[Held],
    deeds: &[Deed],
    declared: &[(String, String)],
) -> Result<()> {
    for (name, text) in declared {
        let Some(object) = live.iter().find(|it| it.name == *name) else {
            bail!("convergence: the service lacks {name}");
        };
        ensure!(object.text.contains(text), "convergence: {name} lacks {text}: {}", object.text);
    }
    for object in live.iter().filter(|it| !is_outsiders(it, deeds)) {
        let is_declared = declared.iter().any(|(name, _)| *name == object.name);
        ensure!(is_declared, "convergence: the service still has {}", object.name);
    }
    for held in held {
        let is_settled = !held.is_retiring && live.iter().any(|it| held.is(it));
        ensure!(is_settled, "convergence: {} still holds {}", held.address, held.key);
    }
    Ok(())
}

/// Whether a successful run with `-json` found nothing to do.
pub fn changed_nothing(output: &Output) -> bool {
    output.status.success()
        && output.messages("change_summary").next().is_some()
        && output.messages("planned_change").next().is_none()
}

#[cfg(test)]
mod tests;
