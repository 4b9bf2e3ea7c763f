//! Particular settings: those where the provider agrees with `psql`, and those where it must not.

use super::*;

/// A connection string, variables as `NAME=value;NAME=value`, and then the provider's outcome:
/// part of where it lands, or part of its error.
type Row = (&'static str, &'static str, Result<&'static str, &'static str>);

#[rustfmt::skip]
const AS_PSQL: &[Row] = &[
    ("postgres://ann:{pw}@localhost:{secure}/nets?host={socket}", "", Ok("{secure}|nets|ann|socket")),
    ("postgres://ann:{pw}@localhost:{plain}/nets?port={secure}", "", Ok("{secure}|nets|ann|tls")),
    ("postgres://ann:{pw}@localhost:{plain}/ann?dbname=nets&user=me@server", "", Ok("nets|me@server")),
    ("postgres://ann:{pw}@localhost:{plain}", "", Ok("|ann|ann")),
    ("postgres://ann:{pw}@localhost:{plain}/", "PGDATABASE=nets", Ok("|nets|")),
    ("postgres://ann:{pw}@localhost:{plain}?dbname=", "PGDATABASE=nets", Ok("|ann|ann")),
    ("postgres://ann:{pw}@[127.0.0.1]:{plain}/nets", "PGPORT={secure}", Ok("{plain}")),
    ("postgres://ann:{pw}@localhost:{secure},localhost:{plain}/nets", "", Ok("{secure}")),
    ("postgres://ann:{pw}@localhost:{plain}/nets?ssl=true", "", Err("TLS")),
    ("postgres://ann:{pw}@localhost:{plain}/nets?sslmode", "", Err("without a value")),
    ("postgres://ann:100%sure@localhost:{plain}/nets", "", Err("%25")),
    ("postgres://ann:{pw}@localhost:{plain}/ne%00ts", "", Err("NUL")),
    ("{ann} host={socket} sslmode=verify-full", "", Ok("socket")),
    ("{ann} host={socket}", "PGSSLMODE=require", Ok("socket")),
    ("{ann} hostaddr=127.0.0.1 sslmode=require", "", Ok("tls")),
    ("{ann} hostaddr=127.0.0.1 sslmode=verify-full sslrootcert={certs}root.crt", "", Err("host name")),
    ("{ann} {host} hostaddr=127.0.0.1 sslmode=verify-full sslrootcert={certs}root.crt", "", Ok("tls")),
    ("{ann} {host} hostaddr=127.0.0.1,127.0.0.1", "", Err("one address for each host")),
    ("{ann} {host} port={plain},{secure}", "", Err("one for each host")),
    ("{ann} {host} port=http", "", Err("port must be")),
    ("{ann} {host} port={plain}", "PGREQUIRESSL=1", Err("TLS")),
    ("{ann} {host} keepalives_count=3 keepalives_idle=5 tcp_user_timeout=9000", "", Ok("tls")),
    ("{ann} {host} gssencmode=disable target_session_attrs=primary client_encoding=UTF8", "", Ok("tls")),
    ("{ann} {host} target_session_attrs=read-write", "PGOPTIONS=-cdefault_transaction_read_only=on", Err("read-only")),
    ("{ann} {host} sslcert={certs}gone", "", Ok("tls")),
    ("{ann} {host} user=client sslmode=require sslcert={certs}gone", "", Err("gone does not exist")),
    ("{ann} {host} user=plain_only dbname=nets sslrootcert={certs}root.crt", "", Ok("plain")),
    ("{ann} {host} sslrootcert=system sslmode=require", "", Err("verify-full")),
    ("{ann} {host}", "PGSSLMODE=always", Err("comes from PGSSLMODE")),
    ("{ann} {host} colour=red", "", Err("\"colour\"")),
    ("{ann} host='localhost", "", Err("quote")),
    ("{ann} {host}", "PGSERVICE=absent", Err("\"absent\" is not defined")),
    ("{ann} {host} service=ipam", "PGSERVICEFILE=HOME_FOLDER/gone", Err("gone")),
    ("{ann} {host} service=ipam", "PGSYSCONFDIR=HOME_FOLDER", Ok("|nets|")),
    ("{ann} {host} service=spaced", "PGSYSCONFDIR=HOME_FOLDER", Err("Line 5")),
    ("{ann} {host} password=''", "PGPASSFILE=HOME_FOLDER/private", Ok("tls")),
    ("{ann} {host} password=''", "PGPASSFILE=HOME_FOLDER/public", Err("chmod 600")),
];

