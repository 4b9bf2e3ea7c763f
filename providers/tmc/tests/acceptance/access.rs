//! Access policies: many resources share one policy, and each owns only the bindings that it names.

use interlock_sim::tmc::{ORG_ID, throttled};

use super::*;

const DEFAULT: &str = r#"workspace { name = "default" }"#;

/// A service that refuses repeated, missing and overlapping changes.
fn strict() -> Result<Service> {
    let tmc = Service::start()?;
    tmc.configure(|settings| settings.strict_policies = true);
    Ok(tmc)
}

/// Fails unless the scope has exactly the foreign binding and, for each user, the role `edit`.
fn expect_editors(tmc: &Service, scope: &str, users: &[impl AsRef<str>]) {
    let mut expected = vec![FOREIGN_GRANT.to_owned()];
    expected.extend(users.iter().map(|user| format!("edit USER {}", user.as_ref())));
    expected.sort();
    assert_eq!(tmc.grants(scope), expected, "{scope}");
    assert_eq!(tmc.journal().count("PUT /**"), 0, "a whole policy was replaced");
}

fn editors(label: &str, scope: &str, users: &[&str]) -> String {
    policy(label, scope, &binding("edit", users))
}

fn in_workspace(name: &str) -> String {
    format!("workspace {{ name = \"{name}\" }}")
}

fn add_workspaces(tmc: &Service, names: &[&str]) -> Result<()> {
    for name in names {
        tmc.add(Kind::Workspace, json!({"fullName": {"name": name}}))?;
    }
    Ok(())
}

#[test]
fn parallel_changes_lose_no_binding_and_share_their_reads() -> Result<()> {
    let tmc = strict()?;
    let users = |prefix: &str, count| Vec::from_iter((0..count).map(|n| format!("{prefix}{n}")));
    let config = |users: &[String]| {
        let each = users.iter().enumerate();
        String::from_iter(each.map(|(n, user)| editors(&format!("p{n}"), DEFAULT, &[user])))
    };
    let ws = tmc.workspace(Cli::Terraform, config(&users("old", 50)))?;
    let limited = tmc.fault(route::PATCH_POLICY, 3, Fault::Reply(throttled()));
    ws.apply_with(&[WIDE])?;
    expect_editors(&tmc, "workspace/default", &users("old", 50));
    assert_eq!(limited.hits(), 3);
    assert_eq!(tmc.journal().peak(route::PATCH_POLICY), 1);
    assert_eq!(tmc.journal().count(route::PATCH_POLICY), 50 + 3);

    tmc.journal().clear();
    assert_eq!(ws.plan_with(&[WIDE])?.actions(), []);
    assert_eq!(tmc.journal().count(route::API), 1);

    // Ten are updated while forty are destroyed.
    ws.config(config(&users("new", 10)))?;
    ws.apply_with(&[WIDE])?;
    expect_editors(&tmc, "workspace/default", &users("new", 10));
    Ok(())
}

#[test]
fn two_states_that_change_one_policy_at_once_lose_no_binding() -> Result<()> {
    let tmc = strict()?;
    let first = tmc.workspace(Cli::Terraform, editors("p", DEFAULT, &["ada", "both"]))?;
    let second = tmc.workspace(Cli::Tofu, editors("p", DEFAULT, &["both", "grace"]))?;
    // Both have read the policy before either writes.
    let gate = tmc.hold_requests(route::PATCH_POLICY);
    let applies = [first.spawn_apply(&[])?, second.spawn_apply(&[])?];
    gate.wait_for(2)?;
    gate.open();
    for apply in applies {
        apply.wait()?.success()?;
    }
    assert!(tmc.journal().calls(route::PATCH_POLICY).iter().any(|call| call.status == Some(409)));
    expect_editors(&tmc, "workspace/default", &["ada", "both", "grace"]);
    Ok(())
}

#[test]
fn a_create_sends_only_what_the_scopes_own_policy_lacks() -> Result<()> {
    let tmc = strict()?;
    let names = ["inherits", "mixed", "has", "lost"];
    add_workspaces(&tmc, &names)?;
    tmc.set_grants("organization", &[FOREIGN_GRANT, "edit USER boss"])?;
    tmc.set_grants("workspace/has", &[FOREIGN_GRANT, "edit USER ada"])?;
    let lost = tmc.fault("PATCH /v1alpha1/workspaces:iam/lost", 1, Fault::LoseReply);
    let config = [
        editors("inherits", &in_workspace("inherits"), &["boss"]),
        editors("mixed", &in_workspace("mixed"), &["boss", "ada"]),
        editors("has", &in_workspace("has"), &["ada"]),
        editors("lost", &in_workspace("lost"), &["ada", "grace"]),
        editors("alone", &format!("organization {{ org_id = \"{ORG_ID}\" }}"), &["boss"]),
    ];
    let ws = tmc.workspace(Cli::Tofu, config.concat())?;
    ws.apply()?;
    expect_editors(&tmc, "workspace/inherits", &["boss"]);
    expect_editors(&tmc, "workspace/mixed", &["ada", "boss"]);
    expect_editors(&tmc, "workspace/has", &["ada"]);
    expect_editors(&tmc, "workspace/lost", &["ada", "grace"]);
    assert_eq!(lost.hits(), 1);
    assert_eq!(tmc.journal().count("PATCH /v1alpha1/organization:iam"), 0);
    for name in names {
        let own = tmc.object(Kind::Policy, &format!("workspace/{name}"))?;
        assert_eq!(attributes(&ws, "iam_policy", name)?["id"], own["meta"]["uid"], "{name}");
    }

    // The inherited binding does not hide the loss of the scope's own.
    tmc.set_grants("workspace/inherits", &[FOREIGN_GRANT])?;
    assert_eq!(planned(&ws)?, ["inherits update"]);
    Ok(())
}

