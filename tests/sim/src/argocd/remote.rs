//! The repositories and clusters that the server would dial. Nothing listens at these addresses,
//! which are those of the recorded fixtures.

use std::collections::{BTreeMap, BTreeSet};

use aws_lc_rs::digest::{SHA1_FOR_LEGACY_USE_ONLY, digest};
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::Value;

use super::shape::text;

/// A public repository. Its folder `plain` has the ConfigMap `demo`, `two` has `demo` and `extra`,
/// and `broken` has the ConfigMap `broken`, which Kubernetes refuses.
pub const GIT_URL: &str = "http://127.0.0.1:14248/git/demo.git";
/// The same repository, for the user `git` with the password `not-a-secret`.
pub const PRIVATE_GIT_URL: &str = "http://127.0.0.1:14248/private/demo.git";
/// The address of the cluster that is registered as `local`.
pub const CLUSTER_URL: &str = "https://127.0.0.1:24011";
/// The same cluster under an address that is not registered.
pub const SPARE_CLUSTER_URL: &str = "https://localhost:24011";
/// The only credential that the cluster accepts.
pub const CLUSTER_TOKEN: &str = "fake-cluster-token";
/// The only authority under which the cluster's certificate is trusted.
pub const CLUSTER_CA: &str = include_str!("../../fixtures/cluster-ca.pem");

/// The one ConfigMap that renders but cannot be applied.
pub const BROKEN: &str = "broken";
const GIT_HOST: &str = "http://127.0.0.1:14248/";

/// What the server can reach.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Network {
    /// Only the repositories and clusters that the simulator knows.
    #[default]
    Closed,
    /// Any other address answers too, accepts any credentials and holds no manifests.
    Open,
}

pub struct Remote {
    pub network: Network,
    /// Normalised URLs. All of them have the same content.
    pub repositories: BTreeSet<String>,
    /// The ConfigMaps in each folder or chart.
    pub folders: BTreeMap<String, Vec<String>>,
    /// Further clusters, which accept any credentials.
    pub clusters: BTreeSet<String>,
}

impl Default for Remote {
    fn default() -> Self {
        let folders: [(&str, &[&str]); 4] =
            [(".", &[]), ("plain", &["demo"]), ("two", &["demo", "extra"]), ("broken", &[BROKEN])];
        let owned = |names: &[&str]| names.iter().map(|&name| name.to_owned()).collect();
        let others = ["private/group-web", "charts"].map(|path| format!("{GIT_HOST}{path}"));
        Self {
            network: Network::Closed,
            repositories: [GIT_URL, PRIVATE_GIT_URL]
                .map(normalise)
                .into_iter()
                .chain(others)
                .collect(),
            folders: folders.map(|(folder, names)| (folder.to_owned(), owned(names))).into(),
            clusters: BTreeSet::new(),
        }
    }
}

impl Remote {
    /// The commit at the head of every repository.
    pub fn revision(&self) -> String {
        let hash = digest(&SHA1_FOR_LEGACY_USE_ONLY, format!("{:?}", self.folders).as_bytes());
        hash.as_ref().iter().map(|byte| format!("{byte:02x}")).collect()
    }

    /// Lists a repository's references with its credentials.
    pub fn dial_repository(&self, repository: &Value) -> Result<(), String> {
        let url = text(&repository["repo"]);
        let path = url.strip_prefix(GIT_HOST);
        let signed_in = repository["username"] == "git" && repository["password"] == "not-a-secret";
        if path.is_some_and(|path| path.starts_with("private/")) && !signed_in {
            Err("authentication required: ".to_owned())
        } else if self.repositories.contains(&normalise(url)) {
            Ok(())
        } else if path.is_some() {
            Err("repository not found: ".to_owned())
        } else if self.network == Network::Open {
            Ok(())
        } else {
            Err(refused(&format!("{url}/info/refs?service=git-upload-pack")))
        }
    }

    /// The ConfigMaps of one source, from a repository that has been reached.
    pub fn render(&self, source: &Value) -> Result<Vec<String>, String> {
        let (chart, revision) = (text(&source["chart"]), text(&source["targetRevision"]));
        let folder = if chart.is_empty() { text(&source["path"]) } else { chart };
        let is_known = self.repositories.contains(&normalise(text(&source["repoURL"])));
        if !is_known || (folder.is_empty() && !text(&source["ref"]).is_empty()) {
            return Ok(Vec::new());
        }
        if chart.is_empty() && !["", "HEAD", "main", &self.revision()].contains(&revision) {
            return Err(format!("unable to resolve '{revision}' to a commit SHA"));
        }
        let tools = [
            ("kustomize", "Kustomize"),
            ("helm", "Helm"),
            ("directory", "Directory"),
            ("plugin", "Plugin"),
        ];
        let named =
            tools.iter().filter(|(field, _)| !source[field].is_null()).map(|(_, tool)| *tool);
        if let several @ [_, _, ..] = &Vec::from_iter(named)[..] {
            return Err(format!("multiple application sources defined: {}", several.join(",")));
        }
        if let Some(plugin) = source["plugin"]["name"].as_str() {
            return Err(format!("could not find cmp-server plugin with name {plugin:?}"));
        }
        let found = self.folders.get(if folder.is_empty() { "." } else { folder });
        found.cloned().ok_or_else(|| format!("{folder}: app path does not exist"))
    }

    /// Asks a cluster for its version.
    pub fn dial_cluster(&self, cluster: &Value) -> Result<(), Refusal> {
        let server = text(&cluster["server"]).trim_end_matches('/');
        let version = format!("{server}/version?timeout=32s");
        if ![CLUSTER_URL, SPARE_CLUSTER_URL].contains(&server) {
            let answers = self.network == Network::Open || self.clusters.contains(server);
            return if answers { Ok(()) } else { Err(Refusal::Transport(refused(&version))) };
        }
        let tls = &cluster["config"]["tlsClientConfig"];
        let roots = BASE64_STANDARD.decode(text(&tls["caData"])).unwrap_or_default();
        if tls["insecure"] != true && !String::from_utf8_lossy(&roots).contains(CLUSTER_CA.trim()) {
            return Err(Refusal::Transport(format!(
                "Get {version:?}: tls: failed to verify certificate: x509: certificate signed by \
                 unknown authority"
            )));
        }
        if cluster["config"]["bearerToken"] != CLUSTER_TOKEN {
            return Err(Refusal::Credentials);
        }
        Ok(())
    }
}

/// Why a cluster did not tell its version.
pub enum Refusal {
    Transport(String),
    Credentials,
}

fn refused(url: &str) -> String {
    format!("Get {url:?}: dial tcp {}: connect: connection refused", authority(url))
}

/// The host and port of a URL.
pub fn authority(url: &str) -> &str {
    let rest = url.split_once("://").map_or(url, |(_, rest)| rest);
    rest.split('/').next().unwrap_or_default()
}

/// The spelling by which the server compares repository URLs.
pub fn normalise(url: &str) -> String {
    let mut url = url.trim().to_lowercase();
    if !url.contains("://") && url.contains('@') {
        url = url.replacen(':', "/", 1);
    }
    let url = url.strip_suffix(".git").unwrap_or(&url);
    url.strip_prefix("ssh://").unwrap_or(url).to_owned()
}
