//! What project and account tokens have in common: their attributes, and renewal.

use std::time::Duration;

use interlock::{Computed, Config, Cx, Error, Maybe, Model, Plan, Result, Secret, Stamp, duration};

use crate::api::{Api, Entry, Holder, Keeper, Minted, Unrevoked};
use interlock_http::jwt;

/// Private state: replaced or unseen tokens that are still to be revoked, as id and second of issue.
const SUPERSEDED: &str = "superseded";
const REVOKED_LATER: &str = "The state has its id, and the next apply revokes it.";
/// The `expires_at` of a token that is gone or void, so that it is due.
const LONG_AGO: &str = "1";

#[derive(Default, Model)]
pub struct Token {
    /// How long the token is valid, such as `"720h"`. When omitted, it never expires. An expired
    /// token is renewed by the next apply.
    #[tf(replace, check = check_lifetime, canonical = duration::canonical)]
    expires_in: Option<String>,
    /// Renew the token once it is this old. The new one is minted before the old one is revoked.
    #[tf(check = duration::check, canonical = duration::canonical)]
    renew_after: Option<String>,
    /// Renew the token once it has less than this left. Needs `expires_in`.
    #[tf(check = duration::check, canonical = duration::canonical)]
    renew_before: Option<String>,
    // The next four are not `stable`. A token can fall due between plan and apply, and only an
    // unknown value lets the apply decide.
    /// The token's id.
    pub id: Computed<String>,
    /// The token. The server gives it only once, so an imported one has none.
    pub jwt: Computed<Secret>,
    /// When it was issued, in Unix seconds.
    issued_at: Computed<String>,
    /// When it expires, in Unix seconds. If it never does: `"0"` for a project token, null for an
    /// account token.
    expires_at: Computed<String>,
}

pub fn check_lifetime(text: &str) -> Result<()> {
    if duration::parse(text)?.as_secs() == 0 {
        let error = Error::new(format!("{text:?} is less than a second"));
        return Err(
            error.hint("The server would issue a token that never expires. Write at least \"1s\".")
        );
    }
    Ok(())
}

/// Whole seconds. State from SDKv2 may hold `""` for an omitted duration.
fn seconds(text: Option<&String>) -> Option<u64> {
    duration::parse(text?).ok().map(|duration| duration.as_secs())
}

fn time(text: &Computed<String>) -> Option<i64> {
    text.known()?.parse().ok().filter(|seconds| *seconds != 0)
}

impl Token {
    pub fn validate(config: &Config<Self>) -> Result<()> {
        let Some(margin) = config.get(Self::ATTR.renew_before).known() else { return Ok(()) };
        let error = match config.get(Self::ATTR.expires_in) {
            Maybe::Null => Error::new("`renew_before` needs `expires_in`")
                .hint("Set `expires_in`, or use `renew_after`."),
            Maybe::Known(lifetime) if seconds(Some(&margin)) > seconds(Some(&lifetime)) => {
                Error::new(format!(
                    "`renew_before` ({margin}) cannot be greater than `expires_in` ({lifetime})"
                ))
            }
            _ => return Ok(()),
        };
        Err(error.at(Self::ATTR.renew_before))
    }

    pub fn plan(plan: &mut Plan<Self>, cx: &Cx) -> Result<()> {
        let prior = plan.prior()?;
        prior.as_ref().unwrap_or(&Self::default()).note_claims(cx);
        let Some(prior) = prior else { return Ok(()) };
        let after = plan.get(Self::ATTR.renew_after).known();
        let before = plan.get(Self::ATTR.renew_before).known();
        if prior.is_due(after.as_ref(), before.as_ref(), jwt::now()) || !superseded(cx).is_empty() {
            plan.set_unknown(Self::ATTR.jwt);
            plan.set_unknown(Self::ATTR.id);
            plan.set_unknown(Self::ATTR.issued_at);
            plan.set_unknown(Self::ATTR.expires_at);
        }
        Ok(())
    }

    fn note_claims(&self, cx: &Cx) {
        let ids = superseded(cx).into_iter().map(|(id, _)| id).chain(self.id.known().cloned());
        let stamps: Vec<Stamp> = ids.filter_map(|id| Stamp::parse(&id)).collect();
        cx.note_claims(stamps.iter().map(Stamp::claim));
    }

    fn is_due(
        &self,
        renew_after: Option<&String>,
        renew_before: Option<&String>,
        now: i64,
    ) -> bool {
        let limit = |text| seconds(text).map(|seconds| seconds as i64);
        let age = time(&self.issued_at).map(|issued| now.saturating_sub(issued));
        let left = time(&self.expires_at).map(|expires| expires.saturating_sub(now));
        age.zip(limit(renew_after)).is_some_and(|(age, limit)| age > limit)
            || left.is_some_and(|left| left < limit(renew_before).unwrap_or(0))
    }

    pub async fn mint(
        &mut self,
        api: &Api,
        holder: &Holder,
        description: &str,
        cx: &Cx,
    ) -> Result<()> {
        api.warn_of_leftovers(cx, holder).await;
        let lifetime = seconds(self.expires_in.as_ref()).unwrap_or(0);
        let minted = api.mint(cx, holder, description, lifetime, Keeper::State).await;
        // A token that may be live must reach state, so that the next apply can revoke it.
        if let Err(error) = &minted
            && let Some(Unrevoked { id, .. }) = error.find()
        {
            self.id.set(id);
        }
        let Minted { entry, jwt } = minted?;
        self.set_from_entry(holder, entry);
        self.jwt.set(jwt);
        Ok(())
    }

