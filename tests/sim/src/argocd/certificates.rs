//! The routes of SSH host keys and TLS certificates.

use aws_lc_rs::digest::{SHA256, digest};
use base64::prelude::{BASE64_STANDARD, BASE64_STANDARD_NO_PAD, Engine};
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use serde_json::{Value, json};
use x509_cert::Certificate;
use x509_cert::der::Decode;

use super::config_maps::{self, ConfigMap, KNOWN_HOSTS, TLS_CERTIFICATES};
use super::delivery::{Call, items};
use super::error::{Code, Result, refuse};
use super::shape::Shape::{self, Bytes, List, Object, Text};
use super::shape::{self, text};
use super::usage::glob;

const HOSTS_KEY: &str = "ssh_known_hosts";
const PEM_END: &str = "-----END CERTIFICATE-----";

const ITEM: Shape =
    Object(&[("serverName", Text), ("certType", Text), ("certSubType", Text), ("certData", Bytes)]);
pub const CERTIFICATES: Shape = Object(&[("items", List(&ITEM))]);

#[derive(Clone, PartialEq)]
struct HostKey {
    host: String,
    subtype: String,
    data: String,
}

/// Copies of both ConfigMaps, from the start of a call.
struct Trust {
    hosts: ConfigMap,
    keys: Vec<HostKey>,
    chains: ConfigMap,
}

pub fn list(call: &Call) -> Result<Value> {
    call.caller.require("certificates", "get", "")?;
    let trust = Trust::read(call);
    let mut listed = Vec::new();
    for key in trust.keys.iter().filter(|key| picks_key(call, key)) {
        let info = format!("SHA256:{}", fingerprint(&key.data).unwrap_or_default());
        listed.push(item(&key.host, ("ssh", &key.subtype), None, &info));
    }
    for (host, chain) in trust.chains.data.iter().filter(|(host, _)| picks_chain(call, host)) {
        for pem in blocks(chain) {
            let (algorithm, subject) = describe(&pem).unwrap_or_else(|e| ("invalid", e.message));
            listed.push(item(host, ("https", algorithm), None, &subject));
        }
    }
    Ok(items(listed))
}

pub async fn create(call: &Call<'_>) -> Result<Value> {
    call.caller.require("certificates", "create", "")?;
    let mut trust = Trust::read(call);
    let mut created = Vec::new();
    for entry in shape::list(&call.body["items"]) {
        let host = text(&entry["serverName"]).to_owned();
        let data = BASE64_STANDARD.decode(text(&entry["certData"])).unwrap_or_default();
        let data = String::from_utf8_lossy(&data).into_owned();
        created.extend(match text(&entry["certType"]) {
            "ssh" => {
                let subtype = text(&entry["certSubType"]).to_owned();
                trust.add_key(call, HostKey { host, subtype, data })?
            }
            "https" => trust.add_chain(call, host, data)?,
            other => refuse!(Unknown, "unknown certificate type: {other}"),
        });
    }
    trust.write(call).await?;
    Ok(items(created))
}

/// With no filter, it removes everything.
pub async fn delete(call: &Call<'_>) -> Result<Value> {
    call.caller.require("certificates", "delete", "")?;
    let mut trust = Trust::read(call);
    let mut removed = Vec::new();
    for key in trust.keys.extract_if(.., |key| picks_key(call, key)) {
        removed.push(item(&key.host, ("ssh", &key.subtype), Some(&key.data), ""));
    }
    for (host, chain) in trust.chains.data.extract_if(.., |host, _| picks_chain(call, host)) {
        removed.extend(chain_items(&host, &chain));
    }
    trust.write(call).await?;
    Ok(items(removed))
}

impl Trust {
    fn read(call: &Call) -> Self {
        let hosts = config_maps::read(call.cluster, KNOWN_HOSTS);
        let lines = hosts.data.get(HOSTS_KEY).into_iter().flat_map(|text| text.lines());
        let keys = lines.filter(|line| !line.starts_with('#')).filter_map(|line| {
            let mut words = line.splitn(3, ' ').map(str::to_owned);
            Some(HostKey { host: words.next()?, subtype: words.next()?, data: words.next()? })
        });
        Self {
            keys: keys.collect(),
            hosts,
            chains: config_maps::read(call.cluster, TLS_CERTIFICATES),
        }
    }

    async fn write(mut self, call: &Call<'_>) -> Result<()> {
        let lines =
            self.keys.iter().map(|key| format!("{} {} {}\n", key.host, key.subtype, key.data));
        let lines: String = lines.collect();
        if self.hosts.data.get(HOSTS_KEY).map_or("", String::as_str) != lines {
            self.hosts.data.insert(HOSTS_KEY.to_owned(), lines);
            config_maps::write(call.cluster, KNOWN_HOSTS, self.hosts).await?;
        }
        config_maps::write(call.cluster, TLS_CERTIFICATES, self.chains).await
    }

