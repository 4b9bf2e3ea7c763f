//! A stand-in for the service, on loopback. It shares no types with the provider.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::Result;
use axum::extract::{Path, Request, State};
use axum::http::StatusCode;
use axum::middleware::{Next, from_fn};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use axum::{Json, Router};
use interlock::Guarded;
use serde_json::{Value, json};
use tokio::net::TcpListener;
use tokio::runtime::Runtime;

pub const TOKEN: &str = "the-token-of-the-mock";

#[derive(Default)]
pub struct Store {
    /// By id.
    pub items: BTreeMap<String, Value>,
    /// Carry out the next create, and answer it with a 502.
    pub loses_a_reply: bool,
    /// Let pending items fail instead of becoming ready.
    pub fails_set_up: bool,
    /// Keep pending items pending.
    pub stalls: bool,
    made: usize,
}

type Shared = Arc<Guarded<Store>>;
type Reply = Result<Json<Value>, (StatusCode, Json<Value>)>;

/// Serves until it is dropped.
pub struct Mock {
    pub url: String,
    pub store: Shared,
    _runtime: Runtime,
}

impl Mock {
    pub fn start() -> Result<Self> {
        let runtime = Runtime::new()?;
        let store = Shared::default();
        let listener = runtime.block_on(TcpListener::bind("127.0.0.1:0"))?;
        let url = format!("http://{}", listener.local_addr()?);
        let routes = Router::new()
            .route("/items", get(list).post(create))
            .route("/items/{id}", get(read).put(update).delete(delete))
            .fallback(async || error(StatusCode::NOT_FOUND, "no such route"))
            .layer(from_fn(authorise))
            .with_state(Arc::clone(&store));
        runtime.spawn(axum::serve(listener, routes).into_future());
        Ok(Self { url, store, _runtime: runtime })
    }

    /// Each item, as `id name: description`.
    pub fn items(&self) -> Vec<String> {
        let text = |item: &Value, key: &str| item[key].as_str().unwrap_or_default().to_owned();
        let line =
            |(id, item)| format!("{id} {}: {}", text(item, "name"), text(item, "description"));
        self.store.with(|store| store.items.clone()).iter().map(line).collect()
    }
}

fn error(status: StatusCode, message: &str) -> (StatusCode, Json<Value>) {
    (status, Json(json!({ "error": message })))
}

fn missing() -> (StatusCode, Json<Value>) {
    error(StatusCode::NOT_FOUND, "no such item")
}

async fn authorise(request: Request, next: Next) -> Response {
    match request.headers().get("authorization") {
        Some(given) if *given == format!("Bearer {TOKEN}") => next.run(request).await,
        _ => error(StatusCode::UNAUTHORIZED, "unknown token").into_response(),
    }
}

async fn list(store: State<Shared>) -> Json<Value> {
    Json(store.with(|store| store.items.values().cloned().collect()))
}

async fn create(store: State<Shared>, Json(mut item): Json<Value>) -> Reply {
    store.with(|store| {
        if store.items.values().any(|other| other["name"] == item["name"]) {
            return Err(error(StatusCode::CONFLICT, "the name is taken"));
        }
        store.made += 1;
        let id = format!("item-{}", store.made);
        (item["id"], item["status"]) = (json!(id), json!("pending"));
        let item = store.items.entry(id).or_insert(item);
        if std::mem::take(&mut store.loses_a_reply) {
            return Err(error(StatusCode::BAD_GATEWAY, "the reply was lost"));
        }
        Ok(Json(item.clone()))
    })
}

/// A new item is pending for one read.
async fn read(store: State<Shared>, Path(id): Path<String>) -> Reply {
    store.with(|store| {
        let item = store.items.get_mut(&id).ok_or_else(missing)?;
        let reply = Json(item.clone());
        if item["status"] == "pending" && !store.stalls {
            item["status"] = json!(if store.fails_set_up { "failed" } else { "ready" });
        }
        Ok(reply)
    })
}

async fn update(store: State<Shared>, Path(id): Path<String>, Json(new): Json<Value>) -> Reply {
    store.with(|store| {
        let item = store.items.get_mut(&id).ok_or_else(missing)?;
        (item["description"], item["tag"]) = (new["description"].clone(), new["tag"].clone());
        Ok(Json(item.clone()))
    })
}

async fn delete(store: State<Shared>, Path(id): Path<String>) -> Reply {
    store.with(|store| store.items.remove(&id)).map(Json).ok_or_else(missing)
}
