//! Overlays under `for_each`, applied whole at high parallelism.

use super::*;

both_clis!(overlays_with_their_definitions_are_applied_changed_and_destroyed);

const TEAMS: usize = 6;

const CONFIGURATION: &str = r#"
data "kustomization_overlay" "team" {
  for_each  = toset([for n in range(TEAMS) : "CLI-${n}"])
  namespace = each.key
  resources = ["base"]
  images {
    name    = "web"
    new_tag = "RELEASE"
  }
  config_map_generator {
    name     = "settings"
    literals = ["team=${each.key}", "release=RELEASE"]
  }
}

locals {
  stages = [for stage in range(3) : merge([
    for team in data.kustomization_overlay.team : { for id in team.ids_prio[stage] : id => team.manifests[id] }
  ]...)]
}

resource "kustomization_resource" "first" {
  for_each = local.stages[0]
  manifest = each.value
}

resource "kustomization_resource" "second" {
  for_each   = local.stages[1]
  manifest   = each.value
  depends_on = [kustomization_resource.first]
}

resource "kustomization_resource" "third" {
  for_each   = local.stages[2]
  manifest   = each.value
  depends_on = [kustomization_resource.second]
}
"#;

fn overlays_with_their_definitions_are_applied_changed_and_destroyed(cli: Cli) -> Result<()> {
    let site = Site::on(shared_plane()?, cli, cli.tool().program)?;
    let (ws, api, group) = (&site.ws, site.plane.api(), format!("{cli}.example.com"));
    let (definition, hook) =
        (widget_definition(&group, &[("v1", true)]), dead_webhook(site.namespace)?);
    let release = |number: u8| {
        let objects = [
            new("v1", "Namespace", "team", json!({})),
            definition.clone(),
            widget(&format!("{group}/v1"), "gear", json!({format!("since{number}"): true})),
            workload("Deployment", "web"),
            service("web", json!([{"port": 80}])),
            hook.clone(),
        ];
        ws.write("base/all.yaml", objects.map(|object| object.to_string()).join("\n---\n"))?;
        ws.write("base/kustomization.yaml", "resources: [all.yaml]")?;
        let hcl = CONFIGURATION.replace("TEAMS", &TEAMS.to_string()).replace("CLI", site.namespace);
        ws.config(hcl.replace("RELEASE", &number.to_string()))?;
        assert_eq!(site.apply()?.warnings(), "");
        for team in (0..TEAMS).map(|n| format!("{cli}-{n}")) {
            let web = api.get(&format!("/apis/apps/v1/namespaces/{team}/deployments/web"))?;
            let image = &web["spec"]["template"]["spec"]["containers"][0]["image"];
            assert_eq!(text(image), format!("web:{number}"));
            let gear = api.get(&format!("/apis/{group}/v1/namespaces/{team}/widgets/gear"))?;
            assert_eq!(gear["spec"], json!({format!("since{number}"): true}));
            let maps = api.get(&format!("/api/v1/namespaces/{team}/configmaps"))?;
            let data: Vec<_> =
                maps["items"].as_array().into_iter().flatten().map(|map| &map["data"]).collect();
            assert_eq!(data, [&json!({"team": team, "release": number.to_string()})]);
        }
        let mut ids = ws.state()?.strings("kustomization_resource.", "id")?;
        assert_eq!(ids.len(), TEAMS * 5 + 2);
        ids.retain(|address, _| !address.contains("ConfigMap"));
        anyhow::Ok(ids)
    };
    assert_eq!(release(1)?, release(2)?);
    ws.expect_no_changes()?;

    ws.run(&["destroy", "-auto-approve", "-parallelism=50"])?;
    assert_eq!(ws.state()?.addresses(), [""; 0]);
    assert!(!site.exists(&definition)? && !site.exists(&hook)?);
    for n in 0..TEAMS {
        assert_eq!(api.send("GET", &format!("/api/v1/namespaces/{cli}-{n}"), None)?.status, 404);
    }
    Ok(())
}

#[test]
fn the_documented_placeholder_overlay_gives_keys_for_an_unknown_one() -> Result<()> {
    let site = Site::new("placeholder")?;
    let page = fs::read_to_string(in_repository("docs/kustomization-guide.md"))?;
    let mut blocks = page.split("```").filter_map(|block| block.strip_prefix("hcl"));
    let recipe = blocks.find(|hcl| hcl.contains("host=placeholder")).context("no recipe")?;
    let recipe = (recipe.replace("\"default\"", "\"placeholder\""))
        .replace("aws_db_instance.main.address", "terraform_data.database.output");
    for host in ["old.test", "new.test"] {
        let database = format!("input = {host:?}");
        site.ws.config(block("resource \"terraform_data\" \"database\"", &database) + &recipe)?;
        site.apply()?;
        assert_eq!(site.live(&config_map("database", json!({})))?["data"], json!({"host": host}));
    }
    site.ws.expect_no_changes()
}
