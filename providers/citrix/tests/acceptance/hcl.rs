//! Pools, written short.

pub use interlock_test::hcl::{block, data, resource};

/// The type of the crash report, in the form that [`type_name`] takes.
pub const DAAS: &str = "daas";
pub const PLATFORMS: [&str; 9] = [
    "amazon_workspaces_core",
    "aws",
    "azure",
    "gcp",
    "nutanix",
    "openshift",
    "scvmm",
    "vsphere",
    "xenserver",
];

pub fn type_name(kind: &str) -> String {
    format!("citrix_{kind}_hypervisor_resource_pool")
}

pub fn address(kind: &str, label: &str) -> String {
    format!("{}.{label}", type_name(kind))
}

/// The GUID of the recorded connection for `kind`. The report's type gets Azure's.
pub fn connection(kind: &str) -> &'static str {
    match kind {
        "amazon_workspaces_core" => "644562dd-348b-54e7-ad4e-fe199d51acaf",
        "aws" => "85c4b482-38eb-5f33-b0d1-e823b647bb76",
        "gcp" => "0e3b0274-d960-545c-851d-f3847694fe5f",
        "nutanix" => "b2fdd055-0cb5-5b34-92de-2fdfeb244c46",
        "openshift" => "969b8c5c-d1fe-508d-b66e-0cc5b003cca6",
        "scvmm" => "b176c34d-6040-5f74-9751-bdc4664153e5",
        "vsphere" => "2841a5ad-077f-5e9d-be5d-789b645fa696",
        "xenserver" => "e73c5abf-37e1-5d8d-aed2-dbbd1bef5ca0",
        _ => "f4753b87-4749-5992-8091-2faf9f8b411e",
    }
}

/// A pool that works, named as it is labelled. An argument in `changes` replaces the usual one.
pub fn pool(kind: &str, label: &str, changes: &str) -> String {
    let hosted = r#"networks = ["Lab"]; storage = [{ storage_name = "fast" }]; temporary_storage = [{ storage_name = "scratch" }]"#;
    let own = match kind {
        "amazon_workspaces_core" | "aws" => r#"vpc = "main-vpc"; availability_zone = "us-east-1a"; subnets = ["10.0.1.0/24"]"#.into(),
        "gcp" => r#"project_name = "demo-project"; region = "us-east1"; vpc = "main-vpc"; subnets = ["apps"]"#.into(),
        "nutanix" => r#"networks = ["vlan-10"]"#.into(),
        "openshift" => format!(r#"namespace = "desktops"; {hosted}"#),
        "scvmm" => format!(r#"host = "hv-01"; {hosted}"#),
        "vsphere" => format!(r#"cluster = {{ datacenter = "Main DC", cluster_name = "Gold" }}; {hosted}"#),
        "xenserver" => hosted.into(),
        _ => r#"region = "East US"; virtual_network_resource_group = "rg-network"; virtual_network = "vnet-01"; subnets = ["apps"]"#.into(),
    };
    let usual = format!(r#"name = "{label}"; hypervisor = "{}"; {own}"#, connection(kind));
    resource(&type_name(kind), label, &overridden(&usual, changes))
}

/// The arguments of `usual` and of `changes`, which wins where both have one.
pub fn overridden(usual: &str, changes: &str) -> String {
    let key = |argument: &str| argument.split(' ').next().map(str::to_owned);
    let kept = usual.split("; ").filter(|old| changes.split("; ").all(|new| key(new) != key(old)));
    Vec::from_iter(kept.chain([changes])).join("; ")
}

/// `count` pools through `for_each`, named `pool-01` and up.
pub fn pools(kind: &str, count: usize, changes: &str) -> String {
    let each = format!(r#"for_each = toset(formatlist("%02d", range(1, {count} + 1)))"#);
    pool(kind, "p", &format!(r#"{each}; name = "pool-${{each.key}}"; {changes}"#))
}

/// The least that needs the service.
pub fn zone() -> String {
    data("citrix_zone", "z", r#"name = "Primary""#)
}
