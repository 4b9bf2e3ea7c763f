//! Resource locations. They are on a service of their own, which has no jobs and no site.

use interlock::{Cx, Effect, Error, Model, Result, bail, mapping};
use interlock_http::{Client, Failure, Method, Reply, Request};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{is_gone, traced};

pub struct Locations {
    /// Its base is the collection of locations.
    http: Client,
    customer: String,
}

#[derive(Deserialize, Serialize)]
pub struct LiveLocation {
    pub id: String,
    pub name: String,
    #[serde(flatten)]
    members: Map<String, Value>,
}

impl LiveLocation {
    pub fn to_model<M: Model>(&self, prior: Option<&M>) -> Result<M> {
        mapping::from_json(&serde_json::to_value(self)?, prior)
    }
}

#[derive(Deserialize)]
struct Listing {
    items: Vec<LiveLocation>,
}

fn has_status(error: &Error, status: u16) -> bool {
    Failure::reply(error).is_some_and(|reply| reply.status() == status)
}

async fn send(request: Request<'_>, cx: &Cx) -> Result<Reply> {
    match request.send(cx).await {
        Err(error) if has_status(&error, 403) => Err(error.hint(
            "The API client needs the Citrix Cloud permission for resource locations. A cloud zone \
             needs it too, in order to read its location.",
        )),
        sent => sent,
    }
}

impl Locations {
    pub fn new(http: Client, customer: &str) -> Self {
        Self { http, customer: customer.to_owned() }
    }

    fn request(&self, method: Method, route: &[&str]) -> Result<Request<'_>> {
        traced(self.http.request(method, route), &self.customer)
    }

    pub async fn list(&self, cx: &Cx) -> Result<Vec<LiveLocation>> {
        let reply = send(self.request(Method::GET, &[])?, cx).await?;
        Ok(reply.json::<Listing>()?.items)
    }

    /// Asks once for a new location.
    pub async fn create(&self, cx: &Cx, body: &Value) -> Result<LiveLocation> {
        let reply = send(self.request(Method::POST, &[])?.json(body), cx).await?;
        reply.json().map_err(|error| error.with_effect(Effect::InDoubt))
    }

    /// `None` if the location is gone, or does not show yet.
    pub async fn get(&self, cx: &Cx, id: &str) -> Result<Option<LiveLocation>> {
        match send(self.request(Method::GET, &[id])?, cx).await {
            Err(error) if Failure::reply(&error).is_some_and(is_gone) => Ok(None),
            // A bare 404 may be a gateway's, so the list decides.
            Err(error) if Failure::is_not_found(&error) => self.find_in_list(cx, id).await,
            sent => sent?.json().map(Some),
        }
    }

    pub async fn update(&self, cx: &Cx, id: &str, body: &Value) -> Result<()> {
        send(self.request(Method::PUT, &[id])?.json(body).idempotent(), cx).await?.expect_from_api()
    }

    pub async fn delete(&self, cx: &Cx, id: &str) -> Result<()> {
        match send(self.request(Method::DELETE, &[id])?.idempotent(), cx).await {
            Err(error) if Failure::reply(&error).is_some_and(is_gone) => Ok(()),
            Err(error) if Failure::is_not_found(&error) => {
                if self.find_in_list(cx, id).await?.is_some() {
                    bail!("{error}, although the service still lists the location");
                }
                Ok(())
            }
            Err(error) if has_status(&error, 400) => Err(error.hint(
                "The likely cause is a Cloud Connector that is still registered in the location, \
                 even a dead one. Remove its connectors in the console, and try again.",
            )),
            sent => sent?.expect_from_api(),
        }
    }

    async fn find_in_list(&self, cx: &Cx, id: &str) -> Result<Option<LiveLocation>> {
        Ok(self.list(cx).await?.into_iter().find(|live| live.id.eq_ignore_ascii_case(id)))
    }
}
