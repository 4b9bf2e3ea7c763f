//! Configurations. Each resource is labelled with its name.

use interlock_test::hcl;

use super::PROVIDER;

pub const VERSION: &str = "v1.26.5+vmware.2-fips.1-tkg.1";
pub const NEXT_VERSION: &str = "v1.27.10+vmware.1-fips.1-tkg.1";
pub const PLACE: &str = r#"management_cluster_name = "supervisor"; provisioner_name = "tap""#;
pub const ON_EDGE: &str = r#"scope { cluster { name = "edge" } }"#;
/// Six seconds, in minutes.
pub const BRIEF: &str = "timeout = 0.1";

pub fn resource(kind: &str, name: &str, arguments: &str) -> String {
    hcl::resource(&format!("{PROVIDER}_{kind}"), name, &format!("name = \"{name}\"; {arguments}"))
}

pub fn data(kind: &str, name: &str, arguments: &str) -> String {
    hcl::data(&format!("{PROVIDER}_{kind}"), name, &format!("name = \"{name}\"; {arguments}"))
}

pub fn provider(arguments: &str) -> String {
    hcl::block(&format!("provider \"{PROVIDER}\""), arguments)
}

pub fn group(name: &str) -> String {
    resource("cluster_group", name, "")
}

/// A GitOps object in the namespace `apps` of the attached cluster.
pub fn on_edge(kind: &str, name: &str, arguments: &str) -> String {
    resource(kind, name, &format!("namespace_name = \"apps\"; {ON_EDGE}; {arguments}"))
}

/// A namespace of the attached cluster.
pub fn namespace(name: &str, arguments: &str) -> String {
    resource("namespace", name, &format!("cluster_name = \"edge\"; {arguments}"))
}

/// A package repository on the attached cluster.
pub fn repository(name: &str, tag: &str, arguments: &str) -> String {
    let bundle = format!("imgpkg_bundle {{ image = \"registry.example.com/packages:{tag}\" }}");
    resource("package_repository", name, &format!("{ON_EDGE}; spec {{ {bundle} }}; {arguments}"))
}

pub fn helm(label: &str, arguments: &str) -> String {
    hcl::resource(&format!("{PROVIDER}_helm_feature"), label, arguments)
}

pub fn policy(label: &str, scope: &str, arguments: &str) -> String {
    let arguments = format!("scope {{ {scope} }}; {arguments}");
    hcl::resource(&format!("{PROVIDER}_iam_policy"), label, &arguments)
}

pub fn binding(role: &str, users: &[&str]) -> String {
    let subject = |user| format!("subjects {{ name = \"{user}\"; kind = \"USER\" }}; ");
    format!(
        "role_bindings {{ role = \"{role}\"; {} }}; ",
        String::from_iter(users.iter().map(subject))
    )
}

/// The address of a cluster.
pub fn address(name: &str) -> String {
    format!("{PROVIDER}_tanzu_kubernetes_cluster.{name}")
}

pub fn pool(name: &str, replicas: u32, more: &str) -> String {
    let spec = format!("worker_class = \"node-pool\"; replicas = {replicas}; {more}");
    format!("nodepool {{ name = \"{name}\"; spec {{ {spec} }} }}; ")
}

/// The smallest cluster, which is also what the simulator's `add_cluster` makes.
pub fn cluster(name: &str) -> Cluster {
    Cluster { name: name.to_owned(), pools: pool("md-0", 1, ""), ..Cluster::default() }
        .class("tanzukubernetescluster")
        .version(VERSION)
        .variables("")
}

pub fn clusters(all: impl IntoIterator<Item = Cluster>) -> String {
    all.into_iter().map(|cluster| cluster.hcl()).collect()
}

#[derive(Default)]
pub struct Cluster {
    name: String,
    class: String,
    version: String,
    variables: String,
    pools: String,
    top: String,
    spec: String,
    plane: String,
}

impl Cluster {
    pub fn class(self, class: &str) -> Self {
        Self { class: class.to_owned(), ..self }
    }

    pub fn version(self, version: &str) -> Self {
        Self { version: version.to_owned(), ..self }
    }

    /// Variables besides the two that the class requires.
    pub fn variables(self, more: &str) -> Self {
        let required = r#"vmClass = "best-effort-small"; storageClass = "vsan""#;
        self.raw_variables(&format!("jsonencode({{ {required}; {more} }})"))
    }

    pub fn raw_variables(self, expression: &str) -> Self {
        Self { variables: expression.to_owned(), ..self }
    }

    pub fn pools(self, pools: &[String]) -> Self {
        Self { pools: pools.concat(), ..self }
    }

    /// More arguments of the resource itself.
    pub fn with(self, arguments: &str) -> Self {
        Self { top: format!("{}; {arguments}", self.top), ..self }
    }

    pub fn policy(self, arguments: &str) -> Self {
        self.with(&format!("timeout_policy {{ {arguments} }}"))
    }

    pub fn group(self, name: &str) -> Self {
        Self { spec: format!("cluster_group_name = \"{name}\""), ..self }
    }

    /// More arguments of the control plane.
    pub fn plane(self, arguments: &str) -> Self {
        Self { plane: arguments.to_owned(), ..self }
    }

    pub fn hcl(&self) -> String {
        let Self { name, class, version, variables, pools, top, spec, plane } = self;
        let topology = format!(
            "version = \"{version}\"; cluster_class = \"{class}\"; \
             cluster_variables = {variables}; control_plane {{ replicas = 1; {plane} }}; {pools}"
        );
        let arguments = format!("{PLACE}; {top}; spec {{ {spec}; topology {{ {topology} }} }}");
        resource("tanzu_kubernetes_cluster", name, &arguments)
    }
}
