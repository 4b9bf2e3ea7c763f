//! A cluster's objects, for `terraform query`.

use interlock::check::not_blank;
use interlock::{Cx, Error, Listed, Model, Result, Results};
use interlock_kube::Pages;
use serde_json::Value;

use super::stack::PART_OF;
use super::{Identity, Object};
use crate::Kustomize;

/// Lists the objects of one kind. Those that a controller or a stack holds are left out.
#[derive(Model)]
pub struct Filter {
    /// The API group, such as `apps`. Omit it for the core group.
    group: Option<String>,
    /// The kind, such as `Deployment`.
    #[tf(check = not_blank)]
    kind: String,
    /// Only those in this namespace.
    #[tf(check = not_blank)]
    namespace: Option<String>,
    /// Only those with these labels, written as for `kubectl --selector`.
    selector: Option<String>,
}

fn is_held(live: &Value) -> bool {
    let mut owners = live["metadata"]["ownerReferences"].as_array().into_iter().flatten();
    owners.any(|owner| owner["controller"] == true)
        || live["metadata"]["labels"][PART_OF].is_string()
}

impl Listed for Object {
    type Filter = Filter;

    async fn list(
        filter: Filter,
        provider: &Kustomize,
        results: &Results<'_, Self>,
        cx: &Cx,
    ) -> Result<()> {
        let cluster = provider.access.cluster()?;
        let group = filter.group.unwrap_or_default();
        let Some(kind) = cluster.kind_for_certain(cx, &group, &filter.kind).await? else {
            let error = Error::new(format!(
                "The cluster serves no kind {} in the group {group:?}",
                filter.kind
            ));
            return Err(error.hint("`kubectl api-resources` lists the kinds and their groups."));
        };
        let identity = |live: &Value| Identity {
            group: if group.is_empty() { None } else { Some(group.clone()) },
            kind: filter.kind.clone(),
            namespace: live["metadata"]["namespace"].as_str().map(str::to_owned),
            name: live["metadata"]["name"].as_str().unwrap_or_default().to_owned(),
        };
        let selector = filter.selector.unwrap_or_default();
        let mut pages = Pages::new(cluster, &kind, filter.namespace.as_deref(), &selector);
        while let Some(mut page) = pages.next(cx).await? {
            page.retain(|live| !is_held(live));
            let identities = page.iter().map(identity).collect();
            results.extend(identities).await?;
        }
        Ok(())
    }
}
