//! Lists, objects that are gone, and pools with the connections that they are on.

use std::sync::Arc;
use std::time::Duration;

use interlock::{Cx, Error, Result, bail};
use interlock_http::{Failure, Method, Reply, Written};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{Api, Hypervisor, Job, LivePool, Node, SHARED_FOR, is_gone, no_such};

/// How long the effect of a write whose reply was lost is looked for. Its job id is lost too.
const LOST_REPLY_WAIT: Duration = Duration::from_secs(10);
const MAX_PAGES: usize = 1000;

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Page<T> {
    items: Option<Vec<T>>,
    total_items: Option<usize>,
    #[serde(default)]
    continuation_token: String,
}

pub(super) fn job_of(reply: &Reply) -> Result<Option<Job>> {
    match Job::started_by(reply) {
        Some(job) => Ok(Some(job)),
        None => reply.expect_from_api().map(|()| None),
    }
}

impl Api {
    pub(super) async fn items<T: DeserializeOwned>(
        &self,
        cx: &Cx,
        route: &[&str],
    ) -> Result<Vec<T>> {
        let mut items = Vec::new();
        let mut token = String::new();
        for _ in 0..MAX_PAGES {
            let request = self.uncached(cx, route).await?;
            let request =
                if token.is_empty() { request } else { request.query("continuationToken", &token) };
            let page: Page<T> = request.send(cx).await?.json_without_nulls()?;
            if page.items.is_none() && page.total_items != Some(0) {
                bail!("The service's reply for {} is not a list", route.join("/"));
            }
            items.extend(page.items.unwrap_or_default());
            token = page.continuation_token;
            if token.is_empty() {
                return Ok(items);
            }
        }
        bail!("The list of {} has more than {MAX_PAGES} pages", route.join("/"))
    }

    /// `None` if the service says that the object at `route` is gone. A 404 in other words may be
    /// a gateway's, so it is checked against the service's lists.
    pub(super) async fn unless_gone<T>(
        &self,
        cx: &Cx,
        route: &[&str],
        result: Result<T>,
    ) -> Result<Option<T>> {
        match self.http.unless_gone(result, is_gone) {
            Err(error) if Failure::is_not_found(&error) => match self.is_listed(cx, route).await {
                Ok(false) => Ok(None),
                Ok(true) => Err(error.hint("The service still lists the object.")),
                Err(unlisted) => Err(error.hint(format!("Listing failed too: {unlisted}"))),
            },
            settled => settled,
        }
    }

