//! The crash report's scenario, many times larger.

use std::collections::BTreeSet;

use interlock_test::both_clis;

use super::*;

both_clis!(forty_projects_and_two_hundred_tokens);

const WIDE: &[&str] = &["-parallelism=50"];

fn config(prefix: &str, renew_after: &str) -> String {
    let projects = format!(
        r#"count = 40; metadata {{ name = "{prefix}-${{count.index}}" }}; spec {{ {} }}"#,
        roles(&["r0", "r1", "r2", "r3"])
    );
    // Five tokens on four roles, so that one role of each project has siblings.
    let tokens = format!(
        r#"count = 200; project = argocd_project.p[floor(count.index / 5)].id
           role = "r${{count.index % 5 % 4}}"; expires_in = "24h"; renew_after = "{renew_after}""#
    );
    resource("argocd_project", "p", &projects) + &resource("argocd_project_token", "t", &tokens)
}

fn forty_projects_and_two_hundred_tokens(cli: Cli) -> Result<()> {
    let argo = Argo::start()?;
    let prefix = unique("scale");
    let names = Vec::from_iter((0..40).map(|index| format!("{prefix}-{index}")));
    let ws = argo.workspace(cli, config(&prefix, "12h"))?;
    ws.apply_with(WIDE)?;
    let first = argo.agreed_tokens(&ws, &names)?;
    assert_eq!(first.len(), 200);
    assert_eq!(ws.plan_with(WIDE)?.actions(), []);

    ws.config(config(&prefix, "1s"))?;
    wait_until_older(&ws, 1)?;
    ws.apply_with(WIDE)?;
    let second = argo.agreed_tokens(&ws, &names)?;
    assert_eq!(BTreeSet::from_iter(first.iter().chain(&second)).len(), 400);
    argo.expect_refused(&first)?;

    // The tokens go first, since deleting their projects would hide any that were left.
    ws.run(&["destroy", "-auto-approve", "-target=argocd_project_token.t", WIDE[0]])?;
    assert!(argo.agreed_tokens(&ws, &names)?.is_empty());
    argo.expect_refused(&second)?;
    ws.run(&["destroy", "-auto-approve", WIDE[0]])?;
    for name in &names {
        assert_eq!(argo.find(name)?, None);
    }
    Ok(())
}
