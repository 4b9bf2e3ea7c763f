//! The mirror, read from disk and over HTTPS.

use super::*;

both_clis!(the_example_runs_from_the_filesystem_mirror, every_platform_can_be_locked);

fn the_example_runs_from_the_filesystem_mirror(cli: Cli) -> Result<()> {
    let dist = Dist::of(&["ipam"])?;
    let advice = dist.pack(&["ipam"])?.success()?.stdout;
    // Without the `direct` block, so that no mistake can reach a registry.
    let block = advice.lines().skip(1).take_while(|line| !line.contains("direct {"));
    let ws = example(cli, &Vec::from_iter(block).join("\n"))?;
    apply_example(&ws)?;
    let [package, _] = dist.hashes(&mirror::platform())?;
    mentions(&ws.read(LOCK_FILE)?, &[&package, &format!("\"{VERSION}\"")])?;

    // Another machine installs under that lock file, until the package changes.
    let reinstall = || {
        fs::remove_dir_all(ws.path(".terraform"))?;
        ws.run_without_init(&["init", "-lockfile=readonly"])
    };
    reinstall()?.success()?;
    let platform = mirror::platform();
    dist.add(&platform, &cargo::file_name("ipam"), &foreign::program(&platform))?;
    dist.pack(&["ipam"])?.success()?;
    mentions(&reinstall()?.failure()?.text(), &["checksums"])
}

fn every_platform_can_be_locked(cli: Cli) -> Result<()> {
    let dist = foreign::everywhere()?;
    dist.pack(&["ipam"])?.success()?;
    let ws = example(cli, "")?;
    let mut args = vec![format!("-fs-mirror={}", dist.out().join("mirror").display())];
    args.extend(foreign::PLATFORMS.map(|platform| format!("-platform={platform}")));
    let args = ["providers", "lock"].into_iter().chain(args.iter().map(String::as_str));
    ws.run_without_init(&Vec::from_iter(args))?.success()?;
    for platform in foreign::PLATFORMS {
        mentions(&ws.read(LOCK_FILE)?, &[&dist.hashes(platform)?[0]])?;
    }
    Ok(())
}

#[cfg(target_os = "linux")]
both_clis! {
    fn the_example_runs_from_the_network_mirror(cli: Cli) -> Result<()> {
        let dist = Dist::of(&["ipam"])?;
        dist.pack(&["ipam"])?.success()?;
        let site = https::Site::serve(dist.out().join("mirror"))?;
        let user = || {
            let method = format!("network_mirror {{ url = \"https://{}/\" }}", site.host);
            let mut ws = example(cli, &method)?;
            site.trust_in(&mut ws).map(|()| ws)
        };
        let ws = user()?;
        apply_example(&ws)?;
        mentions(&ws.read(LOCK_FILE)?, &[&dist.hashes(&mirror::platform())?[0]])?;

        // With no lock file yet, only the mirror's hashes can tell that a zip was swapped.
        let other = foreign::everywhere()?;
        other.pack(&["ipam"])?.success()?;
        let zip = format!("terraform-provider-ipam_{VERSION}_{}.zip", mirror::platform());
        fs::copy(other.mirror(&zip), dist.mirror(&zip))?;
        mentions(&user()?.run_without_init(&["init"])?.failure()?.text(), &["checksum"])
    }
}