#[test]
fn order_and_meta_cause_no_write_and_unknown_subjects_are_no_duplicates() -> Result<()> {
    let later = r#"resource "terraform_data" "later" { input = "u" }"#;
    let unknown = ["${terraform_data.later.output}1", "${terraform_data.later.output}2"];
    let config = |bindings: &str, description: &str| {
        let meta = format!(r#"meta {{ description = "{description}"; labels = {{ a = "b" }} }}"#);
        policy("ordered", DEFAULT, bindings)
            + &policy("labelled", DEFAULT, &(binding("edit", &["lin"]) + &meta))
            + &editors("unknown", DEFAULT, &unknown)
            + later
    };
    let before = binding("edit", &["a", "b"]) + &binding("view", &["c"]);
    let (tmc, ws) = applied(Cli::Terraform, config(&before, "First"))?;
    assert!(tmc.grants("workspace/default").contains(&"edit USER u2".to_owned()));

    let reordered = binding("view", &["c"]) + &binding("edit", &["b", "a"]);
    ws.config(config(&reordered, "Second"))?;
    assert_eq!(planned(&ws)?, ["ordered update"]);
    said_of(&ws.apply_with(&["-json"])?.warnings(), "labelled", &["`meta` has no effect"])?;
    assert_eq!(tmc.writes(), [""; 0]);
    ws.expect_no_changes()
}

#[test]
fn a_binding_survives_a_move_and_returns_after_its_twin_is_destroyed() -> Result<()> {
    let kept = editors("kept", DEFAULT, &["shared"]);
    let before = [
        editors("twin", DEFAULT, &["shared"]),
        editors("giver", DEFAULT, &["moved", "stays"]),
        editors("old", DEFAULT, &["renamed"]),
    ];
    let (tmc, ws) = applied(Cli::Tofu, before.concat() + &kept)?;
    // The giver goes second, which is the order that would lose the binding.
    let after_taker = format!("depends_on = [{PROVIDER}_iam_policy.taker]");
    let after = [
        editors("taker", DEFAULT, &["moved"]),
        policy("giver", DEFAULT, &(binding("edit", &["stays"]) + &after_taker)),
        editors("new", DEFAULT, &["renamed"]),
    ];
    ws.config(after.concat() + &kept)?;
    ws.apply()?;
    expect_editors(&tmc, "workspace/default", &["moved", "renamed", "stays"]);
    assert_eq!(planned(&ws)?, ["kept update"]);
    ws.apply()?;
    expect_editors(&tmc, "workspace/default", &["moved", "renamed", "shared", "stays"]);
    Ok(())
}

#[test]
fn a_policy_is_gone_with_its_scope_and_with_nothing_else() -> Result<()> {
    let tmc = strict()?;
    add_workspaces(&tmc, &["gone", "vague", "emptied"])?;
    let config = ["gone", "vague", "emptied"].map(|it| editors(it, &in_workspace(it), &["ada"]));
    let ws = tmc.workspace(Cli::Terraform, config.concat())?;
    ws.apply()?;

    let unrouted = Fault::Reply(error_reply(404, 5, "Not Found"));
    tmc.fault("GET /v1alpha1/workspaces:iam/vague", ALWAYS, unrouted);
    said_of(&ws.plan_error()?, "vague", &["still lists"])?;

    tmc.remove(Kind::Workspace, "gone")?;
    tmc.remove(Kind::Workspace, "vague")?;
    tmc.set_grants("workspace/emptied", &[FOREIGN_GRANT])?;
    assert_eq!(planned(&ws)?, ["emptied update", "gone create", "vague create"]);
    tmc.journal().clear();
    ws.apply_with(&["-destroy", "-refresh=false"])?;
    assert_eq!(ws.state()?.addresses(), [""; 0]);
    assert_eq!(tmc.writes(), [""; 0]);
    Ok(())
}
