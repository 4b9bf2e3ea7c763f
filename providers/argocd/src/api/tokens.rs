//! Minting and revoking tokens so that none is lost, leaked or left working.
//!
//! The server finds a role's token by id and, failing that, by its second of issue. A revoked
//! token therefore works for as long as a sibling of the same second does, so each token of a role
//! is given a second of its own.

use std::fmt;
use std::time::Duration;

use interlock::concurrency::Held;
use interlock::{Cx, Effect, Error, Result, Secret, Warning, random_uuid};
use interlock_http::{Credentials, Reply};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Api, Freshness, Issued, RETRY_LIMIT, SHARED_FOR, check_name};
use interlock_http::jwt::{self, Claims};

/// How long the checks and clean-up after a write may take. They ignore Ctrl-C.
const FOLLOW_UP: Duration = Duration::from_secs(120);
const SECOND: Duration = Duration::from_secs(1);

/// What a token belongs to.
pub enum Holder {
    Role { project: String, role: String },
    Account(String),
}

/// A token as the server lists it.
#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub struct Entry {
    pub id: String,
    #[serde(alias = "issuedAt")]
    pub iat: i64,
    /// Zero if it never expires.
    #[serde(alias = "expiresAt")]
    pub exp: i64,
}

/// What holds a new token.
#[derive(Clone, Copy)]
pub enum Keeper {
    /// Its id is a stamp, by which it is found if the run is killed.
    State,
    /// It is in no state, and expires by itself.
    Run,
}

pub struct Minted {
    pub entry: Entry,
    pub jwt: Secret,
}

struct Listing {
    entries: Vec<Entry>,
    reply: Reply,
}

/// Why a holder has no listing. It is the cause of a failed mint.
#[derive(Debug)]
pub enum Missing {
    Project(String),
    Role { project: String, role: String, known: Vec<String> },
    Account(String),
}

impl fmt::Display for Missing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Project(project) => write!(f, "Project {project:?} does not exist"),
            Self::Role { project, role, known } => {
                write!(
                    f,
                    "Project {project:?} does not have role {role:?}; its roles are {known:?}"
                )
            }
            Self::Account(account) => write!(f, "Account {account:?} does not exist"),
        }
    }
}

impl std::error::Error for Missing {}

/// The cause of a failed mint whose token the server may have stored.
#[derive(Debug)]
pub struct Unrevoked {
    pub id: String,
    holder: String,
}

impl fmt::Display for Unrevoked {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Token {} of {} may be live", self.id, self.holder)
    }
}

impl std::error::Error for Unrevoked {}

impl fmt::Display for Holder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Role { project, role } => write!(f, "role {role:?} of project {project:?}"),
            Self::Account(account) => write!(f, "account {account:?}"),
        }
    }
}

impl Holder {
    fn route(&self) -> Result<Vec<&str>> {
        let route = match self {
            Self::Role { project, role } => {
                vec!["api", "v1", "projects", project, "roles", role, "token"]
            }
            Self::Account(account) => vec!["api", "v1", "account", account, "token"],
        };
        route.iter().try_for_each(|name| check_name(name))?;
        Ok(route)
    }

    /// The lock that is held from before a change until it is confirmed. All accounts share one,
    /// since the server keeps all their tokens in one Secret and rewrites it without a lock.
    async fn turn(&self, cx: &Cx) -> Result<Held> {
        match self {
            Self::Role { project, role } => cx.lock(("role", project, role)).await,
            Self::Account(_) => cx.lock("accounts").await,
        }
    }

    /// The project's lock. It is held only for the write, so that one role's waits do not delay
    /// the other roles.
    async fn write_lock(&self, cx: &Cx) -> Result<Option<Held>> {
        match self {
            Self::Role { project, .. } => cx.lock(&super::project_name(project)).await.map(Some),
            Self::Account(_) => Ok(None),
        }
    }
}

