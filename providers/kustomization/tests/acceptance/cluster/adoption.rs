//! Objects that exist before their resource does.

use super::*;

#[test]
fn an_existing_object_is_refused_until_it_is_adopted_or_imported() -> Result<()> {
    let site = Site::new("adoption")?;
    let ours = |name| config_map(name, json!({"ours": "1"}));
    for name in ["taken", "taken-server-side", "bare", "legacy"] {
        site.create(&config_map(name, json!({"theirs": "2"})))?;
    }
    let applied = workload("Deployment", "applied");
    site.ws.write("by-kubectl.json", site.placed(&applied).to_string())?;
    site.plane.kubectl(&["apply", "-f", &site.ws.path("by-kubectl.json").to_string_lossy()])?;
    site.create(&new("v1", "Secret", "login", json!({"stringData": {"password": "swordfish"}})))?;

    site.declare(&ours("taken"), "")?;
    site.declare(&ours("taken-server-side"), "server_side_apply = true")?;
    let refused = site.ws.try_run(&["plan", "-json"])?.failure()?;
    for name in ["taken", "taken-server-side"] {
        let advice = ["already exists", &format!("'_/ConfigMap/adoption/{name}'"), "adopt"];
        expect_about(&refused.errors(), name, &advice)?;
        assert_eq!(site.live(&ours(name))?["data"], json!({"theirs": "2"}));
    }
    assert_eq!(site.ws.state()?.addresses(), [""; 0]);

    site.declare(&ours("taken"), "adopt = true")?;
    site.declare(&ours("taken-server-side"), "adopt = true; server_side_apply = true")?;
    site.declare_all([&ours("bare"), &ours("legacy"), &applied])?;
    let imports = [
        ("bare", "_/ConfigMap/adoption/bare"),
        ("legacy", "~G_v1_ConfigMap|adoption|legacy"),
        ("applied", "apps/Deployment/adoption/applied"),
    ];
    let imports =
        imports.map(|(to, id)| block("import", &format!("to = {}; id = {id:?}", address(to))));
    site.ws.config(imports.concat())?;
    mentions(&site.apply()?.stdout, &["3 imported, 2 added, 2 changed, 0 destroyed"])?;
    for name in ["taken", "taken-server-side", "bare", "legacy"] {
        assert_eq!(site.live(&ours(name))?["data"], json!({"ours": "1", "theirs": "2"}), "{name}");
        site.uid(&ours(name))?;
    }
    site.ws.expect_no_changes()?;

    site.declare(&new("v1", "Secret", "login", json!({})), "")?;
    let missing =
        site.ws.expect_failure(&["import", &address("login"), "_/Secret/adoption/nobody"])?;
    mentions(&missing, &["_/Secret/adoption/nobody", "no such object"])?;
    site.ws.import(&address("login"), "_/Secret/adoption/login")?;
    let state = site.ws.state()?;
    omits(&state.string(&address("login"), "manifest")?, &["c3dvcmRmaXNo"]);
    let imported = state.string(&address("login"), "sensitive_manifest")?;
    mentions(&imported, &["c3dvcmRmaXNo"])?;
    omits(&imported, &["uid", "resourceVersion", "managedFields"]);
    Ok(())
}

#[test]
fn objects_import_by_identity() -> Result<()> {
    let site = Site::new("identities")?;
    site.declare_all([&config_map("plain", json!({})), &workload("Deployment", "web")])?;
    site.declare_in("sensitive_manifest", &new("v1", "Secret", "login", json!({})), "")?;
    site.apply()?;
    let expected =
        json!({"group": "apps", "kind": "Deployment", "namespace": "identities", "name": "web"});
    assert_eq!(site.ws.state()?.instance(&address("web"))?["identity"], expected);
    interlock_services::identity::expect_round_trip(&site.ws)
}

#[test]
fn only_the_state_that_holds_an_object_deletes_it() -> Result<()> {
    let (site, map) = (Site::new("holders")?, config_map("shared", json!({"by": "old"})));
    site.declare(&map, "")?;
    site.apply()?;
    let mut rival = interlock_services::workspace(Cli::Tofu, &[PROVIDER])?;
    rival.env("KUBECONFIG_PATH", site.plane.kubeconfig());
    rival.write("map.json", site.placed(&map).to_string())?;
    let adopting = |label| {
        let arguments = r#"manifest = file("map.json"); adopt = true"#;
        interlock_test::hcl::resource("kustomization_resource", label, arguments)
    };
    rival.config(adopting("a"))?;
    mentions(&rival.apply_with(&["-json"])?.warnings(), &["another Terraform state", "Adopted"])?;
    let spared = site.ws.run(&["destroy", "-auto-approve", "-refresh=false"])?;
    mentions(&spared.text(), &["was not deleted"])?;

    rival.config(adopting("b"))?;
    mentions(&rival.apply_error()?, &["`moved`"])?;
    assert!(site.exists(&map)?);
    rival.run(&["destroy", "-auto-approve", "-refresh=false"])?;
    assert!(!site.exists(&map)?);
    Ok(())
}
