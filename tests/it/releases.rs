//! The providers are released together, so none may lack the states of a release.

use std::collections::BTreeSet;

use anyhow::Result;
use interlock_services::released::releases;

fn versions(provider: &str) -> Result<BTreeSet<String>> {
    let folders = releases(provider)?;
    let names = folders.iter().filter_map(|folder| folder.file_name());
    Ok(names.map(|name| name.display().to_string()).collect())
}

#[test]
fn every_provider_has_recorded_the_same_releases() -> Result<()> {
    let expected = versions("ipam")?;
    for provider in ["argocd", "citrix", "kustomization", "tanzu-mission-control"] {
        assert_eq!(versions(provider)?, expected, "{provider}");
    }
    Ok(())
}
