//! From a connection's model to its requests, and from the service's replies back to the model.

use interlock::{Computed, Error, Result, Set};
use serde_json::{Value, json};

use super::{Hypervisor, Platform, Write, properties};
use crate::api::{Collection, LiveObject};
use crate::resources::member::Member;
use crate::resources::names::{in_our_order, same_name};
use crate::resources::{Body, body, metadata, payload};

pub const THUMBPRINTS: &str = "SslThumbprints";
/// The scopes that the service adds by itself: All, and the one for what Citrix manages.
const IMPLICIT_SCOPES: [&str; 2] =
    ["00000000-0000-0000-0000-000000000000", "f71a1148-7030-467a-a6d3-4a6bcf6a6532"];

impl<P: Platform> Hypervisor<P> {
    fn finish_body(&self, mut body: Body, write: Write) -> Result<Body> {
        body.extend(body!("ConnectionType": self.platform.connection_type()));
        if P::SENDS_MANAGED_BY {
            payload::prepend_metadata(&mut body, metadata::managed_by());
        }
        self.platform.edit_request(&mut body, write)?;
        Ok(body)
    }

    /// The members of `live` in the shape of the model.
    fn reply(&self, live: &LiveObject) -> Body {
        let ours = payload::members(self);
        let mut reply = live.members.clone();
        reply.extend(body!(
            "Zone": live.member("Zone")["Id"],
            "Tenants": tenants(live),
            "Scopes": scopes(&texts(ours.get("Scopes")), live),
        ));
        for list in ["Addresses", THUMBPRINTS] {
            let served = texts(live.members.get(list));
            let ordered = in_our_order(&texts(ours.get(list)), &served, |text| text);
            reply.insert(list.to_owned(), ordered.into_iter().map(|(text, _)| text).collect());
        }
        reply.insert(properties::MEMBER.to_owned(), properties::read::<P>(live));
        P::edit_reply(&mut reply);
        reply
    }
}

impl<P: Platform> Member for Hypervisor<P> {
    const COLLECTION: Collection = Collection::Hypervisors;

    fn id(&self) -> Option<&str> {
        self.common.id.known().map(String::as_str)
    }

    fn own_name(&self) -> &str {
        &self.common.name
    }

    fn create_body(&self) -> Result<Body> {
        let mut body = payload::create_body(self);
        properties::encode::<P>(&mut body, Vec::new());
        if let Some(plugin) = P::PLUGIN {
            body.extend(body!("PluginId": plugin));
        }
        self.finish_body(body, Write::Create)
    }

    fn update_body(&self, prior: &Self, live: &LiveObject) -> Result<Body> {
        let mut body = payload::update_body(prior, self);
        properties::encode_update(&mut body, &prior.platform, live)?;
        // An absent member stays as it is, so only an empty list removes the last thumbprint.
        if payload::members(prior).contains_key(THUMBPRINTS) {
            body.entry(THUMBPRINTS).or_insert(json!([]));
        }
        self.finish_body(body, Write::Update)
    }

    fn refreshed(&self, live: &LiveObject) -> Result<Self> {
        if !P::serves(live) {
            let kind = format!("{} ({})", live.text("ConnectionType"), live.text("PluginId"));
            return Err(Error::new(format!("Connection {:?} is of type {kind}", live.name)).hint(
                format!("{} cannot manage it; use the type of its platform.", P::TYPE_NAME),
            ));
        }
        payload::read(self, live, self.reply(live))
    }

    fn completed(&self, live: &LiveObject) -> Self {
        let mut hypervisor = self.clone();
        hypervisor.common.id.set(&live.id);
        hypervisor.common.tenants = Computed::from(tenants(live));
        hypervisor
    }
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

fn texts(list: Option<&Value>) -> Vec<&str> {
    list.map(items).unwrap_or_default().iter().filter_map(Value::as_str).collect()
}

fn tenants(live: &LiveObject) -> Option<Set<String>> {
    let ids = items(live.member("Tenants")).iter().filter_map(|tenant| tenant["Id"].as_str());
    let ids: Set<String> = ids.map(str::to_owned).collect();
    if ids.is_empty() { None } else { Some(ids) }
}

/// The served scopes, in our spelling. One that the service adds counts only if it is among ours.
fn scopes<'a>(ours: &[&'a str], live: &'a LiveObject) -> Vec<&'a str> {
    let mut ids = Vec::new();
    for scope in items(live.member("Scopes")) {
        let Some(id) = scope["Id"].as_str() else { continue };
        let is_implicit =
            scope["IsTenantScope"] == true || IMPLICIT_SCOPES.iter().any(|it| same_name(it, id));
        match ours.iter().find(|ours| same_name(ours, id)) {
            Some(ours) => ids.push(*ours),
            None if is_implicit => {}
            None => ids.push(id),
        }
    }
    ids
}
