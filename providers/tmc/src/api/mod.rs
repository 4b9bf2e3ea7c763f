//! The API's four verbs, made safe once for every kind of object.

mod address;
mod lists;
mod object;

use std::time::Duration;

use interlock::{Cx, Effect, Error, Result, Secret, bail};
use interlock_http::{Client, Failure, Method, Reply, Request, Verdict};
use serde_json::{Value, json};

use crate::free_form::{is_empty, object_at, text};
pub use address::{Address, ClusterName};
pub use object::{Object, Role, stamp};

/// How long a write that the service keeps putting off is tried.
const BUSY_LIMIT: Duration = Duration::from_secs(15 * 60);
const MODIFIED: &str = "the object has been modified";
/// What the service says while a cluster is not ready for a change.
const PASSING_REFUSALS: [&str; 3] =
    ["SystemChecksSucceeded condition is not True", "update cannot be initiated", MODIFIED];

pub struct Api {
    http: Client,
}

pub struct Kubeconfig {
    pub status: String,
    /// Base64, as the service gives it.
    pub encoded: Secret,
}

/// The error for a successful reply that lacks `what`. The service gives such replies in passing.
pub fn sparse(what: String) -> Error {
    Error::new(format!("The service's reply holds no {what}")).with_effect(Effect::Transient)
}

fn says(reply: &Reply, words: &str) -> bool {
    ["message", "error"].iter().any(|member| text(&reply.member(member)).contains(words))
}

fn is_put_off(reply: &Reply) -> bool {
    PASSING_REFUSALS.iter().any(|words| says(reply, words))
}

pub fn verdict(reply: &Reply) -> Option<Verdict> {
    is_put_off(reply).then_some(Verdict::Retry)
}

fn open(address: &Address, reply: &Reply) -> Result<Value> {
    let object = reply
        .json::<Value>()?
        .get_mut(address.envelope)
        .map(Value::take)
        .filter(|object| object.is_object() && !is_empty(object));
    object.ok_or_else(|| sparse(format!("{} {:?}", address.envelope, address.name)))
}

/// Sends a write again for as long as the service says that it is not ready for it.
async fn patiently<T, F: Future<Output = Result<T>>>(cx: &Cx, write: impl Fn() -> F) -> Result<T> {
    let mut retrier = cx.retrier(BUSY_LIMIT);
    loop {
        match write().await {
            Err(error) if Failure::reply(&error).is_some_and(is_put_off) => {
                retrier.after(error).await?
            }
            result => return result,
        }
    }
}

impl Api {
    pub fn new(http: Client) -> Self {
        Self { http }
    }

