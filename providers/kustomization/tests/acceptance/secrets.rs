//! Secrets stay out of plans on request, and out of logs and diagnostics always.

use super::*;

both_clis!(hide_secrets_keeps_secrets_alone_out_of_the_plan, no_failure_shows_a_literal);

const PASSWORD: &str = "correct-horse-battery";
const IN_BASE64: &str = "Y29ycmVjdC1ob3JzZS1iYXR0ZXJ5";

fn expect_hidden(text: &str) {
    for form in [PASSWORD, IN_BASE64] {
        assert_eq!(text.lines().find(|line| line.contains(form)), None);
    }
}

fn hide_secrets_keeps_secrets_alone_out_of_the_plan(cli: Cli) -> Result<()> {
    let mut ws = workspace(cli)?;
    ws.write("app/kustomization.yaml", "resources: [../base, login.yaml]")?;
    let secret = object("v1", "Secret", "login") + &format!("data:\n  password: {IN_BASE64}\n");
    ws.write("app/login.yaml", secret)?;
    let generator = format!(
        r#"resources = ["base"]
        secret_generator {{ name = "login"; literals = ["password={PASSWORD}"]
        options {{ disable_name_suffix_hash = true }} }}"#
    );
    let sources = |switch: &str| {
        build("it", &format!("path = \"app\"; {switch}"))
            + &overlay("it", &format!("{generator}; {switch}"))
    };
    let consumers = ["build", "overlay"].map(|kind| {
        let it = format!("data.kustomization_{kind}.it");
        block(
            &format!("resource \"terraform_data\" {kind:?}"),
            &format!(
                "for_each = {it}.ids
                input = try({it}.manifests[each.key], {it}.sensitive_manifests[each.key].manifest)"
            ),
        )
    });
    ws.write("consumers.tf", consumers.concat())?;

    // By default nothing is sensitive, so an output of a whole data source goes on working.
    ws.config(sources("") + &block("output \"whole\"", "value = data.kustomization_build.it"))?;
    mentions(&ws.run(&["plan"])?.stdout, &[IN_BASE64])?;

    let keyed =
        "for_each = data.kustomization_build.it.sensitive_manifests; input = each.value.manifest";
    ws.config(sources("hide_secrets = true") + &block("resource \"terraform_data\" \"k\"", keyed))?;
    let shown = ws.trace().apply()?.stdout;
    expect_hidden(&shown);
    expect_hidden(&ws.trace_log()?);
    assert_eq!(shown.matches(r#"kind       = "ConfigMap""#).count(), 2, "{shown}");

    let state = ws.state()?;
    for kind in ["build", "overlay"] {
        let it = state.attributes(&format!("data.kustomization_{kind}.it"))?;
        assert_eq!(it["ids"], json!(["_/ConfigMap/_/one", "_/Secret/_/login"]));
        expect_hidden(&it["manifests"].to_string());
        let made = state.attributes(&format!(r#"terraform_data.{kind}["_/Secret/_/login"]"#))?;
        mentions(&made["input"].to_string(), &[IN_BASE64])?;
    }
    Ok(())
}

fn no_failure_shows_a_literal(cli: Cli) -> Result<()> {
    let mut ws = workspace(cli)?;
    // On one line, which the CLI would quote if an error pointed at the block.
    let secret = |literals: &str| format!("secret_generator {{literals = [{literals}]}}\n");
    let named = |rest: &str| {
        format!(r#"secret_generator {{ name = "a"; literals = ["k=\"{PASSWORD}\""] }}; {rest}"#)
    };
    // The engine quotes a name that it cannot find, so this one has to be masked.
    let wrong_name = named(r#"replicas { name = file("name.txt") }"#);
    ws.write("name.txt", format!("{PASSWORD} {IN_BASE64}"))?;
    ws.config(
        [
            overlay("keyless", &secret(&format!(r#""a=b", "{PASSWORD}""#))),
            overlay("null", &secret(&format!(r#""k={PASSWORD}", null"#))),
            overlay("nameless", &secret(&format!(r#""k={PASSWORD}""#))),
            overlay("repeated", &named("").replace("[\"k=", "[\"k=other\", \"k=")),
            overlay("quoted", &wrong_name),
        ]
        .concat(),
    )?;
    let output = ws.trace().try_run(&["plan"])?.failure()?;
    expect_hidden(&output.to_string());
    expect_hidden(&ws.trace_log()?);
    assert_eq!(output.stderr.matches("Error: ").count(), 5, "{output}");
    mentions(&output.text(), &["`secret_generator[0].literals[1]`", "KEY=value", "*** ***"])
}

#[test]
fn no_error_makes_the_cli_quote_a_value() -> Result<()> {
    let ws = workspace(Cli::Terraform)?;
    let broken = format!("<<END\nstringData:\n  a: [{PASSWORD}\nEND\n");
    let cases = [
        (format!(r#"secret_generator {{ name = "a"; files = ["k={PASSWORD}"] }}"#), "files[0]"),
        (format!(r#"secret_generator {{ name = "a"; envs = ["k={PASSWORD}"] }}"#), "not shown"),
        (
            format!(r#"config_map_generator {{ name = "a"; literals = ["{PASSWORD}"] }}"#),
            "config_map_generator[0]: a: invalid literal source at literals[0]",
        ),
        (format!("patches {{ patch = {broken} }}"), "patches[0]"),
        (format!("helm_charts {{ values_inline = {broken} }}"), "helm_charts[0].values_inline"),
        (format!("inline_resources = [{broken}]"), "inline_resources[0]"),
        (format!("resources = [{broken}]"), "resources[0]: cannot read the file"),
        (format!("transformers = [{broken}]"), "transformers[0]"),
    ];
    let blocks = cases.iter().enumerate().map(|(n, case)| overlay(&format!("o{n}"), &case.0));
    ws.config(blocks.collect::<String>())?;
    let output = ws.try_run(&["plan"])?.failure()?;
    expect_hidden(&output.to_string());
    assert_eq!(output.stderr.matches("Error: ").count(), cases.len(), "{output}");
    mentions(&output.text(), &cases.map(|case| case.1))
}

#[test]
fn common_values_garble_no_message_but_a_short_password_is_masked() -> Result<()> {
    let ws = workspace(Cli::Tofu)?;
    let literals = r#"["DEBUG=true", "NS=default", "MODE=name", "N=1", "DB_PASSWORD=abc"]"#;
    let generator = format!(r#"secret_generator {{ name = "a"; literals = {literals} }}"#);
    let unknown_name = r#"replicas { name = "true default 1 abc" }"#;
    ws.config(overlay("it", &format!("{generator}; {unknown_name}")))?;
    mentions(&ws.plan_error()?, &["with name true default 1 *** does not match"])
}

/// The provider serves from a process that the test started, so that its peak can be read.
#[cfg(target_os = "linux")]
#[test]
fn masking_takes_memory_in_proportion_to_the_secrets() -> Result<()> {
    use interlock_test::cargo;
    use interlock_test::{DEADLINE, Running};

    /// What is allowed for the mapped code of a release build.
    const RELEASE_CODE: usize = 15_000_000;

    let mut random = fastrand::Rng::with_seed(5);
    for (count, size) in [(200, 5_000), (1, 900_000)] {
        let mut ws = workspace(Cli::Terraform)?;
        for index in 0..count {
            let value: String = (0..size).map(|_| random.alphanumeric()).collect();
            ws.write(format!("{index}.txt"), value)?;
        }
        let generator =
            r#"secret_generator { name = "a"; literals = ["k=${file("${count.index}.txt")}"] }"#;
        let secrets = overlay("secrets", &format!("count = {count}; {generator}"));
        // This one fails once all are known, with a message that quotes the first.
        let last = r#"depends_on = [data.kustomization_overlay.secrets]
            resources = ["base"]; replicas { name = "a%20b ${file("0.txt")}." }"#;
        ws.config(secrets + &overlay("last", last))?;

        let mut command = std::process::Command::new(cargo::provider(PROVIDER)?);
        command.arg("-debug").current_dir(ws.dir()).env_clear().env("TF_LOG", "trace");
        let mut plugin = Running::start(command, DEADLINE)?;
        plugin.wait_for_output("}'")?;
        let announced = plugin.stdout()?;
        let setting = announced.split('\'').nth(1).context("no setting")?;
        ws.init()?;
        mentions(&ws.env("TF_REATTACH_PROVIDERS", setting).plan_error()?, &[" ***. does not"])?;

        let address = interlock_test::mirror::address(PROVIDER);
        let pid = &serde_json::from_str::<Value>(setting)?[address]["Pid"];
        let status = fs::read_to_string(format!("/proc/{pid}/status"))?;
        let bytes = |name: &str| -> Result<usize> {
            let line = status.lines().find_map(|line| line.strip_prefix(name));
            Ok(line.context(name.to_owned())?.trim_end_matches("kB").trim().parse::<usize>()?
                * 1024)
        };
        // The code of an unoptimised build is several times that of a release.
        let peak = bytes("VmHWM:")? - bytes("RssFile:")? + RELEASE_CODE;
        assert!(peak <= 40_000_000 + 20 * count * size, "{count} secrets took {peak} bytes");
        plugin.interrupt()?;
        plugin.wait()?.success()?;
    }
    Ok(())
}

#[cfg(unix)]
#[test]
fn helm_and_its_values_go_when_the_provider_is_terminated_or_killed() -> Result<()> {
    use interlock_test::poll_until;

    for signal in ["TERM", "KILL"] {
        let ws = workspace(Cli::Terraform)?;
        ws.write("charts/demo/values.yaml", format!("password: {PASSWORD}"))?;
        let helm = format!(
            "[ $1 = version ] && echo v3.0.0 && exit
            while [ $1 != -f ]; do shift; done; printf %s $2 > values-path
            sleep 600 & echo $! > child; sleep 0.2; kill -{signal} $PPID; wait"
        );
        script(&ws, "helm", &helm)?;
        let options = r#"kustomize_options { enable_helm = true; helm_path = "./helm" }"#;
        ws.config(overlay("it", &format!(r#"helm_charts {{ name = "demo" }}; {options}"#)))?;
        assert!(!ws.try_run(&["plan"])?.status.success());

        let values = PathBuf::from(ws.read("values-path")?);
        let folder = values.parent().context("no folder")?;
        poll_until("the values to go", || Ok(!folder.exists()))?;
        let child = ws.read("child")?;
        // With no init to reap it, a dead orphan stays a zombie.
        poll_until("helm's child to die", || {
            let mut ps = std::process::Command::new("ps");
            let state = ps.args(["-o", "stat=", "-p", child.trim()]).output()?.stdout;
            Ok(matches!(state.trim_ascii().first(), None | Some(b'Z')))
        })?;
    }
    Ok(())
}

#[test]
fn an_overlay_that_is_read_during_apply_shows_no_literal() -> Result<()> {
    let ws = workspace(Cli::Terraform)?;
    let generator = r#"secret_generator { name = "login"; literals = ["PASSWORD=hunter2"] }"#;
    let overlay = overlay("late", &format!("name_prefix = terraform_data.late.id; {generator}"));
    ws.config(format!("resource \"terraform_data\" \"late\" {{}}\n{overlay}"))?;
    let plan = ws.run(&["plan"])?.text();
    mentions(&plan, &["will be read during apply", "literals = (sensitive value)"])?;
    assert!(!plan.contains("hunter2"), "{plan}");
    Ok(())
}
