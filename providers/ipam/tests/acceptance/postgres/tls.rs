//! Each `sslmode`. The server lets `tls_only` and `plain_only` in one way each, which shows how a
//! connection was made, and `psql` says what libpq does with the same URL.

use anyhow::Context;
use interlock_services::pki::Authority;
use interlock_test::mentions;

use super::*;

#[test]
fn each_sslmode_does_what_libpqs_does() -> Result<()> {
    let authority = Authority::new()?;
    let server = Postgres::start_with_tls(&authority.server_for(&["localhost"])?, &authority)?;
    let (url, _) = database(&server)?;
    for user in ["tls_only", "plain_only", "client"] {
        sql(&url, &format!("CREATE USER {user} SUPERUSER PASSWORD '{PASSWORD}'"))?;
    }
    let mut ws = client(&url, pool(RANGE))?;
    ws.apply()?;

    let file = |name: &str, pem: &str| {
        ws.write(name, pem)?;
        // libpq refuses a key that others can read.
        std::fs::set_permissions(
            ws.path(name),
            std::os::unix::fs::PermissionsExt::from_mode(0o600),
        )?;
        anyhow::Ok(ws.path(name).display().to_string())
    };
    let root = format!("sslrootcert={}", file("root.crt", &authority.pem())?);
    let stranger = format!("sslrootcert={}", file("other.crt", &Authority::new()?.pem())?);
    let identity = authority.client()?;
    let (certificate, key) =
        (file("my.crt", &identity.certificate)?, file("my.key", &identity.key)?);
    let (named, unnamed) = ("localhost", "127.0.0.1");

    // The last column is what the error says, or `None` for success.
    let cases = [
        ("plain_only", unnamed, "sslmode=disable".to_owned(), None),
        ("tls_only", unnamed, "sslmode=disable".into(), Some("pg_hba.conf")),
        ("plain_only", unnamed, "sslmode=allow".into(), None),
        ("tls_only", unnamed, "sslmode=allow".into(), None),
        ("plain_only", unnamed, "sslmode=prefer".into(), None),
        ("tls_only", unnamed, "sslmode=prefer".into(), None),
        ("tls_only", unnamed, "connect_timeout=60".into(), None),
        ("tls_only", unnamed, "sslmode=require".into(), None),
        ("plain_only", unnamed, "sslmode=require".into(), Some("pg_hba.conf")),
        ("tls_only", unnamed, format!("sslmode=require&{stranger}"), Some("certificate")),
        ("tls_only", unnamed, format!("sslmode=verify-ca&{root}"), None),
        ("tls_only", named, format!("sslmode=verify-ca&{stranger}"), Some("certificate")),
        ("tls_only", named, "sslmode=verify-ca".into(), Some("needs a root certificate")),
        ("tls_only", named, format!("sslmode=verify-full&{root}"), None),
        ("tls_only", unnamed, format!("sslmode=verify-full&{root}"), Some("not valid for name")),
        ("tls_only", named, format!("sslmode=verify-full&{stranger}"), Some("certificate")),
        ("tls_only", named, format!("sslmode=verify-full&{root}.gone"), Some("root.crt.gone")),
        ("client", named, format!("sslmode=require&sslcert={certificate}&sslkey={key}"), None),
        ("client", named, "sslmode=require".into(), Some("client certificate")),
        ("client", named, format!("sslmode=require&sslcert={certificate}"), Some("sslkey")),
    ];
    for (user, host, query, refusal) in cases {
        let url =
            as_user(&url, &format!("{user}:{PASSWORD}")).replace(unnamed, host) + "?" + &query;
        assert_eq!(sql(&url, "SELECT 1").is_ok(), refusal.is_none(), "libpq differs on {url}");
        ws.env(URL_VARIABLE, &url);
        match refusal {
            None => ws.expect_no_changes(),
            Some(phrase) => ws.plan_error().and_then(|errors| mentions(&errors, &[phrase])),
        }
        .context(url)?;
    }
    Ok(())
}

#[test]
fn require_refuses_a_server_without_tls() -> Result<()> {
    let (url, store) = database(Postgres::shared()?)?;
    let ws = client(&format!("{url}?sslmode=require"), pool(RANGE))?;
    mentions(&ws.apply_error()?, &["does not support TLS", "sslmode"])?;
    assert!(!store.exists()?);
    Ok(())
}

/// PostgreSQL's own recipe makes certificates of X.509 version 1, with the host in the Common Name.
#[test]
fn certificates_from_postgresqls_recipe_work_as_in_libpq() -> Result<()> {
    let authority = Authority::new()?;
    let mut params = rcgen::CertificateParams::default();
    params.distinguished_name.push(rcgen::DnType::CommonName, "localhost");
    let server =
        Postgres::start_with_tls(&authority.as_version_1(&authority.sign(&params)?)?, &authority)?;
    let (url, _) = database(&server)?;
    for user in ["tls_only", "client"] {
        sql(&url, &format!("CREATE USER {user} SUPERUSER PASSWORD '{PASSWORD}'"))?;
    }
    let mut ws = client(&url, pool(RANGE))?;
    ws.apply()?;
    let identity = authority.as_version_1(&authority.client()?)?;
    let files = [
        ("root.crt", authority.pem()),
        ("other.crt", Authority::new()?.pem()),
        ("my.crt", identity.certificate),
        ("my.key", identity.key),
    ];
    for (name, pem) in files {
        ws.write(name, pem)?;
        std::fs::set_permissions(
            ws.path(name),
            std::os::unix::fs::PermissionsExt::from_mode(0o600),
        )?;
    }
    for (user, host, query, connects) in [
        ("tls_only", "127.0.0.1", "sslmode=prefer", true),
        ("tls_only", "127.0.0.1", "sslmode=verify-ca&sslrootcert=DIR/root.crt", true),
        ("tls_only", "localhost", "sslmode=verify-full&sslrootcert=DIR/root.crt", true),
        ("tls_only", "127.0.0.1", "sslmode=verify-full&sslrootcert=DIR/root.crt", false),
        ("tls_only", "localhost", "sslmode=verify-full&sslrootcert=DIR/other.crt", false),
        ("client", "localhost", "sslmode=require&sslcert=DIR/my.crt&sslkey=DIR/my.key", true),
    ] {
        let query = query.replace("DIR", &ws.dir().to_string_lossy());
        let url =
            as_user(&url, &format!("{user}:{PASSWORD}")).replace("127.0.0.1", host) + "?" + &query;
        assert_eq!(sql(&url, "SELECT 1").is_ok(), connects, "libpq differs on {url}");
        let plan = ws.env(URL_VARIABLE, &url).try_run(&["plan"])?;
        assert_eq!(plan.status.success(), connects, "{url}: {plan}");
    }
    Ok(())
}
