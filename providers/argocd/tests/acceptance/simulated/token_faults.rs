//! Project tokens, when calls fail or cross.

use super::*;

#[test]
fn unclear_failures_leave_no_token_behind() -> Result<()> {
    let (sim, ws) = simulated(Cli::Terraform, token("t", "web", ""))?;
    let timeout = Fault::ReplaceReply(Reply::html(504, "<h1>Gateway Time-out</h1>"));
    let faults = [Fault::LoseReply, timeout, Fault::Disconnect];
    let faults = faults.map(|fault| sim.fault(route::CREATE_TOKEN, 1, fault));
    ws.apply()?;
    assert_eq!(faults.map(|fault| fault.hits()), [1; 3]);
    assert_eq!(agreed(&sim, &ws)?.len(), 1);

    // An id that is used again would revive the token that was lost under it.
    let mut sent = BTreeSet::new();
    for mint in sim.journal().calls(route::CREATE_TOKEN) {
        assert!(sent.insert(mint.json()?["id"].as_str().context("no id")?.to_owned()));
    }
    Ok(())
}

#[test]
fn conflicts_are_retried_and_a_repeated_delete_spares_a_twin() -> Result<()> {
    let (sim, ws) = simulated(Cli::Tofu, token("t", "web", ""))?;
    sim.contend("web", 8);
    ws.apply()?;
    assert_eq!(sim.journal().count(route::CREATE_TOKEN), 3);
    assert_eq!(agreed(&sim, &ws)?.len(), 1);

    let issued_at: i64 = ws.state()?.string(T, "issued_at")?.parse()?;
    sim.edit_project("web", |project| {
        let entries = project["spec"]["roles"][0]["jwtTokens"].as_array_mut();
        entries.into_iter().for_each(|list| list.push(json!({"iat": issued_at, "id": "twin"})));
    })?;
    sim.contend("web", 4);
    sim.fault(route::DELETE_TOKEN, 1, Fault::Pass);
    let lost = sim.fault(route::DELETE_TOKEN, 1, Fault::LoseReply);
    ws.destroy()?;
    assert_eq!(lost.hits(), 1);
    assert_eq!(sim.token_ids(), ["twin"]);
    for delete in sim.journal().calls(route::DELETE_TOKEN) {
        assert!(delete.path.ends_with("/token/0") && delete.parameter("id").is_some());
    }
    Ok(())
}

#[test]
fn a_token_that_shares_its_second_is_minted_again() -> Result<()> {
    let (sim, ws) = simulated(Cli::Terraform, token("t", "web", ""))?;
    let second = now()?;
    sim.clock().stop_at(second);
    let mints = sim.hold_requests(route::CREATE_TOKEN);
    let apply = ws.spawn_apply(&[])?;
    mints.wait_for(1)?;
    // Another client gets in first, after the provider has looked.
    sim.edit_project("web", |project| {
        project["spec"]["roles"][0]["jwtTokens"] = json!([{"iat": second, "id": "theirs"}]);
    })?;
    mints.release();
    mints.wait_for(1)?;
    sim.clock().advance(1);
    mints.open();
    apply.wait()?.success()?;

    let stored = Vec::from_iter(sim.tokens("web", "ci").into_iter().map(|token| token.id));
    assert_eq!(stored, [ws.state()?.string(T, "id")?.as_str(), "theirs"]);
    assert_eq!(ws.state()?.string(T, "issued_at")?, (second + 1).to_string());
    Ok(())
}

