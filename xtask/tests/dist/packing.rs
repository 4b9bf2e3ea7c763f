//! What is written, and what is refused.

use std::collections::BTreeMap;
use std::io::Read;

use super::*;

const PROVIDERS: [&str; 5] = ["argocd", "citrix", "ipam", "kustomization", "tanzu-mission-control"];

/// Every file under `root`, by its path from there.
fn tree(root: &Path) -> Result<BTreeMap<PathBuf, Vec<u8>>> {
    let (mut files, mut folders) = (BTreeMap::new(), vec![root.to_owned()]);
    while let Some(folder) = folders.pop() {
        for entry in fs::read_dir(folder)? {
            let path = entry?.path();
            if path.is_dir() {
                folders.push(path);
            } else {
                files.insert(path.strip_prefix(root)?.to_owned(), fs::read(path)?);
            }
        }
    }
    Ok(files)
}

#[test]
fn every_provider_is_packed_and_starts() -> Result<()> {
    let dist = Dist::of(&PROVIDERS)?;
    let warnings = dist.pack(&PROVIDERS)?.success()?.stderr;
    let dynamic = cfg!(all(target_os = "linux", not(target_feature = "crt-static")));
    assert_eq!(warnings.contains("is not static"), dynamic, "{warnings}");

    let path = json!(dist.out().join("mirror"));
    let ws = example(Cli::Tofu, &format!("filesystem_mirror {{ path = {path} }}"))?;
    let required = PROVIDERS.map(|name| (name, mirror::address(name)));
    ws.write("provider.tf", mirror::required_providers(&required))?;
    let schemas = ws.schemas()?;
    for (name, address) in required {
        let resources = schemas["provider_schemas"][address]["resource_schemas"].as_object();
        assert!(resources.context(name)?.keys().any(|resource| resource.starts_with(name)));
    }
    Ok(())
}

#[test]
fn the_docs_are_exported_as_a_registry_reads_them() -> Result<()> {
    let dist = foreign::everywhere()?;
    let exported = dist.out().join("repository/ipam/docs");
    fs::create_dir_all(exported.join("resources"))?;
    fs::write(exported.join("resources/gone.md"), "of an earlier release")?;
    dist.pack(&["ipam"])?.success()?;
    assert!(exported.join("resources/allocation.md").is_file());
    assert!(tree(&exported)? == tree(&in_repository("docs/ipam"))?);
    Ok(())
}

#[test]
fn packing_again_elsewhere_gives_the_same_bytes() -> Result<()> {
    let (first, second) = (foreign::everywhere()?, foreign::everywhere()?);
    first.pack(&["ipam"])?.success()?;
    let backwards = Vec::from_iter(foreign::PLATFORMS.into_iter().rev()).join(",");
    let mut again = second.command(&["ipam", "--target", &backwards]);
    again.env("TZ", "Pacific/Chatham");
    run(again)?.success()?;
    assert!(tree(&first.out())? == tree(&second.out())?);

    // Two runs may share a second, so the time is checked too.
    for (platform, suffix) in [("linux_arm64", ""), ("windows_amd64", ".exe")] {
        let zip = fs::File::open(first.asset(&format!("{platform}.zip")))?;
        let mut zip = zip::ZipArchive::new(zip)?;
        assert_eq!(zip.len(), 1);
        let mut entry = zip.by_name(&format!("terraform-provider-ipam_v{VERSION}{suffix}"))?;
        assert_eq!(entry.last_modified().map(|time| time.year()), Some(1980));
        assert_eq!(entry.unix_mode(), Some(0o100_755));
        let mut program = Vec::new();
        entry.read_to_end(&mut program)?;
        assert_eq!(program, foreign::program(platform));
    }
    Ok(())
}

#[test]
fn a_release_replaces_its_own_version_and_keeps_the_others() -> Result<()> {
    let dist = foreign::everywhere()?;
    dist.pack(&["ipam"])?.success()?;
    let older = ["0.0.1.json", "terraform-provider-ipam_0.0.1_linux_amd64.zip", "notes.json"];
    for file in older {
        fs::write(dist.mirror(file), "{}")?;
    }
    fs::write(dist.asset("SHA256SUMS.sig"), "of other checksums")?;
    dist.pack(&["ipam", "--target", "aarch64-unknown-linux-musl"])?.success()?;

    let index = read_json(&dist.mirror("index.json"))?;
    assert_eq!(index, json!({ "versions": { "0.0.1": {}, VERSION: {} } }));
    assert!(older.iter().all(|file| dist.mirror(file).exists()));
    let registry = dist.out().join("registry");
    assert_eq!(
        Vec::from_iter(tree(&registry)?.keys().map(|file| registry.join(file))),
        ["SHA256SUMS", "linux_arm64.zip", "manifest.json"].map(|end| dist.asset(end))
    );
    Ok(())
}

#[test]
fn bad_input_is_refused_and_the_last_release_stays() -> Result<()> {
    let dist = foreign::everywhere()?;
    dist.pack(&["ipam"])?.success()?;
    let before = tree(&dist.out())?;
    let refused = |args: &[&str], phrases: &[&str]| {
        let output = dist.pack(args)?;
        assert!(!output.status.success(), "{output}");
        assert!(tree(&dist.out())? == before);
        mentions(&output.stderr, phrases)
    };
    refused(&["ipan"], &["ipan", "choose from:"])?;
    refused(&["--target", "linux_x64"], &["linux_x64", "linux_amd64"])?;
    refused(&["ipam", "--sign", ""], &["--sign is empty"])?;
    refused(&["ipam", "tmc", "--target=linux_amd64"], &["cannot read", "tanzu-mission-control"])?;
    dist.add("linux_arm64", "terraform-provider-ipam", &foreign::program("linux_amd64"))?;
    refused(&["ipam"], &["is not for linux_arm64", "aarch64-unknown-linux-musl"])?;
    dist.add("linux_arm64", "terraform-provider-ipam", b"")?;
    refused(&["ipam"], &["terraform-provider-ipam is not a program"])?;
    dist.add("linux-arm64", "terraform-provider-ipam", b"")?;
    refused(&["ipam"], &["--from", "linux-arm64", "choose from:"])
}
