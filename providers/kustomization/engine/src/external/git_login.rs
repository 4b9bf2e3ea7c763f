//! Hands git the credentials of a URL through its environment. Any user of the machine can read a
//! program's arguments, and git would write the URL into the clone's config.

use std::process::Command;

use percent_encoding::percent_decode_str;

use super::git_url::strip_any_case;
use crate::base::error::{Result, fail};

/// `printf` is built into the shell, so it shows no arguments either.
const GIVE_BOTH: &str = r#"!f() { [ "$1" != get ] ||
  printf 'username=%s\npassword=%s\n' "$INTERLOCK_GIT_USER" "$INTERLOCK_GIT_PASSWORD"; }; f"#;

/// Git's own prompt would put the user, who may be a token, in the arguments of the askpass program.
const ASK_PASSWORD: &str = r#"!f() { [ "$1" = get ] || return 0
  ask=${GIT_ASKPASS:-$(git config core.askPass)}
  password=$("${ask:-$SSH_ASKPASS}" "Password for '$INTERLOCK_GIT_ORIGIN': ") &&
  printf 'password=%s\n' "$password" || echo quit=1; }; f"#;

/// A repository's address, taken apart. Not `Debug`: it may hold a password.
pub(super) struct Remote {
    /// With no credentials in it.
    pub address: String,
    credentials: Option<Credentials>,
}

struct Credentials {
    /// The scheme, host and port that they are for.
    origin: String,
    user: String,
    password: Option<String>,
}

/// Where git gets its credentials for the remote's host.
#[derive(Clone, Copy)]
pub(super) enum Login {
    /// From the URL alone. The user's helpers are not told, since they would store them.
    Url,
    /// The user from the URL, and the password from the user's helpers.
    UserFromUrl,
    /// From the user's own set-up.
    Usual,
}

impl Remote {
    pub(super) fn parse(repository: &str) -> Result<Self> {
        let unchanged = Self { address: repository.to_owned(), credentials: None };
        let Some((scheme, rest)) = repository.split_once("://") else { return Ok(unchanged) };
        let (authority, path) = rest.split_once('/').unwrap_or((rest, ""));
        let (login, host) = authority.rsplit_once('@').unwrap_or(("", authority));
        if strip_any_case(scheme, "http").is_none() {
            if login.contains(':') {
                fail!("ssh takes no password in a URL; use a key, or an https:// URL");
            }
            return Ok(unchanged);
        }
        let port = host.rsplit_once(':').filter(|_| !host.ends_with(']'));
        if port.is_some_and(|(_, port)| !port.is_empty() && port.parse::<u16>().is_err()) {
            fail!("the port is not a number; if it is a password, write each '/' in it as %2F");
        }
        if login.is_empty() {
            return Ok(unchanged);
        }
        let (user, password) = match login.split_once(':') {
            Some((user, password)) => (decode(user)?, Some(decode(password)?)),
            None => (decode(login)?, None),
        };
        let origin = format!("{scheme}://{host}");
        // An `=` would end the name of a setting that holds the address.
        let address = format!("{origin}/{}", path.replace('=', "%3D"));
        Ok(Self { address, credentials: Some(Credentials { origin, user, password }) })
    }

    /// The logins to try on the repository itself. A lone user is a token, or else a name.
    pub(super) fn logins(&self) -> &'static [Login] {
        match &self.credentials {
            None => &[Login::Usual],
            Some(Credentials { password: Some(_), .. }) => &[Login::Url],
            Some(Credentials { password: None, .. }) => &[Login::Url, Login::UserFromUrl],
        }
    }

    /// Adds the options and variables for `login`. The options must come before git's verb.
    pub(super) fn configure(&self, git: &mut Command, login: Login) {
        let Some(Credentials { origin, user, password }) = &self.credentials else { return };
        let mut settings = Vec::new();
        match login {
            Login::Usual => return,
            Login::Url => {
                git.env("INTERLOCK_GIT_PASSWORD", password.as_deref().unwrap_or_default());
                settings.push(format!("credential.{origin}.helper="));
                settings.push(format!("credential.{origin}.helper={GIVE_BOTH}"));
            }
            Login::UserFromUrl => {
                git.arg(format!("--config-env=credential.{origin}.username=INTERLOCK_GIT_USER"));
                git.env("INTERLOCK_GIT_ORIGIN", origin);
                settings.push(format!("credential.{origin}.helper={ASK_PASSWORD}"));
            }
        }
        // A rule that rewrites the host's plain URLs did not match the one with credentials.
        settings.push(format!("url.{0}.insteadOf={0}", self.address));
        git.env("INTERLOCK_GIT_USER", user);
        for setting in settings {
            git.arg("-c").arg(setting);
        }
    }
}

fn decode(text: &str) -> Result<String> {
    match percent_decode_str(text).decode_utf8() {
        Ok(text) if !text.contains(char::is_control) => Ok(text.into_owned()),
        _ => fail!("the user and password in a URL must be UTF-8, with no line break"),
    }
}
