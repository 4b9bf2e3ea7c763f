//! Finds the site, and with it the prefix of every other route.

use std::sync::Arc;
use std::time::Duration;

use interlock::wait::Backoff;
use interlock::{Cx, Effect, Error, Result, ResultExt};
use interlock_http::{Failure, Method, Reply};
use serde_json::Value;

use super::{Api, DORMANT};

const GATEWAY: [&str; 2] = ["cvad", "manage"];
const DIRECT: [&str; 3] = ["citrix", "orchestration", "api"];
/// Where controllers from before the API's release serve it.
const PREVIEW: [&str; 4] = ["citrix", "orchestration", "api", "techpreview"];
const WAKING_LIMIT: Duration = Duration::from_secs(20 * 60);

#[derive(Clone, Copy, PartialEq)]
pub enum Routing {
    /// Through the cloud's API gateway, which finds the site by a header.
    Gateway,
    Direct,
}

pub struct Site {
    pub id: String,
    pub prefix: Vec<String>,
    /// The route of the site itself, which is not below `prefix`.
    route: Vec<String>,
}

impl Api {
    pub(super) async fn site(&self, cx: &Cx) -> Result<Arc<Site>> {
        let found = async {
            self.find_site(cx).await.map_err(Failure::detach).context("Cannot find the DaaS site")
        };
        self.site.once(cx, (), found).await
    }

    async fn find_site(&self, cx: &Cx) -> Result<Arc<Site>> {
        let (root, reply) = match self.routing {
            Routing::Gateway => (&GATEWAY[..], self.me(cx, &GATEWAY).await?),
            Routing::Direct => {
                match Failure::absent_if(self.me(cx, &DIRECT).await, |reply| reply.status() == 404)?
                {
                    Some(reply) => (&DIRECT[..], reply),
                    None => (&PREVIEW[..], self.me(cx, &PREVIEW).await?),
                }
            }
        };
        let me: Value = reply.json()?;
        let id = me["Customers"][0]["Sites"][0]["Id"].as_str().ok_or_else(|| {
            Error::new("These credentials have access to no site")
                .hint("Give the API client or user a DaaS role.")
        })?;
        let below_root = |rest: &[&str]| root.iter().chain(rest).map(|it| it.to_string()).collect();
        let (prefix, route) = match self.routing {
            Routing::Gateway => (below_root(&[]), below_root(&["Sites", id])),
            Routing::Direct => {
                (below_root(&[&self.customer, id]), below_root(&[&self.customer, "Sites", id]))
            }
        };
        Ok(Arc::new(Site { id: id.to_owned(), prefix, route }))
    }

    /// The version of the site's orchestration API, if it gives one.
    pub async fn version(&self, cx: &Cx) -> Result<Option<u64>> {
        let read = async {
            let site = self.site(cx).await?;
            let route: Vec<&str> = site.route.iter().map(String::as_str).collect();
            let served: Value = self.traced(Method::GET, &route)?.send(cx).await?.json()?;
            // The misspelling is the service's.
            Ok(served["OrchestationApiVersion"].as_u64())
        };
        self.version.once(cx, (), read).await
    }

    /// Asks who we are, waking the site if it is dormant.
    async fn me(&self, cx: &Cx, root: &[&str]) -> Result<Reply> {
        let route = [root, &["me"]].concat();
        let mut wait = cx
            .waiter(WAKING_LIMIT)
            .paced(Backoff::new(Duration::from_secs(1), Duration::from_secs(30)));
        let mut woken = false;
        loop {
            let sent = self.traced(Method::GET, &route)?.send(cx).await;
            match Failure::absent_if(sent, |reply| reply.status() == DORMANT) {
                Ok(Some(reply)) => return Ok(reply),
                Ok(None) => {}
                // A site that is starting may fail in any way.
                Err(error) if woken && error.effect() == Effect::Transient => {
                    wait.again(format!("the site is being woken: {}", error.summary())).await?;
                    continue;
                }
                Err(error) => return Err(error),
            }
            if !std::mem::replace(&mut woken, true) {
                let request = self.traced(
                    Method::POST,
                    &["resourceprovider", &self.customer, "site", "activation"],
                )?;
                let woke = request.query("customerId", &self.customer).idempotent().send(cx).await;
                woke.map_err(Failure::detach).context("Cannot wake the dormant site")?;
            }
            wait.again("the site is dormant, and is being woken").await?;
        }
    }
}