#[rustfmt::skip]
const UNLIKE_PSQL: &[Row] = &[
    // A root certificate that was given is never a reason for plain text.
    ("{ann} {host} sslrootcert={certs}other.crt", "", Err("certificate")),
    ("{ann} {host}", "PGSSLROOTCERT={certs}other.crt", Err("certificate")),
    ("{ann} {host} sslrootcert={certs}gone", "", Err("gone")),
    ("{ann} {host} sslrootcert={certs}gone sslmode=require", "", Err("gone")),
    ("{ann} {host} sslrootcert={certs}gone sslmode=allow", "", Err("gone")),
    ("{ann} {host} sslrootcert={certs}client.key", "", Err("No PEM certificate")),
    // A variable does not redirect or weaken the string.
    ("{ann} host={socket}", "PGHOSTADDR=127.0.0.1", Ok("socket")),
    ("{ann} {host} sslrootcert={certs}root.crt", "PGSSLMODE=disable", Ok("tls")),
    ("{ann} {host} user=client dbname=nets sslcert={certs}client.crt sslkey={certs}client.key", "PGSSLCERTMODE=disable", Ok("CN=client")),
    ("user=ann port={secure} {host} passfile=HOME_FOLDER/private", "PGPASSWORD=wrong", Ok("tls")),
    ("{ann} {host}", "PGDATABASE=", Err("PGDATABASE is set but empty")),
    // What is not supported is named.
    ("{ann} {host} require_auth=scram-sha-256", "", Err("require_auth")),
    ("{ann} {host}", "PGSSLMINPROTOCOLVERSION=TLSv1.3", Err("PGSSLMINPROTOCOLVERSION")),
    // Slips of the keyboard do no harm.
    ("POSTGRES://ann:{pw}@localhost:{secure}/nets?options=-csearch_path=a\n", "PGSSLMODE=", Ok("tls|a")),
    ("{ann} {host}", "PGDATABASE=nets\r\n", Ok("|nets|")),
];

fn case(servers: &Servers, string: &str, variables: &str) -> Case {
    let escaped = PASSWORD.replace('\\', r"\\");
    let entry = format!("*:*:*:*:{}", escaped.replace(':', r"\:"));
    let services = "[ipam]\ndbname=nets\ndbname=ann\n[spaced]\ndbname = nets\n";
    let files = [("private", &*entry), ("public", &entry), ("pg_service.conf", services)];
    let variable = |pair: &str| {
        let (name, value) = pair.split_once('=')?;
        Some((name.to_owned(), expand(servers, value)))
    };
    Case {
        string: expand(servers, string),
        variables: variables.split(';').filter_map(variable).collect(),
        files: files.map(|(name, content)| (name.into(), content.into())).into(),
    }
}

fn expand(servers: &Servers, text: &str) -> String {
    let quoted = PASSWORD.replace('\\', r"\\").replace('\'', r"\'");
    text.replace("{ann}", &format!("password='{quoted}' user=ann port={{secure}}"))
        .replace("{host}", "host=localhost")
        .replace("{pw}", &encoded(PASSWORD))
        .replace("{plain}", &servers.plain.port().to_string())
        .replace("{secure}", &servers.secure.port().to_string())
        .replace("{socket}", servers.secure.socket_folder().to_str().unwrap())
        .replace("{certs}", &servers.certificate(""))
}

pub async fn check(servers: &Servers) {
    for (rows, must_agree) in [(AS_PSQL, true), (UNLIKE_PSQL, false)] {
        for (string, variables, expected) in rows {
            let [theirs, ours] = servers.landings(&case(servers, string, variables)).await;
            let place = format!("{string} with {variables}\npsql: {theirs:?}\nours: {ours:?}");
            let is_expected = match (&ours, expected) {
                (Ok(text), Ok(part)) | (Err(text), Err(part)) => {
                    text.contains(&expand(servers, part))
                }
                _ => false,
            };
            assert!(is_expected, "{place}");
            assert_eq!(theirs.ok() == ours.ok(), must_agree, "{place}");
        }
    }
}
