//! What a plan shows as removed leaves the live object, however it is applied.

use super::*;

const MODES: [(&str, &str); 2] = [("client", ""), ("server", "server_side_apply = true")];

fn with_pod(deployment: &Value, pod: Value) -> Value {
    with(deployment, json!({"spec": {"template": {"spec": pod}}}))
}

fn with_variables(deployment: &Value, names: &[&str]) -> Value {
    let env: Vec<_> = names.iter().map(|name| json!({"name": name, "value": "1"})).collect();
    with_pod(deployment, json!({"containers": [{"name": "web", "image": "web:1", "env": env}]}))
}

#[test]
fn removed_fields_go_and_those_of_others_stay() -> Result<()> {
    let site = Site::new("removals")?;
    let secret = |name: &str, values| new("v1", "Secret", name, json!({"stringData": values}));
    let deployment = |name: &str, mode| workload("Deployment", &format!("{name}-{mode}"));
    let labelled = json!({"metadata": {"labels": {"ours": "1"}}});
    let ports = |port| json!({"spec": {"type": "NodePort", "ports": [port]}});
    for ((mode, arguments), node_port) in MODES.into_iter().zip([30101, 30102]) {
        site.declare(
            &secret(&format!("users-{mode}"), json!({"ann": "a", "bob": "b"})),
            arguments,
        )?;
        site.declare(&secret(&format!("emptied-{mode}"), json!({"bob": "b"})), arguments)?;
        site.declare(&deployment("strategy", mode), arguments)?;
        let account = json!({"serviceAccountName": "admin", "dnsPolicy": "ClusterFirst"});
        site.declare(&with_pod(&deployment("account", mode), account), arguments)?;
        let front = new(
            "v1",
            "Service",
            &format!("front-{mode}"),
            ports(json!({"port": 80, "nodePort": node_port})),
        );
        site.declare(&front, arguments)?;

        let taken = with_variables(&deployment("taken", mode), &["KEEP", "DISABLE_AUTH"]);
        let taken = with(&taken, labelled.clone());
        site.ws.write("theirs.json", site.placed(&taken).to_string())?;
        let file = site.ws.path("theirs.json");
        site.plane.kubectl(&["apply", "--server-side", "-f", &file.to_string_lossy()])?;
        site.declare(&taken, &format!("adopt = true; {arguments}"))?;
    }
    let scalable = "server_side_apply = true; on_drift = \"ignore\"";
    site.declare(&deployment("scaled", "server"), scalable)?;
    site.apply()?;
    let before = site.ws.state()?.strings("kustomization_resource.", "id")?;

    let theirs = json!({"metadata": {"labels": {"theirs": "2"}}});
    site.edit(&deployment("taken", "server"), "operator", theirs)?;
    site.plane.kubectl(&[
        "scale",
        "--namespace=removals",
        "--replicas=5",
        "deployment/scaled-server",
    ])?;
    let unscaled = with(&deployment("scaled", "server"), json!({"spec": {"replicas": null}}));
    site.declare(&unscaled, scalable)?;
    for (mode, arguments) in MODES {
        let emptied = secret(&format!("emptied-{mode}"), Value::Null);
        site.edit(&emptied, "operator", json!({"data": {"token": "dA=="}}))?;
        site.declare(&emptied, arguments)?;
        site.declare(&secret(&format!("users-{mode}"), json!({"ann": "a"})), arguments)?;
        let recreate = json!({"spec": {"strategy": {"type": "Recreate"}}});
        site.declare(&with(&deployment("strategy", mode), recreate), arguments)?;
        site.declare(&deployment("account", mode), arguments)?;
        site.declare(
            &new("v1", "Service", &format!("front-{mode}"), ports(json!({"port": 80}))),
            arguments,
        )?;
        site.declare(&with_variables(&deployment("taken", mode), &["KEEP"]), arguments)?;
    }
    assert_eq!(site.apply()?.warnings(), "");
    assert_eq!(site.ws.state()?.strings("kustomization_resource.", "id")?, before);

    for (mode, _) in MODES {
        let data = |name| {
            Ok::<_, anyhow::Error>(
                site.live(&secret(&format!("{name}-{mode}"), Value::Null))?["data"].take(),
            )
        };
        assert_eq!(data("users")?, json!({"ann": "YQ=="}), "{mode}");
        assert_eq!(data("emptied")?, json!({"token": "dA=="}), "{mode}");
        let strategy = &site.live(&deployment("strategy", mode))?["spec"]["strategy"];
        assert_eq!(*strategy, json!({"type": "Recreate"}), "{mode}");
        let account = &site.live(&deployment("account", mode))?["spec"]["template"]["spec"];
        assert_eq!(account["serviceAccountName"], Value::Null, "{mode}");
        let taken = &site.live(&deployment("taken", mode))?["spec"]["template"]["spec"];
        assert_eq!(
            taken["containers"][0]["env"],
            json!([{"name": "KEEP", "value": "1"}]),
            "{mode}"
        );
    }
    let taken = site.live(&deployment("taken", "server"))?;
    assert_eq!(taken["metadata"]["labels"], json!({"theirs": "2"}));
    assert_eq!(site.live(&unscaled)?["spec"]["replicas"], 5);
    site.ws.expect_no_changes()
}

#[test]
fn an_edit_that_the_server_would_ignore_fails_the_plan() -> Result<()> {
    let site = Site::new("ignored-edit")?;
    let namespace = new("v1", "Namespace", "ignored-edit-2", json!({}));
    site.declare(&namespace, "")?;
    site.apply()?;
    site.declare(&with(&namespace, json!({"spec": {"finalizers": ["example.com/hold"]}})), "")?;
    let error = site.ws.plan_error()?;
    expect_about(&error, "ignored-edit-2", &["spec.finalizers: an update leaves it as it is"])
}
