//! The parameters of libpq 18, and their variables.

pub struct Keyword {
    pub name: &'static str,
    pub variable: Option<&'static str>,
    pub support: Support,
}

#[derive(Clone, Copy)]
pub enum Support {
    Full,
    /// It changes nothing for this client, so any value is accepted.
    Ignored,
    /// Only these values ask for what this client does. Ignoring another could skip a check.
    Only(&'static [&'static str]),
}

use Support::{Full, Ignored, Only};

const UNSUPPORTED: Support = Only(&[]);

const fn keyword(name: &'static str, variable: Option<&'static str>, support: Support) -> Keyword {
    Keyword { name, variable, support }
}

pub const KEYWORDS: &[Keyword] = &[
    keyword("service", Some("PGSERVICE"), Full),
    keyword("host", Some("PGHOST"), Full),
    keyword("hostaddr", Some("PGHOSTADDR"), Full),
    keyword("port", Some("PGPORT"), Full),
    keyword("dbname", Some("PGDATABASE"), Full),
    keyword("user", Some("PGUSER"), Full),
    keyword("password", Some("PGPASSWORD"), Full),
    keyword("passfile", Some("PGPASSFILE"), Full),
    keyword("options", Some("PGOPTIONS"), Full),
    keyword("application_name", Some("PGAPPNAME"), Full),
    keyword("fallback_application_name", None, Full),
    keyword("connect_timeout", Some("PGCONNECT_TIMEOUT"), Full),
    keyword("keepalives", None, Full),
    keyword("keepalives_idle", None, Full),
    keyword("keepalives_interval", None, Full),
    keyword("keepalives_count", None, Full),
    keyword("tcp_user_timeout", None, Full),
    keyword("channel_binding", Some("PGCHANNELBINDING"), Full),
    keyword("sslmode", Some("PGSSLMODE"), Full),
    keyword("sslnegotiation", Some("PGSSLNEGOTIATION"), Full),
    keyword("sslrootcert", Some("PGSSLROOTCERT"), Full),
    keyword("sslcert", Some("PGSSLCERT"), Full),
    keyword("sslkey", Some("PGSSLKEY"), Full),
    keyword("sslsni", Some("PGSSLSNI"), Full),
    keyword("sslcertmode", Some("PGSSLCERTMODE"), Only(&["allow", "disable"])),
    keyword(
        "ssl_min_protocol_version",
        Some("PGSSLMINPROTOCOLVERSION"),
        Only(&["TLSv1", "TLSv1.1", "TLSv1.2"]),
    ),
    keyword("ssl_max_protocol_version", Some("PGSSLMAXPROTOCOLVERSION"), Only(&["TLSv1.3"])),
    keyword(
        "target_session_attrs",
        Some("PGTARGETSESSIONATTRS"),
        Only(&["any", "primary", "read-write", "prefer-standby"]),
    ),
    // Only the primary serves, so there is no load to balance.
    keyword("load_balance_hosts", Some("PGLOADBALANCEHOSTS"), Only(&["disable", "random"])),
    keyword("gssencmode", Some("PGGSSENCMODE"), Only(&["disable", "prefer"])),
    keyword("min_protocol_version", Some("PGMINPROTOCOLVERSION"), Only(&["3.0"])),
    keyword("max_protocol_version", Some("PGMAXPROTOCOLVERSION"), Only(&["3.0", "3.2", "latest"])),
    keyword("replication", None, Only(&["0", "false", "no", "off"])),
    keyword("client_encoding", None, Ignored),
    keyword("sslcompression", None, Ignored),
    // An encrypted key is refused when it is read.
    keyword("sslpassword", None, Ignored),
    keyword("krbsrvname", None, Ignored),
    keyword("gsslib", None, Ignored),
    keyword("gssdelegation", None, Ignored),
    keyword("sslcrl", Some("PGSSLCRL"), UNSUPPORTED),
    keyword("sslcrldir", Some("PGSSLCRLDIR"), UNSUPPORTED),
    keyword("sslkeylogfile", None, UNSUPPORTED),
    keyword("requirepeer", Some("PGREQUIREPEER"), UNSUPPORTED),
    keyword("require_auth", Some("PGREQUIREAUTH"), UNSUPPORTED),
    keyword("scram_client_key", None, UNSUPPORTED),
    keyword("scram_server_key", None, UNSUPPORTED),
    keyword("oauth_issuer", None, UNSUPPORTED),
    keyword("oauth_client_id", None, UNSUPPORTED),
    keyword("oauth_client_secret", None, UNSUPPORTED),
    keyword("oauth_scope", None, UNSUPPORTED),
];

pub fn find(name: &str) -> Option<&'static str> {
    KEYWORDS.iter().map(|keyword| keyword.name).find(|known| *known == name)
}
