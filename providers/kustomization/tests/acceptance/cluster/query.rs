//! `terraform query`.

use interlock_test::hcl::list;

use super::*;

#[test]
fn the_generated_configuration_of_live_objects_imports_unchanged() -> Result<()> {
    let site = Site::new("query")?;
    let labelled = json!({"metadata": {"labels": {"tier": "web"}}});
    let owner = site.create(&with(&config_map("settings", json!({"a": "${b}"})), labelled))?;
    let reference = json!({"apiVersion": "v1", "kind": "ConfigMap", "name": "settings", "uid": owner["metadata"]["uid"], "controller": true});
    let controlled = json!({"metadata": {"ownerReferences": [reference]}});
    site.create(&with(&config_map("controlled", json!({})), controlled))?;
    site.create(&config_map("other", json!({})))?;
    site.create(&workload("Deployment", "web"))?;
    site.create(&service("web", json!([{"port": 80}])))?;

    let of =
        |filter: &str| list("kustomization_resource", &format!(r#"namespace = "query"; {filter}"#));
    let selected = site.ws.query(of(r#"kind = "ConfigMap"; selector = "tier=web""#))?;
    assert_eq!(selected, ["kustomization_resource: ConfigMap/query/settings"]);
    let error = site.ws.query(of(r#"kind = "Absent""#)).err().context("no error")?;
    mentions(&error.to_string(), &["serves no kind Absent"])?;

    let lists = of(r#"kind = "ConfigMap""#)
        + &of(r#"group = "apps"; kind = "Deployment""#).replace("\"all\"", "\"deployments\"")
        + &of(r#"kind = "Service""#).replace("\"all\"", "\"services\"");
    site.ws.expect_generated_imports(lists, 4)
}
