//! The two ways to Argo CD's objects. Both give and take the JSON of the REST API.

use interlock::{Cx, Name, Result};
use serde_json::Value;

use crate::kubernetes::Core;
use crate::provider::InUse;

/// The annotation that holds the owner's stamp. The Go provider hides keys whose domain ends in
/// `kubernetes.io`, so a stamp is no difference after a switch back.
pub const STAMP_KEY: &str = "interlock-kubernetes.io/stamp";

pub enum Backend<'a> {
    Server(InUse<'a>),
    Core(&'a Core),
}

/// Argo CD's custom resources.
#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Project,
    Application,
    ApplicationSet,
}

/// Where a custom resource is, and what the state knows of it.
#[derive(Clone, Copy)]
pub struct Place<'a> {
    pub kind: Kind,
    pub name: &'a str,
    /// `None` is Argo CD's own.
    pub namespace: Option<&'a str>,
    /// An application's project.
    pub project: &'a str,
    pub generation: i64,
}

/// What a read is for, which decides how old its answer may be.
#[derive(Clone, Copy, PartialEq)]
pub enum Reading {
    /// A plan asks whether a name is free.
    Preview,
    /// A data source or an import may follow a write in the same run, and does not know the project.
    Lookup,
    Refresh,
    /// A write or a wait depends on it.
    Current,
}

/// An application's arguments that steer its requests.
#[derive(Clone, Copy, Default)]
pub struct Options {
    pub validate: bool,
    pub cascade: bool,
}

/// The lists that Argo CD keeps in Secrets and ConfigMaps.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Registry {
    Clusters,
    Repositories,
    Credentials,
    Certificates,
    GpgKeys,
}

/// A change to one entry of a [`Registry`].
pub struct Edit<'a> {
    pub live: &'a Value,
    pub wanted: &'a Value,
    /// The members that are to change. `live` hides secrets, so a comparison cannot tell.
    pub changed: &'a [String],
}

pub fn text(json: &Value) -> &str {
    json.as_str().unwrap_or_default()
}

/// The elements of a list, which the API leaves out or makes null when there are none.
pub fn items(json: &Value) -> &[Value] {
    json.as_array().map_or(&[], Vec::as_slice)
}

/// `json` without the empty members that Go leaves out.
pub fn pruned(json: &Value) -> Value {
    match json {
        Value::Object(members) => {
            let members = members.iter().map(|(name, it)| (name.clone(), pruned(it)));
            let members: serde_json::Map<_, _> = members.filter(|(_, it)| !it.is_null()).collect();
            if members.is_empty() { Value::Null } else { members.into() }
        }
        Value::Array(elements) if !elements.is_empty() => elements.iter().map(pruned).collect(),
        Value::Array(_) | Value::Bool(false) => Value::Null,
        other if other == "" => Value::Null,
        other => other.clone(),
    }
}

/// Argo CD takes two repository URLs with the same result for one.
pub fn normalized_url(url: &str) -> String {
    let url = url.trim().to_lowercase();
    let url = match url.strip_prefix("ssh://") {
        Some(rest) => rest.to_owned(),
        None if url.contains('@') && !url.contains("://") => url.replacen(':', "/", 1),
        None => url,
    };
    url.strip_suffix(".git").unwrap_or(&url).to_owned()
}

impl Kind {
    pub fn noun(self) -> &'static str {
        match self {
            Self::Project => "Project",
            Self::Application => "Application",
            Self::ApplicationSet => "Application set",
        }
    }
}

impl Registry {
    /// What tells `entry` from the others in this list.
    pub fn name_of(self, entry: &Value) -> Name {
        let member = |name: &str| text(&entry[name]);
        match self {
            Self::Clusters => Name::new("Cluster", member("server").trim_end_matches('/')),
            Self::Repositories => {
                let id = [&normalized_url(member("repo")), member("project")].join("|");
                Name::new("Repository", id.trim_end_matches('|'))
            }
            Self::Credentials => Name::new("The credential template for", member("url")),
            Self::Certificates => {
                let id = match (member("certType"), member("certSubType")) {
                    ("https", _) | (_, "") => format!("https/{}", member("serverName")),
                    (_, subtype) => format!("ssh/{subtype}/{}", member("serverName")),
                };
                Name::new("Certificate", id)
            }
            Self::GpgKeys => Name::new("GPG key", member("keyID")).ignoring_case(),
        }
    }
}

