//! The three kinds of input, known or not.

use super::*;

both_clis!(
    input_and_cluster_may_be_unknown_and_no_secret_reaches_the_state,
    a_saved_plan_refuses_files_that_changed
);

fn input_and_cluster_may_be_unknown_and_no_secret_reaches_the_state(cli: Cli) -> Result<()> {
    let site = Site::on(
        shared_plane()?,
        cli,
        if cli == Cli::Tofu { "stack-late-tofu" } else { "stack-late" },
    )?;
    let late = |generation: u8| {
        let values = format!(
            "input = {{ host = \"db{generation}\", kubeconfig = {} }}",
            json!(site.plane.kubeconfig())
        );
        site.ws.write("late.tf", interlock_test::hcl::resource("terraform_data", "late", &values))
    };
    late(1)?;
    site.provider("kubeconfig_path = terraform_data.late.output.kubeconfig")?;
    site.stack_of("a", &format!(
        r#"namespace = {:?}
        generator_options {{ disable_name_suffix_hash = true }}
        config_map_generator {{ name = "database"; literals = ["host=${{terraform_data.late.output.host}}"] }}
        secret_generator {{ name = "login"; literals = ["password=fake-password"] }}"#,
        site.namespace
    ))?;
    site.ws
        .write("key.json", site.placed(&secret("key", json!({"key": "fake-key"}))).to_string())?;
    site.stack_of("b", r#"manifests = { key = file("key.json") }"#)?;
    for generation in [1, 2] {
        late(generation)?;
        omits(&site.ws.apply()?.text(), &["fake-"]);
        assert_eq!(
            site.live(&settings("database", ""))?["data"]["host"],
            format!("db{generation}")
        );
        site.ws.expect_no_changes()?;
    }
    assert_eq!(site.live(&secret("key", json!({})))?["data"]["key"], "ZmFrZS1rZXk=");
    omits(&site.ws.read("terraform.tfstate")?, &["fake-", "ZmFrZS1"]);
    Ok(())
}

fn a_saved_plan_refuses_files_that_changed(cli: Cli) -> Result<()> {
    let site = Site::on(
        shared_plane()?,
        cli,
        if cli == Cli::Tofu { "stack-saved-tofu" } else { "stack-saved" },
    )?;
    let login = |password| secret("login", json!({"password": password}));
    for (planned, swapped) in [("fake-first", "fake-second"), ("fake-third", "fake-fourth")] {
        site.stack("a", &[&login(planned)], "")?;
        site.ws.run(&["plan", "-out=saved"])?;
        let before = site.live(&login("")).ok();
        // Both plans show the same placeholder, so only the hash of the build tells them apart.
        site.stack("a", &[&login(swapped)], "")?;
        let refused = site.ws.try_run(&["apply", "saved"])?;
        let error = refused.text();
        assert!(!refused.status.success());
        mentions(&error, &["planned_build"])?;
        omits(&error, &["fake-"]);
        assert_eq!(site.live(&login("")).ok(), before);
        site.apply()?;
    }
    Ok(())
}

#[test]
fn bad_arguments_are_named() -> Result<()> {
    let site = Site::new("stack-arguments")?;
    let manifest = |name| json!(site.placed(&settings(name, "1")).to_string());
    for (arguments, words) in [
        (String::new(), "exactly one of"),
        (r#"path = "a"; namespace = "b""#.to_owned(), "exactly one of"),
        (r#"path = "nowhere""#.to_owned(), "nowhere"),
        (r#"path = "a"; keep = ["web"]"#.to_owned(), "not an object id"),
        (r#"path = "a"; ignore_fields = { "*" = ["/spec"] }"#.to_owned(), "not a field path"),
        (r#"manifests = { web = "kind: Pod" }"#.to_owned(), r#"manifests["web"]"#),
        (format!("manifests = {{ x = {0}, y = {0} }}", manifest("twin")), "twin twice"),
        (format!("manifests = {{ x = {} }}", manifest("a/b")), "no cluster accepts"),
    ] {
        site.stack_of("a", &arguments)?;
        mentions(&site.ws.plan_error()?, &[words])?;
    }
    Ok(())
}

#[test]
fn the_example_applies_and_imports() -> Result<()> {
    let site = Site::new("stack-example")?;
    let examples = in_repository("examples/kustomization");
    site.ws.copy_from(&examples.join("resources/kustomization_stack"))?;
    for folder in ["platform", "web"] {
        copy_tree(&examples.join(folder), &site.ws.path(folder))?;
    }
    site.ws.run(&["fmt", "-check", "-diff"])?;
    site.ws.apply()?;
    site.plane.api().get("/apis/example.com/v1/namespaces/storefront/backups/nightly")?;

    let script = site.ws.read("import.sh")?;
    let mut words = script.split_whitespace().rev();
    let (id, address) = words.next().zip(words.next()).context("no import command")?;
    site.ws.run(&["state", "rm", address])?;
    site.ws.import(address, id)?;
    site.ws.apply()?;
    site.ws.expect_no_changes()
}
