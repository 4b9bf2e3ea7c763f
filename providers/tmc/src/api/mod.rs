//! The API's four verbs, made safe once for every kind of object.

mod address;
mod lists;
mod object;
mod overviews;
mod packages;
mod policies;
mod retry;

use interlock::{Cx, Effect, Error, Flights, Result, Secret, bail};
use interlock_http::{Client, Failure, Method, Reply, Request, Verdict};
use serde_json::{Value, json};

use crate::free_form::{is_empty, object_at, remove, text};
pub use address::{Address, ClusterName, Parent, check_name};
pub use object::{Object, Role, stamp};
use overviews::Overviews;
pub use overviews::{OWN_INTERVAL, Shared};
use retry::{BUSY_LIMIT, MODIFIED, is_busy, says, says_busy};
pub use retry::{
    is_already_there, is_failed_precondition, retry_if, retry_in_new_namespace, verdict,
};

pub struct Api {
    http: Client,
    /// By cluster.
    package_namespaces: Flights<String, String>,
    overviews: Overviews,
}

pub struct Kubeconfig {
    pub status: String,
    /// Base64, as the service gives it.
    pub encoded: Secret,
}

/// The error for a successful reply that lacks `what`. TMC gives such replies now and then, so the
/// error is transient.
pub fn incomplete_reply(what: String) -> Error {
    Error::new(format!("TMC sent an incomplete reply, which lacks {what}"))
        .with_effect(Effect::Transient)
}

/// Takes the object out of its envelope.
fn open(address: &Address, reply: &Reply) -> Result<Value> {
    match remove(&mut reply.json()?, address.envelope) {
        Some(object) if object.is_object() && !is_empty(&object) => Ok(object),
        _ => Err(incomplete_reply(address.describe())),
    }
}

/// Like [`open`], for the reply to a write, which must have the object's id.
fn open_written(address: &Address, reply: &Reply) -> Result<Value> {
    let object = open(address, reply)?;
    if !object["meta"]["uid"].is_string() {
        return Err(incomplete_reply(format!("the id of {}", address.describe())));
    }
    Ok(object)
}

impl Api {
    pub fn new(http: Client) -> Self {
        Self { http, package_namespaces: Flights::default(), overviews: Overviews::default() }
    }

    /// The service decodes a path before it routes it, so even an escaped `/` would change the route.
    fn request<'a>(
        &self,
        method: Method,
        route: impl IntoIterator<Item = &'a str>,
        query: &[(impl AsRef<str>, String)],
    ) -> Result<Request<'_>> {
        let route: Vec<&str> = ["v1alpha1"].into_iter().chain(route).collect();
        if let Some(name) = route.iter().find(|name| name.contains('/')) {
            bail!("{name:?} cannot be a name in TMC");
        }
        let mut request = self.http.request(method, &route);
        for (name, value) in query {
            request = request.query(name.as_ref(), value);
        }
        Ok(request)
    }

    /// A POST goes to the collection, and every other method to the object.
    fn about(&self, method: Method, address: &Address) -> Result<Request<'_>> {
        let mut route = address.collection.clone();
        if method != Method::POST {
            route.extend(address.name.clone());
        }
        self.request_at(method, &route, address)
    }

    /// A custom method of an object, whose route is like `workspaces:iam/{name}`.
    fn custom(&self, method: Method, address: &Address, verb: &str) -> Result<Request<'_>> {
        let mut route = address.collection.clone();
        if let Some(collection) = route.last_mut() {
            *collection = format!("{collection}:{verb}");
        }
        route.extend(address.name.clone());
        Ok(self.request_at(method, &route, address)?.literal_colons())
    }

    /// A request without a body has the rest of the object's name in its query.
    fn request_at(
        &self,
        method: Method,
        route: &[String],
        address: &Address,
    ) -> Result<Request<'_>> {
        let has_body = !matches!(method, Method::GET | Method::DELETE);
        let query = if has_body { &[] } else { &address.query[..] };
        let request = self.request(method, route.iter().map(String::as_str), query)?;
        Ok(if address.confidential { request.confidential() } else { request })
    }

    /// `None` if the service says that the object at `address` is gone. Its wording is not
    /// published, so a 404 that names neither the object nor its owner is checked against the list.
    pub async fn unless_gone<T>(
        &self,
        cx: &Cx,
        address: &Address,
        sent: Result<T>,
    ) -> Result<Option<T>> {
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
        if address.name.is_none() {
            let listed = self.feature(cx, address).await;
            return Ok(self.unless_gone(cx, address, listed).await?.flatten());
        }
        let sent = self.about(Method::GET, address)?.send(cx).await;
        let reply = self.unless_gone(cx, address, sent).await?;
        reply.map(|reply| open(address, &reply)).transpose()
    }

    pub async fn existing(&self, cx: &Cx, address: &Address) -> Result<Value> {
        let missing = || Error::new(format!("There is no {}", address.describe()));
        self.get(cx, address).await?.ok_or_else(missing)
    }

    async fn create(&self, cx: &Cx, address: &Address, mut object: Value) -> Result<Value> {
        object_at(&mut object, &[])["fullName"] = address.full_name.clone();
        let body = json!({ address.envelope: object });
        let send = async || self.about(Method::POST, address)?.json(&body).send(cx).await;
        let reply = retry_if(cx, BUSY_LIMIT, is_busy, send).await?;
        open_written(address, &reply).map_err(|error| error.with_effect(Effect::InDoubt))
    }

    /// An idempotent POST: it succeeds if the object already exists.
    pub async fn ensure(&self, cx: &Cx, address: &Address) -> Result<()> {
        let body = json!({ address.envelope: { "fullName": address.full_name } });
        let sent = self.about(Method::POST, address)?.json(&body).idempotent().send(cx).await;
        Failure::absent_if(sent, |reply| reply.status() == 409)?;
        Ok(())
    }

    /// `object` has the version that it was made from, so it is refused if that is no longer current.
    /// Returns the new object, if the reply has it.
    async fn replace(&self, cx: &Cx, address: &Address, object: &Value) -> Result<Option<Value>> {
        let body = json!({ address.envelope: object });
        let mut refusals = cx.retrier(BUSY_LIMIT);
        loop {
            let request = self.about(Method::PUT, address)?.json(&body);
            let request = request.rule(|reply| says_busy(reply).then_some(Verdict::Fail));
            let error = match request.send(cx).await {
                Ok(reply) => return Ok(open_written(address, &reply).ok()),
                Err(error) => error,
            };
            match Failure::reply(&error) {
                Some(reply) if says(reply, "nothing to update") => return Ok(None),
                Some(reply) if says(reply, MODIFIED) => {
                    return Err(error.with_effect(Effect::Conflict));
                }
                Some(reply) if says_busy(reply) => refusals.after(error).await?,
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
        let sent = retry_if(cx, BUSY_LIMIT, is_busy, send).await;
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
