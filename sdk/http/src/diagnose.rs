//! Says what a failure means, and which setting fixes it.

use std::error::Error as StdError;
use std::io;

use interlock::{Effect, Error, Tls, duration};
use rustls::{AlertDescription, CertificateError};
use url::Url;

use crate::transport::{NoReply, Route};
use crate::{Failure, Reply, Request, Settings, Verdict};

/// Where services put their message in a JSON error.
const MESSAGE_MEMBERS: [&str; 5] =
    ["message", "error_description", "ErrorMessage", "detail", "error"];
/// A longer body that is not JSON is not quoted. Cutting it could leave half a secret unmasked.
const LONGEST_QUOTE: usize = 500;

pub fn reply(request: &Request, reply: &Reply, verdict: Verdict) -> Error {
    let config = &request.client.shared.config;
    let text = String::from_utf8_lossy(reply.bytes());
    let member =
        |name| reply.member(name).as_str().filter(|text| !text.is_empty()).map(str::to_owned);
    let message = (config.message)(reply).or_else(|| MESSAGE_MEMBERS.into_iter().find_map(member));
    let is_api = message.is_some();
    let quotable = !reply.is_html() && !request.confidential && text.len() <= LONGEST_QUOTE;
    let message = message
        .or_else(|| quotable.then(|| text.trim().to_owned()))
        .filter(|text| !text.is_empty());
    let message = message.map(|message| format!(": {message}")).unwrap_or_default();

    let settings = &config.settings;
    let location = reply.header("location").and_then(|location| request.url.join(location).ok());
    let wants_tls = request.url.scheme() == "http"
        && (location
            .as_ref()
            .is_some_and(|to| to.scheme() == "https" && to.host() == request.url.host())
            || text.contains("HTTP request") && text.contains("HTTPS"));
    let hint = match location {
        _ if wants_tls => Some(expects_tls(settings)),
        Some(to) if reply.0.status.is_redirection() => Some(format!(
            "It redirects to {}{}. A redirect is followed only within one origin and with the \
             same method. If that is the service, put it in {}; if it is a login page, the proxy \
             in front needs credentials of its own.",
            to.origin().ascii_serialization(),
            to.path(),
            settings.address
        )),
        _ if reply.is_html() => Some(format!(
            "The reply is an HTML page, so a proxy or gateway answered and not the API. Check {} \
             and any proxy variables.",
            settings.address
        )),
        _ if reply.status() == 404 && !is_api => {
            Some(format!("The API is not at {}. Check {}.", config.base, settings.address))
        }
        _ => None,
    };
    let is_about_access = hint.is_some() || matches!(reply.status(), 401 | 403);
    let failure = Failure {
        summary: format!("{} failed with {}{message}", request.route(), reply.0.status),
        reply: Some(reply.clone()),
    };
    let effect = match verdict {
        Verdict::Uncertain(_) if request.is_write() => Effect::InDoubt,
        Verdict::Fail if matches!(reply.status(), 409 | 412) => Effect::Conflict,
        Verdict::Fail => Effect::Refused,
        _ => Effect::Transient,
    };
    let mut error = Error::from(failure).with_effect(effect);
    if let Some(hint) = hint {
        error = error.hint(hint);
    }
    if is_about_access && let Some(provenance) = &config.provenance {
        error = error.hint(provenance);
    }
    error
}