    /// `route` alternates collections and members, and each must be in the list before it.
    async fn is_listed(&self, cx: &Cx, route: &[&str]) -> Result<bool> {
        for (depth, wanted) in route.iter().enumerate().skip(1).step_by(2) {
            let wanted = wanted.to_lowercase();
            let is_wanted =
                |item: &Node| [&item.id, &item.name].iter().any(|key| key.to_lowercase() == wanted);
            if !self.items::<Node>(cx, &route[..depth]).await?.iter().any(is_wanted) {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// The error for a missing member of the collection at `route`.
    pub(super) async fn lacking(&self, cx: &Cx, kind: &str, wanted: &str, route: &[&str]) -> Error {
        match self.items::<Node>(cx, route).await {
            Ok(items) => {
                let known = items.iter().map(|item| format!("{:?} ({})", item.name, item.id));
                no_such(kind, &format!("{wanted:?}"), known.collect())
            }
            Err(error) => Error::new(format!("There is no {kind} {wanted:?}"))
                .hint(format!("Listing the others failed: {error}")),
        }
    }

    pub async fn hypervisor(&self, cx: &Cx, name_or_id: &str) -> Result<Arc<Hypervisor>> {
        let read = async {
            match self.get(cx, &["hypervisors", name_or_id]).await? {
                Some(hypervisor) => Ok(Arc::new(hypervisor)),
                None => Err(self
                    .lacking(cx, "hypervisor connection", name_or_id, &["hypervisors"])
                    .await),
            }
        };
        self.hypervisors.get(cx, name_or_id.to_lowercase(), SHARED_FOR, read).await
    }

    pub async fn hypervisors_with_pools(&self, cx: &Cx) -> Result<Vec<Hypervisor>> {
        self.items(cx, &["hypervisorsAndResourcePools"]).await
    }

    pub async fn pool(
        &self,
        cx: &Cx,
        hypervisor: &str,
        name_or_id: &str,
    ) -> Result<Option<LivePool>> {
        let pool: Option<LivePool> =
            self.get(cx, &["hypervisors", hypervisor, "resourcePools", name_or_id]).await?;
        if pool.as_ref().is_some_and(|pool| pool.id.is_empty() || pool.name.is_empty()) {
            bail!("The service's reply for pool {name_or_id:?} has no id or name");
        }
        Ok(pool)
    }

    pub async fn existing_pool(
        &self,
        cx: &Cx,
        hypervisor: &str,
        name_or_id: &str,
    ) -> Result<LivePool> {
        match self.pool(cx, hypervisor, name_or_id).await? {
            Some(pool) => Ok(pool),
            None => Err(self
                .lacking(
                    cx,
                    "resource pool",
                    name_or_id,
                    &["hypervisors", hypervisor, "resourcePools"],
                )
                .await),
        }
    }

    /// Asks once for a new pool, and returns its job if it is still running.
    pub async fn start_create(
        &self,
        cx: &Cx,
        hypervisor: &str,
        body: &Value,
    ) -> Result<Option<Job>> {
        let route = ["hypervisors", hypervisor, "resourcePools"];
        let request = self.request(cx, Method::POST, &route).await?;
        job_of(&request.query("async", "true").json(body).send(cx).await?)
    }

    /// Starts a change to a pool, and returns its job if it is still running. After a lost reply
    /// it is sent again only if `is_done` stays false for a while.
    pub async fn start<F: Future<Output = Result<bool>>>(
        &self,
        cx: &Cx,
        method: Method,
        route: &[&str],
        body: Option<&Value>,
        is_done: impl Fn(Cx) -> F,
    ) -> Result<Option<Job>> {
        let is_delete = method == Method::DELETE;
        let mut request = self.request(cx, method, route).await?.query("async", "true");
        if let Some(body) = body {
            request = request.json(body);
        }
        let is_done = &is_done;
        let check = |finishing: Cx| async move {
            let mut wait = cx.waiter(LOST_REPLY_WAIT);
            while !is_done(finishing.clone()).await? {
                if wait
                    .again("looking for the effect of a request whose reply was lost")
                    .await
                    .is_err()
                {
                    return Ok(None);
                }
            }
            Ok(Some(()))
        };
        let written = request.send_checked(cx, check).await;
        let written =
            if is_delete { self.unless_gone(cx, route, written).await? } else { Some(written?) };
        match written {
            Some(Written::Replied(reply)) => job_of(&reply),
            Some(Written::Found(())) | None => Ok(None),
        }
    }

    /// What keeps the pool or connection at `object` from being deleted, if anything does. Each
    /// kind of blocker starts with `; `.
    pub async fn delete_blockers(&self, cx: &Cx, object: &[&str]) -> Result<Option<String>> {
        let route = [object, &["deletePreview"]].concat();
        let request = self.request(cx, Method::GET, &route).await?;
        let preview = self.read_as_job(cx, request).await;
        let preview: Option<Value> = self.unless_gone(cx, &route, preview).await?;
        let Some(preview) = preview.filter(|preview| preview["CanBeDeleted"] != true) else {
            return Ok(None);
        };
        let kinds = [
            ("TotalImpactedCatalogCount", "catalog count"),
            ("ImpactedCatalogs", "catalogs"),
            ("ImpactedImageDefinitions", "image definitions"),
            ("TaskReferences", "tasks"),
            ("ProvisioningSchemeReferences", "provisioning schemes"),
            ("HostsToBeDeleted", "hosts"),
            ("UnknownMachines", "unknown machines"),
        ];
        let blockers = kinds.iter().filter_map(|(member, kind)| {
            let value = preview[member].to_string();
            (!["null", "0", "[]", "{}"].contains(&value.as_str()))
                .then(|| format!("; {kind}: {value}"))
        });
        Ok(Some(blockers.collect()))
    }
}
