//! The wire rules, and the way from a path to its call.

use std::sync::Arc;

use percent_encoding::percent_decode_str;
use serde_json::{Value, json};

use super::auth::Caller;
use super::error::{Error, Result, refuse};
use super::replica::Replica;
use super::shape::{LOGIN_REQUEST, PROJECT_REQUEST, Shape, TOKEN_REQUEST};
use super::store::NAMESPACE;
use super::{accounts, delivery, projects, sessions, tokens};
use crate::{Reply, Request};

enum Call<'a> {
    Version,
    Settings,
    Delivery(delivery::Route<'a>),
    Login,
    Userinfo,
    ListProjects,
    CreateProject,
    GetProject(&'a str),
    GetCachedProject(&'a str),
    UpdateProject(&'a str),
    DeleteProject(&'a str),
    CreateToken((&'a str, &'a str)),
    DeleteToken((&'a str, &'a str), &'a str),
    ListAccounts,
    GetAccount(&'a str),
    CreateAccountToken(&'a str),
    DeleteAccountToken(&'a str, &'a str),
}

pub async fn handle(replica: Arc<Replica>, request: Request) -> Reply {
    if request.path.contains("//") {
        return Reply::html(307, "").header("Location", &request.target().replace("//", "/"));
    }
    // Go decodes a path before it routes, so an encoded slash still divides segments. The server
    // undoes that for the routes that hold a URL.
    let holds_url =
        ["clusters", "repositories", "repocreds"].map(|kind| format!("/api/v1/{kind}/"));
    let path = if holds_url.iter().any(|prefix| request.path.contains(prefix)) {
        request.path.as_str().into()
    } else {
        percent_decode_str(&request.path).decode_utf8_lossy()
    };
    let path = path.strip_prefix(&replica.root_path).unwrap_or_default();
    let Some(path) = path.strip_prefix("/api/") else {
        return Reply::text(404, "404 page not found\n");
    };
    if request.method != "GET" && request.header("content-type") != Some("application/json") {
        return Reply::text(415, "Invalid content type\n");
    }
    let path: Vec<_> = path.split('/').collect();
    let Some(call) = route(&request.method, &path) else {
        let known =
            ["GET", "POST", "PUT", "PATCH", "DELETE"].iter().any(|m| route(m, &path).is_some());
        let (status, text) =
            if known { (405, "Method Not Allowed\n") } else { (404, "Not Found\n") };
        return Reply::text(status, text);
    };
    let caller = Caller::of(&replica.cluster, &request);
    let reply = run(&replica, call, &caller, &request).await.unwrap_or_else(|error| error.reply());
    let reply = reply.header("Grpc-Metadata-Content-Type", "application/grpc");
    match &caller {
        Ok(caller) if reply.status == 200 => sessions::renew(&replica.cluster, caller, reply),
        _ => reply,
    }
}

fn route<'a>(method: &str, path: &[&'a str]) -> Option<Call<'a>> {
    Some(match (method, path) {
        ("GET", ["version"]) => Call::Version,
        ("GET", ["v1", "settings"]) => Call::Settings,
        ("POST", ["v1", "session"]) => Call::Login,
        ("GET", ["v1", "session", "userinfo"]) => Call::Userinfo,
        ("GET", ["v1", "projects"]) => Call::ListProjects,
        ("POST", ["v1", "projects"]) => Call::CreateProject,
        ("GET", ["v1", "projects", name]) => Call::GetProject(name),
        ("GET", ["v1", "projects", name, "detailed"]) => Call::GetCachedProject(name),
        ("PUT", ["v1", "projects", name]) => Call::UpdateProject(name),
        ("DELETE", ["v1", "projects", name]) => Call::DeleteProject(name),
        ("POST", ["v1", "projects", name, "roles", role, "token"]) => {
            Call::CreateToken((name, role))
        }
        ("DELETE", ["v1", "projects", name, "roles", role, "token", iat]) => {
            Call::DeleteToken((name, role), iat)
        }
        ("GET", ["v1", "account"]) => Call::ListAccounts,
        ("GET", ["v1", "account", name]) => Call::GetAccount(name),
        ("POST", ["v1", "account", name, "token"]) => Call::CreateAccountToken(name),
        ("DELETE", ["v1", "account", name, "token", id]) => Call::DeleteAccountToken(name, id),
        _ => Call::Delivery(delivery::route(method, path)?),
    })
}

async fn run(
    replica: &Replica,
    call: Call<'_>,
    caller: &Result<Caller>,
    request: &Request,
) -> Result<Reply> {
    let cluster = &*replica.cluster;
    // The gateway reads the body before the service looks at the credential.
    let body = &match call {
        Call::Login => decode(request, &LOGIN_REQUEST, "SessionCreateRequest"),
        Call::CreateProject => decode(request, &PROJECT_REQUEST, "ProjectCreateRequest"),
        Call::UpdateProject(_) => decode(request, &PROJECT_REQUEST, "ProjectUpdateRequest"),
        Call::CreateToken(_) => decode(request, &TOKEN_REQUEST, "ProjectTokenCreateRequest"),
        Call::CreateAccountToken(_) => decode(request, &TOKEN_REQUEST, "CreateTokenRequest"),
        _ => Ok(Value::Null),
    }?;
    let who = caller.as_ref().map_err(Error::clone);
    let answer = match call {
        Call::Version => json!({"Version": cluster.settings.lock().version}),
        Call::Settings => settings(who.ok()),
        Call::Delivery(route) => return delivery::run(replica, route, caller, request).await,
        Call::Login => return sessions::login(replica, body).await,
        Call::Userinfo => sessions::userinfo(who.ok()),
        Call::ListProjects => projects::list(cluster, who?),
        Call::CreateProject => projects::create(cluster, who?, body)?,
        Call::GetProject(name) => projects::get(cluster, who?, name)?,
        Call::GetCachedProject(name) => projects::get_cached(cluster, who?, name)?,
        Call::UpdateProject(name) => projects::update(replica, who?, name, body).await?,
        Call::DeleteProject(name) => projects::delete(cluster, who?, name)?,
        Call::CreateToken(role) => tokens::create(replica, who?, role, body).await?,
        Call::DeleteToken(role, iat) => {
            let id = request.parameter("id").unwrap_or_default();
            tokens::delete(replica, who?, role, iat, &id).await?
        }
        Call::ListAccounts => accounts::list(cluster, who?),
        Call::GetAccount(name) => accounts::get(cluster, who?, name)?,
        Call::CreateAccountToken(name) => accounts::create_token(cluster, who?, name, body)?,
        Call::DeleteAccountToken(name, id) => accounts::delete_token(cluster, who?, name, id)?,
    };
    Ok(Reply::json(200, &answer))
}

/// Anyone may read these, but only a caller who has signed in learns the namespace.
fn settings(caller: Option<&Caller>) -> Value {
    let rules = |pointers: &str| {
        format!("jqPathExpressions: null\njsonPointers:{pointers}\nmanagedFieldsManagers: null\n")
    };
    let mut settings = json!({
        "appLabelKey": "app.kubernetes.io/instance",
        "googleAnalytics": {"anonymizeUsers": true},
        "help": {},
        "kustomizeOptions": {"BuildOptions": "", "BinaryPath": "", "Versions": null},
        "trackingMethod": "annotation",
        "appsInAnyNamespaceEnabled": true,
        "syncWithReplaceAllowed": true,
    });
    if caller.is_some_and(|caller| caller.claims.is_some()) {
        settings["controllerNamespace"] = NAMESPACE.into();
        settings["passwordPattern"] = "^.{8,32}$".into();
        settings["resourceOverrides"] = json!({"*/*": {
            "ignoreDifferences": rules("\n- /status"),
            "ignoreResourceUpdates": rules(" null"),
        }});
    }
    settings
}

pub fn decode(request: &Request, shape: &Shape, go_type: &str) -> Result<Value> {
    match request.json() {
        Ok(body) => shape.apply(&body, go_type),
        Err(_) if request.body.trim().is_empty() => shape.apply(&Value::Null, go_type),
        Err(error) if error.is_eof() => refuse!(InvalidArgument, "unexpected EOF"),
        Err(error) => refuse!(InvalidArgument, "invalid character: {error}"),
    }
}
