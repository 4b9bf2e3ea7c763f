//! The registry's assets and their signature, judged by gpg and by the CLIs.

use std::env;

use interlock_services::tools::GPG;

use super::*;

const KEY: &str = "releases@example.com";
const PASSPHRASE: &str = "a passphrase; $HOME";

/// A throwaway GNUPGHOME that holds one key.
struct Keyring(TempDir);

impl Keyring {
    fn new(algorithm: &str) -> Result<Self> {
        let keyring = Self(tempfile::tempdir_in("/tmp")?);
        fs::write(keyring.0.path().join("gpg.conf"), "armor\n")?;
        let agent = "s2k-count 65536\ndefault-cache-ttl 0\n";
        fs::write(keyring.0.path().join("gpg-agent.conf"), agent)?;
        let unlock = ["--pinentry-mode=loopback", "--passphrase", PASSPHRASE];
        keyring.gpg(&[&unlock[..], &["--quick-generate-key", KEY, algorithm, "sign"]].concat())?;
        Ok(keyring)
    }

    fn gpg(&self, args: &[&str]) -> Result<String> {
        let mut gpg = Command::new(GPG.path()?);
        gpg.env("GNUPGHOME", self.0.path()).arg("--batch").args(args);
        Ok(run(gpg)?.success()?.stdout)
    }

    fn pack(&self, dist: &Dist, key: &str, passphrase: &str) -> Result<Output> {
        let mut folders = vec![GPG.path()?.with_file_name("")];
        folders.extend(env::split_paths(&env::var_os("PATH").unwrap_or_default()));
        let mut command = dist.command(&["ipam", "--sign", key]);
        command.env("PATH", env::join_paths(folders)?).env("GNUPGHOME", self.0.path());
        command.env("GPG_PASSPHRASE", passphrase);
        run(command)
    }
}

impl Drop for Keyring {
    fn drop(&mut self) {
        if let Ok(gpg) = GPG.path() {
            let mut gpgconf = Command::new(gpg.with_file_name("gpgconf"));
            let _ = gpgconf.env("GNUPGHOME", self.0.path()).args(["--kill", "gpg-agent"]).status();
        }
    }
}

/// Adds the replies that a registry derives from a release's assets.
fn publish(dist: &Dist, site: &https::Site, public_key: &str) -> Result<()> {
    let platform = mirror::platform();
    let (os, arch) = platform.split_once('_').context("no architecture")?;
    let file = |end: &str| format!("terraform-provider-ipam_{VERSION}_{end}");
    let url = |end: &str| format!("https://{}/registry/ipam/{}", site.host, file(end));
    let zip = format!("{platform}.zip");
    let sums = fs::read_to_string(dist.asset("SHA256SUMS"))?;
    let sum = sums.lines().find(|line| line.ends_with(&zip)).and_then(|line| line.split_once(' '));
    let protocols = &read_json(&dist.asset("manifest.json"))?["metadata"]["protocol_versions"];

    let platforms = json!([{ "os": os, "arch": arch }]);
    let version = json!({ "version": VERSION, "protocols": protocols, "platforms": platforms });
    let download = json!({
        "protocols": protocols, "os": os, "arch": arch,
        "filename": file(&zip),
        "download_url": url(&zip),
        "shasum": sum.context("no checksum")?.0,
        "shasums_url": url("SHA256SUMS"),
        "shasums_signature_url": url("SHA256SUMS.sig"),
        "signing_keys": { "gpg_public_keys": [{ "ascii_armor": public_key }] },
    });
    for (path, reply) in [
        (".well-known/terraform.json", json!({ "providers.v1": "/v1/" })),
        ("v1/interlock/ipam/versions", json!({ "versions": [version] })),
        (&format!("v1/interlock/ipam/{VERSION}/download/{os}/{arch}"), download),
    ] {
        let path = dist.out().join(path);
        fs::create_dir_all(path.with_file_name(""))?;
        fs::write(path, reply.to_string())?;
    }
    Ok(())
}

both_clis!(the_example_runs_from_a_registry_that_serves_the_assets);

fn the_example_runs_from_a_registry_that_serves_the_assets(cli: Cli) -> Result<()> {
    let (dist, keyring) = (foreign::everywhere()?, Keyring::new("rsa2048")?);
    let program = fs::read(Providers::for_tests()?.get("ipam")?)?;
    dist.add(&mirror::platform(), &cargo::file_name("ipam"), &program)?;
    let packed = keyring.pack(&dist, KEY, PASSPHRASE)?.success()?;
    assert!(!packed.stderr.contains("RSA"), "{packed}");
    let site = https::Site::serve(dist.out())?;
    publish(&dist, &site, &keyring.gpg(&["--export", "--armor", KEY])?)?;

    let user = || {
        let mut ws = example(cli, &format!("direct {{ include = [\"{}/*/*\"] }}", site.host))?;
        ws.write("provider.tf", ws.read("provider.tf")?.replace("terraform.local", &site.host))?;
        site.trust_in(&mut ws).map(|()| ws)
    };
    let ws = user()?;
    mentions(&ws.run_without_init(&["init"])?.success()?.text(), &["signed, key ID"])?;
    apply_example(&ws)?;
    for platform in foreign::PLATFORMS {
        mentions(&ws.read(LOCK_FILE)?, &[&dist.hashes(platform)?[1]])?;
    }

    let sums = dist.asset("SHA256SUMS");
    fs::write(&sums, fs::read_to_string(&sums)? + &"0".repeat(64) + "  added.zip\n")?;
    mentions(&user()?.run_without_init(&["init"])?.failure()?.text(), &["signature"])
}

#[test]
fn the_signature_and_the_checksums_verify() -> Result<()> {
    let (dist, keyring) = (foreign::everywhere()?, Keyring::new("ed25519")?);
    mentions(&keyring.pack(&dist, KEY, PASSPHRASE)?.success()?.stderr, &["RSA and DSA"])?;
    let [signature, sums] = ["SHA256SUMS.sig", "SHA256SUMS"].map(|end| dist.asset(end));
    keyring.gpg(&["--verify", &signature.to_string_lossy(), &sums.to_string_lossy()])?;

    let mut check = Command::new("sha256sum");
    check.arg("-c").arg(&sums).current_dir(sums.with_file_name(""));
    let report = run(check)?.success()?.stdout;
    assert_eq!(report.lines().count(), foreign::PLATFORMS.len() + 1);
    mentions(&report, &["manifest.json: OK"])
}

#[test]
fn a_key_that_cannot_sign_is_refused_before_any_work() -> Result<()> {
    let (dist, keyring) = (foreign::everywhere()?, Keyring::new("ed25519")?);
    for (key, passphrase) in [("other@example.com", PASSPHRASE), (KEY, "mistyped")] {
        let refusal = keyring.pack(&dist, key, passphrase)?.failure()?.text();
        mentions(&refusal, &["--sign", key, "GPG_PASSPHRASE"])?;
        assert!(!refusal.contains(passphrase) && !dist.out().exists());
    }
    Ok(())
}
