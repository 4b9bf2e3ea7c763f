//! The repository routes.

use serde_json::{Value, json};

use super::credentials;
use super::delivery::{Call, items};
use super::error::{Code, Error, Result, refuse};
use super::objects::Objects;
use super::remote::normalise;
use super::secrets::{decode, encode, hash};
use super::shape::Shape::{self, Flag, Integer, Object, Text};
use super::shape::{REQUIRED, text};

const TYPE: &str = "repository";
const CACHED_SECONDS: i64 = 3600;
const UNKNOWN_HOST: &str = "ssh: handshake failed: knownhosts: key is unknown";

pub const REPOSITORY: Shape = Object(&[
    ("repo", REQUIRED),
    ("username", Text),
    ("password", Text),
    ("sshPrivateKey", Text),
    ("insecureIgnoreHostKey", Flag),
    ("insecure", Flag),
    ("enableLfs", Flag),
    ("tlsClientCertData", Text),
    ("tlsClientCertKey", Text),
    ("type", Text),
    ("name", Text),
    ("enableOCI", Flag),
    ("githubAppPrivateKey", Text),
    ("githubAppID", Integer),
    ("githubAppInstallationID", Integer),
    ("githubAppEnterpriseBaseUrl", Text),
    ("proxy", Text),
    ("project", Text),
    ("gcpServiceAccountKey", Text),
    ("forceHttpBasicAuth", Flag),
    ("noProxy", Text),
    ("useAzureWorkloadIdentity", Flag),
    ("bearerToken", Text),
    ("insecureOCIForceHttp", Flag),
    ("depth", Integer),
]);

/// What reads leave out, though not all of it is secret.
const HIDDEN: [&str; 10] = [
    "username",
    "password",
    "sshPrivateKey",
    "insecureIgnoreHostKey",
    "tlsClientCertData",
    "tlsClientCertKey",
    "githubAppPrivateKey",
    "gcpServiceAccountKey",
    "bearerToken",
    "insecureOCIForceHttp",
];

/// Any of these keeps a repository from inheriting credentials.
const OWN_CREDENTIALS: [&str; 7] = [
    "username",
    "password",
    "bearerToken",
    "sshPrivateKey",
    "tlsClientCertData",
    "githubAppPrivateKey",
    "useAzureWorkloadIdentity",
];

/// It ignores `repo` and `appProject`.
pub fn list(call: &Call) -> Result<Value> {
    Ok(items(visible(call, &mut call.cluster.objects.lock())?))
}

pub fn get(call: &Call, url: &str) -> Result<Value> {
    addressed(call, &mut call.cluster.objects.lock(), url)
}

pub fn create(call: &Call) -> Result<Value> {
    let (mut objects, repository) = (call.cluster.objects.lock(), &call.body);
    require(call, "create", repository)?;
    meet_host_key(call)?;
    let (url, project) = identity(repository);
    if project.is_empty() {
        test(&objects, &inherit(&objects, repository.clone()))?;
    }
    if !objects.secrets.contains(&secret_name(repository)) {
        store(&mut objects, None, repository);
        return Ok(receipt(repository));
    }
    let mut existing = resolve(&objects, url, project);
    default_type(&mut existing);
    if existing == *repository {
        return Ok(receipt(repository));
    }
    if call.flag("upsert")? != Some(true) {
        return Err(REPOSITORY.differs("repository", &existing, repository));
    }
    replace(&mut objects, repository);
    // An upsert is the one answer that hides nothing.
    let mut answer = repository.clone();
    answer["connectionState"] = json!({"status": "Successful", "message": "", "attemptedAt": null});
    Ok(answer)
}

/// It tests nothing, and leaves the cached state as it is.
pub fn update(call: &Call, url: &str) -> Result<Value> {
    let mut repository = call.body.clone();
    repository["repo"] = url.into();
    require(call, "update", &repository)?;
    meet_host_key(call)?;
    let mut objects = call.cluster.objects.lock();
    if secret_of(&objects, url, text(&repository["project"])).is_none() {
        refuse!(NotFound, "repo '{url}' not found");
    }
    replace(&mut objects, &repository);
    Ok(receipt(&repository))
}

pub fn delete(call: &Call, url: &str) -> Result<Value> {
    let mut objects = call.cluster.objects.lock();
    let repository = addressed(call, &mut objects, url)?;
    require(call, "delete", &repository)?;
    let (url, project) = identity(&repository);
    objects.repository_states.remove(&(url.to_owned(), project.to_owned()));
    if let Some(secret) = secret_of(&objects, url, project) {
        objects.secrets.delete(&secret);
    }
    Ok(json!({}))
}

/// What the server would dial `url` with: the project's entry, else the global one, else nothing,
/// and then any inherited credentials.
pub fn resolve(objects: &Objects, url: &str, project: &str) -> Value {
    let secret = secret_of(objects, url, project).or_else(|| secret_of(objects, url, ""));
    let stored = secret.map(|secret| decode(&REPOSITORY, &secret["data"]));
    inherit(objects, stored.unwrap_or_else(|| json!({"repo": url})))
}

