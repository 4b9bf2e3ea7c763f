//! The crash report: clusters that are created at once while tokens expire.

use interlock_sim::tmc::PASSWORD;
use interlock_test::both_clis;

use super::*;

both_clis!(the_reported_configuration_outlives_its_tokens);

fn the_reported_configuration_outlives_its_tokens(cli: Cli) -> Result<()> {
    let tmc = Service::start()?;
    let mut ws = tmc.recorded(cli, "report", Seed::Surroundings)?;
    ws.env("TF_VAR_clusters", "4").trace();
    let names = ["tap-0", "tap-1", "tap-2", "tap-3"];
    names.iter().for_each(|name| tmc.script(name, Outcome::NeverReady));
    // Tokens die unforeseen, so that all the waits meet a 401 together.
    tmc.configure(|s| {
        (s.token_lifetime, s.claimed_lifetime) = (Duration::from_secs(3), Some(HOUR))
    });
    let mut apply = ws.spawn_apply(&[])?;
    apply.wait_until("all four to wait", || Ok(tmc.names(Kind::Pool).len() == 4))?;
    let before = tmc.sign_ins();
    apply.wait_until("two renewals", || Ok(tmc.sign_ins() >= before + 2))?;
    names.iter().for_each(|name| tmc.script(name, Outcome::Ready));
    apply.wait()?.success()?;

    let state = ws.state()?;
    assert!(tmc.rejections() >= 2);
    assert_eq!(state.addresses().len(), 1 + 3 + 4 * 5);
    assert_eq!(tmc.names(Kind::Kustomization).len(), 4);
    assert_eq!(tmc.journal().count(route::ENABLE_DELIVERY), 4);
    let mut secrets = vec![PASSWORD.to_owned()];
    for name in names {
        let cluster = state.attributes(&address(&format!("tap[\"{name}\"]")))?;
        assert_eq!(cluster["id"], format!("supervisor/tap/{name}"));
        mentions(text(&state.outputs()["api_servers"][name]), &["https://", name])?;
        secrets.push(text(&cluster["spec"][0]["kubeconfig"]).to_owned());
        secrets.extend([format!("fake-age-key-{name}"), format!("fake-git-secret-{name}")]);
    }

    ws.expect_no_changes()?;
    ws.config(ws.read("main.tf")?.replace("ignore_changes = [spec]", ""))?;
    ws.expect_no_changes()?;
    ws.destroy()?;
    assert_eq!(tmc.names(Kind::Cluster), [""; 0]);
    assert_eq!(tmc.names(Kind::Group), ["default"]);
    tmc.expect_hidden(&ws.trace_log()?, &secrets);
    Ok(())
}

#[test]
fn forty_clusters_share_each_sign_in_and_the_class() -> Result<()> {
    let tmc = Service::start()?;
    tmc.configure(|s| s.token_lifetime = HOUR);
    let names = Vec::from_iter((0..40).map(|index| format!("c{index}")));
    names.iter().for_each(|name| tmc.script(name, Outcome::NeverReady));
    let ws = tmc.workspace(Cli::Terraform, clusters(names.iter().map(|name| cluster(name))))?;
    ws.run(&["plan", "-out=saved.tfplan", WIDE])?;
    assert_eq!((tmc.sign_ins(), tmc.journal().count(route::LIST_CLASSES)), (1, 1));

    tmc.journal().clear();
    let mut apply = ws.spawn(&["apply", WIDE, "saved.tfplan"])?;
    apply.wait_until("all to wait", || Ok(tmc.journal().count(route::CREATE_POOL) >= 40))?;
    assert_eq!(tmc.sign_ins(), 2);
    tmc.clock().advance(3601);
    names.iter().for_each(|name| tmc.script(name, Outcome::Ready));
    apply.wait()?.success()?;
    assert_eq!((tmc.sign_ins(), tmc.journal().count(route::LIST_CLASSES)), (3, 1));
    assert_eq!(tmc.journal().count(route::CREATE_CLUSTER), 40);
    assert_eq!(ws.state()?.addresses().len(), 40);
    assert!(tmc.journal().connections() < 40);

    tmc.journal().clear();
    ws.expect_no_changes()?;
    assert_eq!((tmc.sign_ins(), tmc.journal().count(route::API)), (4, 40 * 3));
    Ok(())
}