    fn set_from_entry(&mut self, holder: &Holder, entry: Entry) {
        let has_expiry = entry.exp != 0 || matches!(holder, Holder::Role { .. });
        self.expires_at =
            if has_expiry { Computed::Known(entry.exp.to_string()) } else { Computed::Null };
        self.issued_at.set(entry.iat.to_string());
        self.id.set(entry.id);
    }

    /// Returns whether the resource stays in state. It does if its token exists, or if it still
    /// has superseded tokens to revoke.
    pub async fn refresh(&mut self, api: &Api, holder: &Holder, cx: &Cx) -> Result<bool> {
        self.note_claims(cx);
        let entry = api.token(cx, holder, self.id.get()?).await?;
        match entry {
            Some(entry) => self.set_from_entry(holder, entry),
            None if superseded(cx).is_empty() => return Ok(false),
            None => self.expires_at.set(LONG_AGO),
        }
        Ok(true)
    }

    /// Makes the token due if the server no longer accepts it.
    pub async fn check_accepted(&mut self, api: &Api, holder: &Holder, cx: &Cx) {
        let Some(token) = self.jwt.known().filter(|token| !token.expose().is_empty()) else {
            return;
        };
        if self.is_due(None, None, jwt::now()) {
            return;
        }
        match api.is_void(cx, holder, token).await {
            Ok(true) => self.expires_at.set(LONG_AGO),
            Ok(false) => {}
            // A proxy may let only the provider's own credential through.
            Err(error) => {
                cx.warn(error.context(format!("Cannot check that the token of {holder} works")));
            }
        }
    }

    pub async fn import(api: &Api, holder: &Holder, id: &str, cx: &Cx) -> Result<Self> {
        let entry = api.token(cx, holder, id).await?;
        let entry =
            entry.ok_or_else(|| Error::new(format!("There is no token {id:?} of {holder}")))?;
        let lifetime = if entry.exp == 0 {
            None
        } else {
            u64::try_from(entry.exp.saturating_sub(entry.iat)).ok()
        };
        let mut token = Self {
            expires_in: lifetime.map(|s| duration::format(Duration::from_secs(s))),
            ..Self::default()
        };
        token.set_from_entry(holder, entry);
        Ok(token)
    }

    /// Mints a successor if `prior` is due, and otherwise keeps it. The caller checkpoints, then
    /// calls [`revoke_superseded`].
    pub async fn renew(
        &mut self,
        prior: Self,
        api: &Api,
        holder: &Holder,
        description: &str,
        cx: &Cx,
    ) -> Result<()> {
        if !prior.is_due(self.renew_after.as_ref(), self.renew_before.as_ref(), jwt::now()) {
            self.id = prior.id;
            self.jwt = prior.jwt;
            self.issued_at = prior.issued_at;
            self.expires_at = prior.expires_at;
            return Ok(());
        }
        let old = prior.entry()?;
        let Err(error) = self.mint(api, holder, description, cx).await else {
            return supersede(&old.id, old.iat, cx);
        };
        let Some(Unrevoked { id, .. }) = error.find() else { return Err(error) };
        supersede(id, 0, cx)?;
        Err(error.hint(REVOKED_LATER))
    }

    pub async fn revoke(&self, api: &Api, holder: &Holder, cx: &Cx) -> Result<()> {
        self.note_claims(cx);
        revoke_superseded(api, holder, cx).await?;
        api.revoke(cx, holder, &self.entry()?).await?;
        api.warn_of_leftovers(cx, holder).await;
        Ok(())
    }

    fn entry(&self) -> Result<Entry> {
        Ok(Entry { id: self.id.get()?.clone(), iat: time(&self.issued_at).unwrap_or(0), exp: 0 })
    }
}

/// After a failed create, keeps `resource` in state, tainted, if its token may be live.
pub fn keep_unrevoked(resource: &impl Model, error: Error, cx: &Cx) -> Error {
    if error.find::<Unrevoked>().is_none() {
        return error;
    }
    cx.checkpoint(resource);
    error.hint(REVOKED_LATER)
}

fn supersede(id: &str, iat: i64, cx: &Cx) -> Result<()> {
    cx.set_private(SUPERSEDED, &[superseded(cx), vec![(id.to_owned(), iat)]].concat())
}

fn superseded(cx: &Cx) -> Vec<(String, i64)> {
    cx.private(SUPERSEDED).unwrap_or_default()
}

/// What cannot be revoked now stays in private state, and makes the next plan an update.
pub async fn revoke_superseded(api: &Api, holder: &Holder, cx: &Cx) -> Result<()> {
    let mut tokens = superseded(cx);
    while let Some((id, iat)) = tokens.pop() {
        let summary = format!("The token was renewed, but its predecessor {id} is not revoked yet");
        let revoked = api.revoke(cx, holder, &Entry { id, iat, exp: 0 }).await;
        revoked.map_err(|error| error.context(summary).hint("The next apply tries again."))?;
        cx.set_private(SUPERSEDED, &tokens)?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_token_falls_due_a_second_past_each_limit() {
        let first_due = |expires_at: &str, after: Option<&str>, before: Option<&str>| {
            let mut token = Token::default();
            token.issued_at.set("1000");
            token.expires_at.set(expires_at);
            let after = after.map(str::to_owned);
            let before = before.map(str::to_owned);
            (1000..3000).find(|now| token.is_due(after.as_ref(), before.as_ref(), *now))
        };
        assert_eq!(first_due("0", None, Some("1m")), None);
        assert_eq!(first_due("0", Some("1m"), None), Some(1061));
        assert_eq!(first_due("2000", Some(""), None), Some(2001));
        assert_eq!(first_due("2000", Some("1h"), Some("1m")), Some(1941));
    }
}
