//! The SDK's TLS set-up in real handshakes, with the certificates that `openssl` recipes make.

use std::sync::Arc;

use anyhow::Result;
use interlock::Tls;
use interlock::tls::NameCheck;
use interlock_services::pki::{Authority, Identity};
use rcgen::{BasicConstraints, CertificateParams, DnType, ExtendedKeyUsagePurpose, IsCa};
use rustls::crypto::aws_lc_rs;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::sign::{CertifiedKey, SingleCertAndKey};
use rustls::version::{TLS12, TLS13};
use rustls::{ClientConnection, Connection, ServerConfig, ServerConnection};

/// The client's verdict on a server called `localhost`, which is the same under both versions.
fn handshake(tls: &Tls, server: &Identity) -> Result<Option<rustls::Error>> {
    let crypto = Arc::new(aws_lc_rs::default_provider());
    let chain =
        CertificateDer::pem_slice_iter(server.certificate.as_bytes()).collect::<Result<_, _>>()?;
    let key = crypto
        .key_provider
        .load_private_key(PrivateKeyDer::from_pem_slice(server.key.as_bytes())?)?;
    let resolver = Arc::new(SingleCertAndKey::from(CertifiedKey::new(chain, key)));
    let mut verdicts = Vec::new();
    for version in [&TLS12, &TLS13] {
        let config = ServerConfig::builder_with_provider(crypto.clone())
            .with_protocol_versions(&[version])?;
        let config = config.with_no_client_auth().with_cert_resolver(resolver.clone());
        let mut server = Connection::from(ServerConnection::new(config.into())?);
        let config = tls.client_config().map_err(|error| anyhow::anyhow!("{error}"))?;
        let mut client =
            Connection::from(ClientConnection::new(config.into(), "localhost".try_into()?)?);
        let mut verdict = None;
        while verdict.is_none() && client.is_handshaking() {
            pass(&mut client, &mut server)?;
            verdict = pass(&mut server, &mut client)?;
        }
        verdicts.push(verdict);
    }
    assert_eq!(verdicts[0].is_none(), verdicts[1].is_none(), "{verdicts:?}");
    Ok(verdicts.pop().flatten())
}

fn pass(from: &mut Connection, to: &mut Connection) -> Result<Option<rustls::Error>> {
    let mut bytes = Vec::new();
    while from.wants_write() {
        from.write_tls(&mut bytes)?;
    }
    let mut rest = &bytes[..];
    while !rest.is_empty() {
        to.read_tls(&mut rest)?;
        if let Err(error) = to.process_new_packets() {
            return Ok(Some(error));
        }
    }
    Ok(None)
}

fn trusting(pem: &str) -> Result<Tls> {
    Tls::default().without_system_roots().trust(pem).map_err(|error| anyhow::anyhow!("{error}"))
}

fn localhost(edit: impl FnOnce(&mut CertificateParams)) -> Result<CertificateParams> {
    let mut params = CertificateParams::new(["localhost".to_owned()])?;
    params.distinguished_name.push(DnType::CommonName, "localhost");
    edit(&mut params);
    Ok(params)
}

#[test]
fn what_go_and_libpq_accept_is_accepted_and_no_more() -> Result<()> {
    let root = Authority::new()?;
    // It has the same name as the real one, and another key.
    let impostor = Authority::new()?;
    let marked =
        |params: &mut CertificateParams| params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    let expired =
        |params: &mut CertificateParams| params.not_after = rcgen::date_time_ymd(2001, 1, 1);
    let plain = root.sign(&localhost(|_| {})?)?;
    let old = root.sign(&localhost(expired)?)?;
    let as_ca = root.sign(&localhost(marked)?)?;
    let for_clients = root.sign(&localhost(|params| {
        marked(params);
        params.extended_key_usages = vec![ExtendedKeyUsagePurpose::ClientAuth];
    })?)?;
    let misnamed = root.server_for(&["other.test"])?;
    let version_1 = root.as_version_1(&plain)?;
    let stolen = Identity { key: misnamed.key.clone(), ..version_1.clone() };
    let below = |middle: Authority| {
        let mut identity = middle.as_version_1(&middle.sign(&localhost(|_| {})?)?)?;
        identity.certificate += &middle.pem();
        anyhow::Ok(identity)
    };
    let through_ca = below(root.subordinate(IsCa::Ca(BasicConstraints::Constrained(0)))?)?;
    let through_leaf = below(root.subordinate(IsCa::ExplicitNoCa)?)?;

    let web = trusting(&root.pem())?;
    let libpq = web.clone().name_check(NameCheck::CommonNameToo);
    let cases = [
        ("pinned", trusting(&plain.certificate)?, &plain, true),
        ("pinned, expired", trusting(&old.certificate)?, &old, false),
        ("pinned, misnamed", trusting(&misnamed.certificate)?, &misnamed, false),
        ("another is pinned", trusting(&as_ca.certificate)?, &plain, false),
        ("marked as a CA", web.clone(), &as_ca, true),
        ("marked as a CA, forged", trusting(&impostor.pem())?, &as_ca, false),
        ("for clients only", web.clone(), &for_clients, false),
        ("v1, unchecked", Tls::default().insecure(true), &version_1, true),
        ("v1, with another key", Tls::default().insecure(true), &stolen, false),
        ("v1, no alternative name", web.clone(), &version_1, false),
        ("v1, by Common Name", libpq.clone(), &version_1, true),
        ("v1, expired", libpq.clone(), &root.as_version_1(&old)?, false),
        ("v1, forged", libpq.clone(), &impostor.as_version_1(&plain)?, false),
        ("v1, through a CA", libpq.clone(), &through_ca, true),
        ("v1, through a leaf", libpq.clone(), &through_leaf, false),
        (
            "Common Name beside another name",
            libpq,
            &root.sign(&localhost(|params| {
                params.subject_alt_names =
                    vec![rcgen::SanType::DnsName("other.test".try_into().unwrap())]
            })?)?,
            false,
        ),
    ];
    for (name, tls, server, is_accepted) in cases {
        let verdict = handshake(&tls, server)?;
        assert_eq!(verdict.is_none(), is_accepted, "{name}: {verdict:?}");
    }
    Ok(())
}

#[test]
fn a_short_rsa_key_is_refused_on_purpose() -> Result<()> {
    let certificate = include_str!("../fixtures/rsa-1024.crt").to_owned();
    let server = Identity { certificate, ..Authority::new()?.server()? };
    for tls in [trusting(&server.certificate)?, Tls::default().insecure(true)] {
        let error = handshake(&tls, &server)?.unwrap();
        assert!(
            Tls::weakness(&error).is_some_and(|text| text.contains("under 2048 bits")),
            "{error}"
        );
    }
    Ok(())
}

#[test]
fn a_client_certificate_of_any_version_must_match_its_key() -> Result<()> {
    let root = Authority::new()?;
    let client = root.as_version_1(&root.client()?)?;
    assert!(Tls::default().identity(&client.certificate, &client.key.into()).is_ok());
    let error =
        Tls::default().identity(&client.certificate, &root.client()?.key.into()).err().unwrap();
    assert!(error.detail().contains("another key"), "{error:?}");
    Ok(())
}