pub fn no_reply(request: &Request, no_reply: NoReply) -> (Verdict, Error) {
    let shared = &request.client.shared;
    let config = &shared.config;
    let settings = &config.settings;
    let check = match &shared.transport.route {
        Route::Proxy(proxy) => {
            format!(
                "Check {}, and the proxy {} that the request goes through.",
                settings.address, proxy.address
            )
        }
        _ => format!(
            "Check {} and any proxy variables, and that the service is up.",
            settings.address
        ),
    };
    let cause = match &no_reply {
        NoReply::Connect(error) | NoReply::Broken(error) => {
            Some(&**error as &(dyn StdError + 'static))
        }
        NoReply::TimedOut(_) | NoReply::TooLarge => None,
    };
    let causes = || cause.into_iter().flat_map(causes);
    let root = causes().last().map(ToString::to_string).unwrap_or_default();
    let tls = causes().find_map(|cause| cause.downcast_ref::<rustls::Error>());
    // A refused client certificate shows only after the request was written.
    let reached = !matches!(no_reply, NoReply::Connect(_))
        && !matches!(tls, Some(rustls::Error::AlertReceived(_)));
    let (verdict, reason, hint) = match (&no_reply, tls) {
        (_, Some(tls)) => {
            let (reason, hint) = tls_failure(tls, settings);
            let reason = format!("TLS: {reason}");
            (Verdict::Fail, reason, hint)
        }
        (NoReply::TooLarge, _) => {
            let reason =
                format!("the reply is larger than the limit of {} bytes", config.max_reply_bytes);
            (Verdict::Fail, reason, format!("Check {}.", settings.address))
        }
        (NoReply::TimedOut(limit), _) => {
            let reason = format!("no reply within {}", duration::format(*limit));
            (Verdict::Uncertain(None), reason, check)
        }
        (NoReply::Connect(_), _) => {
            let hung_up =
                causes().filter_map(|cause| cause.downcast_ref::<io::Error>()).any(|io| {
                    matches!(
                        io.kind(),
                        io::ErrorKind::UnexpectedEof | io::ErrorKind::ConnectionReset
                    )
                });
            let hint = if hung_up { format!("{check} {}", lacks_tls(settings)) } else { check };
            (Verdict::Retry, format!("cannot connect: {root}"), hint)
        }
        (NoReply::Broken(_), _) if request.url.scheme() == "http" => {
            (Verdict::Uncertain(None), root, format!("{check} {}", expects_tls(settings)))
        }
        (NoReply::Broken(_), _) => (Verdict::Uncertain(None), root, check),
    };
    let summary = format!("{} at {} failed: {reason}", request.route(), origin(&request.url));
    let effect = match verdict {
        _ if reached && request.is_write() => Effect::InDoubt,
        Verdict::Fail => Effect::Refused,
        _ => Effect::Transient,
    };
    let mut error = Error::from(Failure { summary, reply: None }).with_effect(effect).hint(hint);
    if let Some(provenance) = &config.provenance {
        error = error.hint(provenance);
    }
    (verdict, error)
}

fn tls_failure(error: &rustls::Error, settings: &Settings) -> (String, String) {
    use AlertDescription::{BadCertificate, CertificateRequired, HandshakeFailure, UnknownCA};
    let Settings { address, ca, insecure, .. } = settings;
    if let Some(weakness) = Tls::weakness(error) {
        // Under TLS 1.2, a server that wants a client certificate sends the same alert.
        let other_cause = match (error, settings.client_certificate) {
            (rustls::Error::AlertReceived(HandshakeFailure), Some(setting)) => {
                format!(" Or it may require a client certificate: check {setting}.")
            }
            _ => String::new(),
        };
        return (error.to_string(), format!("{weakness}{other_cause}"));
    }
    match error {
        rustls::Error::InvalidCertificate(
            why @ (CertificateError::NotValidForName
            | CertificateError::NotValidForNameContext { .. }),
        ) => (
            format!("the server's certificate is for another name ({why})"),
            format!(
                "Put a name from the certificate in {address}, or set {insecure} to skip the check."
            ),
        ),
        rustls::Error::InvalidCertificate(why) => (
            format!("the server's certificate is not trusted ({why})"),
            format!("Give its CA in {ca}, or set {insecure} to skip the check."),
        ),
        rustls::Error::InvalidMessage(_) => {
            ("the server does not speak TLS".to_owned(), lacks_tls(settings))
        }
        rustls::Error::AlertReceived(BadCertificate | CertificateRequired | UnknownCA) => (
            format!("the server refused the connection ({error})"),
            match settings.client_certificate {
                Some(setting) => format!("If it requires a client certificate, check {setting}."),
                None => "It may require a client certificate, which this provider cannot give."
                    .to_owned(),
            },
        ),
        other => (other.to_string(), format!("Check {address}.")),
    }
}

fn lacks_tls(settings: &Settings) -> String {
    match settings.plain_text {
        Some(setting) => format!("If the server speaks plain HTTP, set {setting}."),
        None => format!("The port in {} must serve HTTPS.", settings.address),
    }
}

fn expects_tls(settings: &Settings) -> String {
    match settings.plain_text {
        Some(setting) => format!(
            "If the server expects HTTPS, remove {setting} or the http:// in {}.",
            settings.address
        ),
        None => format!("If the server expects HTTPS, write https:// in {}.", settings.address),
    }
}

fn origin(url: &Url) -> String {
    url.origin().ascii_serialization()
}

/// The chain of causes, including those that an `io::Error` wraps without calling them its source.
fn causes<'a>(
    error: &'a (dyn StdError + 'static),
) -> impl Iterator<Item = &'a (dyn StdError + 'static)> {
    std::iter::successors(Some(error), |error: &&'a (dyn StdError + 'static)| {
        let wrapped = (*error).downcast_ref::<io::Error>().and_then(io::Error::get_ref);
        wrapped.map(|inner| inner as &(dyn StdError + 'static)).or_else(|| (*error).source())
    })
}