fn role_tokens(document: &Value, project: &str, role: &str) -> Result<Value, Missing> {
    let roles = document["spec"]["roles"].as_array().into_iter().flatten();
    let known: Vec<String> =
        roles.filter_map(|role| role["name"].as_str()).map(Into::into).collect();
    if !known.iter().any(|name| name == role) {
        return Err(Missing::Role { project: project.to_owned(), role: role.to_owned(), known });
    }
    Ok(document["status"]["jwtTokensByRole"][role]["items"].clone())
}

impl Listing {
    fn new(entries: Value, reply: Reply) -> Result<Self> {
        let entries: Option<Vec<Entry>> = serde_json::from_value(entries)?;
        Ok(Self { entries: entries.unwrap_or_default(), reply })
    }

    fn find(&self, id: &str) -> Option<&Entry> {
        self.entries.iter().find(|entry| entry.id == id)
    }

    /// Another token by which the server would also accept `entry`.
    fn same_second_sibling(&self, holder: &Holder, entry: &Entry) -> Option<&Entry> {
        match holder {
            Holder::Role { .. } => {
                self.entries.iter().find(|other| other.iat == entry.iat && other.id != entry.id)
            }
            // The server looks up an account's token by its id only.
            Holder::Account(_) => None,
        }
    }

    /// Returns once the server's clock has left `second`.
    async fn wait_out(&self, second: i64, cx: &Cx) -> Result<()> {
        let then = self.reply.date().map_or_else(jwt::now, jwt::unix_seconds);
        if then > second { Ok(()) } else { cx.sleep(SECOND.saturating_sub(self.reply.age())).await }
    }
}

impl Api {
    async fn list(
        &self,
        cx: &Cx,
        holder: &Holder,
        freshness: Freshness,
    ) -> Result<Result<Listing, Missing>> {
        let (entries, reply) = match holder {
            Holder::Role { project, role } => {
                let Some((document, reply)) = self.project_reply(cx, project, freshness).await?
                else {
                    return Ok(Err(Missing::Project(project.clone())));
                };
                match role_tokens(&document, project, role) {
                    Ok(entries) => (entries, reply),
                    Err(missing) => return Ok(Err(missing)),
                }
            }
            Holder::Account(account) => {
                check_name(account)?;
                let request = self.http.get(&["api", "v1", "account", account]);
                let request = match freshness {
                    Freshness::Shared => request.shared(SHARED_FOR),
                    Freshness::Current => request,
                };
                let Some(reply) = self.find(cx, request, account).await? else {
                    return Ok(Err(Missing::Account(account.clone())));
                };
                let document: Value = reply.json()?;
                if !document["name"].is_string() {
                    return Err(Error::new(
                        "The server's reply is not an account; check `server_addr`",
                    ));
                }
                (document["tokens"].clone(), reply)
            }
        };
        Listing::new(entries, reply).map(Ok)
    }

    /// A role's tokens from the server's cache, which may be behind. `None` if it cannot say.
    async fn cached_list(&self, cx: &Cx, holder: &Holder, freshness: Freshness) -> Option<Listing> {
        let Holder::Role { project, role } = holder else { return None };
        let (document, reply) = self.cached_project(cx, project, freshness).await.ok()?;
        Listing::new(role_tokens(&document, project, role).ok()?, reply).ok()
    }

    /// A listing that is at least as new as the write of the token `id`.
    async fn list_after_mint(
        &self,
        cx: &Cx,
        holder: &Holder,
        id: &str,
        discarded: &[String],
    ) -> Result<Result<Listing, Missing>> {
        if discarded.is_empty()
            && let Some(cached) = self.cached_list(cx, holder, Freshness::Current).await
            && cached.find(id).is_some()
        {
            return Ok(Ok(cached));
        }
        self.list(cx, holder, Freshness::Current).await
    }

    /// The token `id`, unless it or its holder is gone.
    pub async fn token(&self, cx: &Cx, holder: &Holder, id: &str) -> Result<Option<Entry>> {
        Ok(self
            .list(cx, holder, Freshness::Shared)
            .await?
            .ok()
            .and_then(|listing| listing.find(id).cloned()))
    }

