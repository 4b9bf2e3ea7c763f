//! Where each kind of object lives in the API.

use interlock::check::not_blank;
use interlock::{Result, bail};
use serde_json::{Value, json};

/// Refuses a name that cannot be one segment of a route.
pub fn check_name(name: &str) -> Result<()> {
    not_blank(name)?;
    if name.contains('/') || name == "." || name == ".." {
        bail!("{name:?} cannot be a name in TMC");
    }
    Ok(())
}

/// One object.
#[derive(Clone)]
pub struct Address {
    /// The member that wraps it in requests and replies.
    pub envelope: &'static str,
    /// The route of its collection, after the API's version.
    pub collection: Vec<String>,
    /// `None` for the organisation, and for a feature, which a cluster or group has at most once.
    pub name: Option<String>,
    pub full_name: Value,
    /// The parts of its name that the route lacks, for a GET or DELETE.
    pub query: Vec<(&'static str, String)>,
    /// What a DELETE adds to the query.
    pub delete_query: &'static [(&'static str, &'static str)],
    /// Whether its bodies hold secrets.
    pub confidential: bool,
}

impl Address {
    /// `parent` has the parts of its full name that are not its own.
    fn new(envelope: &'static str, collection: &[&str], mut parent: Value, name: &str) -> Self {
        parent["name"] = name.into();
        Self { name: Some(name.to_owned()), ..Self::unnamed(envelope, collection, parent) }
    }

    fn unnamed(envelope: &'static str, collection: &[&str], full_name: Value) -> Self {
        Self {
            envelope,
            collection: collection.iter().map(|segment| (*segment).to_owned()).collect(),
            name: None,
            full_name,
            query: Vec::new(),
            delete_query: &[],
            confidential: false,
        }
    }

    /// The object's name, and the names of whatever it cannot outlive.
    pub fn own_and_owners_names(&self) -> Vec<&str> {
        let parts = [
            "name",
            "namespaceName",
            "clusterName",
            "clusterGroupName",
            "tanzuKubernetesClusterName",
            "orgId",
        ];
        parts.iter().filter_map(|part| self.full_name[part].as_str()).collect()
    }

    /// What messages call it, such as `cluster group "shop"`.
    pub fn describe(&self) -> String {
        let mut kind = String::new();
        for letter in self.envelope.chars() {
            if letter.is_ascii_uppercase() {
                kind.push(' ');
            }
            kind.push(letter.to_ascii_lowercase());
        }
        let name = self.own_and_owners_names().first().copied().unwrap_or_default();
        if self.name.is_some() { format!("{kind} {name:?}") } else { format!("{kind} of {name:?}") }
    }

    /// A text that no other object has, for locks and tables.
    pub fn key(&self) -> String {
        format!("{} {}", self.envelope, self.full_name)
    }

    /// The query that limits a list of its collection to its own parent.
    pub fn search_scope(&self) -> Vec<(String, String)> {
        let in_list = |name: &str| name.replace("fullName.", "searchScope.");
        self.query.iter().map(|(name, value)| (in_list(name), value.clone())).collect()
    }

    pub fn organization(id: &str) -> Self {
        let address = Self::unnamed("organization", &["organization"], json!({ "orgId": id }));
        Self { query: vec![("fullName.orgId", id.to_owned())], ..address }
    }

    pub fn workspace(name: &str) -> Self {
        Self::new("workspace", &["workspaces"], json!({}), name)
    }

    pub fn group(name: &str) -> Self {
        Self::new("clusterGroup", &["clustergroups"], json!({}), name)
    }

    pub fn management_cluster(name: &str) -> Self {
        Self::new("managementCluster", &["managementclusters"], json!({}), name)
    }
}

/// The three names of a cluster.
#[derive(Clone, Copy)]
pub struct ClusterName<'a> {
    pub management_cluster: &'a str,
    pub provisioner: &'a str,
    pub name: &'a str,
}

impl<'a> ClusterName<'a> {
    pub fn new(management_cluster: &'a str, provisioner: &'a str, name: &'a str) -> Self {
        Self { management_cluster, provisioner, name }
    }

    pub fn id(self) -> String {
        format!("{}/{}/{}", self.management_cluster, self.provisioner, self.name)
    }

    pub fn provisioner_route(&self) -> [&str; 4] {
        ["managementclusters", self.management_cluster, "provisioners", self.provisioner]
    }

    fn parent(self) -> Value {
        json!({ "managementClusterName": self.management_cluster, "provisionerName": self.provisioner })
    }

    pub fn query(self) -> Vec<(&'static str, String)> {
        vec![
            ("fullName.managementClusterName", self.management_cluster.to_owned()),
            ("fullName.provisionerName", self.provisioner.to_owned()),
        ]
    }

    /// Its variables can hold passwords.
    pub fn cluster(self) -> Address {
        let route = [&self.provisioner_route()[..], &["tanzukubernetesclusters"]].concat();
        Address {
            confidential: true,
            delete_query: &[("force", "false")],
            ..Address::new("tanzuKubernetesCluster", &route, self.parent(), self.name)
        }
    }

    pub fn pool(self, name: &str) -> Address {
        let route =
            [&self.provisioner_route()[..], &["tanzukubernetesclusters", self.name, "nodepools"]]
                .concat();
        let mut parent = self.parent();
        parent["tanzuKubernetesClusterName"] = self.name.into();
        Address { confidential: true, ..Address::new("nodepool", &route, parent, name) }
    }

    /// The view that every kind of cluster has, with its health. It can hold an installer link.
    pub fn overview(self) -> Address {
        Address {
            query: self.query(),
            confidential: true,
            ..Address::new("cluster", &["clusters"], self.parent(), self.name)
        }
    }
}

/// The cluster or group that an object is in.
#[derive(Clone, Copy)]
pub enum Parent<'a> {
    Cluster(ClusterName<'a>),
    Group(&'a str),
}

impl Parent<'_> {
    /// The start of an import ID.
    pub fn id(self) -> String {
        match self {
            Self::Cluster(cluster) => format!("cluster/{}", cluster.id()),
            Self::Group(name) => format!("cluster_group/{name}"),
        }
    }

    /// A feature that is either on or off here. It has no name and cannot be updated.
    pub fn feature(self, envelope: &'static str, route: &[&str]) -> Address {
        match self {
            Self::Cluster(cluster) => {
                let mut full_name = cluster.parent();
                full_name["clusterName"] = cluster.name.into();
                let route = [&["clusters", cluster.name], route].concat();
                Address { query: cluster.query(), ..Address::unnamed(envelope, &route, full_name) }
            }
            Self::Group(name) => {
                let route = [&["clustergroups", name], route].concat();
                Address::unnamed(envelope, &route, json!({ "clusterGroupName": name }))
            }
        }
    }

    pub fn child(
        self,
        envelope: &'static str,
        collection: &[&str],
        namespace: Option<&str>,
        name: &str,
    ) -> Address {
        let prefix = match (self, namespace) {
            (_, None) => Vec::new(),
            (Self::Cluster(_), Some(namespace)) => vec!["namespaces", namespace],
            // A group's routes have only the word, and take the namespace from the query or body.
            (Self::Group(_), Some(_)) => vec!["namespace"],
        };
        let mut address = self.feature(envelope, &[&prefix, collection].concat());
        address.name = Some(name.to_owned());
        address.full_name["name"] = name.into();
        if let Some(namespace) = namespace {
            address.full_name["namespaceName"] = namespace.into();
            if let Self::Group(_) = self {
                address.query.push(("fullName.namespaceName", namespace.to_owned()));
            }
        }
        address
    }
}
