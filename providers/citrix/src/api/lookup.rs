//! Turns names into the paths that a pool's request needs.

use std::sync::Arc;
use std::time::Duration;

use interlock::wait::{Backoff, Interruption};
use interlock::{Cx, Error, Path, Result};
use interlock_http::Method;
use serde::Deserialize;

use super::{Api, Hypervisor, Node, SHARED_FOR, no_such};

/// How long something that was made moments ago may take to show in a listing.
const PATIENCE: Duration = Duration::from_secs(20);

/// One listing of a connection's tree.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Query {
    path: Option<String>,
    kind: Option<&'static str>,
}

impl Query {
    /// The children of `path` that are of `kind`.
    pub fn of_kind(path: &str, kind: &'static str) -> Self {
        Self { path: Some(path.to_owned()).filter(|path| !path.is_empty()), kind: Some(kind) }
    }

    /// All children of `path`. Outside the public clouds the service's filter times out.
    pub fn all(path: &str) -> Self {
        Self { path: Some(path.to_owned()), kind: None }
    }
}

#[derive(Deserialize)]
struct Listing {
    #[serde(default, rename = "Children")]
    children: Vec<Node>,
}

/// Look-ups on one connection. Pools share their listings.
pub struct Lookup<'a> {
    pub hypervisor: &'a Hypervisor,
    api: &'a Api,
    cx: &'a Cx,
    patience: Duration,
}

/// The names that a node answers to; the first is shown.
pub type Names = fn(&Node) -> Vec<&str>;

/// A choice among the children of a listing.
pub struct Wanted<'a> {
    /// The `ResourceType`.
    pub kind: &'static str,
    /// What users call it.
    pub noun: &'static str,
    pub names: Vec<&'a str>,
    pub names_of: Names,
    /// The attribute that gives the names.
    pub at: Path,
}

impl<'a> Wanted<'a> {
    pub fn new(
        kind: &'static str,
        noun: &'static str,
        names: impl IntoIterator<Item = &'a String>,
        at: impl Into<Path>,
    ) -> Self {
        let names = names.into_iter().map(String::as_str).collect();
        Self { kind, noun, names, names_of: |node| vec![&node.name], at: at.into() }
    }

    pub fn known_as(self, names_of: Names) -> Self {
        Self { names_of, ..self }
    }

    /// An exact name wins; otherwise one that differs in case alone, if it is the only such.
    fn pick<'n>(&self, nodes: &[&'n Node], name: &str) -> Result<Vec<&'n Node>> {
        let matching = |is_same: &dyn Fn(&str) -> bool| -> Vec<&'n Node> {
            nodes
                .iter()
                .copied()
                .filter(|node| (self.names_of)(node).into_iter().any(is_same))
                .collect()
        };
        let exact = matching(&|known| known == name);
        if !exact.is_empty() {
            return Ok(exact);
        }
        let lower = name.to_lowercase();
        let loose = matching(&|known| known.to_lowercase() == lower);
        match loose.iter().find(|node| node.name != loose[0].name) {
            Some(other) => Err(Error::new(format!(
                "The {} {name:?} could be {:?} or {:?}",
                self.noun, loose[0].name, other.name
            ))
            .hint("Write it in the right case.")
            .at(self.at.clone())),
            None => Ok(loose),
        }
    }
}

impl<'a> Lookup<'a> {
    pub fn new(api: &'a Api, hypervisor: &'a Hypervisor, cx: &'a Cx) -> Self {
        Self { hypervisor, api, cx, patience: PATIENCE }
    }

    /// For explaining a failure, when the waiting has been done.
    pub fn impatient(&self) -> Self {
        Self { patience: Duration::ZERO, ..*self }
    }

    pub async fn list(&self, query: &Query, fresh: bool) -> Result<Arc<Vec<Node>>> {
        let (api, cx, id) = (self.api, self.cx, &self.hypervisor.id);
        let read = async {
            let request =
                api.request(cx, Method::GET, &["hypervisors", id, "allResources"]).await?;
            let given = [("path", query.path.as_deref()), ("type", query.kind)];
            let given = given.into_iter().filter_map(|(name, value)| Some((name, value?)));
            let request = given.fold(request.query("children", "1"), |request, (name, value)| {
                request.query(name, value)
            });
            let listing: Listing =
                api.read_as_job(cx, request.query("noCache", &fresh.to_string())).await?;
            Ok(Arc::new(listing.children))
        };
        let key = (id.clone(), query.clone());
        if fresh {
            api.listings.fresh(cx, key, SHARED_FOR, read).await
        } else {
            api.listings.get(cx, key, SHARED_FOR, read).await
        }
    }

