//! Where a backend keeps its state, from the CLI's record of it.
//!
//! Only listed settings are read, so no credential takes part. Whatever leaves the location in
//! doubt gives `None`, since two states must never pass for one.

use std::net::IpAddr;

use serde_json::Value;
use url::Url;

/// The process's surroundings.
pub trait Surroundings {
    fn variable(&self, name: &str) -> Option<String>;
    fn host_name(&self) -> Option<String>;
}

/// The parts that tell the states of `backend` from those of every other, workspaces aside.
pub fn location(backend: &Value, around: &impl Surroundings) -> Option<Vec<String>> {
    let kind = backend["type"].as_str()?;
    let settings = Settings { config: &backend["config"], around };
    let text = |name| settings.get(name, &[]);
    let mut parts = vec![kind.to_owned()];
    match kind {
        "s3" => {
            let variables = ["AWS_ENDPOINT_URL_S3", "AWS_S3_ENDPOINT", "AWS_ENDPOINT_URL"];
            let endpoint = text("endpoints/s3").or(settings.get("endpoint", &variables));
            parts.extend([text("bucket")?, text("key")?, settings.optional_server(endpoint)?]);
            let others = ["workspace_key_prefix", "region", "profile"];
            parts.extend(others.map(|name| text(name).unwrap_or_default()));
        }
        "gcs" => {
            let variables =
                ["GOOGLE_BACKEND_STORAGE_CUSTOM_ENDPOINT", "GOOGLE_STORAGE_CUSTOM_ENDPOINT"];
            let endpoint = settings.get("storage_custom_endpoint", &variables);
            parts.extend([text("bucket")?, text("prefix").unwrap_or_default()]);
            parts.push(settings.optional_server(endpoint)?);
        }
        "azurerm" => {
            parts.extend([text("storage_account_name")?, text("container_name")?, text("key")?]);
            parts.push(settings.get("environment", &["ARM_ENVIRONMENT"]).unwrap_or_default());
            let host =
                settings.get("metadata_host", &["ARM_METADATA_HOSTNAME", "ARM_METADATA_HOST"]);
            parts.push(host.unwrap_or_default());
        }
        "http" => parts.push(settings.server(&settings.get("address", &["TF_HTTP_ADDRESS"])?)?),
        "consul" => {
            let address = settings.get("address", &["CONSUL_HTTP_ADDR"]);
            parts.push(settings.server(address.as_deref().unwrap_or("127.0.0.1:8500"))?);
            parts.extend([text("path")?, text("datacenter").unwrap_or_default()]);
            let scopes = ["CONSUL_NAMESPACE", "CONSUL_PARTITION"];
            parts.extend(scopes.map(|name| around.variable(name).unwrap_or_default()));
        }
        "pg" => {
            let mut url = Url::parse(&settings.get("conn_str", &["PG_CONN_STR"])?).ok()?;
            let names_database = url.path().len() > 1;
            if !names_database || url.query_pairs().any(|(name, _)| !name.starts_with("ssl")) {
                return None;
            }
            url.set_query(None);
            parts.push(settings.server(url.as_str())?);
            parts.push(around.variable("PGPORT").unwrap_or_default());
            parts.push(settings.get("schema_name", &["PG_SCHEMA_NAME"]).unwrap_or_default());
            parts.push(settings.get("table_name", &["PG_TABLE_NAME"]).unwrap_or_default());
        }
        "remote" | "cloud" => {
            parts.push(settings.get("hostname", &["TF_CLOUD_HOSTNAME"]).unwrap_or_default());
            parts.push(settings.get("organization", &["TF_CLOUD_ORGANIZATION"])?);
            let names = ["workspaces/name", "workspaces/prefix"];
            parts.extend(names.map(|name| text(name).unwrap_or_default()));
        }
        _ => return None,
    }
    Some(parts)
}

struct Settings<'a, S> {
    config: &'a Value,
    around: &'a S,
}

