//! Four clusters and their GitOps objects at once, while tokens expire: the case that crashes
//! vmware/tanzu-mission-control v1.4.4 and leaves the clusters in no state.

use std::collections::BTreeSet;
use std::time::Duration;

use anyhow::{Result, ensure};
use interlock_sim::ANY;
use interlock_sim::tmc::{Kind, PASSWORD, Tmc};
use interlock_test::Workspace;
use serde_json::{Value, json};

use super::step;

const CONFIG: &str = include_str!("../../../providers/tmc/tests/fixtures/upstream/report/main.tf");
const CLUSTERS: usize = 4;
const TOKEN_SECONDS: u64 = 3;
const CREATE_SECONDS: u64 = 10;
/// There is one of each for every cluster.
const TYPES: [(&str, Kind); 5] = [
    ("tanzu_kubernetes_cluster", Kind::Cluster),
    ("kubernetes_secret", Kind::Secret),
    ("repository_credential", Kind::Credential),
    ("git_repository", Kind::GitRepository),
    ("kustomization", Kind::Kustomization),
];

pub fn run(ws: &mut Workspace) -> Result<()> {
    let tmc = Tmc::start()?;
    tmc.configure(|settings| {
        settings.token_lifetime = Duration::from_secs(TOKEN_SECONDS);
        settings.create_time = Duration::from_secs(CREATE_SECONDS);
    });
    let ca = tmc.pki().map(|pki| &pki.ca_pem);
    let variables = json!({"host": tmc.addr().to_string(), "ca_cert": ca, "clusters": CLUSTERS});
    ws.write("terraform.tfvars.json", variables.to_string())?;
    ws.config(CONFIG)?;
    ws.trace();
    println!(
        "Three groups and {CLUSTERS} clusters, each with a pool, a secret, a credential, a Git \
         repository and a kustomization.\nAgainst the simulator, on loopback, with self-managed \
         sign-in and TF_LOG=trace.\nA cluster takes {CREATE_SECONDS} s and a token lasts \
         {TOKEN_SECONDS} s.\n"
    );

    step(ws, &["apply", "-auto-approve"], "Apply complete!")?;
    let state = ws.state()?;
    for (name, kind) in TYPES {
        let ids = state.strings(&format!("tanzu-mission-control_{name}."), "id")?;
        ensure!(ids.len() == CLUSTERS, "the state holds {} of {name}, not {CLUSTERS}", ids.len());
        check_same(kind, ids.into_values().collect(), &tmc.objects(kind))?;
    }
    tmc.since_all_ready()?;
    for n in 0..CLUSTERS {
        let pool = tmc.object(Kind::Pool, &format!("tap-{n}/md-0"))?;
        ensure!(pool["spec"]["replicas"] == 2 + n, "the pool of tap-{n} is not as configured");
    }
    println!("The service holds the clusters and GitOps objects in the state, and no other.");
    println!("Every cluster is ready, with its pool as configured.");
    let (calls, sign_ins, rejections) =
        (tmc.journal().count(ANY), tmc.sign_ins(), tmc.rejections());
    println!("Calls: {calls}. Sign-ins: {sign_ins}. Calls with an expired token: {rejections}.\n");

    step(ws, &["plan"], "No changes.")?;
    step(ws, &["destroy", "-auto-approve"], "Destroy complete!")?;
    for (_, kind) in TYPES {
        check_same(kind, BTreeSet::new(), &tmc.objects(kind))?;
    }
    ensure!(tmc.names(Kind::Group) == ["default"], "the service still holds a group of ours");
    println!("Nothing of the configuration is left at the service.");

    let log = ws.trace_log()?;
    ensure!(log.contains("/nodepools"), "the trace log shows none of the provider's requests");
    ensure!(!log.contains(PASSWORD), "the trace log holds the password");
    ensure!(!tmc.tokens().iter().any(|token| log.contains(token)), "the trace log holds a token");
    println!("The trace log's {} lines hold no password and no token.", log.lines().count());
    Ok(())
}

fn check_same(kind: Kind, ids: BTreeSet<String>, objects: &[Value]) -> Result<()> {
    let id = |object: &Value| {
        let paths: &[&str] = match kind {
            Kind::Cluster => {
                &["/fullName/managementClusterName", "/fullName/provisionerName", "/fullName/name"]
            }
            _ => &["/meta/uid"],
        };
        let parts = paths.iter().filter_map(|path| object.pointer(path)?.as_str());
        parts.collect::<Vec<_>>().join("/")
    };
    let held: BTreeSet<_> = objects.iter().map(id).collect();
    ensure!(held == ids, "of {kind:?}, the service holds {held:?} and the state {ids:?}");
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_lost_or_leaked_object_fails_the_check() {
        let check = |uids: &[&str]| {
            let objects: Vec<_> = uids.iter().map(|uid| json!({"meta": {"uid": uid}})).collect();
            check_same(Kind::Secret, ["a".to_owned()].into(), &objects).is_ok()
        };
        assert_eq!([check(&["a"]), check(&[]), check(&["a", "b"])], [true, false, false]);
    }
}
