//! Says in a plan which applications a changed set would add or delete.

use std::collections::BTreeSet;
use std::time::Duration;

use interlock::mapping::to_json;
use interlock::{Cx, Plan, Result, Warning};

use super::{ApplicationSet, Policy};
use crate::api::Api;
use crate::backend::{Backend, items, text};
use crate::resources::custom::Custom;

/// Generators may clone repositories and call code hosts.
const LIMIT: Duration = Duration::from_secs(60);
const MOST_NAMES_SHOWN: usize = 50;

type Names = BTreeSet<String>;

pub async fn show(plan: &Plan<ApplicationSet>, backend: &Backend<'_>, cx: &Cx) -> Result<()> {
    // The CLI plans a replacement again, as a create.
    if !plan.changes(ApplicationSet::ATTR.spec) || plan.replaces() {
        return Ok(());
    }
    let prior = plan.prior()?;
    let reason = match (backend, plan.values().known()) {
        (Backend::Core(_), _) => "Only an Argo CD API server can run the generators.".to_owned(),
        (_, None) => "A part of the set is not known until apply.".to_owned(),
        (Backend::Server(api), Some(wanted)) => {
            match compare(api, prior.as_ref(), &wanted, &cx.with_timeout(LIMIT)).await {
                Ok((before, after)) => {
                    report(&wanted, &before, &after, cx);
                    return Ok(());
                }
                Err(error) => cx.check().map(|()| error.to_string())?,
            }
        }
    };
    // A new set deletes nothing, and its project or repository may be as new.
    if let Some(prior) = prior {
        let name = &prior.head.metadata.name;
        let summary = format!("Cannot tell which applications the set {name} will add or delete");
        cx.warn(Warning::new(summary).hint(reason));
    }
    Ok(())
}

async fn compare(
    api: &Api,
    prior: Option<&ApplicationSet>,
    wanted: &ApplicationSet,
    cx: &Cx,
) -> Result<(Names, Names)> {
    let after = api.generate(cx, &to_json(wanted)).await?.into_iter().collect();
    let Some(prior) = prior else { return Ok((Names::new(), after)) };
    let live = api.set(cx, prior.place()).await?.unwrap_or_default();
    let listed = items(&live["status"]["resources"]);
    // The status lists nothing before the controller has run, and has a limit on its length.
    let count = live["status"]["resourcesCount"].as_u64().unwrap_or_default();
    if listed.is_empty() || count > listed.len() as u64 {
        return Ok((api.generate(cx, &to_json(prior)).await?.into_iter().collect(), after));
    }
    Ok((listed.iter().map(|it| text(&it["name"]).to_owned()).collect(), after))
}

fn report(set: &ApplicationSet, before: &Names, after: &Names, cx: &Cx) {
    let added: Vec<_> = after.difference(before).map(String::as_str).collect();
    let dropped: Vec<_> = before.difference(after).map(String::as_str).collect();
    if added.is_empty() && dropped.is_empty() {
        return;
    }
    let policy = set.spec.sync_policy.as_ref();
    let keeps_resources = policy.is_some_and(|it| it.preserve_resources_on_deletion == Some(true));
    let fate = match policy.and_then(|policy| policy.applications_sync) {
        Some(Policy::CreateOnly | Policy::CreateUpdate) => {
            "No longer generated, and kept if the controller honours `applications_sync`"
        }
        _ if keeps_resources => "Deleted, leaving what they have deployed",
        _ => "Deleted, with what they have deployed",
    };
    // The CLI shows only the first of several warnings with one summary.
    let mut warning = Warning::new(format!(
        "Application set {}: {} to add, {} to delete",
        set.head.metadata.name,
        added.len(),
        dropped.len()
    ));
    for (label, names) in [("Added", added), (fate, dropped)] {
        if !names.is_empty() {
            let shown = names[..names.len().min(MOST_NAMES_SHOWN)].join(", ");
            let more = if names.len() > MOST_NAMES_SHOWN { " and more" } else { "" };
            warning = warning.hint(format!("{label}: {shown}{more}."));
        }
    }
    cx.warn(warning);
}