impl<S: Surroundings> Settings<'_, S> {
    /// The setting at `path`, or else the first of `variables` that is set.
    fn get(&self, path: &str, variables: &[&str]) -> Option<String> {
        let written = self.config.pointer(&format!("/{path}")).and_then(Value::as_str);
        if let Some(written) = written.filter(|text| !text.is_empty()) {
            return Some(written.to_owned());
        }
        variables.iter().find_map(|name| self.around.variable(name))
    }

    fn optional_server(&self, address: Option<String>) -> Option<String> {
        address.map_or(Some(String::new()), |address| self.server(&address))
    }

    /// `address` without its login. A query may hold a credential or name the state.
    fn server(&self, address: &str) -> Option<String> {
        let scheme = if address.contains("://") { "" } else { "https://" };
        let url = Url::parse(&format!("{scheme}{address}")).ok()?;
        if url.query().is_some() {
            return None;
        }
        let host = url.host_str()?;
        let ip = host.trim_matches(['[', ']']).parse::<IpAddr>();
        // Such a name means another server on each machine or network.
        let is_relative = ip.map_or(!host.contains('.'), |ip| ip.is_loopback());
        let machine = if is_relative { self.around.host_name()? } else { String::new() };
        Some(format!("{machine} {host} {} {}", url.port().unwrap_or(0), url.path()))
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use serde_json::json;

    use super::*;

    struct Machine(&'static str, &'static [(&'static str, &'static str)]);

    impl Surroundings for Machine {
        fn variable(&self, name: &str) -> Option<String> {
            self.1.iter().find(|(known, _)| *known == name).map(|(_, value)| (*value).to_owned())
        }

        fn host_name(&self) -> Option<String> {
            Some(self.0.to_owned())
        }
    }

    const BARE: Machine = Machine("one", &[]);

    fn at(kind: &str, config: Value, machine: &Machine) -> Option<Vec<String>> {
        location(&json!({"type": kind, "config": config}), machine)
    }

    #[test]
    fn every_other_place_is_another_location() {
        let minio = Machine("one", &[("AWS_ENDPOINT_URL_S3", "https://minio.example.test")]);
        let gitlab = Machine("one", &[("TF_HTTP_ADDRESS", "https://git.example.test/state/c")]);
        let azure = |key| json!({"storage_account_name": "a", "container_name": "c", "key": key});
        let places = [
            at("s3", json!({"bucket": "b", "key": "a"}), &BARE),
            at("s3", json!({"bucket": "b", "key": "b"}), &BARE),
            at("s3", json!({"bucket": "b", "key": "a"}), &minio),
            at(
                "s3",
                json!({"bucket": "b", "key": "a", "endpoints": {"s3": "https://x.test"}}),
                &BARE,
            ),
            at("gcs", json!({"bucket": "b", "prefix": "a"}), &BARE),
            at("gcs", json!({"bucket": "b", "prefix": null}), &BARE),
            at("azurerm", azure("a"), &BARE),
            at("azurerm", azure("b"), &BARE),
            at("http", json!({"address": "https://git.example.test/state/a"}), &BARE),
            at("http", json!({"address": null}), &gitlab),
            at("http", json!({"address": "http://127.0.0.1:80/a"}), &BARE),
            at("http", json!({"address": "http://127.0.0.1:80/a"}), &Machine("two", &[])),
            at("consul", json!({"path": "a"}), &BARE),
            at("consul", json!({"path": "a"}), &Machine("two", &[])),
            at("pg", json!({"conn_str": "postgres://db.example.test/a"}), &BARE),
            at(
                "pg",
                json!({"conn_str": "postgres://db.example.test/a", "schema_name": "s"}),
                &BARE,
            ),
            at("cloud", json!({"organization": "o", "workspaces": {"name": "a"}}), &BARE),
            at("cloud", json!({"organization": "o", "workspaces": {"name": "b"}}), &BARE),
        ];
        let distinct: HashSet<_> = places.iter().flatten().collect();
        assert_eq!(distinct.len(), places.len());
    }

    #[test]
    fn credentials_and_machines_do_not_move_a_location() {
        let other = Machine("two", &[]);
        for (kind, plain, with_login) in [
            (
                "s3",
                json!({"bucket": "b", "key": "k"}),
                json!({"bucket": "b", "key": "k", "secret_key": "x"}),
            ),
            (
                "http",
                json!({"address": "https://a.test/s"}),
                json!({"address": "https://u:x@a.test/s", "password": "x"}),
            ),
            (
                "pg",
                json!({"conn_str": "postgres://a.test/d"}),
                json!({"conn_str": "postgres://u:x@a.test/d?sslmode=require"}),
            ),
        ] {
            assert_eq!(at(kind, plain, &BARE).unwrap(), at(kind, with_login, &other).unwrap());
        }
    }

    #[test]
    fn a_doubtful_location_is_none() {
        for (kind, config) in [
            ("local", json!({"path": "a"})),
            ("kubernetes", json!({"secret_suffix": "a"})),
            ("s3", json!({"bucket": "b", "key": null})),
            ("http", json!({"address": null})),
            ("http", json!({"address": "https://a.test/s?name=a"})),
            ("pg", json!({"conn_str": "host=a dbname=b"})),
            ("pg", json!({"conn_str": "postgres://a.test"})),
            ("pg", json!({"conn_str": "postgres://a.test/d?host=b"})),
        ] {
            assert_eq!(at(kind, config.clone(), &BARE), None, "{kind} {config}");
        }
    }
}
