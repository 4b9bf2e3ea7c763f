//! From its request on, a connection is neither lost nor made twice, and a failure is explained.

use interlock_sim::citrix::Platform;

use super::*;

/// Six seconds, for creates that would otherwise wait for minutes.
const BRIEF: &str = "timeout = { create = 0.1 }";
const NO_PLUGIN: &str = "The plugin is not installed or not supported.";

#[test]
fn each_way_that_a_create_can_end_leaves_the_right_state() -> Result<()> {
    let config = [
        hypervisor("xenserver", "slow", ""),
        hypervisor("xenserver", "stuck", BRIEF),
        hypervisor("xenserver", "faulty", ""),
        hypervisor("vsphere", "failed", ""),
        hypervisor("vsphere", "left", ""),
        hypervisor("azure", "zoneless", &format!(r#"zone = "{GUID}""#)),
        hypervisor("aws", "flaky", ""),
        hypervisor("aws", "unsupported", BRIEF),
    ];
    let (site, ws) = start(Cli::Tofu, config.concat())?;
    site.script_startup("slow", 2, "None", "");
    site.script_startup("stuck", usize::MAX, "None", "");
    site.script_startup("faulty", 1, "Unreachable", "The host does not answer.");
    site.script_creates("failed", 1, Outcome::failed(&format!("{SECRET} is the wrong password.")));
    site.script_creates("left", 1, Outcome::FailedAfterWork("The last step failed.".into()));
    site.script_creates("flaky", 2, Outcome::failed(NO_PLUGIN));
    site.script_creates("unsupported", usize::MAX, Outcome::failed(NO_PLUGIN));
    site.configure(|settings| settings.aws_plugin_problem = Some("No connector is up.".into()));

    let output = ws.spawn_apply(&["-json"])?.wait()?.failure()?;
    let errors = output.errors();
    let stuck = "citrix_xenserver_hypervisor.stuck";
    let left = "citrix_vsphere_hypervisor.left";
    error_of(&errors, stuck, &["Initializing: The connection is being set up.", "tainted"])?;
    error_of(&errors, left, &["The last step failed.", "tainted"])?;
    error_of(&errors, "citrix_vsphere_hypervisor.failed", &["is the wrong password", "Job id"])?;
    error_of(&errors, "citrix_azure_hypervisor.zoneless", &["There is no zone"])?;
    error_of(&errors, "citrix_aws_hypervisor.unsupported", &[NO_PLUGIN, "No connector is up."])?;
    let faulty = "citrix_xenserver_hypervisor.faulty";
    error_of(&output.warnings(), faulty, &["Unreachable: The host does not answer."])?;
    assert_eq!(errors.lines().count(), 5);
    assert!(!errors.contains(SECRET));

    let state = ws.state()?;
    let held =
        ["citrix_aws_hypervisor.flaky", left, faulty, "citrix_xenserver_hypervisor.slow", stuck];
    assert_eq!(state.addresses(), held);
    assert_eq!(site.connections().len(), held.len());
    for address in held {
        assert_eq!(state.is_tainted(address)?, [left, stuck].contains(&address), "{address}");
        site.connection(&state.string(address, "id")?)?;
    }
    assert_eq!(site.connection("slow")?["Fault"]["State"], "None");
    Ok(())
}

#[test]
fn a_connection_whose_job_cannot_be_followed_stays_in_state() -> Result<()> {
    let (site, ws) = start(Cli::Terraform, hypervisor("gcp", "it", ""))?;
    let reply = site.hold_replies(route::CREATE_HYPERVISOR);
    let mut apply = ws.spawn_apply(&["-json"])?;
    apply.wait_until("the create", || Ok(reply.held() > 0))?;
    for route in [route::GET_JOB, route::GET_HYPERVISOR] {
        site.fault(route, usize::MAX, error(403, "The role was withdrawn."));
    }
    reply.open();
    mentions(&apply.wait()?.failure()?.errors(), &["role was withdrawn", "tainted"])?;
    assert!(ws.state()?.is_tainted("citrix_gcp_hypervisor.it")?);

    site.clear_faults();
    ws.apply()?;
    assert_eq!(site.connections().len(), 1);
    assert_eq!(site.connection("it")?["Id"], ws.state()?.string("citrix_gcp_hypervisor.it", "id")?);
    Ok(())
}

#[test]
fn lost_replies_and_a_lost_state_make_nothing_twice() -> Result<()> {
    let config = hypervisor("vsphere", "it", "zone = citrix_zone.z.id")
        + &resource("citrix_zone", "z", r#"name = "Branch""#)
        + &resource("citrix_daas_zone", "z", r#"name = "Old""#);
    let (site, ws) = start(Cli::Tofu, &config)?;
    site.fault(route::CREATE_ZONE, 2, Fault::LoseReply);
    site.fault(route::CREATE_HYPERVISOR, 1, Fault::LoseReply);
    site.fault(route::GET_JOB, 1, bad_gateway());
    ws.apply()?;
    let creates = [route::CREATE_ZONE, route::CREATE_HYPERVISOR].map(|it| site.journal().count(it));
    assert_eq!(creates, [2, 1]);
    let ids = ws.state()?.strings("citrix_", "id")?;

    // A killed run leaves its objects and no state. The old zone type has no stamp to resume by.
    ws.write("terraform.tfstate", "")?;
    ws.import("citrix_daas_zone.z", "Old")?;
    ws.config(config.replace(SECRET, "fake-rotated"))?;
    mentions(&ws.apply()?.text(), &["Resumed an earlier run"])?;
    assert_eq!(ws.state()?.strings("citrix_", "id")?, ids);
    assert_eq!(site.connection_secret("it")?.as_deref(), Some("fake-rotated"));
    Ok(())
}

#[test]
fn a_name_in_use_fails_the_plan_with_the_import_command() -> Result<()> {
    let config = hypervisor("aws", "taken", "")
        + &resource("citrix_zone", "z", r#"name = "primary""#)
        + &resource("citrix_daas_zone", "z", r#"name = "Branch""#);
    let (site, ws) = start(Cli::Terraform, config)?;
    let id = site.add_connection(Platform::Aws, "Taken", 0);
    site.add_zone("Branch");
    let errors = ws.plan_error()?;
    error_of(&errors, "citrix_aws_hypervisor.taken", &["already exists", "import", &id])?;
    error_of(&errors, "citrix_zone.z", &["already exists"])?;
    error_of(&errors, "citrix_daas_zone.z", &["already exists"])?;

    // A name that is unknown in the plan is checked by the apply.
    let late = |kind, name| resource(kind, "z", &format!("name = terraform_data.it.output.{name}"));
    ws.config(
        resource("terraform_data", "it", r#"input = { a = "Primary", b = "Branch", c = "Taken" }"#)
            + &late("citrix_zone", "a")
            + &late("citrix_daas_zone", "b")
            + &hypervisor("aws", "taken", "name = terraform_data.it.output.c"),
    )?;
    assert_eq!(
        ws.apply_error()?.lines().filter(|line| line.contains("terraform import")).count(),
        3
    );
    assert_eq!(ws.state()?.addresses(), ["terraform_data.it"]);
    assert_eq!(site.connection_secret("Taken")?, None);
    Ok(())
}
