//! Tells an object that is gone from a request that went astray.
//!
//! A proxy, a wrong base path and a route that the service lacks all answer 404, often in JSON.
//! Taking that for "gone" drops a live object from state.

use interlock::{Error, Result};

use crate::{Client, Failure, Reply};

/// The gRPC code `NOT_FOUND`.
const NOT_FOUND: i64 = 5;

impl Client {
    /// Turns the service's own word that an object is gone, which `says_gone` recognises, into
    /// `None`. Any other 404 stays an error, and says what to check.
    pub fn unless_gone<T>(
        &self,
        result: Result<T>,
        says_gone: impl Fn(&Reply) -> bool,
    ) -> Result<Option<T>> {
        Failure::absent_if(result, says_gone).map_err(|error| {
            if !Failure::is_not_found(&error) {
                return error;
            }
            error.hint(format!(
                "The reply does not say that the object is gone, so it is not taken for that. A \
                 proxy may have answered, or the path may be wrong: check {}.",
                self.shared.config.settings.address
            ))
        })
    }

    /// Succeeds if `result` is the service's answer to a delete: the object is deleted, or was
    /// gone already. A page that came with a 2xx status is neither.
    pub fn deleted(&self, result: Result<Reply>, says_gone: impl Fn(&Reply) -> bool) -> Result<()> {
        match self.unless_gone(result, says_gone)? {
            Some(reply) => reply.expect_from_api(),
            None => Ok(()),
        }
    }
}

impl Failure {
    /// Whether `error` is a 404, from whomever.
    pub fn is_not_found(error: &Error) -> bool {
        Self::reply(error).is_some_and(|reply| reply.status() == 404)
    }
}

impl Reply {
    /// Fails unless the body is empty or JSON, as that of a login page or a catch-all is not.
    pub fn expect_from_api(&self) -> Result<()> {
        if !self.bytes().trim_ascii().is_empty() {
            self.json::<serde::de::IgnoredAny>()?;
        }
        Ok(())
    }

    /// The message of a gRPC service's `NOT_FOUND`. The gateway in front of it gives that code to
    /// unknown routes too, and then says only "Not Found" or quotes the path; those give `None`.
    pub fn grpc_not_found(&self) -> Option<String> {
        if self.status() != 404 || self.member("code") != NOT_FOUND {
            return None;
        }
        let message = self.member("message").as_str()?.trim().to_owned();
        let (_method, path) = self.0.route.split_once(' ')?;
        let is_about_route = message.is_empty()
            || message.eq_ignore_ascii_case("not found")
            || message.contains(path.trim_start_matches('/'));
        if is_about_route { None } else { Some(message) }
    }

    /// Whether this is a gRPC service's `NOT_FOUND` about one of `names`: those of an object and
    /// of whatever it cannot outlive.
    pub fn grpc_lacks(&self, names: &[&str]) -> bool {
        let message = self.grpc_not_found().unwrap_or_default();
        names.iter().any(|name| holds_name(&message, name))
    }
}

/// Whether `name` is in `message` other than as a part of a longer name.
fn holds_name(message: &str, name: &str) -> bool {
    let continues = |c: char| c.is_alphanumeric() || c == '-' || c == '_';
    !name.is_empty()
        && message.match_indices(name).any(|(start, _)| {
            !message[..start].ends_with(continues)
                && !message[start + name.len()..].starts_with(continues)
        })
}
