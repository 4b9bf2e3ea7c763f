//! The cluster routes.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use super::delivery::{Call, items};
use super::error::{Code, Error, Result, refuse};
use super::objects::Objects;
use super::remote::{CLUSTER_CA, CLUSTER_TOKEN, CLUSTER_URL, Refusal, authority};
use super::resources::Kind;
use super::secrets::{MANAGED_BY, TYPE_LABEL, hash, without};
use super::shape::Shape::{self, Bytes, Flag, Integer, Kept, Object, Pointer, Text};
use super::shape::{self, REQUIRED, TEXT_MAP, TEXTS, text};

const TYPE: &str = "cluster";
pub const IN_CLUSTER: &str = "https://kubernetes.default.svc";
const UPDATABLE: [&str; 8] = [
    "name",
    "namespaces",
    "config",
    "shard",
    "clusterResources",
    "labels",
    "annotations",
    "project",
];

const TLS: Shape = Object(&[
    ("insecure", Kept(&Flag)),
    ("serverName", Text),
    ("certData", Bytes),
    ("keyData", Bytes),
    ("caData", Bytes),
]);
const AWS: Shape = Object(&[("clusterName", Text), ("roleARN", Text), ("profile", Text)]);
const EXEC: Shape = Object(&[
    ("command", Text),
    ("args", TEXTS),
    ("env", TEXT_MAP),
    ("apiVersion", Text),
    ("installHint", Text),
]);
const CONFIG: Shape = Object(&[
    ("username", Text),
    ("password", Text),
    ("bearerToken", Text),
    ("tlsClientConfig", Kept(&TLS)),
    ("awsAuthConfig", Pointer(&AWS)),
    ("execProviderConfig", Pointer(&EXEC)),
    ("disableCompression", Flag),
    ("proxyUrl", Text),
]);
/// What answers reveal of [`CONFIG`].
const PUBLIC_CONFIG: Shape = Object(&[
    ("tlsClientConfig", Kept(&Object(&[("insecure", Kept(&Flag)), ("serverName", Text)]))),
    ("awsAuthConfig", Pointer(&AWS)),
    ("disableCompression", Flag),
    ("proxyUrl", Text),
]);
pub const CLUSTER: Shape = Object(&[
    ("server", REQUIRED),
    ("name", REQUIRED),
    ("config", Kept(&CONFIG)),
    ("namespaces", TEXTS),
    ("shard", Pointer(&Integer)),
    ("clusterResources", Flag),
    ("project", Text),
    ("labels", TEXT_MAP),
    ("annotations", TEXT_MAP),
]);

pub fn list(call: &Call) -> Result<Value> {
    let objects = call.cluster.objects.lock();
    let by_id = if call.query("id.type").starts_with("name") { "name" } else { "server" };
    let filters = [("server", "server"), ("name", "name"), (by_id, "id.value")];
    let mut clusters = all(&objects);
    for (field, parameter) in filters {
        let wanted = call.query(parameter);
        clusters.retain(|cluster| wanted.is_empty() || cluster[field] == wanted);
    }
    clusters.retain(|cluster| require(call, "get", cluster).is_ok());
    Ok(items(clusters.iter().map(|cluster| answer(&objects, cluster)).collect::<Result<_>>()?))
}

pub fn get(call: &Call, id: &str) -> Result<Value> {
    let objects = call.cluster.objects.lock();
    answer(&objects, &addressed(call, &objects, "get", id)?)
}

pub fn create(call: &Call) -> Result<Value> {
    let (mut objects, cluster) = (call.cluster.objects.lock(), &call.body);
    require(call, "create", cluster)?;
    dial(&objects, cluster).map_err(|error| error.within("error getting server version"))?;
    let server = text(&cluster["server"]);
    if !objects.secrets.contains(&secret_name(server)) {
        return store(&mut objects, json!({"metadata": {"name": secret_name(server)}}), cluster);
    }
    let Some(existing) = find(&objects, server) else {
        refuse!(Internal, "unable to check existing cluster details: cluster {server:?} not found");
    };
    // By now the server has added its own marks to the labels and annotations that it was sent.
    let is_marked = ["labels", "annotations"].iter().any(|field| cluster.get(field).is_some());
    if existing == *cluster && !is_marked {
        answer(&objects, &existing)
    } else if call.flag("upsert")? == Some(true) {
        require(call, "update", &existing)?;
        replace(&mut objects, cluster)
    } else {
        Err(difference(&existing, cluster))
    }
}

