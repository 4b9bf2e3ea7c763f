//! Updates in place, and the requests that they cost.

use super::relay::is_write;
use super::*;

#[test]
fn updates_change_what_is_declared_and_no_more() -> Result<()> {
    let site = Site::new("changes")?;
    let relay = site.relay()?;
    let (small, large) = (json!({"a": "1"}), json!({"a": "long ".repeat(60_000)}));
    let (grows, shrinks) =
        (config_map("grows", small.clone()), config_map("shrinks", large.clone()));
    let (web, lost) =
        (workload("Deployment", "web"), config_map("lost", json!({"a": "1", "b": "2"})));
    let odd = with(&config_map("odd", json!({})), json!({"colour": "red"}));
    let all = [&grows, &shrinks, &web, &lost, &odd];
    site.declare_all(all)?;
    expect_about(&site.apply()?.warnings(), "odd", &["unknown field \"colour\""])?;
    let forms = |object| {
        let annotations = site.live(object)?["metadata"]["annotations"].take();
        anyhow::Ok([LAST_APPLIED, GZIP].map(|key| annotations[key].is_string()))
    };
    assert_eq!([forms(&grows)?, forms(&shrinks)?], [[true, false], [false, true]]);
    assert_eq!(
        site.live(&web)?["metadata"]["annotations"][LAST_APPLIED],
        site.ws.read("web.json")?
    );

    relay.take();
    site.ws.expect_no_changes()?;
    let mut expected = all.map(|object| format!("GET {}", site.path(object))).to_vec();
    expected.extend(["GET /api/v1".into(), "GET /apis/apps/v1".into()]);
    let mut requests = relay.take();
    requests.sort();
    expected.sort();
    assert_eq!(requests, expected);

    // Neither a limit, nor another spelling of the manifest, nor a lost annotation is worth a write.
    site.declare(&web, "timeouts { update = \"1m\" }")?;
    site.ws.write("grows.json", format!("\u{feff}{:#}\r\n", site.placed(&grows)))?;
    let patch = json!({"metadata": {"annotations": null}, "data": {"theirs": "3"}});
    site.edit(&lost, "operator", patch)?;
    mentions(&site.apply()?.stdout, &["0 added, 1 changed, 0 destroyed"])?;
    assert_eq!(relay.take().into_iter().find(|request| is_write(request)), None);

    let uid = site.uid(&web)?;
    site.plane.api().delete(&site.path(&odd))?;
    let recreated =
        with(&with_image(&web, "web:2"), json!({"spec": {"strategy": {"type": "Recreate"}}}));
    let (grown, shrunk) =
        (config_map("grows", large.clone()), config_map("shrinks", small.clone()));
    site.declare_all([&grown, &shrunk, &recreated, &config_map("lost", small.clone())])?;
    mentions(&site.apply()?.stdout, &["1 added, 4 changed, 0 destroyed"])?;
    assert_eq!([forms(&grows)?, forms(&shrinks)?], [[false, true], [true, false]]);
    assert!(site.live(&grows)?["data"] == large && site.live(&shrinks)?["data"] == small);
    assert_eq!(site.live(&lost)?["data"], json!({"a": "1", "theirs": "3"}));
    assert_eq!(site.live(&web)?["spec"]["strategy"], json!({"type": "Recreate"}));
    assert_eq!(site.uid(&web)?, uid);
    site.ws.expect_no_changes()?;

    site.provider("gzip_last_applied_config = false")?;
    site.declare(&shrinks, "")?;
    expect_about(&site.ws.plan_error()?, "shrinks", &["262144", "gzip_last_applied_config"])?;
    site.declare(&shrinks, "server_side_apply = true")?;
    site.apply()?;
    assert!(site.live(&shrinks)?["data"] == large);
    site.ws.expect_no_changes()
}

#[test]
fn a_manifest_may_be_unknown_until_apply() -> Result<()> {
    let site = Site::new("unknown")?;
    let map = config_map("late", json!({"a": "1"}));
    let declare = |object: &Value| {
        site.ws.write("late.json", site.placed(object).to_string())?;
        site.ws
            .config(block("resource \"terraform_data\" \"it\"", "input = file(\"late.json\")"))?;
        site.resource("late", "manifest = terraform_data.it.output")
    };
    declare(&map)?;
    site.apply()?;
    let uid = site.uid(&map)?;
    declare(&with(&map, json!({"immutable": true, "data": {"a": "2"}})))?;
    site.apply()?;
    assert_eq!(site.live(&map)?["data"]["a"], "2");

    declare(&with(&map, json!({"immutable": true, "data": {"a": "3"}})))?;
    let refused = site.ws.spawn_apply(&["-json"])?.wait()?;
    assert_eq!(refused.status.code(), Some(1), "{refused}");
    mentions(&refused.text().to_lowercase(), &["plan again"])?;
    assert_eq!(site.uid(&map)?, uid);
    mentions(&site.apply()?.stdout, &["1 added, 0 changed, 1 destroyed"])?;
    assert_eq!(site.live(&map)?["data"]["a"], "3");
    Ok(())
}

#[test]
fn server_side_apply_takes_over_fields_and_respects_other_owners() -> Result<()> {
    let site = Site::new("server-side")?;
    let moved = config_map("moved", json!({"a": "1", "b": "2"}));
    let born = config_map("born", json!({"a": "1", "b": "2"}));
    site.declare(&moved, "")?;
    site.declare(&born, "server_side_apply = true")?;
    site.apply()?;
    site.edit(&moved, "operator", json!({"data": {"theirs": "3"}}))?;
    for name in ["moved", "born"] {
        site.declare(&config_map(name, json!({"a": "9"})), "server_side_apply = true")?;
    }
    site.apply()?;
    assert_eq!(site.live(&born)?["data"], json!({"a": "9"}));
    let live = site.plane.api().get(&site.path(&moved))?;
    assert_eq!(live["data"], json!({"a": "9", "theirs": "3"}));
    let owners = live["metadata"]["managedFields"].as_array().into_iter().flatten();
    let owners: Vec<_> = owners.map(|it| (text(&it["manager"]), text(&it["operation"]))).collect();
    assert_eq!(owners, [("terraform-provider-kustomization", "Apply"), ("operator", "Update")]);

    let clashing = config_map("moved", json!({"a": "9", "theirs": "ours"}));
    site.declare(&clashing, "server_side_apply = true")?;
    expect_about(&site.ws.plan_error()?, "moved", &["operator", "theirs", "force_conflicts"])?;
    site.declare(&clashing, "server_side_apply = true; force_conflicts = true")?;
    site.declare(&config_map("born", json!({"c": "4"})), "")?;
    site.apply()?;
    assert_eq!(site.live(&moved)?["data"], clashing["data"]);
    assert_eq!(site.live(&born)?["data"], json!({"c": "4"}));
    site.ws.expect_no_changes()
}
