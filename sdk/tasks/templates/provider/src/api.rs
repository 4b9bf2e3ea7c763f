//! The service's routes.

use interlock::{Cx, Result};
use interlock_http::{Client, Reply};
use serde::{Deserialize, Serialize};

/// What the service takes for an item.
#[derive(Serialize)]
pub struct Wanted<'a> {
    pub name: &'a str,
    pub description: &'a str,
    /// Any free text that the service keeps with an item will do for the stamp.
    pub tag: String,
}

/// An item as the service has it.
#[derive(Deserialize)]
pub struct Live {
    pub id: String,
    pub name: String,
    pub description: String,
    pub tag: Option<String>,
    pub status: String,
}

pub struct Api(pub Client);

impl Api {
    pub async fn create(&self, cx: &Cx, item: &Wanted<'_>) -> Result<Live> {
        self.0.post(&["items"]).json(item).send(cx).await?.json()
    }

    pub async fn find(&self, cx: &Cx, name: &str) -> Result<Option<Live>> {
        let items: Vec<Live> = self.0.get(&["items"]).query("name", name).send(cx).await?.json()?;
        Ok(items.into_iter().find(|item| item.name == name))
    }

    pub async fn list(&self, cx: &Cx) -> Result<Vec<Live>> {
        self.0.get(&["items"]).send(cx).await?.json()
    }

    pub async fn get(&self, cx: &Cx, id: &str) -> Result<Option<Live>> {
        let reply = self.0.get(&["items", id]).send(cx).await;
        self.0.unless_gone(reply, is_gone)?.map(|reply| reply.json()).transpose()
    }

    pub async fn update(&self, cx: &Cx, id: &str, item: &Wanted<'_>) -> Result<Live> {
        self.0.put(&["items", id]).json(item).idempotent().send(cx).await?.json()
    }

    pub async fn delete(&self, cx: &Cx, id: &str) -> Result<()> {
        let reply = self.0.delete(&["items", id]).idempotent().send(cx).await;
        self.0.deleted(reply, is_gone)
    }
}

/// A bare 404 may come from a proxy or a wrong `endpoint`, and must not drop an item from state.
fn is_gone(reply: &Reply) -> bool {
    reply.status() == 404 && reply.member("error") == "no such item"
}