pub fn update(call: &Call, id: &str) -> Result<Value> {
    let mut objects = call.cluster.objects.lock();
    let mut cluster = addressed(call, &objects, "update", id)?;
    let fields = call.request.parameters("updatedFields");
    if fields.is_empty() {
        cluster = call.body.clone();
    }
    for field in fields.iter().filter(|field| UPDATABLE.contains(&field.as_str())) {
        cluster[field] = call.body[field].clone();
    }
    dial(&objects, &cluster).map_err(|error| error.within("failed to get server version"))?;
    replace(&mut objects, &cluster)
}

pub fn delete(call: &Call, id: &str) -> Result<Value> {
    let mut objects = call.cluster.objects.lock();
    let cluster = addressed(call, &objects, "delete", id)?;
    let field = if is_by_name(call) { "name" } else { "server" };
    let is_doomed = |secret: &&Value| secret["data"][field] == cluster[field];
    let mut doomed = Vec::from_iter(objects.secrets.of_type(TYPE).filter(is_doomed).cloned());
    if doomed.is_empty() {
        refuse!(NotFound, "cluster {} not found", cluster["server"]);
    }
    // A name takes every cluster that has it along, and an address only one.
    if !is_by_name(call) {
        doomed.truncate(1);
    }
    doomed.iter().for_each(|secret| objects.secrets.delete(secret));
    objects.resources.enqueue_all(Kind::Set);
    Ok(json!({}))
}

/// Every cluster, with its credentials.
pub fn all(objects: &Objects) -> Vec<Value> {
    let mut clusters = Vec::from_iter(objects.secrets.of_type(TYPE).filter_map(from_secret));
    if objects.in_cluster && !clusters.iter().any(|cluster| cluster["server"] == IN_CLUSTER) {
        let config = json!({"tlsClientConfig": {"insecure": false}});
        clusters.push(json!({"server": IN_CLUSTER, "name": "in-cluster", "config": config}));
    }
    clusters
}

pub fn find(objects: &Objects, server: &str) -> Option<Value> {
    all(objects).into_iter().find(|cluster| cluster["server"] == server.trim_end_matches('/'))
}

pub fn local_secret() -> Value {
    let tls = json!({"insecure": false, "caData": BASE64_STANDARD.encode(CLUSTER_CA)});
    let config = json!({"bearerToken": CLUSTER_TOKEN, "tlsClientConfig": tls});
    json!({
        "metadata": {"name": "cluster-local", "namespace": "argocd", "labels": {TYPE_LABEL: TYPE}},
        "stringData": {"name": "local", "server": CLUSTER_URL, "config": config.to_string()},
    })
}

pub fn note_connection(objects: &mut Objects, server: &str) {
    let now = objects.resources.now();
    let info = json!({
        "connectionState": {"status": "Successful", "message": "", "attemptedAt": now},
        "serverVersion": "v1.34.3",
        "cacheInfo": {},
        "applicationsCount": 0,
    });
    objects.cluster_info.insert(server.to_owned(), info);
}

pub fn dial(objects: &Objects, cluster: &Value) -> Result<()> {
    if cluster["server"] == IN_CLUSTER && objects.in_cluster {
        return Ok(());
    }
    let error = match objects.remote.dial_cluster(cluster) {
        Ok(()) => return Ok(()),
        Err(Refusal::Transport(reason)) => Code::Unknown.because(reason),
        Err(Refusal::Credentials) => Code::Unauthenticated
            .because("the server has asked for the client to provide credentials"),
    };
    Err(error.within("failed to get server version"))
}

/// The server compares fields that no client can send, too.
fn difference(existing: &Value, cluster: &Value) -> Error {
    let mut keys = vec!["ID".to_owned()];
    CLUSTER.differences(existing, cluster, "", &mut keys);
    for (field, mark) in [
        ("labels", format!("Labels,{TYPE_LABEL}")),
        ("annotations", format!("Annotations,{MANAGED_BY}")),
    ] {
        keys.extend(cluster.get(field).map(|_| mark));
    }
    keys.push("ObjectMeta,Name,ObjectMeta,Namespace".to_owned());
    Error::different("cluster", &keys)
}

