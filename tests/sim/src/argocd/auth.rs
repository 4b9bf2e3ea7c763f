//! Who a request comes from, and what they may do.

use super::error::{Code, Error, Result, refuse};
use super::jwt::{self, Claims};
use super::replica::Cluster;
use super::{Rights, entries};
use crate::Request;
use crate::clock::rfc3339;

pub struct Caller {
    /// None for an anonymous caller.
    pub claims: Option<Claims>,
    rights: Rights,
}

impl Caller {
    pub fn of(cluster: &Cluster, request: &Request) -> Result<Self> {
        let jwt =
            credential(request).ok_or(Code::Unauthenticated.because("no session information"));
        match jwt.and_then(|jwt| verify(cluster, jwt)) {
            Err(_) if cluster.settings.lock().anonymous => {
                Ok(Self { claims: None, rights: Rights::None })
            }
            caller => caller,
        }
    }

    /// An account's name, or `proj:{project}:{role}`.
    pub fn name(&self) -> Option<&str> {
        let sub = &self.claims.as_ref()?.sub;
        Some(if sub.starts_with("proj:") { sub } else { sub.split(':').next()? })
    }

    pub fn require(&self, resource: &str, action: &str, object: &str) -> Result<()> {
        let name = self.name().unwrap_or_default();
        let own = match resource {
            "accounts" => name == object,
            _ => action == "get" && name.starts_with(&format!("proj:{object}:")),
        };
        if own || self.rights == Rights::All || (self.rights == Rights::Read && action == "get") {
            return Ok(());
        }
        let who = self.claims.as_ref().map(|c| format!(", sub: {name}, iat: {}", rfc3339(c.iat)));
        let who = who.unwrap_or_default();
        refuse!(PermissionDenied, "permission denied: {resource}, {action}, {object}{who}")
    }
}

fn credential(request: &Request) -> Option<&str> {
    let bearers = request.header_values("authorization").into_iter();
    let bearers = bearers.filter_map(|value| value.strip_prefix("Bearer "));
    let cookies = request.header_values("cookie").into_iter().flat_map(|value| value.split(';'));
    let cookies = cookies.filter_map(|cookie| cookie.trim().strip_prefix("argocd.token="));
    let mut others = bearers.chain(cookies);
    request.header("grpc-metadata-token").or_else(|| others.find(|t| t.split('.').count() == 3))
}

pub fn verify(cluster: &Cluster, jwt: &str) -> Result<Caller> {
    let claims = jwt::open(jwt).map_err(invalid)?;
    let now = cluster.clock.now();
    if claims.exp.is_some_and(|exp| exp <= now) {
        return Err(invalid("token has invalid claims: token is expired"));
    }
    if claims.nbf > now {
        return Err(invalid("token has invalid claims: token is not valid yet"));
    }
    let rights = match claims.sub.split(':').collect::<Vec<_>>()[..] {
        ["proj", project, role] => check_entry(cluster, project, role, &claims),
        [account, capability] => cluster.accounts.lock().admit(account, capability, &claims.jti),
        _ => Err(format!("unknown subject {}", claims.sub)),
    };
    Ok(Caller { rights: rights.map_err(invalid)?, claims: Some(claims) })
}

fn check_entry(
    cluster: &Cluster,
    name: &str,
    role: &str,
    Claims { jti, iat, .. }: &Claims,
) -> std::result::Result<Rights, String> {
    let store = cluster.store.lock();
    let project =
        store.cached(name).ok_or_else(|| format!("appproject.argoproj.io {name:?} not found"))?;
    entries::find(entries::in_status(project, role), jti, *iat).map(|_| Rights::None).ok_or_else(
        || {
            format!(
                "JWT token for role '{role}' issued at '{iat}' does not exist in project '{name}'"
            )
        },
    )
}

fn invalid(reason: impl std::fmt::Display) -> Error {
    Code::Unauthenticated.because(format!("invalid session: {reason}"))
}
