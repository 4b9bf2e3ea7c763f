//! Sends the script's requests, and notes the replies without what no two runs share.

use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use interlock_services::argocd::Server;
use interlock_services::{Reply, Rest};
use interlock_sim::argocd::{Argocd, CLUSTER_CA, CLUSTER_TOKEN, CLUSTER_URL, GIT_URL};
use interlock_test::poll_until;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

/// The real garbage collector takes up to 30 seconds to notice a new kind.
const PATIENCE: Duration = Duration::from_secs(45);
const VOLATILE: [&str; 3] = ["uid", "resourceVersion", "generation"];

pub struct Session {
    api: Rest,
    /// The simulator's ports and credentials, which the script uses, and the real server's.
    spellings: Vec<(String, String)>,
    pub exchanges: Vec<Value>,
}

impl Session {
    pub fn simulated(argocd: &Argocd) -> Result<Self> {
        let api = Rest::new(&argocd.url(), None)?.bearer(&argocd.session("admin")?);
        Ok(Self { api, spellings: Vec::new(), exchanges: Vec::new() })
    }

    pub fn real(server: &Server) -> Self {
        let (_, token, authority) = server.spare_cluster();
        let mut spellings = vec![
            (CLUSTER_TOKEN.to_owned(), token.to_owned()),
            (BASE64_STANDARD.encode(CLUSTER_CA), BASE64_STANDARD.encode(authority)),
        ];
        for (ours, theirs) in [(GIT_URL, server.git_url()), (CLUSTER_URL, server.kube().url())] {
            for colon in [":", "%3A"] {
                spellings
                    .push((format!("{colon}{}", port(ours)), format!("{colon}{}", port(&theirs))));
            }
        }
        Self { api: server.api().clone(), spellings, exchanges: Vec::new() }
    }

    /// Makes a request such as `GET clusters`. What a controller may be changing is not noted.
    pub fn call(&mut self, note: &str, request: &str, body: Value) -> Result<()> {
        let mut reply = self.send(request, &body)?;
        let changing: &[&str] = if request.contains(" clusters") {
            &["info", "connectionState", "serverVersion"]
        } else {
            &["status"]
        };
        remove(&mut reply.body, changing);
        let items = reply.body.get_mut("items").and_then(Value::as_array_mut);
        items.into_iter().flatten().for_each(|item| remove(item, changing));
        self.note(note, request, reply);
        Ok(())
    }

    /// Like [`Self::call`], but notes all of the reply.
    pub fn call_whole(&mut self, note: &str, request: &str, body: Value) -> Result<()> {
        let reply = self.send(request, &body)?;
        self.note(note, request, reply);
        Ok(())
    }

    pub fn get(&mut self, note: &str, path: &str) -> Result<()> {
        self.call(note, &format!("GET {path}"), Value::Null)
    }

    pub fn delete(&mut self, note: &str, path: &str) -> Result<()> {
        self.call(note, &format!("DELETE {path}"), Value::Null)
    }

    /// Reads `path` until its body satisfies `is_ready`, and notes nothing.
    pub fn wait(&self, path: &str, is_ready: impl Fn(&Value) -> bool) -> Result<()> {
        let mut last = Value::Null;
        let start = Instant::now();
        let waited = poll_until(path, || {
            ensure!(start.elapsed() < PATIENCE, "gave up on {path}");
            thread::sleep(Duration::from_millis(20));
            last = self.send(&format!("GET {path}"), &Value::Null)?.body;
            Ok(is_ready(&last))
        });
        waited.with_context(|| last.to_string())
    }

    /// Waits, and then notes all of the reply.
    pub fn settle(
        &mut self,
        note: &str,
        path: &str,
        is_ready: impl Fn(&Value) -> bool,
    ) -> Result<()> {
        self.wait(path, is_ready)?;
        self.call_whole(note, &format!("GET {path}"), Value::Null)
    }

    fn send(&self, request: &str, body: &Value) -> Result<Reply> {
        let outward =
            |text: String| self.spellings.iter().fold(text, |text, (a, b)| text.replace(a, b));
        let (method, path) = request.split_once(' ').context("no method")?;
        let body: Value = outward(body.to_string()).parse()?;
        let body = Some(&body).filter(|body| !body.is_null());
        let reply = self.api.send(method, &outward(format!("/api/v1/{path}")), body)?;
        let inward =
            self.spellings.iter().fold(reply.body.to_string(), |text, (a, b)| text.replace(b, a));
        Ok(Reply { body: inward.parse()?, ..reply })
    }

    fn note(&mut self, note: &str, request: &str, Reply { status, mut body }: Reply) {
        // An error says everything twice.
        if body.get("error").is_some() && body["error"] == body["message"] {
            remove(&mut body, &["error"]);
        }
        scrub(&mut body);
        // The test runner shows this if a later wait fails.
        println!("{note}, {request}: {status} {body}");
        self.exchanges
            .push(json!({"note": note, "request": request, "status": status, "body": body}));
    }
}

/// A URL as one segment of a path.
pub fn segment(url: &str) -> String {
    utf8_percent_encode(url, NON_ALPHANUMERIC).to_string()
}

fn port(url: &str) -> &str {
    url.split([':', '/']).nth(4).unwrap_or_default()
}

fn remove(object: &mut Value, fields: &[&str]) {
    if let Some(object) = object.as_object_mut() {
        object.retain(|key, _| !fields.contains(&key.as_str()));
    }
}

fn scrub(value: &mut Value) {
    remove(value, &["managedFields"]);
    match value {
        Value::Array(items) => items.iter_mut().for_each(scrub),
        Value::Object(fields) => {
            for (key, value) in fields {
                if VOLATILE.contains(&key.as_str()) {
                    *value = format!("<{key}>").into();
                }
                // A sync applies its resources in parallel, and lists them as they finish.
                if let ("resources", Value::Array(resources)) = (key.as_str(), &mut *value) {
                    resources.sort_by_key(|resource| resource["name"].to_string());
                }
                scrub(value);
            }
        }
        Value::String(text) if text.parse::<jiff::Timestamp>().is_ok() => *text = "<time>".into(),
        Value::String(text) => {
            let mut words = text.split(|c: char| !matches!(c, '0'..='9' | 'a'..='f'));
            if let Some(commit) = words.find(|word| word.len() == 40) {
                *text = text.replace(commit, "<commit>");
            }
        }
        _ => {}
    }
}