#[test]
fn only_the_servers_own_not_found_drops_a_token() -> Result<()> {
    let (sim, ws) = applied(Cli::Tofu, token("t", "web", ""))?;
    let cases: [(Fault, &[&str]); 3] = [
        (Fault::Reply(Reply::text(404, "Not Found")), &["404", "/api/v1/projects/web"]),
        (Fault::Reply(Reply::html(200, "<html><body>Sign in</body></html>")), &["HTML"]),
        (error(403, 7, "permission denied: projects, get, web"), &["403", "permission denied"]),
    ];
    for (fault, phrases) in cases {
        sim.fault(route::GET_PROJECT, 1, fault);
        mentions(&ws.apply_error()?, phrases)?;
    }

    let busy = Fault::Reply(Reply::status(429).header("Retry-After", "1"));
    let passing = [error(503, 14, "etcd is away"), Fault::Disconnect, busy];
    let passing = passing.map(|fault| sim.fault(route::GET_PROJECT, 1, fault));
    ws.expect_no_changes()?;
    assert_eq!(passing.map(|fault| fault.hits()), [1; 3]);
    assert_eq!(agreed(&sim, &ws)?.len(), 1);
    Ok(())
}

#[cfg(unix)]
#[test]
fn ctrl_c_during_a_mint_leaves_no_token_unowned() -> Result<()> {
    let (sim, ws) = simulated(Cli::Terraform, token("t", "web", "count = 5"))?;
    let replies = sim.hold_replies(route::CREATE_TOKEN);
    let mut apply = ws.spawn_apply(&[])?;
    replies.wait_for(1)?;
    apply.interrupt()?;
    apply.wait_for_output("Stopping operation")?;
    replies.open();
    apply.wait()?.failure()?;
    assert!(agreed(&sim, &ws)?.len() < 5, "the run was not cut short");
    Ok(())
}

#[cfg(unix)]
#[test]
fn a_mint_outlasts_a_killed_cli_and_its_token_is_reported_and_freed() -> Result<()> {
    use interlock_test::Blow;
    use interlock_test::cargo;

    let (sim, mut ws) = simulated(Cli::Tofu, token("t", "web", ""))?;
    let mints = sim.hold_requests(route::CREATE_TOKEN);
    let apply = ws.spawn_apply(&[])?;
    mints.wait_for(1)?;
    let ending = std::thread::spawn(move || apply.end_with(Blow::KillCli));
    // With nothing on its way, a provider leaves within two seconds.
    std::thread::sleep(std::time::Duration::from_secs(3));
    assert!(!ending.is_finished(), "the provider hung up on the mint");
    mints.open();
    ending.join().ok().context("the wait panicked")??;
    let lost = sim.token_ids().pop().context("no token was minted")?;

    mentions(&ws.apply_with(&["-json"])?.warnings(), &["killed run", &lost, "never expires"])?;
    let (address, login) = (format!("server_addr={}", sim.addr()), sim.session("ops")?);
    let arguments = ["leftovers", "--free", &address, "plain_text=true", "terraform.tfstate"];
    let program = cargo::provider("argocd")?;
    let freed = ws.env("ARGOCD_AUTH_TOKEN", login).run_program(&program, &arguments)?.success()?;
    mentions(&freed.stdout, &["Freed 1", &lost])?;
    assert_eq!(agreed(&sim, &ws)?.len(), 1);
    Ok(())
}

#[test]
fn a_token_is_confirmed_from_the_cache_only_if_the_cache_has_it() -> Result<()> {
    let (sim, ws) = applied(Cli::Tofu, "")?;
    let live_reads = || sim.journal().count(route::GET_PROJECT);
    ws.config(token("t", "web", ""))?;
    ws.apply_with(&["-refresh=false"])?;
    assert_eq!((live_reads(), sim.journal().count(route::GET_CACHED_PROJECT)), (0, 2));

    let behind = json!({"project": {"spec": {"roles": [{"name": "ci"}]}}});
    for cache in [Fault::Reply(Reply::json(200, &behind)), error(403, 7, "permission denied")] {
        ws.destroy()?;
        sim.fault(route::GET_CACHED_PROJECT, 1, Fault::Pass);
        let confirmation = sim.fault(route::GET_CACHED_PROJECT, 1, cache);
        let before = live_reads();
        ws.apply()?;
        assert_eq!((confirmation.hits(), live_reads() - before), (1, 1));
        assert_eq!(agreed(&sim, &ws)?.len(), 1);
    }
    Ok(())
}
