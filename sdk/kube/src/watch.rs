//! Following one object through every state that it has, however briefly.

use interlock::{Cx, Result, ResultExt};
use serde::Deserialize;
use serde_json::Value;

use crate::{Cluster, Kind, Request, Status};

/// Short, because a proxy that buffers replies passes a watch on only when it ends.
const WATCH_SECONDS: &str = "5";

/// What became of a watched object.
#[derive(Debug)]
pub enum Change {
    /// It exists in this state.
    Exists(Value),
    /// It is gone. This was its last state, if that is known.
    Deleted(Option<Value>),
}

/// The changes to one object. Credentials that may not watch poll instead.
pub struct Watch<'a> {
    cluster: &'a Cluster,
    kind: &'a Kind,
    namespace: &'a str,
    name: &'a str,
    position: Position,
}

enum Position {
    After {
        resource_version: String,
    },
    /// The server no longer has the changes since the last one that was seen.
    Expired,
    Forbidden,
}

#[derive(Deserialize)]
struct Event {
    #[serde(rename = "type")]
    kind: String,
    object: Value,
}

#[derive(Deserialize)]
struct List {
    metadata: Value,
    items: Vec<Value>,
}

impl<'a> Watch<'a> {
    /// Starts after the state `live`.
    pub fn after(cluster: &'a Cluster, kind: &'a Kind, live: &'a Value) -> Self {
        let metadata = &live["metadata"];
        Self {
            cluster,
            kind,
            namespace: metadata["namespace"].as_str().unwrap_or_default(),
            name: metadata["name"].as_str().unwrap_or_default(),
            position: Position::after(metadata),
        }
    }

    /// The next changes, in order. There are none if nothing happens for a few seconds.
    pub async fn next(&mut self, cx: &Cx) -> Result<Vec<Change>> {
        let changes = match &self.position {
            Position::After { resource_version } => self.watch(cx, resource_version.clone()).await,
            Position::Expired => self.list(cx).await,
            Position::Forbidden => return self.get(cx).await,
        };
        let Err(error) = &changes else { return changes };
        self.position = match Status::of(error).map(|status| status.code) {
            Some(403 | 405) => Position::Forbidden,
            Some(410) => Position::Expired,
            _ => return changes,
        };
        Ok(Vec::new())
    }

    /// Whether [`next`](Self::next) answers at once, so that the caller must pace it.
    pub fn is_polling(&self) -> bool {
        matches!(self.position, Position::Forbidden)
    }

    async fn watch(&mut self, cx: &Cx, resource_version: String) -> Result<Vec<Change>> {
        let request = self
            .selection()
            .query("watch", "true")
            .query("resourceVersion", &resource_version)
            .query("timeoutSeconds", WATCH_SECONDS);
        let reply = request.first_lines().send(cx).await?;
        let mut changes = Vec::new();
        for event in serde_json::Deserializer::from_slice(reply.bytes()).into_iter::<Event>() {
            let event = match event {
                Ok(event) => event,
                // The next watch repeats an event that was cut off.
                Err(error) if error.is_eof() => break,
                Err(error) => return Err(error).context("The reply to a watch is not an event"),
            };
            if event.kind == "ERROR" {
                self.position = Position::Expired;
                break;
            }
            self.position = Position::after(&event.object["metadata"]);
            match event.kind.as_str() {
                "ADDED" | "MODIFIED" => changes.push(Change::Exists(event.object)),
                "DELETED" => changes.push(Change::Deleted(Some(event.object))),
                _ => {}
            }
        }
        Ok(changes)
    }

    async fn list(&mut self, cx: &Cx) -> Result<Vec<Change>> {
        let mut list: List = self.selection().send(cx).await?.json()?;
        self.position = Position::after(&list.metadata);
        Ok(vec![list.items.pop().map_or(Change::Deleted(None), Change::Exists)])
    }

    async fn get(&self, cx: &Cx) -> Result<Vec<Change>> {
        match self.cluster.get(&self.kind.object(self.namespace, self.name)).send(cx).await {
            Err(error) if Status::of(&error).is_some_and(|status| status.is_missing(self.name)) => {
                Ok(vec![Change::Deleted(None)])
            }
            reply => Ok(vec![Change::Exists(reply?.json()?)]),
        }
    }

    fn selection(&self) -> Request<'a> {
        let name = self.name.replace('\\', r"\\").replace(',', r"\,").replace('=', r"\=");
        let request = self.cluster.get(&self.kind.collection(self.namespace));
        request.query("fieldSelector", &format!("metadata.name={name}"))
    }
}

impl Position {
    fn after(metadata: &Value) -> Self {
        match metadata["resourceVersion"].as_str() {
            Some(version) => Self::After { resource_version: version.to_owned() },
            None => Self::Expired,
        }
    }
}
