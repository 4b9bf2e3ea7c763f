//! Collections, read to their end.

use std::collections::HashSet;

use interlock::{Cx, Result, bail};
use interlock_http::Method;
use serde_json::{Map, Value};

use super::{Address, Api, ClusterName, incomplete_reply};
use crate::free_form::{list, text};

const MAX_PAGES: usize = 1000;
const TOTAL: &str = "totalCount";

pub(super) struct List {
    pub items: Vec<Value>,
    /// How many calls it took.
    pub pages: usize,
}

struct Page {
    items: Vec<Value>,
    /// The size of the whole collection. The service leaves out a zero.
    total: usize,
}

impl Page {
    /// The items are in the one array, which is named after their kind and left out when empty.
    fn read(mut body: Map<String, Value>) -> Option<Self> {
        let total = match body.remove(TOTAL) {
            None => 0,
            Some(Value::String(digits)) => digits.parse().ok()?,
            Some(number) => number.as_u64()?.try_into().ok()?,
        };
        let items = match body.values().find(|member| member.is_array()) {
            Some(items) => list(items).to_vec(),
            None if body.values().all(Value::is_null) => Vec::new(),
            None => return None,
        };
        Some(Self { items, total })
    }
}

impl Api {
    /// Every item or an error, since an item that is left out would count as gone.
    pub(super) async fn all(
        &self,
        cx: &Cx,
        route: &[&str],
        scope: &[(String, String)],
    ) -> Result<List> {
        let incomplete = || incomplete_reply(format!("a part of the list {}", route.join("/")));
        let mut items: Vec<Value> = Vec::new();
        let mut total = 0;
        for pages in 1..=MAX_PAGES {
            let mut request = self.request(Method::GET, route.iter().copied(), scope)?;
            if !items.is_empty() {
                request = request.query("pagination.offset", &items.len().to_string());
            }
            let reply = request.query("includeTotalCount", "true").confidential().send(cx).await?;
            let page = Page::read(reply.json()?).ok_or_else(incomplete)?;
            if !page.items.iter().all(|item| item["fullName"]["name"].is_string()) {
                return Err(incomplete());
            }
            if !items.is_empty() && page.total != total {
                // The collection has changed, and the offsets with it.
                items.clear();
                continue;
            }
            total = page.total;
            let is_last = page.items.is_empty();
            items.extend(page.items);
            let distinct: HashSet<&Value> = items.iter().map(|item| &item["fullName"]).collect();
            if distinct.len() < items.len() || (is_last && items.len() < total) {
                return Err(incomplete());
            }
            if items.len() >= total {
                return Ok(List { items, pages });
            }
        }
        bail!("The list of {} has more than {MAX_PAGES} pages", route.join("/"))
    }

    /// The names of all the objects in the collection that `address` is in.
    pub async fn names_beside(&self, cx: &Cx, address: &Address) -> Result<Vec<String>> {
        let route: Vec<&str> = address.collection.iter().map(String::as_str).collect();
        let items = self.all(cx, &route, &address.search_scope()).await?.items;
        Ok(items.iter().map(|item| text(&item["fullName"]["name"])).collect())
    }

    /// The entry of a feature, if it is on. A GET of its route is a list of at most one.
    pub async fn feature(&self, cx: &Cx, address: &Address) -> Result<Option<Value>> {
        let route = address.collection.iter().map(String::as_str);
        let reply = self.request(Method::GET, route, &address.search_scope())?.send(cx).await?;
        match Page::read(reply.json()?) {
            Some(page) if page.items.len() >= page.total => Ok(page.items.into_iter().next()),
            _ => Err(incomplete_reply(address.describe())),
        }
    }

    /// Whether the object's collection has one of its name.
    pub(super) async fn is_listed(&self, cx: &Cx, address: &Address) -> Result<bool> {
        let Some(name) = &address.name else {
            return Ok(self.feature(cx, address).await?.is_some());
        };
        let mut scope = vec![("searchScope.name".to_owned(), name.clone())];
        scope.extend(address.search_scope());
        let route: Vec<&str> = address.collection.iter().map(String::as_str).collect();
        let items = self.all(cx, &route, &scope).await?.items;
        Ok(items.iter().any(|item| item["fullName"]["name"] == *name))
    }

    /// `None` if the service says that there is no such cluster.
    pub async fn pools(&self, cx: &Cx, cluster: ClusterName<'_>) -> Result<Option<Vec<Value>>> {
        let collection = cluster.pool("").collection;
        let route: Vec<&str> = collection.iter().map(String::as_str).collect();
        let listed = self.all(cx, &route, &[]).await.map(|list| list.items);
        self.http.unless_gone(listed, |reply| reply.grpc_lacks(&[cluster.name]))
    }

    /// The classes of the provisioner that are called `class.name`, or all if that is empty.
    pub async fn classes(&self, cx: &Cx, class: ClusterName<'_>) -> Result<Vec<Value>> {
        let scope = [("searchScope.name".to_owned(), class.name.to_owned())];
        let scope = if class.name.is_empty() { &[] } else { &scope[..] };
        let route = [&class.provisioner_route()[..], &["clusterclasses"]].concat();
        Ok(self.all(cx, &route, scope).await?.items)
    }
}