    fn add_key(&mut self, call: &Call, key: HostKey) -> Result<Vec<Value>> {
        let HostKey { host, subtype, data } = &key;
        let bracketed = host.strip_prefix('[').and_then(|rest| rest.split_once("]:"));
        check_host(bracketed.map_or(host, |(name, _port)| name))?;
        let known = self.keys.iter().position(|old| old.host == *host && old.subtype == *subtype);
        match known {
            Some(at) if self.keys[at] == key => return Ok(Vec::new()),
            Some(_) if call.flag("upsert")? != Some(true) => refuse!(
                Unknown,
                "key for '{host}' (subtype: '{subtype}') already exists, and upsert was not specified"
            ),
            _ => {}
        }
        let created = item(host, ("ssh", subtype), Some(data), &fingerprint(data)?);
        match known {
            Some(at) => self.keys[at] = key,
            None => self.keys.push(key),
        }
        Ok(vec![created])
    }

    fn add_chain(&mut self, call: &Call, host: String, chain: String) -> Result<Vec<Value>> {
        check_host(&host)?;
        match self.chains.data.get(&host) {
            Some(known) if *known == chain => return Ok(Vec::new()),
            Some(_) if call.flag("upsert")? != Some(true) => refuse!(
                Unknown,
                "TLS certificate for server '{host}' already exists, and upsert was not specified"
            ),
            _ => {}
        }
        if blocks(&chain).is_empty() {
            refuse!(Unknown, "no valid PEM data received");
        }
        blocks(&chain).iter().try_for_each(|pem| describe(pem).map(drop))?;
        let created = chain_items(&host, &chain);
        self.chains.data.insert(host, chain);
        Ok(created)
    }
}

fn check_host(host: &str) -> Result<()> {
    let is_label = |label: &str| {
        !label.is_empty() && label.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c))
    };
    if !host.split('.').all(is_label) {
        refuse!(Unknown, "invalid hostname in request: {host}");
    }
    Ok(())
}

fn picks_host(call: &Call, host: &str) -> bool {
    let pattern = call.query("hostNamePattern");
    pattern.is_empty() || glob(&pattern, host)
}

fn picks_key(call: &Call, key: &HostKey) -> bool {
    ["", "*", "ssh"].contains(&call.query("certType").as_str())
        && ["", "*", &key.subtype].contains(&call.query("certSubType").as_str())
        && picks_host(call, &key.host)
}

/// `certSubType` does not narrow these.
fn picks_chain(call: &Call, host: &str) -> bool {
    ["", "*", "https", "tls"].contains(&call.query("certType").as_str()) && picks_host(call, host)
}

fn item(host: &str, (kind, subtype): (&str, &str), data: Option<&str>, info: &str) -> Value {
    json!({
        "serverName": host,
        "certType": kind,
        "certSubType": subtype,
        "certData": data.map(|data| BASE64_STANDARD.encode(data)),
        "certInfo": info,
    })
}

fn chain_items(host: &str, chain: &str) -> Vec<Value> {
    blocks(chain).iter().map(|pem| item(host, ("https", ""), Some(pem), "")).collect()
}

fn fingerprint(data: &str) -> Result<String> {
    let Ok(key) = BASE64_STANDARD.decode(data.split_whitespace().next().unwrap_or_default()) else {
        refuse!(Unknown, "illegal base64 data at input byte 0");
    };
    // A key starts with the length of its algorithm's name, and goes on after that name.
    if !matches!(&key[..], [0, 0, 0, length, rest @ ..] if rest.len() > usize::from(*length)) {
        refuse!(Unknown, "ssh: short read");
    }
    Ok(BASE64_STANDARD_NO_PAD.encode(digest(&SHA256, &key)))
}

fn blocks(chain: &str) -> Vec<String> {
    let whole = chain.split_inclusive(PEM_END).filter(|part| part.ends_with(PEM_END));
    whole.filter_map(|part| Some(format!("{}\n", &part[part.find("-----BEGIN")?..]))).collect()
}

/// The key's algorithm and the subject.
fn describe(pem: &str) -> Result<(&'static str, String)> {
    let unreadable = || Code::Unknown.because("could not parse X509 data from input");
    let der = CertificateDer::from_pem_slice(pem.as_bytes()).map_err(|_| unreadable())?;
    let certificate = Certificate::from_der(&der).map_err(|_| unreadable())?.tbs_certificate;
    let algorithm = match certificate.subject_public_key_info.algorithm.oid.to_string().as_str() {
        "1.2.840.113549.1.1.1" => "rsa",
        "1.2.840.10045.2.1" => "ecdsa",
        "1.3.101.112" => "ed25519",
        _ => "0",
    };
    Ok((algorithm, certificate.subject.to_string()))
}
