//! Logins, their limits, and the renewal of a session near its end.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::auth::Caller;
use super::error::{Result, refuse};
use super::replica::{Cluster, Replica, pause};
use super::shape::text;
use super::{Token, jwt};
use crate::Reply;

const FAILURES_ALLOWED: usize = 5;
const LOCKOUT_SECONDS: i64 = 300;
const CONCURRENT_LOGINS: usize = 50;
const RENEWAL_SECONDS: i64 = 300;

#[derive(Default)]
pub struct Logins {
    in_flight: usize,
    /// By name, how many in a row and when the last was.
    failures: BTreeMap<String, (usize, i64)>,
}

impl Logins {
    pub fn forget_failures(&mut self) {
        self.failures.clear();
    }

    /// Whether this attempt gets in. One that meets the lock does not prolong it.
    fn attempt(&mut self, name: &str, correct: bool, now: i64) -> bool {
        self.failures.retain(|_, (_, last)| now - *last < LOCKOUT_SECONDS);
        let failures = self.failures.get(name).map_or(0, |(count, _)| *count);
        if failures >= FAILURES_ALLOWED {
            return false;
        }
        if correct {
            self.failures.remove(name);
        } else {
            self.failures.insert(name.to_owned(), (failures + 1, now));
        }
        correct
    }
}

pub async fn login(replica: &Replica, request: &Value) -> Result<Reply> {
    let cluster = &replica.cluster;
    cluster.counters.lock().logins += 1;
    let (name, password) = (text(&request["username"]), text(&request["password"]));
    if name.is_empty() || password.is_empty() {
        refuse!(Unauthenticated, "no credentials supplied");
    }
    let crowded = {
        let mut logins = replica.logins.lock();
        logins.in_flight += 1;
        logins.in_flight > CONCURRENT_LOGINS
    };
    let settings = cluster.settings.lock().clone();
    if !crowded {
        pause(settings.login_delay).await;
    }
    let account = cluster.accounts.lock().get(name).ok().cloned();
    let account = account.filter(|account| account.password == password);
    let mut logins = replica.logins.lock();
    logins.in_flight -= 1;
    let admitted = !crowded && logins.attempt(name, account.is_some(), cluster.clock.now());
    let Some(account) = account.filter(|_| admitted) else {
        refuse!(Unauthenticated, "Invalid username or password");
    };
    if !account.enabled {
        refuse!(Unauthenticated, "Account {name} is disabled");
    }
    if !account.login {
        refuse!(Unauthenticated, "Account {name} does not have login capability");
    }
    let token = issue(cluster, name, settings.session_lifetime);
    Ok(with_cookie(Reply::json(200, &json!({"token": token})), &token))
}

pub fn issue(cluster: &Cluster, name: &str, lifetime: i64) -> String {
    let token = Token::new("", cluster.clock.now(), lifetime);
    cluster.accounts.lock().sessions.push((name.to_owned(), token.id.clone()));
    jwt::sign(&format!("{name}:login"), &token)
}

/// Adds a fresh session, as long as the caller's, if that one is about to end.
pub fn renew(cluster: &Cluster, caller: &Caller, reply: Reply) -> Reply {
    if let Some(claims) = &caller.claims
        && let (Some(name), Some(exp)) = (claims.sub.strip_suffix(":login"), claims.exp)
        && exp - cluster.clock.now() < RENEWAL_SECONDS
    {
        let token = issue(cluster, name, exp - claims.iat);
        return with_cookie(reply.header("Grpc-Metadata-Renew-Token", &token), &token);
    }
    reply
}

pub fn userinfo(caller: Option<&Caller>) -> Value {
    let known = |name| json!({"loggedIn": true, "username": name, "iss": "argocd"});
    caller.and_then(Caller::name).map_or(json!({}), known)
}

fn with_cookie(reply: Reply, token: &str) -> Reply {
    reply.header("Set-Cookie", &format!("argocd.token={token}; path=/; SameSite=lax; httpOnly"))
}
