//! The project token routes: read, lock, conditional write, four attempts.

use std::time::Duration;

use serde_json::{Value, json};

use super::auth::Caller;
use super::error::{Code, Result, refuse};
use super::replica::{Replica, pause};
use super::{Token, entries, jwt, validate};

const PAUSES_MS: [u64; 3] = [10, 50, 250];

pub async fn create(
    replica: &Replica,
    caller: &Caller,
    (name, role): (&str, &str),
    request: &Value,
) -> Result<Value> {
    let token = rewrite(replica, name, |project| {
        if entries::role(project, role).is_none() {
            refuse!(NotFound, "project '{name}' does not have role '{role}'");
        }
        caller.require("projects", "update", name)?;
        let token = Token::requested(request, replica.cluster.clock.now());
        if entries::in_spec(project, role).iter().any(|entry| entry["id"] == token.id) {
            refuse!(
                InvalidArgument,
                "rpc error: code = InvalidArgument desc = Token id '{}' has been used. ",
                token.id
            );
        }
        entries::add(project, role, &token);
        Ok(Some(token))
    });
    let jwt = token.await?.map(|token| jwt::sign(&format!("proj:{name}:{role}"), &token));
    Ok(json!({"token": jwt}))
}

pub async fn delete(
    replica: &Replica,
    caller: &Caller,
    (name, role): (&str, &str),
    iat: &str,
    id: &str,
) -> Result<Value> {
    let Ok(iat) = iat.parse() else {
        refuse!(InvalidArgument, "type mismatch, parameter: iat, error: {iat:?} is no integer");
    };
    let removal = rewrite(replica, name, |project| {
        if entries::role(project, role).is_none() {
            return Ok(None);
        }
        caller.require("projects", "update", name)?;
        Ok(entries::remove(project, role, id, iat).then_some(()))
    });
    removal.await.map(|_| json!({}))
}

/// Stores what `change` makes of a project, unless it gives `None`.
async fn rewrite<T>(
    replica: &Replica,
    name: &str,
    change: impl Fn(&mut Value) -> Result<Option<T>>,
) -> Result<Option<T>> {
    let mut pauses = PAUSES_MS.into_iter();
    loop {
        let mut project = replica.cluster.read(name)?;
        validate::project(&project)?;
        let lock = replica.lock_project(name).await;
        let Some(outcome) = change(&mut project)? else { return Ok(None) };
        let written = replica.cluster.write(project);
        drop(lock);
        match (written, pauses.next()) {
            (Err(error), Some(ms)) if error.code == Code::Aborted => {
                pause(Duration::from_millis(ms + fastrand::u64(..=ms / 10))).await;
            }
            (written, _) => return written.map(|_| Some(outcome)),
        }
    }
}
