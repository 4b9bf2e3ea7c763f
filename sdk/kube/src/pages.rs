//! Listing the objects of a kind, a page at a time.

use std::time::Duration;

use interlock::{Cx, Result};
use serde::Deserialize;
use serde_json::Value;

use crate::request::RETRY_LIMIT;
use crate::{Cluster, Kind, api_route};

const PAGE_SIZE: usize = 250;
/// A CRD can take a megabyte, and a reply is held whole.
const DEFINITIONS_PAGE_SIZE: usize = 25;

/// A list that is being read.
pub struct Pages<'a> {
    cluster: &'a Cluster,
    kind: &'a Kind,
    namespace: Option<&'a str>,
    selector: &'a str,
    /// Where the next page starts, or `None` after the last.
    token: Option<String>,
    retry_limit: Duration,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Page {
    api_version: String,
    kind: String,
    metadata: Value,
    items: Option<Vec<Value>>,
}

impl<'a> Pages<'a> {
    /// The objects whose labels match `selector`, in one namespace or else in all.
    pub fn new(
        cluster: &'a Cluster,
        kind: &'a Kind,
        namespace: Option<&'a str>,
        selector: &'a str,
    ) -> Self {
        Self {
            cluster,
            kind,
            namespace,
            selector,
            token: Some(String::new()),
            retry_limit: RETRY_LIMIT,
        }
    }

    /// See [`Request::retry_limit`](crate::Request::retry_limit).
    #[must_use]
    pub fn retry_limit(self, retry_limit: Duration) -> Self {
        Self { retry_limit, ..self }
    }

    /// The next objects, each as a GET would give it. `None` after the last page.
    pub async fn next(&mut self, cx: &Cx) -> Result<Option<Vec<Value>>> {
        let Some(token) = self.token.take() else { return Ok(None) };
        let Kind { group, version, resource, .. } = self.kind;
        let route = match self.namespace {
            Some(namespace) => self.kind.collection(namespace),
            None => [api_route(group, version), vec![resource]].concat(),
        };
        let is_large = resource == "customresourcedefinitions";
        let size = if is_large { DEFINITIONS_PAGE_SIZE } else { PAGE_SIZE };
        let mut request = self.cluster.get(&route).query("limit", &size.to_string());
        for (name, value) in [("labelSelector", self.selector), ("continue", &token)] {
            if !value.is_empty() {
                request = request.query(name, value);
            }
        }
        let page: Page = request.retry_limit(self.retry_limit).send(cx).await?.json()?;
        let token = page.metadata["continue"].as_str().filter(|token| !token.is_empty());
        self.token = token.map(str::to_owned);

        let mut items = page.items.unwrap_or_default();
        items.retain(Value::is_object);
        for item in &mut items {
            item["apiVersion"] = page.api_version.as_str().into();
            item["kind"] = page.kind.strip_suffix("List").unwrap_or(&page.kind).into();
        }
        Ok(Some(items))
    }
}
