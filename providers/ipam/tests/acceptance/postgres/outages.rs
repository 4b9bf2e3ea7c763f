//! A database that goes away at the worst moment.

use interlock_sim::relay::{Moment, Spoil};
use interlock_test::mentions;

use super::*;

fn relayed(config: impl AsRef<str>) -> Result<(Workspace, Store, Relay)> {
    let server = Postgres::shared()?;
    let (url, store) = database(server)?;
    let relay = Relay::to(&url, server.port())?;
    Ok((client(&relay.url, config)?, store, relay))
}

/// An apply whose first commit is cut, and whose database then stays away past `lock_timeout`.
fn apply_in_doubt(ws: &Workspace, relay: &Relay, lose: Lose) -> Result<String> {
    provider(ws, r#"lock_timeout = "300ms""#)?;
    relay.cut_next_commit_and_stay_away(lose);
    let errors = ws.apply_error()?;
    relay.mend();
    provider(ws, "")?;
    mentions(&errors, &["did not say whether", "Cannot reach", "Apply again"])?;
    Ok(errors)
}

#[test]
fn an_apply_outlasts_a_crash_and_a_longer_outage_loses_nothing() -> Result<()> {
    const COUNT: usize = 120;
    let mut server = Postgres::start()?;
    let (url, store) = database(&server)?;
    let ws = client(&url, blocks(COUNT))?;
    let mut apply = ws.spawn_apply(&["-parallelism=3"])?;
    apply.wait_for_output("]: Creation complete")?;
    server.stop();
    assert!(apply.stdout()?.matches("]: Creation complete").count() < COUNT - 3, "too late");
    server.restart()?;
    apply.wait()?.success()?;
    assert_eq!(agreed_blocks(&store, &[&ws])?, COUNT);

    provider(&ws, r#"lock_timeout = "300ms""#)?;
    ws.config(blocks(2 * COUNT))?;
    let mut apply = ws.spawn_apply(&["-parallelism=3"])?;
    apply.wait_for_output("]: Creation complete")?;
    server.stop();
    let shown = apply.wait()?.failure()?.text();
    mentions(&shown, &["Cannot reach", &store.name()?, "lock_timeout"])?;
    assert!(!shown.contains(PASSWORD));

    server.restart()?;
    provider(&ws, "")?;
    ws.apply()?;
    assert_eq!(agreed_blocks(&store, &[&ws])?, 2 * COUNT);
    Ok(())
}

#[test]
fn every_kind_of_change_is_made_once_when_its_commit_is_cut() -> Result<()> {
    let named = |range, name: &str| {
        pool(range)
            + &allocation("a", &format!("count = 4; size = 24; name = \"{name}${{count.index}}\""))
    };
    for lose in [Lose::Reply, Lose::Request] {
        let (ws, store, relay) = relayed("")?;
        for (config, held) in [
            (blocks(0), 0),
            (blocks(3), 3),
            (named(RANGE, "old"), 4),
            (named(RANGE, "new"), 4),
            (named("10.0.0.0/15", "new"), 4),
            (pool("10.0.0.0/15"), 0),
        ] {
            ws.config(&config)?;
            relay.cut_next_commit(lose);
            ws.apply()?;
            relay.mend();
            assert_eq!(agreed_blocks(&store, &[&ws])?, held, "{lose:?}: {config}");
            assert_eq!(store.records()?.len(), held + 1, "{lose:?}: {config}");
        }
        ws.expect_no_changes()?;
    }
    Ok(())
}

#[test]
fn a_change_in_doubt_is_settled_by_the_next_apply() -> Result<()> {
    let wide = |count| blocks(count).replace(RANGE, "10.0.0.0/15");
    for lose in [Lose::Reply, Lose::Request] {
        let (ws, store, relay) = relayed("")?;
        for (config, held) in [(blocks(0), 0), (blocks(3), 3), (blocks(1), 1), (wide(1), 1)] {
            ws.config(&config)?;
            apply_in_doubt(&ws, &relay, lose)?;
            ws.apply()?;
            assert_eq!(agreed_blocks(&store, &[&ws])?, held, "{lose:?}: {config}");
            assert_eq!(store.records()?.len(), held + 1, "{lose:?}: {config}");
        }
        ws.expect_no_changes()?;
    }
    Ok(())
}

#[test]
fn a_block_in_doubt_that_another_has_taken_since_stays_the_others() -> Result<()> {
    let (mut ws, store, relay) = relayed(blocks(0))?;
    ws.apply()?;
    ws.config(blocks(1))?;
    let errors = apply_in_doubt(ws.trace(), &relay, Lose::Request)?;
    keeps_secret(&ws, &errors, PASSWORD)?;
    assert!(ws.state()?.is_tainted("ipam_allocation.a[0]")?);

    let other = neighbour(Setup::POSTGRES, &store, tenant(1))?;
    other.apply()?;
    let taken = cidr(&other, "a[0]")?;
    assert_eq!(taken, cidr(&ws, "a[0]")?);
    // As go-ipam would have written it, with no claim to tell whose it is.
    store.edit(|all| all["root"][&taken]["Meta"] = serde_json::Value::Null)?;
    ws.apply()?;
    assert_eq!(agreed_blocks(&store, &[&ws, &other])?, 2);
    Ok(())
}

#[test]
fn a_block_in_doubt_is_not_settled_by_the_wrong_database() -> Result<()> {
    let (owner, store, relay) = relayed(blocks(0))?;
    owner.apply()?;
    let mut ws = client(&relay.url, tenant(1))?;
    apply_in_doubt(&ws, &relay, Lose::Reply)?;

    ws.env(URL_VARIABLE, Postgres::shared()?.create_database()?);
    mentions(&ws.apply_error()?, &["10.0.0.0/24", "no pool for it"])?;
    assert_eq!(ws.state()?.addresses(), ["ipam_allocation.a[0]"]);
    ws.env(URL_VARIABLE, &relay.url).apply()?;
    assert_eq!(agreed_blocks(&store, &[&ws])?, 1);
    Ok(())
}

#[test]
fn a_release_in_doubt_is_settled_even_if_the_block_is_wanted_again() -> Result<()> {
    for lose in [Lose::Reply, Lose::Request] {
        let (ws, store, relay) = relayed(blocks(1))?;
        ws.apply()?;
        ws.config(blocks(0))?;
        apply_in_doubt(&ws, &relay, lose)?;
        ws.config(blocks(1))?;
        ws.apply()?;
        assert_eq!(agreed_blocks(&store, &[&ws])?, 1, "{lose:?}");
        let stored = store.record(&cidr(&ws, "a[0]")?)?;
        assert_eq!(stored["Meta"]["Claim"], ws.state()?.string("ipam_allocation.a[0]", "claim")?);
    }
    Ok(())
}

#[test]
fn a_repeated_release_spares_a_block_that_go_ipam_has_taken_since() -> Result<()> {
    let (ws, store, relay) = relayed(blocks(1))?;
    ws.apply()?;
    let (taken, mut with_block) = (cidr(&ws, "a[0]")?, store.json()?);
    with_block["root"][&taken]["Meta"] = serde_json::Value::Null;

    ws.config(blocks(0))?;
    let mut is_away = false;
    relay.spoil(move |moment| {
        let lose = if is_away { Lose::Request } else { Lose::Reply };
        is_away |= moment == Moment::Commit;
        is_away.then_some(Spoil::Cut(lose))
    });
    let mut apply = ws.spawn_apply(&[])?;
    apply.wait_until("the release", || Ok(store.held()?.is_empty()))?;
    store.write(with_block.to_string())?;
    relay.mend();
    apply.wait()?.success()?;
    assert_eq!(store.held()?, [taken]);
    Ok(())
}
