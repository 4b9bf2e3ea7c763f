//! Local accounts and their tokens.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::auth::Caller;
use super::error::{Code, Error, Result, refuse};
use super::replica::Cluster;
use super::{PASSWORD, Token, USERNAME, jwt};

/// A local account. The default is enabled, with both capabilities, all rights and [`PASSWORD`].
#[derive(Clone, Debug)]
pub struct Account {
    /// What a login must give.
    pub password: String,
    /// Whether it can be used at all.
    pub enabled: bool,
    /// The `login` capability.
    pub login: bool,
    /// The `apiKey` capability.
    pub api_key: bool,
    /// What it may do besides managing itself.
    pub rights: Rights,
    /// Its tokens, oldest first.
    pub tokens: Vec<Token>,
}

/// An account's RBAC role.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Rights {
    /// `role:admin`.
    All,
    /// `role:readonly`.
    Read,
    /// No role.
    None,
}

impl Default for Account {
    fn default() -> Self {
        let (password, tokens) = (PASSWORD.to_owned(), Vec::new());
        Self { password, enabled: true, login: true, api_key: true, rights: Rights::All, tokens }
    }
}

pub struct Accounts {
    pub by_name: BTreeMap<String, Account>,
    /// The account and id of each session issued.
    pub sessions: Vec<(String, String)>,
    /// Why an account's token is void. By id, since a date would spare those of the same second.
    voided: BTreeMap<(String, String), &'static str>,
}

impl Accounts {
    pub fn new() -> Self {
        let accounts = [
            ("admin", Account { api_key: false, ..Account::default() }),
            (USERNAME, Account::default()),
            ("deploy", Account { login: false, rights: Rights::None, ..Account::default() }),
        ];
        let by_name = accounts.map(|(name, account)| (name.to_owned(), account)).into();
        Self { by_name, sessions: Vec::new(), voided: BTreeMap::new() }
    }

    pub fn get(&mut self, name: &str) -> Result<&mut Account> {
        let missing = || Code::NotFound.because(format!("account '{name}' does not exist"));
        self.by_name.get_mut(name).ok_or_else(missing)
    }

    pub fn revoke_sessions(&mut self) {
        let reason = "token is revoked, please re-login";
        self.voided.extend(self.sessions.drain(..).map(|session| (session, reason)));
    }

    pub fn change_password(&mut self, name: &str, password: &str) -> Result<()> {
        let account = self.get(name)?;
        password.clone_into(&mut account.password);
        let mut void: Vec<_> = account.tokens.iter().map(|t| (name.into(), t.id.clone())).collect();
        void.extend(self.sessions.extract_if(.., |(account, _)| account == name));
        let reason = "account password has changed since token issued";
        self.voided.extend(void.into_iter().map(|token| (token, reason)));
        Ok(())
    }

    /// The rights that a well-signed token gives, or why it gives none.
    pub fn admit(
        &mut self,
        name: &str,
        capability: &str,
        id: &str,
    ) -> std::result::Result<Rights, String> {
        if let Some(reason) = self.voided.get(&(name.to_owned(), id.to_owned())) {
            return Err((*reason).to_owned());
        }
        let account = self.get(name).map_err(|error| error.message)?;
        if !account.enabled {
            Err(format!("account {name} is disabled"))
        } else if !account.capabilities().contains(&capability) {
            Err(format!("account {name} does not have '{capability}' capability"))
        } else if capability == "apiKey" && account.tokens.iter().all(|token| token.id != id) {
            Err(format!("account {name} does not have token with id {id}"))
        } else {
            Ok(account.rights)
        }
    }
}

impl Account {
    fn capabilities(&self) -> Vec<&'static str> {
        [self.api_key.then_some("apiKey"), self.login.then_some("login")]
            .into_iter()
            .flatten()
            .collect()
    }
}

/// Those that the caller may read.
pub fn list(cluster: &Cluster, caller: &Caller) -> Value {
    let names: Vec<String> = cluster.accounts.lock().by_name.keys().cloned().collect();
    let items: Vec<_> = names.iter().filter_map(|name| get(cluster, caller, name).ok()).collect();
    json!({"items": items})
}

pub fn get(cluster: &Cluster, caller: &Caller, name: &str) -> Result<Value> {
    caller.require("accounts", "get", name)?;
    let mut account = cluster.accounts.lock().get(name)?.clone();
    let mut answer = json!({"name": name});
    if account.enabled {
        answer["enabled"] = true.into();
    }
    if !account.capabilities().is_empty() {
        answer["capabilities"] = account.capabilities().into();
    }
    account.tokens.sort_by_key(|token| Reverse(token.iat));
    let listed = |Token { id, iat, exp }: &Token| match exp {
        Some(exp) => json!({"id": id, "issuedAt": iat, "expiresAt": exp}),
        None => json!({"id": id, "issuedAt": iat}),
    };
    if !account.tokens.is_empty() {
        answer["tokens"] = account.tokens.iter().map(listed).collect();
    }
    Ok(answer)
}

pub fn create_token(cluster: &Cluster, caller: &Caller, name: &str, body: &Value) -> Result<Value> {
    const FAILED: &str = "failed to update account with new token";
    caller.require("accounts", "update", name)?;
    let token = Token::requested(body, cluster.clock.now());
    let mut accounts = cluster.accounts.lock();
    let account = accounts.get(name)?;
    if account.tokens.iter().any(|other| other.id == token.id) {
        refuse!(Unknown, "{FAILED}: account already has token with id '{}'", token.id);
    }
    if !account.api_key {
        refuse!(Unknown, "{FAILED}: account '{name}' does not have apiKey capability");
    }
    let jwt = jwt::sign(&format!("{name}:apiKey"), &token);
    write_secret(cluster, || account.tokens.push(token))?;
    Ok(json!({"token": jwt}))
}

pub fn delete_token(cluster: &Cluster, caller: &Caller, name: &str, id: &str) -> Result<Value> {
    caller.require("accounts", "update", name)?;
    let mut accounts = cluster.accounts.lock();
    let account = accounts.get(name)?;
    if account.tokens.iter().all(|token| token.id != id) {
        refuse!(NotFound, "token with id '{id}' does not exist");
    }
    write_secret(cluster, || account.tokens.retain(|token| token.id != id))?;
    Ok(json!({}))
}

/// The real server rewrites one Secret from a cached copy, so a write can be refused or undone.
fn write_secret(cluster: &Cluster, write: impl FnOnce()) -> Result<()> {
    let mut settings = cluster.settings.lock();
    if settings.account_conflicts > 0 {
        settings.account_conflicts -= 1;
        return Err(Error::conflict("secrets \"argocd-secret\""));
    }
    match settings.lost_account_writes {
        0 => write(),
        _ => settings.lost_account_writes -= 1,
    }
    Ok(())
}
