//! A provider's source address.

use std::collections::BTreeSet;

use anyhow::{Result, bail, ensure};
use interlock_test::mirror;

/// Fails unless `address` is one that the CLIs can install the provider `name` from.
pub fn check(address: &str, name: &str) -> Result<()> {
    // The two CLIs assume different hosts, and a mirror's folders need one.
    let [host, namespace, last] = Vec::from_iter(address.split('/'))[..] else {
        bail!("{address:?} is not HOST/NAMESPACE/TYPE; write it like example.com/acme/{name}");
    };
    let (domain, port) = host.split_once(':').unwrap_or((host, "443"));
    ensure!(
        domain.split('.').all(is_label) && port.parse::<u16>().is_ok(),
        "{address:?} does not start with a host name; write one in lower case, like example.com"
    );
    ensure!(
        is_label(namespace) && !namespace.contains("--"),
        "the namespace of {address:?} may hold only a-z, 0-9 and single hyphens between them"
    );
    ensure!(last == name, "{address:?} must end in the provider's type; end it with /{name}");
    Ok(())
}

fn is_label(text: &str) -> bool {
    let is_allowed = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-';
    !text.is_empty() && text.chars().all(is_allowed) && text.trim_matches('-') == text
}

/// The `include` patterns of a mirror that holds `addresses`. Only the default namespace gets a
/// wildcard, since any other may have providers that must still come from their registry.
pub fn patterns<'a>(addresses: impl IntoIterator<Item = &'a str>) -> Vec<String> {
    let pattern = |address: &str| {
        if address.starts_with(&mirror::address("")) {
            mirror::address("*")
        } else {
            address.to_owned()
        }
    };
    Vec::from_iter(addresses.into_iter().map(pattern).collect::<BTreeSet<_>>())
}

#[cfg(test)]
mod tests {
    use interlock_test::mentions;

    use super::*;

    #[test]
    fn an_address_needs_a_host_a_namespace_and_the_type() -> Result<()> {
        check("example.com/acme-2/thing", "thing")?;
        check("registry.example.com:8443/acme/thing", "thing")?;
        for (address, complaint) in [
            ("acme/thing", "HOST/NAMESPACE/TYPE"),
            ("https://example.com/acme/thing", "HOST/NAMESPACE/TYPE"),
            ("../acme/thing", "host name"),
            ("/acme/thing", "host name"),
            ("Example.com/acme/thing", "lower case"),
            ("example.com:web/acme/thing", "host name"),
            ("example.com/../thing", "namespace"),
            ("example.com/a--b/thing", "namespace"),
            ("example.com/acme/other", "end it with /thing"),
        ] {
            mentions(&check(address, "thing").unwrap_err().to_string(), &[address, complaint])?;
        }
        Ok(())
    }

    #[test]
    fn only_the_default_namespace_is_mirrored_whole() {
        let addresses =
            ["terraform.local/interlock/a", "example.com/acme/b", "terraform.local/interlock/c"];
        assert_eq!(patterns(addresses), ["example.com/acme/b", "terraform.local/interlock/*"]);
    }
}
