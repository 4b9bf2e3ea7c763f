//! The nine kinds of connection, and a generated tree for each.

/// A kind of connection. In a generated tree, `NN` runs from `01` to the number of networks.
///
/// A *host's resources* are the storage `fast`, `bulk` and `scratch`, the networks `net-NN`, and
/// two decoys: the network `bulk` and the VM `net-01`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Platform {
    /// Regions `West Europe` and `East US` (`eastus`). The latter has `vnet-NN` in the group
    /// `rg-network`, each with the subnets `apps`, `desktops` and `spare`, and a decoy `vnet-01`
    /// in `rg-legacy`.
    Azure,
    /// VPC `main-vpc`, zone `us-east-1a`, and the subnets `10.0.1.0/24`, `10.0.2.0/24` and so on.
    Aws,
    /// As [`Self::Aws`].
    WorkSpaces,
    /// Project `demo-project`, region `us-east1`, and the subnets `net-NN` in both `main-vpc` and
    /// the shared `host-vpc`.
    Gcp,
    /// A host's resources at the root.
    XenServer,
    /// Datacenter `Main DC` with a host's resources in the clusters `Gold` and `Silver` and on
    /// the host `esx-01.example.test`.
    Vsphere,
    /// A host's resources on `hv-01`, and on `hv-02` in the host group `Branch`.
    Scvmm,
    /// A host's resources at the root.
    Nutanix,
    /// A host's resources in the namespaces `desktops` and `other`.
    OpenShift,
}

impl Platform {
    /// All nine.
    pub const ALL: [Self; 9] = [
        Self::Azure,
        Self::Aws,
        Self::WorkSpaces,
        Self::Gcp,
        Self::XenServer,
        Self::Vsphere,
        Self::Scvmm,
        Self::Nutanix,
        Self::OpenShift,
    ];

    /// Its part of `citrix_{name}_hypervisor_resource_pool`.
    pub fn name(self) -> &'static str {
        self.facts().0
    }

    /// The platform's own HCL arguments for a pool on network `n` of a generated tree, from 1.
    pub fn pool_arguments(self, n: usize) -> String {
        let networks = format!("networks = [\"net-{n:02}\"]\n");
        let host = format!(
            "{networks}storage = [{{ storage_name = \"fast\" }}, {{ storage_name = \"bulk\" }}]\n\
             temporary_storage = [{{ storage_name = \"scratch\" }}]\n"
        );
        match self {
            Self::Azure => format!(
                "region = \"East US\"\nvirtual_network_resource_group = \"rg-network\"\n\
                 virtual_network = \"vnet-{n:02}\"\nsubnets = [\"apps\", \"desktops\"]\n"
            ),
            Self::Aws | Self::WorkSpaces => format!(
                "vpc = \"main-vpc\"\navailability_zone = \"us-east-1a\"\n\
                 subnets = [\"10.{}.{}.0/24\"]\n",
                n / 256,
                n % 256
            ),
            Self::Gcp => format!(
                "project_name = \"demo-project\"\nregion = \"us-east1\"\nvpc = \"main-vpc\"\n\
                 subnets = [\"net-{n:02}\"]\n"
            ),
            Self::XenServer => host,
            Self::Vsphere => {
                format!("cluster = {{ datacenter = \"Main DC\", cluster_name = \"Gold\" }}\n{host}")
            }
            Self::Scvmm => format!("host = \"hv-01\"\n{host}"),
            Self::Nutanix => networks,
            Self::OpenShift => format!("namespace = \"desktops\"\n{host}"),
        }
    }

    /// The name, `ConnectionType` and `PluginId`.
    pub(super) fn facts(self) -> (&'static str, &'static str, &'static str) {
        match self {
            Self::Azure => ("azure", "AzureRM", "AzureRmFactory"),
            Self::Aws => ("aws", "AWS", "AWSMachineManagerFactory"),
            Self::WorkSpaces => (
                "amazon_workspaces_core",
                "AmazonWorkSpacesCore",
                "AmazonWorkSpacesCoreMachineManagerFactory",
            ),
            Self::Gcp => ("gcp", "GoogleCloudPlatform", "GcpPluginFactory"),
            Self::XenServer => ("xenserver", "XenServer", "XenFactory"),
            Self::Vsphere => ("vsphere", "VCenter", "VmwareFactory"),
            Self::Scvmm => ("scvmm", "SCVMM", "MicrosoftPSFactory"),
            Self::Nutanix => ("nutanix", "Custom", "AcropolisFactory"),
            Self::OpenShift => ("openshift", "OpenShift", "OpenShiftPluginFactory"),
        }
    }

    /// The relative paths of a generated tree's leaves.
    pub(super) fn leaves(self, networks: usize) -> Vec<String> {
        let nets = || (1..=networks).map(|n| format!("net-{n:02}.network"));
        let below = |parents: &[&str], children: Vec<String>| {
            let children = &children;
            let paths =
                parents.iter().flat_map(|p| children.iter().map(move |c| format!("{p}/{c}")));
            paths.collect::<Vec<_>>()
        };
        let fixed =
            ["fast.storage", "bulk.storage", "scratch.storage", "bulk.network", "net-01.vm"];
        let host = fixed.map(str::to_owned).into_iter().chain(nets()).collect();
        match self {
            Self::Azure => {
                let mut leaves = vec!["West Europe.region/virtualprivatecloud.folder".to_owned()];
                let vnets = (1..=networks).map(|n| ("rg-network", n));
                for (group, n) in [("rg-legacy", 1)].into_iter().chain(vnets) {
                    leaves.extend(["apps", "desktops", "spare"].map(|subnet| {
                        format!(
                            "East US.region/virtualprivatecloud.folder/{group}.resourcegroup/\
                             vnet-{n:02}.virtualprivatecloud/{subnet}.network"
                        )
                    }));
                }
                leaves
            }
            Self::Aws | Self::WorkSpaces => below(
                &["main-vpc.virtualprivatecloud/us-east-1a.availabilityzone"],
                (1..=networks)
                    .map(|n| format!("10.{}.{}.0`/24 (vpc-0abc).network", n / 256, n % 256))
                    .collect(),
            ),
            Self::Gcp => below(
                &[
                    "demo-project.project/us-east1.region/main-vpc.virtualprivatecloud",
                    "demo-project.project/us-east1.region/host-vpc.sharedvirtualprivatecloud",
                ],
                nets().collect(),
            ),
            Self::XenServer | Self::Nutanix => host,
            Self::Vsphere => below(
                &[
                    "Main DC.datacenter/Gold.cluster",
                    "Main DC.datacenter/Silver.cluster",
                    "Main DC.datacenter/esx-01.example.test.computeresource",
                ],
                host,
            ),
            Self::Scvmm => below(&["hv-01.host", "Branch.hostgroup/hv-02.host"], host),
            Self::OpenShift => below(&["other.namespace", "desktops.namespace"], host),
        }
    }
}