    /// The service decodes a path before it routes it, so even an escaped `/` would change the route.
    fn request<'a>(
        &self,
        method: Method,
        route: impl IntoIterator<Item = &'a str>,
        query: &[(&str, String)],
    ) -> Result<Request<'_>> {
        let route: Vec<&str> = ["v1alpha1"].into_iter().chain(route).collect();
        if let Some(name) = route.iter().find(|name| name.contains('/')) {
            bail!("{name:?} cannot be a name in TMC");
        }
        Ok(query.iter().fold(self.http.request(method, &route), |request, (name, value)| {
            request.query(name, value)
        }))
    }

    fn about(&self, method: Method, address: &Address) -> Result<Request<'_>> {
        let name = (method != Method::POST).then_some(address.name.as_str());
        let query =
            if matches!(method, Method::GET | Method::DELETE) { &address.query[..] } else { &[] };
        let request =
            self.request(method, address.collection.iter().map(String::as_str).chain(name), query)?;
        Ok(if address.confidential { request.confidential() } else { request })
    }

    /// `None` if the service says that the object at `address` is gone. Its wording is not
    /// published, so a 404 that names neither the object nor its owner is checked against the list.
    async fn unless_gone(
        &self,
        cx: &Cx,
        address: &Address,
        sent: Result<Reply>,
    ) -> Result<Option<Reply>> {
        let names = address.own_and_owners_names();
        match self.http.unless_gone(sent, |reply| reply.grpc_lacks(&names)) {
            Err(error) if Failure::is_not_found(&error) => {
                match self.is_listed(cx, address).await {
                    Ok(false) => Ok(None),
                    Ok(true) => Err(error.hint("The service still lists the object.")),
                    Err(unlisted) => Err(error.hint(format!("Listing failed too: {unlisted}"))),
                }
            }
            settled => settled,
        }
    }

    pub async fn get(&self, cx: &Cx, address: &Address) -> Result<Option<Value>> {
        let sent = self.about(Method::GET, address)?.send(cx).await;
        let reply = self.unless_gone(cx, address, sent).await?;
        reply.map(|reply| open(address, &reply)).transpose()
    }

    pub async fn existing(&self, cx: &Cx, address: &Address) -> Result<Value> {
        let missing = || Error::new(format!("There is no {} {:?}", address.envelope, address.name));
        self.get(cx, address).await?.ok_or_else(missing)
    }

    async fn create(&self, cx: &Cx, address: &Address, mut object: Value) -> Result<Value> {
        object_at(&mut object, &[])["fullName"] = address.full_name.clone();
        let body = json!({ address.envelope: object });
        let send = async || self.about(Method::POST, address)?.json(&body).send(cx).await;
        let created = open(address, &patiently(cx, send).await?).and_then(|live| {
            let has_uid = live["meta"]["uid"].is_string();
            has_uid.then_some(live).ok_or_else(|| sparse("uid".to_owned()))
        });
        created.map_err(|error| error.with_effect(Effect::InDoubt))
    }

    /// A POST that the service may have seen before.
    pub async fn ensure(&self, cx: &Cx, address: &Address) -> Result<()> {
        let body = json!({ address.envelope: { "fullName": address.full_name } });
        let sent = self.about(Method::POST, address)?.json(&body).idempotent().send(cx).await;
        Failure::absent_if(sent, |reply| reply.status() == 409).map(drop)
    }

    /// `object` has the version that it was made from, so it is refused if that is no longer current.
    async fn replace(&self, cx: &Cx, address: &Address, object: &Value) -> Result<()> {
        let body = json!({ address.envelope: object });
        let mut refusals = cx.retrier(BUSY_LIMIT);
        loop {
            let request = self.about(Method::PUT, address)?.json(&body);
            let request = request.rule(|reply| is_put_off(reply).then_some(Verdict::Fail));
            let Err(error) = request.send(cx).await else { return Ok(()) };
            match Failure::reply(&error) {
                Some(reply) if says(reply, "nothing to update") => return Ok(()),
                Some(reply) if says(reply, MODIFIED) => {
                    return Err(error.with_effect(Effect::Conflict));
                }
                Some(reply) if is_put_off(reply) => refusals.after(error).await?,
                _ => return Err(error),
            }
        }
    }

    pub async fn delete(&self, cx: &Cx, address: &Address) -> Result<()> {
        let send = async || {
            let mut request = self.about(Method::DELETE, address)?.idempotent();
            for (name, value) in address.delete_query {
                request = request.query(name, value);
            }
            request.send(cx).await
        };
        let sent = patiently(cx, send).await;
        match self.unless_gone(cx, address, sent).await? {
            Some(reply) => reply.expect_from_api(),
            None => Ok(()),
        }
    }

    pub async fn kubeconfig(
        &self,
        cx: &Cx,
        cluster: ClusterName<'_>,
    ) -> Result<Option<Kubeconfig>> {
        let request =
            self.request(Method::GET, ["clusters", cluster.name, "kubeconfig"], &cluster.query())?;
        let sent = request.query("cli", "TANZU_CLI").confidential().send(cx).await;
        let reply = self.http.unless_gone(sent, |reply| reply.grpc_not_found().is_some())?;
        let reply: Option<Value> = reply.map(|reply| reply.json()).transpose()?;
        Ok(reply.map(|reply| Kubeconfig {
            status: text(&reply["status"]),
            encoded: text(&reply["kubeconfig"]).into(),
        }))
    }
}