impl Backend<'_> {
    pub fn is_core(&self) -> bool {
        matches!(self, Self::Core(_))
    }

    /// For a question that the apply asks again: `None` if it cannot be answered yet.
    pub fn if_answered<T>(&self, result: Result<T>) -> Result<Option<T>> {
        match self {
            Self::Server(api) => api.if_answered(result),
            Self::Core(_) => Ok(result.ok()),
        }
    }

    /// Argo CD's own namespace.
    pub async fn home(&self, cx: &Cx) -> Result<String> {
        match self {
            Self::Server(api) => api.home(cx).await,
            Self::Core(core) => core.home(cx).await,
        }
    }

    pub async fn find(&self, cx: &Cx, at: Place<'_>, reading: Reading) -> Result<Option<Value>> {
        match (self, at.kind) {
            (Self::Core(core), _) => core.find(cx, at).await,
            (Self::Server(api), Kind::Project) if reading == Reading::Current => {
                api.current_project(cx, at.name).await
            }
            (Self::Server(api), Kind::Project) => api.project(cx, at.name).await,
            (Self::Server(api), Kind::Application) => api.application(cx, at, reading).await,
            (Self::Server(api), Kind::ApplicationSet) => api.set(cx, at).await,
        }
    }

    /// The objects in `namespace`, or else in Argo CD's own.
    pub async fn list(&self, cx: &Cx, kind: Kind, namespace: Option<String>) -> Result<Vec<Value>> {
        let namespace = match namespace {
            Some(namespace) => namespace,
            None => self.home(cx).await?,
        };
        match self {
            Self::Server(api) => api.objects(cx, kind, &namespace).await,
            Self::Core(core) => core.list(cx, kind, &namespace).await,
        }
    }

    pub async fn create(
        &self,
        cx: &Cx,
        at: Place<'_>,
        body: &Value,
        options: Options,
    ) -> Result<Value> {
        match (self, at.kind) {
            (Self::Core(core), _) => core.create(cx, at, body).await,
            (Self::Server(api), Kind::Project) => api.create_project(cx, body).await,
            (Self::Server(api), Kind::Application) => {
                api.create_application(cx, body, options).await
            }
            (Self::Server(api), Kind::ApplicationSet) => api.create_set(cx, body).await,
        }
    }

    pub async fn replace(
        &self,
        cx: &Cx,
        at: Place<'_>,
        body: Value,
        options: Options,
    ) -> Result<Value> {
        match (self, at.kind) {
            (Self::Core(core), _) => core.replace(cx, at, &body).await,
            (Self::Server(api), Kind::Project) => api.replace_project(cx, at.name, &body).await,
            (Self::Server(api), Kind::Application) => {
                api.replace_application(cx, body, options).await
            }
            (Self::Server(api), Kind::ApplicationSet) => api.replace_set(cx, body).await,
        }
    }

    pub async fn delete(
        &self,
        cx: &Cx,
        at: Place<'_>,
        live: &Value,
        options: Options,
    ) -> Result<()> {
        match (self, at.kind) {
            (Self::Core(core), _) => core.delete(cx, at, live, options).await,
            (Self::Server(api), Kind::Project) => api.delete_project(cx, at.name).await,
            (Self::Server(api), Kind::Application) => {
                api.delete_application(cx, live, options).await
            }
            (Self::Server(api), Kind::ApplicationSet) => api.delete_set(cx, live).await,
        }
    }

    /// Starts a sync of the application `live` once no other runs, and gives the application.
    /// Without `prune`, its own policy decides.
    pub async fn sync(
        &self,
        cx: &Cx,
        at: Place<'_>,
        live: &Value,
        prune: Option<bool>,
    ) -> Result<Value> {
        let policy = &live["spec"]["syncPolicy"];
        let options = items(&policy["syncOptions"]);
        let prunes = policy["automated"]["prune"] == true || options.contains(&"Prune=true".into());
        let prune = prune.unwrap_or(prunes);
        let sync = serde_json::json!({ "prune": prune, "syncOptions": options });
        match self {
            Self::Server(api) => api.sync(cx, live, &sync).await,
            Self::Core(core) => core.sync(cx, at, &sync).await,
        }
    }

    pub async fn entries(&self, cx: &Cx, list: Registry, reading: Reading) -> Result<Vec<Value>> {
        match self {
            Self::Server(api) => api.entries(cx, list, reading).await,
            Self::Core(core) => core.entries(cx, list, reading).await,
        }
    }

    pub async fn add(&self, cx: &Cx, list: Registry, entry: &Value) -> Result<()> {
        match self {
            Self::Server(api) => api.add(cx, list, entry).await,
            Self::Core(core) => core.add(cx, list, entry).await,
        }
    }

    pub async fn edit(&self, cx: &Cx, list: Registry, edit: Edit<'_>) -> Result<()> {
        match self {
            Self::Server(api) => api.edit(cx, list, edit).await,
            Self::Core(core) => core.edit(cx, list, edit).await,
        }
    }

    pub async fn remove(&self, cx: &Cx, list: Registry, live: &Value) -> Result<()> {
        match self {
            Self::Server(api) => api.remove(cx, list, live).await,
            Self::Core(core) => core.remove(cx, list, live).await,
        }
    }

    /// The text of a GPG key, which the list leaves out.
    pub async fn gpg_key(&self, cx: &Cx, id: &str) -> Result<Value> {
        match self {
            Self::Server(api) => api.gpg_key(cx, id).await,
            Self::Core(core) => core.gpg_key(cx, id).await,
        }
    }
}
