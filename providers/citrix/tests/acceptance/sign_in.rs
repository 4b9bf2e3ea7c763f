//! On-premises sign-in, and the life of a token.

use super::*;

#[test]
fn a_controller_is_found_under_either_prefix() -> Result<()> {
    for (cli, is_old) in [(Cli::Terraform, false), (Cli::Tofu, true)] {
        let site = Site::start()?;
        site.configure(|settings| settings.techpreview_only = is_old);
        let mut ws = site.workspace(cli, pool(DAAS, "p", ""))?;
        // It is for the cloud alone.
        ws.env("CITRIX_ACCESS_TOKEN", site.access_token(3600)).apply()?;
        assert_eq!(site.agreed(&ws)?.len(), 1);

        let root = format!("/citrix/orchestration/api{}", if is_old { "/techpreview" } else { "" });
        let base = format!("POST {root}/CitrixOnPremises/{}/**", interlock_sim::citrix::SITE_ID);
        for (route, count) in [(format!("POST {root}/tokens"), 2), (base, 1)] {
            assert_eq!(site.journal().count(&route), count, "{route}");
        }
    }
    Ok(())
}

#[test]
fn a_scheme_in_capitals_and_a_line_end_after_the_secret_do_no_harm() -> Result<()> {
    let site = Site::start()?;
    let mut ws = site.workspace(Cli::Tofu, pool(DAAS, "p", ""))?;
    ws.env("CITRIX_HOSTNAME", format!("HTTPS://{}/", site.addr()));
    ws.env("CITRIX_CLIENT_SECRET", format!("{PASSWORD}\r\n")).apply()?;
    assert_eq!(site.agreed(&ws)?.len(), 1);
    Ok(())
}

#[test]
fn a_refused_secret_is_tried_once() -> Result<()> {
    let site = Site::start()?;
    let mut ws = site.workspace(Cli::Tofu, pools("aws", 19, ""))?;
    let errors = ws.env("CITRIX_CLIENT_SECRET", "wrong-horse-battery").trace().apply_error()?;
    assert_eq!(errors.matches("Cannot sign in to Citrix").count(), 19, "{errors}");
    mentions(&errors, &[USERNAME, "client_secret"])?;
    assert_eq!(site.journal().count(ANY), 2, "once by the plan, and once by the apply");
    expect_hidden(&(ws.trace_log()? + &errors), ["wrong-horse-battery"]);
    Ok(())
}

#[test]
fn a_token_that_expires_under_ten_creates_is_replaced_once() -> Result<()> {
    let site = Site::start()?;
    let ws = site.workspace(Cli::Terraform, pools("aws", 10, ""))?;
    let creates = site.hold_requests(route::CREATE_POOL);
    let mut apply = ws.spawn_apply(&[])?;
    apply.wait_until("10 creates at once", || Ok(creates.held() >= 10))?;
    site.clock().advance(3601);
    creates.open();
    apply.wait()?.success()?;
    assert_eq!((site.agreed(&ws)?.len(), site.sign_ins(), site.writes()), (10, 3, 20));
    Ok(())
}

#[test]
fn a_token_is_renewed_before_it_expires() -> Result<()> {
    let site = Site::start()?;
    site.configure(|settings| settings.token_lifetime = 2);
    // The site honours the token for ever, so only the provider can have seen it age.
    site.clock().stop_at(site.clock().now());
    let ws = site.workspace(Cli::Tofu, pool("aws", "p", ""))?;
    let jobs = site.hold_jobs(JobKind::Create);
    let mut apply = ws.spawn_apply(&[])?;
    apply.wait_until("a second sign-in", || Ok(site.sign_ins() > 1))?;
    jobs.open();
    apply.wait()?.success()?;
    assert!(site.journal().calls(ANY).iter().all(|call| call.status != Some(401)));
    Ok(())
}
