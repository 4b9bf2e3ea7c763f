//! Which proxy a request goes through, by the rules of Go's `net/http`.
//!
//! The Go providers, kubectl and kustomize all follow those rules, and other libraries' differ in
//! ways that send a request down another route.

use std::fmt;
use std::net::IpAddr;

use ipnet::IpNet;
use url::{Host, Url};

/// What `HTTPS_PROXY`, `HTTP_PROXY` and `NO_PROXY` say. Go does not read `ALL_PROXY`.
#[derive(Clone)]
pub struct Rules {
    https: Option<String>,
    http: Option<String>,
    exemptions: Vec<Exemption>,
}

/// A setting that is not a proxy's address. It is not quoted, since it may hold a password.
#[derive(Clone, Debug)]
pub struct InvalidProxy {
    setting: &'static str,
}

#[derive(Clone)]
enum Exemption {
    Everything,
    Network(IpNet),
    Address {
        address: IpAddr,
        port: Option<String>,
    },
    /// `suffix` starts with a dot. An entry without one covers the domain itself too.
    Domain {
        suffix: String,
        covers_itself: bool,
        port: Option<String>,
    },
}

impl Rules {
    /// Reads this process's variables.
    pub fn from_environment() -> Self {
        Self::from_variables(|name| std::env::var(name).ok())
    }

    /// Reads the variables that `lookup` gives. A name in capitals wins unless it is empty.
    pub fn from_variables(lookup: impl Fn(&str) -> Option<String>) -> Self {
        let variable = |name: &str| {
            let values = [lookup(name), lookup(&name.to_lowercase())];
            values.into_iter().flatten().find(|value| !value.trim().is_empty())
        };
        let exemptions = variable("NO_PROXY").unwrap_or_default();
        Self {
            https: variable("HTTPS_PROXY"),
            http: variable("HTTP_PROXY"),
            exemptions: exemptions.split(',').filter_map(Exemption::parse).collect(),
        }
    }

    /// The proxy for `url`, or `None` to connect directly.
    pub fn proxy_for(&self, url: &Url) -> Result<Option<Url>, InvalidProxy> {
        let (setting, proxy) = match url.scheme() {
            "https" => ("HTTPS_PROXY", &self.https),
            _ => ("HTTP_PROXY", &self.http),
        };
        match proxy {
            Some(proxy) if !self.exempts(url) => parse(proxy, setting).map(Some),
            _ => Ok(None),
        }
    }

    fn exempts(&self, url: &Url) -> bool {
        let name = url.host_str().unwrap_or_default();
        let address = match url.host() {
            Some(Host::Ipv4(address)) => Some(IpAddr::V4(address)),
            Some(Host::Ipv6(address)) => Some(address.to_canonical()),
            _ => None,
        };
        if name == "localhost" || address.is_some_and(|address| address.is_loopback()) {
            return true;
        }
        let own_port = url.port_or_known_default().unwrap_or_default().to_string();
        let has_port = |port: &Option<String>| port.as_ref().is_none_or(|port| *port == own_port);
        self.exemptions.iter().any(|exemption| match (exemption, address) {
            (Exemption::Everything, _) => true,
            (Exemption::Network(network), Some(own)) => network.contains(&own),
            (Exemption::Address { address, port }, Some(own)) => *address == own && has_port(port),
            (Exemption::Domain { suffix, covers_itself, port }, None) => {
                (name.ends_with(suffix) || (*covers_itself && name == &suffix[1..]))
                    && has_port(port)
            }
            _ => false,
        })
    }
}

/// Reads a proxy's address, which is taken for HTTP if it has no scheme. `setting` is where it
/// came from, for the error.
pub fn parse(text: &str, setting: &'static str) -> Result<Url, InvalidProxy> {
    let text = text.trim();
    let url =
        if text.contains("://") { Url::parse(text) } else { Url::parse(&format!("http://{text}")) };
    match url {
        Ok(url)
            if url.has_host()
                && matches!(url.scheme(), "http" | "https" | "socks5" | "socks5h") =>
        {
            Ok(url)
        }
        _ => Err(InvalidProxy { setting }),
    }
}