pub fn test(objects: &Objects, repository: &Value) -> Result<()> {
    objects.remote.dial_repository(repository).map_err(|reason| {
        unreachable(&format!(
            "unable to ls-remote HEAD on repository: failed to list refs: {reason}"
        ))
    })
}

fn unreachable(reason: &str) -> Error {
    Code::Unknown.because(format!("error testing repository connectivity: {reason}"))
}

fn meet_host_key(call: &Call) -> Result<()> {
    if let left @ 1.. = &mut call.cluster.settings.lock().unknown_host_keys {
        *left -= 1;
        return Err(unreachable(UNKNOWN_HOST));
    }
    Ok(())
}

fn identity(repository: &Value) -> (&str, &str) {
    (text(&repository["repo"]), text(&repository["project"]))
}

fn require(call: &Call, action: &str, repository: &Value) -> Result<()> {
    let (url, project) = identity(repository);
    call.require_scoped("repositories", action, project, url)
}

fn secret_name(repository: &Value) -> String {
    let (url, project) = identity(repository);
    format!("repo-{}", hash(&format!("{url}{project}")))
}

fn secret_of(objects: &Objects, url: &str, project: &str) -> Option<Value> {
    let is_same = |secret: &&Value| {
        let data = &secret["data"];
        normalise(text(&data["url"])) == normalise(url) && text(&data["project"]) == project
    };
    objects.secrets.of_type(TYPE).find(is_same).cloned()
}

fn replace(objects: &mut Objects, repository: &Value) {
    let (url, project) = identity(repository);
    let secret = secret_of(objects, url, project);
    store(objects, secret, repository);
}

fn store(objects: &mut Objects, secret: Option<Value>, repository: &Value) {
    let mut secret =
        secret.unwrap_or_else(|| json!({"metadata": {"name": secret_name(repository)}}));
    encode(&REPOSITORY, repository, &mut secret["data"]);
    objects.secrets.write(TYPE, secret);
}

fn inherit(objects: &Objects, mut repository: Value) -> Value {
    if OWN_CREDENTIALS.iter().all(|field| repository[field].is_null())
        && let Some(shared) = credentials::for_url(objects, text(&repository["repo"]))
    {
        for (field, value) in shared.as_object().into_iter().flatten() {
            if field != "url" && repository[field].is_null() {
                repository[field] = value.clone();
            }
        }
        repository["inheritedCreds"] = true.into();
    }
    repository
}

fn default_type(repository: &mut Value) {
    if repository["type"].is_null() {
        repository["type"] = "git".into();
    }
}

fn receipt(repository: &Value) -> Value {
    let fields = ["repo", "type", "name"].into_iter();
    let mut receipt: Value = fields.filter_map(|f| Some((f, repository.get(f)?.clone()))).collect();
    receipt["connectionState"] = json!({"status": "", "message": "", "attemptedAt": null});
    receipt
}

/// Every read tests each repository whose state is not cached.
fn visible(call: &Call, objects: &mut Objects) -> Result<Vec<Value>> {
    if call.flag("forceRefresh")? == Some(true) {
        objects.repository_states.clear();
    }
    let stored = objects.secrets.of_type(TYPE).map(|secret| decode(&REPOSITORY, &secret["data"]));
    let mut repositories = Vec::from_iter(stored.map(|repository| inherit(objects, repository)));
    repositories.retain(|repository| require(call, "get", repository).is_ok());
    for repository in &mut repositories {
        repository["connectionState"] = state(objects, repository, call.cluster.clock.now());
        default_type(repository);
        if repository["insecureIgnoreHostKey"] == true {
            repository["insecure"] = true.into();
        }
        if let Some(fields) = repository.as_object_mut() {
            fields.retain(|field, _| !HIDDEN.contains(&field.as_str()));
        }
    }
    repositories.sort_by_key(|repository| {
        let (url, project) = identity(repository);
        format!("{project}/{url}")
    });
    Ok(repositories)
}

fn state(objects: &mut Objects, repository: &Value, now: i64) -> Value {
    let (url, project) = identity(repository);
    let key = (url.to_owned(), project.to_owned());
    if let Some((tested, state)) = objects.repository_states.get(&key)
        && now < tested + CACHED_SECONDS
    {
        return state.clone();
    }
    let (status, message) = match test(objects, repository) {
        Ok(()) => ("Successful", String::new()),
        Err(error) => ("Failed", format!("Unable to connect to repository: {}", error.relayed())),
    };
    let state =
        json!({"status": status, "message": message, "attemptedAt": objects.resources.now()});
    objects.repository_states.insert(key, (now, state.clone()));
    state
}

/// Without `appProject`, a URL that is registered once matches in any project.
fn addressed(call: &Call, objects: &mut Objects, url: &str) -> Result<Value> {
    let project = call.query("appProject");
    let mut found = visible(call, objects)?;
    found.retain(|repository| normalise(text(&repository["repo"])) == normalise(url));
    match &found[..] {
        [] => Err(Error::denied()),
        [only] if project.is_empty() => Ok(only.clone()),
        _ => match found.iter().find(|repository| text(&repository["project"]) == project) {
            Some(repository) => Ok(repository.clone()),
            None => {
                refuse!(Unknown, "repository not found for url {url:?} and project {project:?}")
            }
        },
    }
}
