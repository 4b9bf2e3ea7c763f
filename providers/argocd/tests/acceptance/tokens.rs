//! `argocd_project_token`.

use interlock_test::{both_clis, mentions};
use serde_json::json;

use super::*;

both_clis!(
    a_token_is_kept_renewed_and_replaced,
    time_alone_makes_tokens_due,
    a_destroyed_token_stops_working_beside_its_siblings,
    an_imported_token_is_revoked_and_a_twin_is_reported,
    two_runs_share_a_project,
);

const T: &str = "argocd_project_token.t";

fn a_token_is_kept_renewed_and_replaced(cli: Cli) -> Result<()> {
    let argo = Argo::start()?;
    let name = argo.new_project("life", &["ci"])?;
    let ws =
        argo.applied(cli, token("t", &name, r#"expires_in = "1h30m"; renew_before = "1m""#))?;
    let (first, state) = (argo.agreed_tokens(&ws, &[&name])?, ws.state()?);
    let claims = claims(&state.string(T, "jwt")?)?;
    assert_eq!(claims["sub"], format!("proj:{name}:ci"));
    assert_eq!(claims["jti"], state.string(T, "id")?);
    let issued_at: i64 = state.string(T, "issued_at")?.parse()?;
    assert_eq!(claims["iat"], issued_at);
    assert_eq!(claims["exp"], issued_at + 5400);
    assert_eq!(state.string(T, "expires_at")?, (issued_at + 5400).to_string());

    ws.config(token("t", &name, r#"expires_in = "1h30m"; renew_before = "2m""#))?;
    assert_eq!(ws.plan()?.actions(), [(T, "update")]);
    ws.apply()?;
    assert_eq!(argo.agreed_tokens(&ws, &[&name])?, first);
    ws.expect_no_changes()?;

    // As long as the lifetime is allowed, and is due a second after issue.
    ws.config(token("t", &name, r#"expires_in = "1h30m"; renew_before = "90m""#))?;
    wait_until_older(&ws, 1)?;
    ws.apply()?;
    let second = argo.agreed_tokens(&ws, &[&name])?;
    argo.expect_refused(&first)?;

    ws.config(token("t", &name, r#"description = "for ever""#))?;
    assert_eq!(ws.plan()?.actions(), [(T, "replace")]);
    ws.apply()?;
    assert_eq!(argo.agreed_tokens(&ws, &[&name])?.len(), 1);
    assert_eq!(ws.state()?.string(T, "expires_at")?, "0");
    argo.expect_refused(&second)
}

fn time_alone_makes_tokens_due(cli: Cli) -> Result<()> {
    let argo = Argo::start()?;
    let name = argo.new_project("due", &["ci"])?;
    let config = token("aged", &name, r#"renew_after = "1s""#)
        + &token("expired", &name, r#"expires_in = "1s""#)
        + &token("young", &name, r#"expires_in = "2h"; renew_after = "1h"; renew_before = "1h""#);
    let ws = argo.applied(cli, config)?;
    let before = jwts(&ws)?;
    wait_until_older(&ws, 1)?;
    assert_eq!(
        ws.plan()?.actions(),
        [("argocd_project_token.aged", "update"), ("argocd_project_token.expired", "update")]
    );
    ws.apply()?;
    let kept = Vec::from_iter(before.iter().zip(jwts(&ws)?).map(|(old, new)| *old == new));
    assert_eq!(kept, [false, false, true]);
    assert_eq!(argo.token_ids(&name)?, ids(&ws, "argocd_project_token.")?);
    Ok(())
}

fn a_destroyed_token_stops_working_beside_its_siblings(cli: Cli) -> Result<()> {
    let argo = Argo::start()?;
    let name = argo.new_project("siblings", &["ci"])?;
    let ws = argo.applied(cli, token("t", &name, "count = 3"))?;
    let all = argo.agreed_tokens(&ws, &[&name])?;

    // One is already revoked: deleting it again must not take a sibling in its place.
    let id = ws.state()?.string("argocd_project_token.t[2]", "id")?;
    argo.api.delete(&format!("{}/roles/ci/token/0?id={id}", project_path(&name)))?;
    assert_eq!(ws.plan()?.actions(), [("argocd_project_token.t[2]", "create")]);
    ws.config(token("t", &name, "count = 1"))?;
    ws.apply_with(&["-refresh=false"])?;
    assert_eq!(argo.agreed_tokens(&ws, &[&name])?, all[..1]);
    argo.expect_refused(&all[1..])
}

fn an_imported_token_is_revoked_and_a_twin_is_reported(cli: Cli) -> Result<()> {
    let argo = Argo::start()?;
    let name = argo.new_project("import", &["ci"])?;
    let claims = claims(&argo.mint(&name, "ci")?)?;
    let id = claims["jti"].as_str().context("no id")?;
    let ws = argo.workspace(cli, token("t", &name, ""))?;
    ws.import(T, &format!("{name}:ci:{id}"))?;
    let state = ws.state()?;
    assert_eq!(state.string(T, "issued_at")?, claims["iat"].to_string());
    assert_eq!(state.attributes(T)?["jwt"], Value::Null);
    ws.expect_no_changes()?;

    // The server takes any entry of the same second as proof of a token.
    argo.edit(&name, |project| {
        project["spec"]["roles"][0]["jwtTokens"] = json!([{"iat": claims["iat"], "id": "twin"}]);
    })?;
    let destroyed = ws.run(&["destroy", "-auto-approve", "-json"])?;
    mentions(&destroyed.warnings(), &["twin", "same second"])?;
    assert_eq!(Vec::from_iter(argo.token_ids(&name)?), ["twin"]);
    Ok(())
}

/// No lock spans processes, so only the retry of conflicts keeps these apart.
fn two_runs_share_a_project(cli: Cli) -> Result<()> {
    let argo = Argo::start()?;
    let roles = Vec::from_iter((0..24).map(|index| format!("r{index}")));
    let name = argo.new_project("shared", &roles)?;
    let half = |first: usize| {
        let arguments =
            format!(r#"count = 12; project = "{name}"; role = "r${{count.index + {first}}}""#);
        argo.workspace(cli, resource("argocd_project_token", "t", &arguments))
    };
    let (left, right) = (half(0)?, half(12)?);
    left.init().and(right.init())?;
    for run in [left.spawn_apply(&[])?, right.spawn_apply(&[])?] {
        run.wait()?.success()?;
    }
    let held = &ids(&left, "argocd_")? | &ids(&right, "argocd_")?;
    assert_eq!(held.len(), 24);
    assert_eq!(argo.token_ids(&name)?, held);
    argo.expect_accepted(&[jwts(&left)?, jwts(&right)?].concat())
}
