//! From an address to a session on the primary server, by libpq's order of attempts.

use std::io;
use std::net::IpAddr;

use interlock::{Cx, Error, ResultExt};
use rustls::CertificateError;
use tokio_postgres::config::SslMode;
use tokio_postgres::error::{DbError, SqlState};
use tokio_postgres::{Config, NoTls};

use super::address::{Address, Server};
use super::session::{Attempt, Fault, SILENCE, Session, ask};
use super::tls::{Mode, Observed};

const ROLE: &str = "SELECT pg_is_in_recovery(), current_setting('transaction_read_only') = 'on'";

/// Tries each server, and each of its IP addresses, until one serves or refuses the login.
pub async fn open(address: &Address, cx: &Cx) -> Attempt<Session> {
    let mut failures = Vec::new();
    for server in &address.servers {
        match open_server(address, server, cx).await {
            Err(Fault::Lost(error)) if leads_to_next(&error) => failures.push((server, error)),
            outcome => return outcome,
        }
    }
    if let [(_, error)] = failures.as_slice() {
        return Err(Fault::Lost(error.clone()));
    }
    let mut summary = Error::new("None of its servers can be used");
    for (server, error) in failures {
        summary = summary.hint(format!("{}: {error}", server.name()));
    }
    Err(Fault::Lost(summary))
}

/// Of a server's own refusals, libpq passes over only that it is starting or stopping.
fn leads_to_next(error: &Error) -> bool {
    error.find::<DbError>().is_none_or(|refusal| *refusal.code() == SqlState::CANNOT_CONNECT_NOW)
}

async fn open_server(address: &Address, server: &Server, cx: &Cx) -> Attempt<Session> {
    let mut config = address.config.clone();
    config.port(server.port);
    // libpq goes on without a file that it cannot use, since the server may want no password.
    let mut notes = Vec::new();
    match address.stored_password(server) {
        Ok(Some(password)) => _ = config.password(password.expose()),
        Ok(None) => {}
        Err(error) => notes.push(format!("The password file was not used. {error}.")),
    }
    if let Some(path) = address.tls.missing_certificate() {
        notes.push(format!("The sslcert {} does not exist, so none was sent.", path.display()));
    }
    open_endpoints(address, server, config, cx).await.map_err(|fault| match fault {
        Fault::Final(error) => Fault::Final(notes.into_iter().fold(error, Error::hint)),
        lost => lost,
    })
}

async fn open_endpoints(
    address: &Address,
    server: &Server,
    mut config: Config,
    cx: &Cx,
) -> Attempt<Session> {
    #[cfg(unix)]
    if let Some(folder) = server.socket_folder() {
        // A socket has no TLS, whatever `sslmode` says.
        let session = log_in_plain(address, config.host_path(folder), cx).await?;
        return expect_primary(session, address, cx).await;
    }
    if address.tls.mode == Mode::VerifyFull && server.host.is_empty() && server.hostaddr.is_some() {
        let error = Error::new("sslmode=verify-full needs a host name to verify");
        return Err(error.hint("Add `host` beside `hostaddr` in `postgres_url`.").into());
    }
    config.host(server.host_name());
    let mut failure = Error::new("Its host has no IP address");
    for ip in ip_addresses(server, cx).await? {
        let attempt = async {
            let session = log_in(address, config.clone().hostaddr(ip), cx).await?;
            expect_primary(session, address, cx).await
        };
        match attempt.await {
            Err(Fault::Lost(error)) if leads_to_next(&error) => failure = error,
            outcome => return outcome,
        }
    }
    Err(Fault::Lost(failure))
}

async fn ip_addresses(server: &Server, cx: &Cx) -> Attempt<Vec<IpAddr>> {
    if let Some(ip) = server.hostaddr {
        return Ok(vec![ip]);
    }
    let found =
        cx.interruptible(tokio::net::lookup_host((server.host_name(), server.port))).await?;
    let found = found.context("Cannot look its host up").map_err(Fault::Lost)?;
    Ok(found.map(|address| address.ip()).collect())
}

/// Logs in over TCP, with TLS or without it as `sslmode` says.
async fn log_in(address: &Address, config: &Config, cx: &Cx) -> Attempt<Session> {
    let mode = address.tls.mode;
    if mode == Mode::Disable {
        return log_in_plain(address, config, cx).await;
    }
    let connector = Observed::new(address.tls.connector()?);
    let mut with_tls = config.clone();
    with_tls.ssl_negotiation(address.tls.negotiation);
    with_tls.ssl_mode(if mode == Mode::Prefer { SslMode::Prefer } else { SslMode::Require });
    let log_in_with_tls = async {
        let connecting = with_tls.connect(connector.clone());
        ask(cx, address.login_timeout, connecting).await.map(Session::start)
    };
    match mode {
        Mode::Allow => match log_in_plain(address, config, cx).await {
            Err(Fault::Final(first)) if is_refused_login(&first) => {
                log_in_with_tls.await.map_err(|second| both(first, "With TLS", second))
            }
            outcome => outcome,
        },
        Mode::Prefer => match log_in_with_tls.await {
            Err(Fault::Final(first)) if connector.has_begun() && falls_back(address, &first) => {
                let second = log_in_plain(address, config, cx).await;
                second.map_err(|second| both(first, "Without TLS", second))
            }
            outcome => outcome,
        },
        _ => log_in_with_tls.await,
    }
}

async fn log_in_plain(address: &Address, config: &Config, cx: &Cx) -> Attempt<Session> {
    let mut config = config.clone();
    let connecting = config.ssl_mode(SslMode::Disable).connect(NoTls);
    ask(cx, address.login_timeout, connecting).await.map(Session::start)
}

/// Whether `prefer` tries plain text after `error`. Any other failure of TLS may be one that libpq
/// would not have had, and then psql's session would be encrypted and ours not.
fn falls_back(address: &Address, error: &Error) -> bool {
    is_refused_login(error) || (!address.tls.has_given_roots() && is_untrusted(error))
}

fn is_refused_login(error: &Error) -> bool {
    error.find::<DbError>().is_some_and(|refusal| refusal.code().code().starts_with("28"))
}

fn is_untrusted(error: &Error) -> bool {
    let cause = error.find::<io::Error>().and_then(|cause| cause.get_ref()?.downcast_ref());
    matches!(
        cause,
        Some(rustls::Error::InvalidCertificate(
            CertificateError::UnknownIssuer
                | CertificateError::BadSignature
                | CertificateError::ExpiredContext { .. }
        ))
    )
}

fn both(first: Error, way: &str, second: Fault) -> Fault {
    match second {
        Fault::Final(second) => Fault::Final(first.hint(format!("{way}: {second}"))),
        lost => lost,
    }
}

/// A standby may lag, so what it lacks is not known to be free. It counts as an outage, since a
/// failover may be under way.
async fn expect_primary(session: Session, address: &Address, cx: &Cx) -> Attempt<Session> {
    let row = ask(cx, SILENCE, session.client.query_typed_one(ROLE, &[])).await?;
    let is_standby: bool = row.try_get(0).map_err(Error::from)?;
    let is_read_only: bool = row.try_get(1).map_err(Error::from)?;
    let error = if is_standby {
        Error::new("The server is a read-only standby, which may lag behind its primary")
            .hint("Point `postgres_url` at the primary, or list both servers there.")
    } else if is_read_only && address.must_be_writable {
        Error::new("The session is read-only, and target_session_attrs is read-write")
    } else {
        return Ok(session);
    };
    Err(Fault::Lost(error))
}
