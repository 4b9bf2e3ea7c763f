//! Where each kind of object lives in the API.

use serde_json::{Value, json};

/// One object.
#[derive(Clone)]
pub struct Address {
    /// The member that wraps it in requests and replies.
    pub envelope: &'static str,
    /// The route of its collection, after the API's version.
    pub collection: Vec<String>,
    pub name: String,
    pub full_name: Value,
    /// The parts of its name that the route lacks, for a GET or DELETE.
    pub query: Vec<(&'static str, String)>,
    /// What a DELETE adds to the query.
    pub delete_query: &'static [(&'static str, &'static str)],
    /// Whether its bodies hold secrets.
    pub confidential: bool,
}

impl Address {
    /// `full_name` is that of the object's parent.
    pub fn new(
        envelope: &'static str,
        collection: &[&str],
        mut full_name: Value,
        name: &str,
    ) -> Self {
        full_name["name"] = name.into();
        let collection = collection.iter().map(|segment| (*segment).to_owned()).collect();
        Self {
            envelope,
            collection,
            name: name.to_owned(),
            full_name,
            query: Vec::new(),
            delete_query: &[],
            confidential: false,
        }
    }

    /// The object's name, and that of the cluster or group that it cannot outlive.
    pub fn own_and_owners_names(&self) -> Vec<&str> {
        let parts = ["name", "clusterName", "clusterGroupName", "tanzuKubernetesClusterName"];
        parts.iter().filter_map(|part| self.full_name[part].as_str()).collect()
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

impl ClusterName<'_> {
    pub fn id(self) -> String {
        format!("{}/{}/{}", self.management_cluster, self.provisioner, self.name)
    }

    pub fn provisioner_route(&self) -> [&str; 4] {
        ["managementclusters", self.management_cluster, "provisioners", self.provisioner]
    }

    pub fn parent(self) -> Value {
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

    /// The view that every kind of cluster has, with its health.
    pub fn overview(self) -> Address {
        Address {
            query: self.query(),
            ..Address::new("cluster", &["clusters"], self.parent(), self.name)
        }
    }
}
