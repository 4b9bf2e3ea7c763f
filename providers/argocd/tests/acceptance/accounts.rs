//! `argocd_account_token`.

use interlock_test::both_clis;

use super::*;

both_clis!(tokens_are_minted_noticed_renewed_and_revoked);

fn tokens_are_minted_noticed_renewed_and_revoked(cli: Cli) -> Result<()> {
    let argo = Argo::exclusive()?;
    let config = |renew_after: &str| {
        let many = format!(
            r#"count = 6; account = "deploy"; expires_in = "2h"; renew_after = "{renew_after}""#
        );
        account_token("many", &many) + &account_token("own", "")
    };
    let ws = argo.workspace(cli, config("1h"))?;
    argo.configure(&ws, &format!(r#"auth_token = "{}""#, argo.sign_in("ops")?))?;
    let agreed = || -> Result<Vec<String>> {
        argo.expect_account_tokens("deploy", &ids(&ws, "argocd_account_token.many")?)?;
        argo.expect_account_tokens("ops", &ids(&ws, "argocd_account_token.own")?)?;
        argo.expect_accepted(&jwts(&ws)?)?;
        jwts(&ws)
    };
    ws.apply()?;
    let first = agreed()?;
    assert_eq!(first.len(), 7);
    let state = ws.state()?;
    assert_eq!(state.attributes("argocd_account_token.own")?["account"], Value::Null);
    assert_eq!(claims(&first[6])?["sub"], "ops:apiKey");
    let (named, claims) = ("argocd_account_token.many[0]", claims(&first[0])?);
    assert_eq!(claims["sub"], "deploy:apiKey");
    assert_eq!(state.string(named, "expires_at")?, claims["exp"].to_string());

    argo.api.delete(&format!("/api/v1/account/deploy/token/{}", state.string(named, "id")?))?;
    argo.expect_refused(&first[..1])?;
    assert_eq!(ws.plan()?.actions(), [(named, "create")]);

    ws.config(config("1s"))?;
    wait_until_older(&ws, 1)?;
    ws.apply()?;
    let second = agreed()?;
    argo.expect_refused(&first[..6])?;
    assert_eq!(second[6], first[6]);

    ws.destroy()?;
    assert!(agreed()?.is_empty());
    argo.expect_refused(&second)
}
