//! One list call that serves all the clusters that wait in a provisioner. The more of them there
//! are, the more often the list is read, at half the calls that their own polls would take.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use interlock::{Cx, Flights, Guarded, Result};
use serde_json::Value;

use super::{Api, ClusterName};
use crate::free_form::text;

/// The pause between the polls of a cluster that waits alone.
pub const OWN_INTERVAL: Duration = Duration::from_secs(5);
const SHORTEST_INTERVAL: Duration = Duration::from_millis(500);
/// How long a cluster counts as waiting after it last asked. Without this margin, the last
/// clusters of a batch would be polled more slowly just as they become ready.
const WAITING_MARGIN: Duration = Duration::from_secs(10);

/// A management cluster and a provisioner.
type Key = [String; 2];

#[derive(Default)]
pub struct Overviews {
    demand: Guarded<HashMap<Key, Demand>>,
    /// The overviews by cluster name.
    lists: Flights<Key, Arc<HashMap<String, Value>>>,
}

#[derive(Default)]
struct Demand {
    /// When each cluster last asked.
    waiting: HashMap<String, Instant>,
    /// How many calls the last list took.
    pages: usize,
}

pub enum Shared {
    /// The cluster's overview, from a recent list.
    Listed(Value),
    /// Too few clusters are waiting for a list to save calls.
    NotWorthwhile,
    /// The list failed, or has no phase for the cluster.
    Unavailable,
}

/// How old a list may be. `None` if it would be older than each cluster's own polls.
fn interval(waiting: usize, pages: usize) -> Option<Duration> {
    let share = 2.0 * pages.max(1) as f64 / waiting.max(1) as f64;
    if share >= 1.0 {
        return None;
    }
    Some(OWN_INTERVAL.mul_f64(share).max(SHORTEST_INTERVAL))
}

impl Api {
    /// Counts `cluster` as waiting, and looks it up in its provisioner's list. This fails only if
    /// the call is interrupted.
    pub async fn shared_overview(&self, cx: &Cx, cluster: ClusterName<'_>) -> Result<Shared> {
        let key = [cluster.management_cluster, cluster.provisioner].map(str::to_owned);
        let max_age = self.overviews.demand.with(|all| {
            let demand = all.entry(key.clone()).or_default();
            let now = Instant::now();
            demand.waiting.insert(cluster.name.to_owned(), now);
            demand.waiting.retain(|_, asked| now.duration_since(*asked) < WAITING_MARGIN);
            interval(demand.waiting.len(), demand.pages)
        });
        let Some(max_age) = max_age else { return Ok(Shared::NotWorthwhile) };
        let read = self.list_overviews(cx, cluster, &key);
        let listed = self.overviews.lists.get(cx, key.clone(), max_age, read).await?;
        match listed.get(cluster.name) {
            Some(view) if view["status"]["phase"].is_string() => Ok(Shared::Listed(view.clone())),
            _ => Ok(Shared::Unavailable),
        }
    }

    /// A failure gives an empty list, which sends every cluster back to its own polls.
    async fn list_overviews(
        &self,
        cx: &Cx,
        cluster: ClusterName<'_>,
        key: &Key,
    ) -> Result<Arc<HashMap<String, Value>>> {
        let mut scope = vec![("searchScope.name".to_owned(), "*".to_owned())];
        scope.extend(cluster.overview().search_scope());
        let mut by_name = HashMap::new();
        if let Ok(list) = self.all(&cx.with_timeout(OWN_INTERVAL), &["clusters"], &scope).await {
            self.overviews
                .demand
                .with(|all| all.entry(key.clone()).or_default().pages = list.pages);
            for view in list.items {
                let names = &view["fullName"];
                if names["managementClusterName"] == cluster.management_cluster
                    && names["provisionerName"] == cluster.provisioner
                {
                    by_name.insert(text(&names["name"]), view);
                }
            }
        }
        cx.check()?;
        Ok(Arc::new(by_name))
    }
}

#[test]
fn a_list_never_takes_more_than_half_the_calls_of_separate_polls() {
    assert_eq!(interval(40, 1), Some(SHORTEST_INTERVAL));
    assert_eq!(interval(4, 1), Some(OWN_INTERVAL / 2));
    assert_eq!([interval(1, 0), interval(2, 1), interval(40, 20)], [None; 3]);
    for waiting in 1..200 {
        for pages in 1..20 {
            let Some(interval) = interval(waiting, pages) else { continue };
            let calls = pages as f64 * OWN_INTERVAL.div_duration_f64(interval);
            assert!(calls < waiting as f64 / 2.0 + 0.001, "{waiting} clusters, {pages} pages");
        }
    }
}