    pub async fn tokens(&self, cx: &Cx, holder: &Holder) -> Result<Vec<Entry>> {
        Ok(self
            .list(cx, holder, Freshness::Shared)
            .await?
            .map(|listing| listing.entries)
            .unwrap_or_default())
    }

    /// Like `tokens`, but from the server's cache where it has one, so the list may be stale.
    pub async fn cached_tokens(&self, cx: &Cx, holder: &Holder) -> Result<Vec<Entry>> {
        match self.cached_list(cx, holder, Freshness::Shared).await {
            Some(listing) => Ok(listing.entries),
            None => self.tokens(cx, holder).await,
        }
    }

    /// Whether the server lists `jwt` and yet refuses it, as it does with an account's tokens once
    /// the password has changed. A disabled account does not count, since no new token would work.
    pub async fn is_void(&self, cx: &Cx, holder: &Holder, jwt: &Secret) -> Result<bool> {
        let Ok(listing) = self.list(cx, holder, Freshness::Shared).await? else { return Ok(false) };
        if listing.reply.member("enabled") != true {
            return Ok(false);
        }
        // The user's own `Authorization` is meant for a proxy.
        let credentials = if self.http.headers().contains_key("authorization") {
            Credentials::default().header("Grpc-Metadata-Token", "", jwt)?
        } else {
            Credentials::bearer(jwt)?
        };
        let client = self.http.clone().with_credentials(credentials);
        let caller = client.get(&["api", "v1", "session", "userinfo"]).send(cx).await?;
        Ok(caller.json::<Value>()?["loggedIn"] != true)
    }

    /// After an error no token of this call is live, unless its cause is [`Unrevoked`].
    pub async fn mint(
        &self,
        cx: &Cx,
        holder: &Holder,
        description: &str,
        expires_in: u64,
        keeper: Keeper,
    ) -> Result<Minted> {
        let _turn = holder.turn(cx).await?;
        let mut retrier = cx.retrier(RETRY_LIMIT);
        let mut discarded: Vec<String> = Vec::new();
        loop {
            self.wait_for_a_free_second(cx, holder).await?;
            // Our own id lets us revoke a token whose reply never came. Reusing one would revive it.
            let id = match keeper {
                Keeper::State => cx.new_stamp()?.to_string(),
                Keeper::Run => random_uuid()?,
            };
            let _must_finish = cx.uninterrupted(FOLLOW_UP);
            let body = json!({ "description": description, "expiresIn": expires_in, "id": id });
            let failure = match self.request_token(cx, holder, &body).await {
                Ok(reply) => match self
                    .confirm(&cx.uninterrupted(FOLLOW_UP), holder, &id, &reply, &discarded)
                    .await
                {
                    Ok(minted) => return Ok(minted),
                    Err(failure) => failure,
                },
                Err(failure) if failure.effect() == Effect::InDoubt => failure,
                Err(refusal) => return Err(refusal),
            };
            if let Err(error) = self.delete_token(&cx.uninterrupted(FOLLOW_UP), holder, &id).await {
                let unrevoked = Error::from(Unrevoked { id, holder: holder.to_string() });
                return Err(unrevoked
                    .hint(format!("Minting it failed: {failure}"))
                    .hint(format!("Revoking it failed: {error}")));
            }
            discarded.push(id);
            retrier.after(failure).await?;
        }
    }

    async fn wait_for_a_free_second(&self, cx: &Cx, holder: &Holder) -> Result<()> {
        if matches!(holder, Holder::Account(_)) {
            return Ok(());
        }
        // The cache may lack our own latest token, so only the first mint for a holder uses it.
        // If the cache misses someone else's token, `confirm` detects the collision.
        let is_first = self.minted_for.with(|holders| holders.insert(holder.to_string()));
        let cached =
            if is_first { self.cached_list(cx, holder, Freshness::Shared).await } else { None };
        let listing = match cached {
            Some(listing) => listing,
            None => match self.list(cx, holder, Freshness::Shared).await? {
                Ok(listing) => listing,
                // Another provider may have added the role since that reply.
                Err(_) => self.list(cx, holder, Freshness::Current).await??,
            },
        };
        listing.wait_out(listing.entries.iter().map(|entry| entry.iat).max().unwrap_or(0), cx).await
    }

