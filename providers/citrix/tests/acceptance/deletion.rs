//! Pools that are in use, or already gone.

use super::*;

#[test]
fn a_destroy_names_what_blocks_it_and_waits_for_that_to_go() -> Result<()> {
    let (site, ws) = applied(Cli::Terraform, pool("azure", "p", "timeout = { delete = 0.12 }"))?;
    site.block_delete("p", "Sales desktops", usize::MAX)?;
    let errors = ws.try_run(&["destroy", "-auto-approve", "-json"])?.failure()?.errors();
    mentions(&errors, &["Sales desktops", "timeout.delete"])?;
    assert_eq!((site.agreed(&ws)?.len(), site.writes()), (1, 0));

    ws.config(pool("azure", "p", ""))?;
    ws.apply()?;
    assert_eq!(site.writes(), 0, "a timeout is ours alone");
    site.journal().clear();
    site.block_delete("p", "Sales desktops", 1)?;
    ws.destroy()?;
    assert_eq!(site.journal().count(route::DELETE_PREVIEW), 2);
    assert_eq!((site.agreed(&ws)?.len(), site.writes()), (0, 1));
    Ok(())
}

#[test]
fn a_pool_that_has_gone_meanwhile_is_destroyed() -> Result<()> {
    let (site, ws) =
        applied(Cli::Tofu, pool("azure", "previewed", "") + &pool("aws", "plain", ""))?;
    site.remove_pool("previewed")?;
    site.remove_pool("plain")?;
    ws.run(&["destroy", "-auto-approve", "-refresh=false"])?;
    assert_eq!(site.writes(), 0);
    assert!(site.agreed(&ws)?.is_empty());
    Ok(())
}