fn is_by_name(call: &Call) -> bool {
    call.query("id.type").starts_with("name")
}

fn require(call: &Call, action: &str, cluster: &Value) -> Result<()> {
    call.require_scoped("clusters", action, text(&cluster["project"]), text(&cluster["server"]))
}

/// A missing cluster cannot be told from a forbidden one.
fn addressed(call: &Call, objects: &Objects, action: &str, id: &str) -> Result<Value> {
    let found = if is_by_name(call) {
        all(objects).into_iter().find(|cluster| cluster["name"] == id)
    } else {
        find(objects, id)
    };
    found.filter(|cluster| require(call, action, cluster).is_ok()).ok_or_else(Error::denied)
}

/// The body's address picks the Secret, so a new address makes a second cluster.
fn replace(objects: &mut Objects, cluster: &Value) -> Result<Value> {
    let server = text(&cluster["server"]);
    let is_same = |secret: &&Value| secret["data"]["server"] == server.trim_end_matches('/');
    let secret = objects.secrets.of_type(TYPE).find(is_same).cloned();
    let secret = secret.unwrap_or_else(|| json!({"metadata": {"name": secret_name(server)}}));
    store(objects, secret, cluster)
}

fn store(objects: &mut Objects, mut secret: Value, cluster: &Value) -> Result<Value> {
    let (server, name) = (text(&cluster["server"]), text(&cluster["name"]));
    let namespaces = Vec::from_iter(shape::list(&cluster["namespaces"]).iter().map(text));
    let data = [
        ("server", server.trim_end_matches('/').to_owned()),
        ("name", if name.is_empty() { server } else { name }.to_owned()),
        ("config", cluster["config"].to_string()),
        ("namespaces", namespaces.join(",")),
        ("shard", cluster["shard"].as_i64().map(|shard| shard.to_string()).unwrap_or_default()),
        ("clusterResources", if cluster["clusterResources"] == true { "true" } else { "" }.into()),
        ("project", text(&cluster["project"]).to_owned()),
    ];
    secret["data"] = data.into_iter().filter(|(_, value)| !value.is_empty()).collect();
    secret["metadata"]["labels"] = cluster["labels"].clone();
    secret["metadata"]["annotations"] = cluster["annotations"].clone();
    let stored = from_secret(&secret).unwrap_or_default();
    objects.secrets.write(TYPE, secret);
    objects.resources.enqueue_all(Kind::Set);
    note_connection(objects, server);
    answer(objects, &stored)
}

fn secret_name(server: &str) -> String {
    let host = authority(server).split(':').next().unwrap_or_default();
    format!("cluster-{}-{}", host.to_lowercase(), hash(server))
}

/// The server skips a Secret that it cannot read.
fn from_secret(secret: &Value) -> Option<Value> {
    let (data, metadata) = (&secret["data"], &secret["metadata"]);
    let namespaces = text(&data["namespaces"]).split(',').map(str::trim);
    let cluster = json!({
        "server": text(&data["server"]).trim_end_matches('/'),
        "name": data["name"],
        "config": data["config"].as_str().unwrap_or("{}").parse::<Value>().ok()?,
        "namespaces": Vec::from_iter(namespaces.filter(|namespace| !namespace.is_empty())),
        "shard": text(&data["shard"]).parse::<i64>().ok(),
        "clusterResources": data["clusterResources"] == "true",
        "project": data["project"],
        "labels": without(&metadata["labels"], TYPE_LABEL),
        "annotations": without(&metadata["annotations"], MANAGED_BY),
    });
    CLUSTER.apply(&cluster, "Cluster").ok()
}

fn answer(objects: &Objects, cluster: &Value) -> Result<Value> {
    let unknown = json!({
        "connectionState": {"status": "", "message": "", "attemptedAt": null},
        "cacheInfo": {},
        "applicationsCount": 0,
    });
    let info = objects.cluster_info.get(text(&cluster["server"])).unwrap_or(&unknown);
    let mut answer = cluster.clone();
    answer["config"] = PUBLIC_CONFIG.apply(&cluster["config"], "ClusterConfig")?;
    answer["info"] = info.clone();
    for field in ["connectionState", "serverVersion"] {
        if let Some(value) = info.get(field) {
            answer[field] = value.clone();
        }
    }
    Ok(answer)
}