    async fn request_token(&self, cx: &Cx, holder: &Holder, body: &Value) -> Result<Reply> {
        let _held = holder.write_lock(cx).await?;
        self.http.post(&holder.route()?).json(body).confidential().send(cx).await
    }

    /// An error means that the token must be discarded.
    async fn confirm(
        &self,
        cx: &Cx,
        holder: &Holder,
        id: &str,
        reply: &Reply,
        discarded: &[String],
    ) -> Result<Minted> {
        let Issued { token: jwt } = reply.json()?;
        let claims = Claims::of(&jwt)?;
        let iat = claims
            .iat
            .ok_or_else(|| Error::new("The server gave a token without a time of issue"))?;
        let entry = Entry {
            id: claims.jti.unwrap_or_else(|| id.to_owned()),
            iat,
            exp: claims.exp.unwrap_or(0),
        };
        let listing =
            match self.list_after_mint(cx, holder, &entry.id, discarded).await {
                Ok(listing) => listing?,
                Err(error) => {
                    cx.warn(error.context(format!(
                        "Cannot confirm that the new token of {holder} was stored"
                    )));
                    return Ok(Minted { entry, jwt });
                }
            };
        // An attempt that timed out can be carried out after its clean-up.
        for late in discarded.iter().filter(|id| listing.find(id).is_some()) {
            self.delete_token(cx, holder, late).await?;
        }
        if listing.find(&entry.id).is_none() {
            return Err(Error::new(format!(
                "The server issued a token for {holder} but did not store it"
            )));
        }
        if let Some(sibling) = listing.same_second_sibling(holder, &entry)
            && !discarded.contains(&sibling.id)
        {
            return Err(Error::new(format!(
                "Another client keeps minting tokens for {holder} in the same second"
            )));
        }
        Ok(Minted { entry, jwt })
    }

    /// A role's route also takes the time of issue, and we send 0, which matches no token. With
    /// the real time, deleting an id that is already gone would delete a sibling of that second.
    async fn delete_token(&self, cx: &Cx, holder: &Holder, id: &str) -> Result<()> {
        let mut route = holder.route()?;
        let (request, names) = match holder {
            Holder::Role { project, role } => {
                route.push("0");
                (self.http.delete(&route).query("id", id), [project.as_str(), role])
            }
            Holder::Account(account) => {
                check_name(id)?;
                route.push(id);
                (self.http.delete(&route), [account.as_str(), id])
            }
        };
        let _held = holder.write_lock(cx).await?;
        self.delete(cx, request, &names).await
    }

    /// The server answers 200 to a delete that did nothing, so the result is read back.
    pub async fn revoke(&self, cx: &Cx, holder: &Holder, entry: &Entry) -> Result<()> {
        let _turn = holder.turn(cx).await?;
        let mut retrier = cx.retrier(RETRY_LIMIT);
        let listing = loop {
            self.delete_token(cx, holder, &entry.id).await?;
            match self.list(cx, holder, Freshness::Current).await? {
                Err(_) => return Ok(()),
                Ok(listing) if listing.find(&entry.id).is_none() => break listing,
                Ok(_) => {
                    retrier
                        .after(Error::new(format!(
                            "The server still lists token {} of {holder}",
                            entry.id
                        )))
                        .await?
                }
            }
        };
        if let Some(sibling) = listing.same_second_sibling(holder, entry) {
            cx.warn(Warning::new(format!("The revoked token {} still works", entry.id)).hint(
                format!(
                    "Argo CD accepts it for as long as {holder} has a sibling issued in the same \
                     second: {}. Replace that one too.",
                    sibling.id
                ),
            ));
        }
        if matches!(holder, Holder::Role { .. }) {
            // A token minted later in the same second would bring this one back. It is revoked
            // whether or not the pause is cut short.
            _ = listing.wait_out(entry.iat, cx).await;
        }
        Ok(())
    }
}
