//! A server for the CLIs' `http` backend, without locks.

use std::collections::HashMap;
use std::sync::Arc;

use anyhow::Result;
use parking_lot::Mutex;

use crate::{Reply, Server};

/// Keeps states by name, apart from any working folder.
pub struct StateBackend {
    server: Server,
    states: Arc<Mutex<HashMap<String, String>>>,
}

impl StateBackend {
    /// A backend with no states.
    pub fn start() -> Result<Self> {
        let states = Arc::<Mutex<HashMap<String, String>>>::default();
        let served = Arc::clone(&states);
        let server = Server::start(None, move |request| {
            let (mut states, name) = (served.lock(), request.path.trim_start_matches('/'));
            let reply = match (request.method.as_str(), states.get(name)) {
                ("GET", Some(state)) => Reply::text(200, state),
                ("GET", None) => Reply::status(404),
                ("POST", _) => {
                    states.insert(name.to_owned(), request.body);
                    Reply::status(200)
                }
                _ => Reply::status(405),
            };
            async { reply }
        })?;
        Ok(Self { server, states })
    }

    /// The HCL that keeps a workspace's state here under `name`.
    pub fn block(&self, name: &str) -> String {
        let address = format!("{}/{name}", self.server.url());
        format!("terraform {{\n  backend \"http\" {{\n    address = \"{address}\"\n  }}\n}}\n")
    }

    /// The state called `name`; empty if there is none.
    pub fn state(&self, name: &str) -> String {
        self.states.lock().get(name).cloned().unwrap_or_default()
    }

    /// Puts `state` in its place, as a restore from a backup would.
    pub fn restore(&self, name: &str, state: String) {
        self.states.lock().insert(name.to_owned(), state);
    }
}