impl Exemption {
    fn parse(entry: &str) -> Option<Self> {
        let entry = entry.trim().to_lowercase();
        if entry == "*" {
            return Some(Self::Everything);
        }
        if let Ok(network) = entry.parse() {
            return Some(Self::Network(network));
        }
        let (host, port) = split_port(&entry);
        let port = port.filter(|port| !port.is_empty()).map(str::to_owned);
        if host.is_empty() {
            return None;
        }
        if let Ok(address) = host.parse::<IpAddr>() {
            return Some(Self::Address { address: address.to_canonical(), port });
        }
        let subdomains_of = host.strip_prefix("*.").or_else(|| host.strip_prefix('.'));
        let domain = subdomains_of.unwrap_or(host);
        // A URL's host is in ASCII form.
        let domain = match Host::parse(domain) {
            Ok(Host::Domain(ascii)) => ascii,
            _ => domain.to_owned(),
        };
        Some(Self::Domain {
            suffix: format!(".{domain}"),
            covers_itself: subdomains_of.is_none(),
            port,
        })
    }
}

/// An IPv6 address has a port only if it is in brackets.
fn split_port(entry: &str) -> (&str, Option<&str>) {
    if let Some((address, port)) = entry.strip_prefix('[').and_then(|rest| rest.split_once("]:")) {
        return (address, Some(port));
    }
    match entry.split_once(':') {
        Some((host, port)) if !port.contains(':') => (host, Some(port)),
        _ => (entry, None),
    }
}

impl fmt::Display for InvalidProxy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{} is not a proxy's address; write HOST:PORT, or a URL that starts with http://, \
             https:// or socks5://",
            self.setting
        )
    }
}

impl std::error::Error for InvalidProxy {}

#[cfg(test)]
mod tests {
    use super::*;

    fn proxy(variables: &[(&str, &str)], url: &str) -> Result<Option<String>, InvalidProxy> {
        let lookup =
            |name: &str| variables.iter().find(|pair| pair.0 == name).map(|pair| pair.1.into());
        let proxy = Rules::from_variables(lookup).proxy_for(&url.parse().unwrap())?;
        Ok(proxy.map(String::from))
    }

    #[test]
    fn addresses_that_no_test_may_dial_follow_the_same_rules() {
        for (exemptions, url, is_direct) in [
            ("10.0.0.0/8", "https://10.1.2.3", true),
            ("10.0.0.0/8", "https://11.1.2.3", false),
            ("2001:db8::1", "https://[2001:db8:0::1]:6443", true),
            ("[2001:db8::1]:443", "https://[2001:db8::1]", true),
            ("[2001:db8::1]:443", "https://[2001:db8::1]:6443", false),
            ("2.3", "https://10.1.2.3", false),
            ("bücher.test", "https://www.bücher.test", true),
            ("", "https://[::ffff:127.0.0.1]", true),
        ] {
            let found = proxy(&[("HTTPS_PROXY", "p:1"), ("no_proxy", exemptions)], url).unwrap();
            assert_eq!(found.is_none(), is_direct, "{exemptions} {url}");
        }
    }

    #[test]
    fn a_bad_address_is_an_error_only_where_it_would_be_used() {
        let variables = [("HTTPS_PROXY", "socks4://me:s3cret@p:1")];
        let error = proxy(&variables, "https://a.test").unwrap_err().to_string();
        assert!(error.contains("HTTPS_PROXY") && !error.contains("s3cret"), "{error}");
        assert_eq!(proxy(&variables, "https://localhost").unwrap(), None);
        assert_eq!(proxy(&variables, "http://a.test").unwrap(), None);
    }
}