    /// The wanted nodes in the service's order, each with the index of its name. A listing that
    /// fails is never taken for one that lacks a name.
    pub async fn indexed(&self, query: &Query, wanted: &Wanted<'_>) -> Result<Vec<(usize, Node)>> {
        let pace = Backoff::new(Duration::from_secs(2), Duration::from_secs(8));
        let mut wait = self.cx.waiter(self.patience).paced(pace);
        let mut fresh = false;
        loop {
            let is_retry = std::mem::replace(&mut fresh, true);
            let listing = match self.list(query, is_retry).await {
                Err(error) if is_retry || error.find::<Interruption>().is_some() => {
                    let place = query
                        .path
                        .as_deref()
                        .filter(|path| !path.is_empty())
                        .unwrap_or("the connection");
                    return Err(
                        error.context(format!("Cannot look up the {} in {place}", wanted.noun))
                    );
                }
                Err(_) => continue,
                Ok(listing) => listing,
            };
            let is_of_kind = |node: &&Node| {
                query.kind.is_some() || node.resource_type.eq_ignore_ascii_case(wanted.kind)
            };
            let nodes: Vec<&Node> = listing.iter().filter(is_of_kind).collect();
            let picks = wanted
                .names
                .iter()
                .map(|name| wanted.pick(&nodes, name))
                .collect::<Result<Vec<_>>>()?;
            let missing = wanted.names.iter().zip(&picks).filter(|(_, pick)| pick.is_empty());
            let missing: Vec<String> = missing.map(|(name, _)| format!("{name:?}")).collect();
            if missing.is_empty() {
                let index_of = |node: &Node| {
                    picks.iter().position(|pick| pick.iter().any(|p| std::ptr::eq(*p, node)))
                };
                return Ok(nodes
                    .into_iter()
                    .filter_map(|node| Some((index_of(node)?, node.clone())))
                    .collect());
            }
            if is_retry
                && wait
                    .again(format!("no {} {} yet", wanted.noun, missing.join(", ")))
                    .await
                    .is_err()
            {
                self.cx.check()?;
                let known = nodes
                    .iter()
                    .filter_map(|node| Some(format!("{:?}", (wanted.names_of)(node).first()?)));
                return Err(no_such(wanted.noun, &missing.join(" or "), known.collect())
                    .at(wanted.at.clone()));
            }
        }
    }

    pub async fn many(&self, query: Query, wanted: Wanted<'_>) -> Result<Vec<Node>> {
        Ok(self.indexed(&query, &wanted).await?.into_iter().map(|(_, node)| node).collect())
    }

    pub async fn one(&self, query: Query, wanted: Wanted<'_>) -> Result<Node> {
        self.many(query, wanted)
            .await?
            .into_iter()
            .next()
            .ok_or_else(|| Error::new("Provider bug: no name to look up"))
    }

    /// For a path that was put together from names and then failed: the error of the first of
    /// them that does not exist, or else `failure` itself.
    pub async fn explain(&self, failure: Error, steps: Vec<(Query, Wanted<'_>)>) -> Error {
        for (query, wanted) in steps {
            match self.impatient().one(query, wanted).await {
                Err(missing) if !missing.path().steps().is_empty() => return missing,
                Err(_) => break,
                Ok(_) => {}
            }
        }
        failure
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_exact_name_wins_and_another_case_must_be_unique() {
        let nodes =
            ["Fast", "fast", "Bulk"].map(|name| Node { name: name.into(), ..Node::default() });
        let wanted = Wanted::new("Storage", "storage", [], Path::root());
        let pick = |name| {
            let picked = wanted.pick(&nodes.each_ref(), name).map_err(|error| error.to_string())?;
            Ok::<_, String>(picked.iter().map(|node| node.name.as_str()).collect::<Vec<_>>())
        };
        assert_eq!((pick("Fast"), pick("bulk")), (Ok(vec!["Fast"]), Ok(vec!["Bulk"])));
        assert!(pick("FAST").unwrap_err().contains("could be \"Fast\" or \"fast\""));
    }
}
