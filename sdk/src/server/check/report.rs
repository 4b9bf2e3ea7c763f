//! What `check` prints.

use std::collections::BTreeSet;
use std::fmt::{self, Display, Formatter};

use crate::switching::{Coverage, Upstream};

/// The verdict on one block of the configuration.
pub struct Finding {
    pub address: String,
    /// The provider that the state names for it.
    pub provider: String,
    pub instances: usize,
    /// Why it cannot switch.
    pub obstacle: Option<String>,
}

pub struct Report {
    type_name: &'static str,
    upstream: Option<Upstream>,
    findings: Vec<Finding>,
    /// Edits that the configuration needs, whichever way the provider is installed.
    edits: Vec<String>,
}

impl Report {
    pub fn new(type_name: &'static str, upstream: Option<Upstream>) -> Self {
        Self { type_name, upstream, findings: Vec::new(), edits: Vec::new() }
    }

    pub fn add(&mut self, finding: Finding) {
        self.findings.push(finding);
    }

    pub fn add_steps(&mut self, steps: Vec<String>) {
        for step in steps {
            if !self.edits.contains(&step) {
                self.edits.push(step);
            }
        }
    }

    pub fn all_can_switch(&self) -> bool {
        self.findings.iter().all(|finding| finding.obstacle.is_none())
    }

    fn own_address(&self) -> String {
        format!("terraform.local/interlock/{}", self.type_name)
    }

    /// How to put this provider in place of those at `addresses`.
    fn installation(&self, addresses: &BTreeSet<&str>) -> Vec<String> {
        let name = self.type_name;
        let own = self.own_address();
        if !self.all_can_switch() {
            return vec![
                format!("Run `cargo xtask install {name}` in the Interlock checkout."),
                format!(
                    "Add `interlock = {{ source = \"{own}\" }}` to `required_providers`, in \
                     every module with a resource that can switch."
                ),
                format!("Copy the block `provider \"{name}\"` as `provider \"interlock\"`."),
                "Set `provider = interlock` on each resource that can switch.".to_owned(),
                "Run `init`, then `apply` with no other change. Do not use `state \
                 replace-provider`."
                    .to_owned(),
            ];
        }
        let is_upstream = |upstream: &Upstream| {
            addresses.iter().all(|address| address.ends_with(&format!("/{}", upstream.source)))
        };
        if let Some(upstream) = self.upstream.filter(is_upstream) {
            let partial = if upstream.coverage == Coverage::Partial { " --partial" } else { "" };
            return vec![
                format!(
                    "Run `cargo xtask install --as-upstream {name}{partial}` in the Interlock \
                     checkout."
                ),
                format!("Delete the block for {} from .terraform.lock.hcl.", upstream.source),
                "Run `init`, then `plan`.".to_owned(),
            ];
        }
        let mut steps = vec![
            format!("Run `cargo xtask install {name}` in the Interlock checkout."),
            format!(
                "In every module, set the provider's `source` to \"{own}\" and remove its \
                 `version`."
            ),
        ];
        for address in addresses {
            steps.push(format!("Run `state replace-provider {address} {own}`."));
        }
        steps.push("Run `init`, then `plan`.".to_owned());
        steps
    }
}

impl Display for Report {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        if self.findings.is_empty() {
            return writeln!(f, "The state holds nothing of a provider named {}.", self.type_name);
        }
        let (able, unable): (Vec<_>, Vec<_>) =
            self.findings.iter().partition(|finding| finding.obstacle.is_none());
        for (title, findings) in [("These can switch", &able), ("These cannot switch", &unable)] {
            if !findings.is_empty() {
                writeln!(f, "{title}:")?;
                for finding in findings {
                    writeln!(f, "  {finding}")?;
                }
                writeln!(f)?;
            }
        }
        if able.is_empty() {
            return writeln!(f, "Keep the present provider for this state.");
        }
        let mut addresses: BTreeSet<&str> = able.iter().map(|finding| &*finding.provider).collect();
        addresses.remove(self.own_address().as_str());
        if addresses.is_empty() {
            return writeln!(f, "Those that can switch use this provider already.");
        }
        writeln!(f, "Steps:")?;
        let installation = self.installation(&addresses);
        for (number, step) in (1..).zip(self.edits.iter().chain(&installation)) {
            writeln!(f, "  {number}. {step}")?;
        }
        Ok(())
    }
}

impl Display for Finding {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(&self.address)?;
        if self.instances != 1 {
            write!(f, " ({} instances)", self.instances)?;
        }
        match &self.obstacle {
            Some(obstacle) => write!(f, ": {obstacle}"),
            None => Ok(()),
        }
    }
}
