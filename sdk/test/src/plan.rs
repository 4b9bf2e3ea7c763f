//! The actions of a plan.

use std::collections::BTreeMap;

use anyhow::{Context, Result};

use crate::Output;

/// What a plan would do.
#[derive(Clone, Debug)]
pub struct Plan {
    actions: BTreeMap<String, String>,
    /// The plan's warnings, in the form of [`Output::warnings`].
    pub warnings: String,
}

impl Plan {
    pub(crate) fn parse(output: &Output) -> Result<Self> {
        output.messages("change_summary").next().with_context(|| format!("no plan: {output}"))?;
        let mut actions = BTreeMap::new();
        for message in output.messages("planned_change") {
            let change = &message["change"];
            let pair = change["resource"]["addr"].as_str().zip(change["action"].as_str());
            let (address, action) = pair.with_context(|| format!("unreadable change {change}"))?;
            actions.insert(address.to_owned(), action.to_owned());
        }
        Ok(Self { actions, warnings: output.warnings() })
    }

    /// Each address that changes, in order, with its action: `create`, `update`, `replace`,
    /// `delete`, `read`, `import` or `move`.
    pub fn actions(&self) -> Vec<(&str, &str)> {
        self.actions.iter().map(|(address, action)| (address.as_str(), action.as_str())).collect()
    }
}
