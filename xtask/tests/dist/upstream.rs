//! The mirror that serves a release under upstream's address.

use super::*;

both_clis! {
    fn a_pinned_upstream_version_installs_from_the_upstream_mirror(cli: Cli) -> Result<()> {
        let dist = Dist::of(&["ipam"])?;
        dist.pack(&["ipam"])?.success()?;
        assert!(!dist.out().join("upstream-mirror").exists());
        let output = dist.pack(&["--as-upstream", "ipam"])?.success()?;
        mentions(&output.stderr, &["agrrh/ipam", LOCK_FILE, "To undo"])?;

        // Without the `direct` block, so that no mistake can reach a registry.
        let blocks = output.stdout.lines().skip(1).take_while(|line| !line.contains("direct {"));
        let ws = example(cli, &Vec::from_iter(blocks).join("\n"))?;
        let pinned = "\"agrrh/ipam\", version = \"0.1.3\"";
        let config = ws.read("provider.tf")?.replace("\"terraform.local/interlock/ipam\"", pinned);
        ws.write("provider.tf", config)?;
        apply_example(&ws)?;
        mentions(&ws.read(LOCK_FILE)?, &["/agrrh/ipam", "\"0.1.3\"", &dist.hashes(&mirror::platform())?[0]])
    }
}
