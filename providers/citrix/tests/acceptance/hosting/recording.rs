//! The recordings in `fixtures/upstream/hosting`, and the forms in which they are compared.

use super::*;

/// A configuration that a Go provider has been run on.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Case {
    OnPremises,
    Cloud,
    /// The types of v0.3.2, on-premises.
    Old,
}

impl Case {
    pub fn file(self, name: &str) -> PathBuf {
        let folder = match self {
            Self::OnPremises => "on-premises",
            Self::Cloud => "cloud",
            Self::Old => "v0.3.2",
        };
        fixture("hosting").join(folder).join(name)
    }

    pub fn config(self) -> Result<String> {
        Ok(fs::read_to_string(self.file("main.tf"))?)
    }

    /// The state after the first step, as the Go provider wrote it.
    pub fn state(self) -> Result<String> {
        Ok(fs::read_to_string(self.file("terraform.tfstate"))?)
    }

    /// Gives `ws` the configuration, and the sign-in that it needs.
    pub fn set_up(self, ws: &mut Workspace) -> Result<()> {
        if self == Self::Cloud {
            cloud::sign_in_to_the_cloud(ws);
        }
        ws.config(self.config()?)
    }

    /// An empty site, and a workspace with our provider.
    pub fn start(self, cli: Cli) -> Result<(Site, Workspace)> {
        let site = Site::holding(&json!({}))?;
        let mut ws = site.workspace(cli, "")?;
        self.set_up(&mut ws)?;
        Ok((site, ws))
    }

    /// The site as the Go provider left it after the first step, and our provider on `state`.
    pub fn take_over(self, cli: Cli, state: &str) -> Result<(Site, Workspace)> {
        let (site, ws) = self.start(cli)?;
        site.seed(&read_json(&self.file("objects.json"))?, Seed::WithPools)?;
        ws.write("terraform.tfstate", state.replace(UPSTREAM, &mirror::address("citrix")))?;
        Ok((site, ws))
    }
}

/// The calls about objects since the last time, as `{call, body}`. A call is its method and its
/// path from the collection on, with `*` for an id or a name.
pub fn take_requests(site: &Site) -> Vec<Value> {
    let is_collection =
        |segment: &&str| ["hypervisors", "Zones", "Jobs", "resourcelocations"].contains(segment);
    let mut requests = Vec::new();
    for call in site.journal().calls(ANY) {
        let segments = call.path.trim_end_matches('/').split('/');
        let mut path = Vec::from_iter(segments.skip_while(|segment| !is_collection(segment)));
        if let Some(key) = path.get_mut(1) {
            *key = "*";
        }
        if !path.is_empty() {
            let body = call.json().unwrap_or_default();
            requests.push(
                json!({"call": format!("{} /{}", call.method, path.join("/")), "body": body}),
            );
        }
    }
    site.journal().clear();
    requests
}

/// The bodies by their call and the name in them, with plain metadata and zones by name.
pub fn bodies(site: &Site, requests: &[Value]) -> Result<BTreeMap<String, Value>> {
    let mut bodies = BTreeMap::new();
    for request in requests.iter().filter(|request| !request["body"].is_null()) {
        let mut body = request["body"].clone();
        let members = match body.get_mut("ConnectionDetails") {
            Some(details) => {
                let zone = site.zone(details["Zone"].as_str().context("no zone")?)?;
                details["Zone"] = zone["Name"].clone();
                details
            }
            None => &mut body,
        };
        normalise_metadata(members);
        let name = members.get("Name").unwrap_or(&members["name"]).as_str().context("no name")?;
        let key = format!("{} {name}", request["call"].as_str().context("no call")?);
        assert_eq!(bodies.insert(key, body), None, "{request} was sent twice");
    }
    Ok(bodies)
}

/// Removes our stamp, and sorts the rest, since the service merges entries by name.
fn normalise_metadata(body: &mut Value) {
    let Some(Value::Array(metadata)) = body.get_mut("Metadata") else { return };
    let is_alone = metadata.len() == 1;
    metadata.retain(|entry| entry["Name"] != "InterlockStamp");
    metadata.sort_by_key(|entry| entry["Name"].to_string());
    if is_alone
        && metadata.is_empty()
        && let Value::Object(members) = body
    {
        members.remove("Metadata");
    }
}
