//! TMC: an item is a group with a cluster or Flux objects in it, or a secret beside it.

use std::time::Duration;

use anyhow::Result;
use fastrand::Rng;
use interlock_sim::Server;
use interlock_sim::tmc::{API_TOKEN, Kind, Mode, PASSWORD, Tmc};
use interlock_support::providers::TMC;
use interlock_test::Workspace;
use serde_json::{Value, json};

use super::{Servers, second_setup};
use crate::service::{Declared, Deed, Live, OUTSIDE, PASSPHRASE, Service, list, text};
use crate::weather::Weather;
use crate::wishes::Item;

const KINDS: [Kind; 7] = [
    Kind::Group,
    Kind::Cluster,
    Kind::Pool,
    Kind::Credential,
    Kind::GitRepository,
    Kind::Kustomization,
    Kind::Secret,
];

struct Organisation {
    sim: Tmc,
    mode: Mode,
}

pub fn start(_: &mut Servers, weather: &Weather, seed: u64) -> Result<Box<dyn Service>> {
    let sim = Tmc::start()?;
    sim.spoil(weather.over_http(&["/oauth2/", "/csp/"]));
    let mode = if second_setup(seed) { Mode::Saas } else { Mode::SelfManaged };
    Ok(Box::new(Organisation { sim, mode }))
}

/// The arguments of a cluster, whose pools come, grow and go with the revision.
fn cluster(item: &Item, group: &str, declared: &mut Declared) -> String {
    let mut pools = String::new();
    for index in 0..=(item.revision + 1) % 3 {
        let (name, replicas) = (item.name(&format!("pool{index}")), 1 + item.revision / 2);
        let spec = format!(r#"worker_class = "node-pool"; replicas = {replicas}"#);
        pools += &format!(r#"nodepool {{ name = "{name}"; spec {{ {spec} }} }}; "#);
        declared.expect(name, format!(r#""replicas":{replicas}"#));
    }
    format!(
        r#"management_cluster_name = "supervisor"; provisioner_name = "tap"; spec {{ cluster_group_name = {group}; topology {{ version = "v1.26.5+vmware.2-fips.1-tkg.1"; cluster_class = "tanzukubernetescluster"; cluster_variables = jsonencode({{vmClass = "small", storageClass = "vsan"}}); control_plane {{ replicas = 1 }}; {pools} }} }}"#
    )
}

impl Service for Organisation {
    fn connect(&self, ws: &mut Workspace, has_faults: bool) -> Result<()> {
        let lifetime = Duration::from_secs(if has_faults { 3 } else { 3600 });
        self.sim.configure(|settings| settings.token_lifetime = lifetime);
        ws.write("provider.tf", self.sim.provider_block(self.mode))
    }

    fn declare(&self, item: &Item, _: bool) -> Declared {
        let (mut declared, stamp) = (Declared::default(), item.stamp());
        let label = format!("i{}", item.number);
        let group = format!("{TMC}_cluster_group.{label}.name");
        let scope = format!("scope {{ cluster_group {{ name = {group} }} }}");
        let login = format!(r#"username = "robot"; password = "{PASSPHRASE}{stamp}""#);
        let mut resources = vec![("cluster_group", String::new())];
        match item.number % 3 {
            0 => resources.push(("tanzu_kubernetes_cluster", cluster(item, &group, &mut declared))),
            1 => {
                let place = format!(r#"namespace_name = "flux"; {scope}"#);
                let source =
                    format!(r#"name = {TMC}_git_repository.{label}.name; namespace = "flux""#);
                resources.extend([
                    (
                        "repository_credential",
                        format!("{scope}; spec {{ data {{ username_password {{ {login} }} }} }}"),
                    ),
                    (
                        "git_repository",
                        format!(r#"{place}; spec {{ url = "https://git.example.test/{stamp}" }}"#),
                    ),
                    (
                        "kustomization",
                        format!(r#"{place}; spec {{ path = "base"; source {{ {source} }} }}"#),
                    ),
                ]);
            }
            _ => {
                let export = item.revision.is_multiple_of(2);
                let place = r#"namespace_name = "apps"; scope { cluster { name = "edge" } }"#;
                let spec = format!(
                    r#"docker_config_json {{ image_registry_url = "example.test"; {login} }}"#
                );
                resources.push((
                    "kubernetes_secret",
                    format!("{place}; export = {export}; spec {{ {spec} }}"),
                ));
                declared.expect(item.name("kubernetes-secret"), format!("exported: {export}"));
            }
        }
        for (kind, arguments) in resources {
            let name = item.name(&kind.replace('_', "-"));
            let common = format!(r#"name = "{name}"; meta {{ description = "{stamp}" }}"#);
            declared.resource(&format!("{TMC}_{kind}"), &label, &format!("{common}; {arguments}"));
            declared.expect(name, &stamp);
        }
        declared
    }

    fn live(&self) -> Result<Vec<Live>> {
        // Long enough for any deletion to end.
        self.sim.clock().advance(10);
        let (mut live, mut exports) = (Vec::new(), self.sim.names(Kind::SecretExport));
        for object in KINDS.iter().flat_map(|kind| self.sim.objects(*kind)) {
            let (id, name) = (text(&object["meta"]["uid"]), text(&object["fullName"]["name"]));
            // An export is a setting of its secret, whose name it has.
            let is_exported = exports.extract_if(.., |it| *it == name).count() > 0;
            live.push(Live { id, name, text: format!("{object}, exported: {is_exported}") });
        }
        let orphans = exports.iter().map(|name| format!("export of {name}"));
        live.extend(orphans.map(|name| Live { id: name.clone(), name, text: String::new() }));
        live.retain(|it| it.name != "default");
        Ok(live)
    }

    fn held(&self, _: &str, attributes: &Value) -> Vec<String> {
        let name = text(&attributes["name"]);
        let pools = list(&attributes["spec"][0]["topology"][0]["nodepool"]);
        pools.map(|pool| text(&pool["name"])).chain([name]).collect()
    }

    fn meddle(&self, mark: &str, rng: &mut Rng) -> Result<Option<Deed>> {
        let kind = KINDS[rng.usize(..KINDS.len())];
        let mut ours = self.sim.names(kind);
        ours.retain(|name| name != "default" && !name.starts_with(OUTSIDE));
        let Some(name) = rng.choice(ours) else {
            self.sim.add(Kind::Group, json!({"fullName": {"name": mark}}))?;
            return Ok(Some(Deed::Made(mark.to_owned())));
        };
        if kind == Kind::Kustomization && rng.bool() {
            return Ok(self.sim.remove(kind, &name).ok().map(|()| Deed::Removed));
        }
        let mut id = String::new();
        let edited = self.sim.edit(kind, &name, |object| {
            id = text(&object["meta"]["uid"]);
            object["meta"]["labels"][format!("tmc.cloud.vmware.com/{mark}")] = "1".into();
        });
        Ok(edited.ok().map(|()| Deed::Marked { id, mark: mark.to_owned() }))
    }

    fn expire_tokens(&self) -> Result<()> {
        self.sim.revoke_tokens();
        Ok(())
    }

    fn secrets(&self) -> Vec<String> {
        [self.sim.tokens(), [PASSWORD, API_TOKEN].map(str::to_owned).into()].concat()
    }

    fn server(&self) -> Option<&Server> {
        Some(&self.sim)
    }
}
