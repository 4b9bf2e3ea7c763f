//! The way from a path to its call, for applications and everything that they are deployed with.

use percent_encoding::percent_decode_str;
use serde_json::{Value, json};

use super::applications::shape::{APPLICATION, PATCH_REQUEST, SYNC_REQUEST};
use super::auth::Caller;
use super::error::{Error, Result, refuse};
use super::gateway::decode;
use super::replica::{Cluster, Replica};
use super::sets::shape::{GENERATE_REQUEST, SET};
use super::{applications, certificates, clusters, credentials, gpg_keys, repositories, sets};
use crate::{Reply, Request};

/// Each holds the name or URL in its path, as it was sent.
pub enum Route<'a> {
    ListApplications,
    WatchApplications,
    CreateApplication,
    GetApplication(&'a str),
    UpdateApplication(&'a str),
    PatchApplication(&'a str),
    DeleteApplication(&'a str),
    SyncApplication(&'a str),
    ListSets,
    CreateSet,
    Generate,
    GetSet(&'a str),
    DeleteSet(&'a str),
    ListClusters,
    CreateCluster,
    GetCluster(&'a str),
    UpdateCluster(&'a str),
    DeleteCluster(&'a str),
    ListRepositories,
    CreateRepository,
    GetRepository(&'a str),
    UpdateRepository(&'a str),
    DeleteRepository(&'a str),
    ListCredentials,
    CreateCredentials,
    UpdateCredentials(&'a str),
    DeleteCredentials(&'a str),
    ListCertificates,
    CreateCertificates,
    DeleteCertificates,
    ListKeys,
    CreateKeys,
    GetKey(&'a str),
    DeleteKey,
}

/// One authenticated request.
pub struct Call<'a> {
    pub cluster: &'a Cluster,
    pub replica: &'a Replica,
    pub caller: &'a Caller,
    pub request: &'a Request,
    /// As the server's types see it.
    pub body: Value,
}

impl Call<'_> {
    /// An omitted parameter is an empty one.
    pub fn query(&self, name: &str) -> String {
        self.request.parameter(name).unwrap_or_default()
    }

    pub fn flag(&self, name: &str) -> Result<Option<bool>> {
        Ok(match self.request.parameter(name).as_deref() {
            None => None,
            Some("1" | "t" | "T" | "true" | "True" | "TRUE") => Some(true),
            Some("0" | "f" | "F" | "false" | "False" | "FALSE") => Some(false),
            Some(other) => {
                refuse!(InvalidArgument, "strconv.ParseBool: parsing {other:?}: invalid syntax")
            }
        })
    }

    pub fn require_scoped(
        &self,
        resource: &str,
        action: &str,
        project: &str,
        name: &str,
    ) -> Result<()> {
        let slash = if project.is_empty() { "" } else { "/" };
        self.caller.require(resource, action, &format!("{project}{slash}{name}"))
    }
}

/// A list's answer. Go writes an empty one as null.
pub fn items(items: Vec<Value>) -> Value {
    json!({"metadata": {}, "items": (!items.is_empty()).then_some(items)})
}

pub fn route<'a>(method: &str, path: &[&'a str]) -> Option<Route<'a>> {
    Some(match (method, path.strip_prefix(&["v1"])?) {
        ("GET", ["applications"]) => Route::ListApplications,
        ("GET", ["stream", "applications"]) => Route::WatchApplications,
        ("POST", ["applications"]) => Route::CreateApplication,
        ("GET", ["applications", name]) => Route::GetApplication(name),
        ("PUT", ["applications", name]) => Route::UpdateApplication(name),
        ("PATCH", ["applications", name]) => Route::PatchApplication(name),
        ("DELETE", ["applications", name]) => Route::DeleteApplication(name),
        ("POST", ["applications", name, "sync"]) => Route::SyncApplication(name),
        ("GET", ["applicationsets"]) => Route::ListSets,
        ("POST", ["applicationsets"]) => Route::CreateSet,
        ("POST", ["applicationsets", "generate"]) => Route::Generate,
        ("GET", ["applicationsets", name]) => Route::GetSet(name),
        ("DELETE", ["applicationsets", name]) => Route::DeleteSet(name),
        ("GET", ["clusters"]) => Route::ListClusters,
        ("POST", ["clusters"]) => Route::CreateCluster,
        ("GET", ["clusters", id]) => Route::GetCluster(id),
        ("PUT", ["clusters", id]) => Route::UpdateCluster(id),
        ("DELETE", ["clusters", id]) => Route::DeleteCluster(id),
        ("GET", ["repositories"]) => Route::ListRepositories,
        ("POST", ["repositories"]) => Route::CreateRepository,
        ("GET", ["repositories", url]) => Route::GetRepository(url),
        ("PUT", ["repositories", url]) => Route::UpdateRepository(url),
        ("DELETE", ["repositories", url]) => Route::DeleteRepository(url),
        ("GET", ["repocreds"]) => Route::ListCredentials,
        ("POST", ["repocreds"]) => Route::CreateCredentials,
        ("PUT", ["repocreds", url]) => Route::UpdateCredentials(url),
        ("DELETE", ["repocreds", url]) => Route::DeleteCredentials(url),
        ("GET", ["certificates"]) => Route::ListCertificates,
        ("POST", ["certificates"]) => Route::CreateCertificates,
        ("DELETE", ["certificates"]) => Route::DeleteCertificates,
        ("GET", ["gpgkeys"]) => Route::ListKeys,
        ("POST", ["gpgkeys"]) => Route::CreateKeys,
        ("GET", ["gpgkeys", id]) => Route::GetKey(id),
        ("DELETE", ["gpgkeys"]) => Route::DeleteKey,
        _ => return None,
    })
}

pub async fn run(
    replica: &Replica,
    route: Route<'_>,
    caller: &Result<Caller>,
    request: &Request,
) -> Result<Reply> {
    let body = read_body(&route, request)?;
    let caller = caller.as_ref().map_err(Error::clone)?;
    let call = &Call { cluster: &replica.cluster, replica, caller, request, body };
    let answer = match route {
        Route::ListApplications => applications::list(call),
        Route::WatchApplications => return applications::watch(call),
        Route::CreateApplication => applications::create(call),
        Route::GetApplication(name) => applications::get(call, name).await,
        Route::UpdateApplication(name) => applications::update(call, name),
        Route::PatchApplication(name) => applications::patch(call, name),
        Route::DeleteApplication(name) => applications::delete(call, name),
        Route::SyncApplication(name) => applications::sync(call, name),
        Route::ListSets => sets::list(call),
        Route::CreateSet => sets::create(call),
        Route::Generate => sets::generate(call),
        Route::GetSet(name) => sets::get(call, name),
        Route::DeleteSet(name) => sets::delete(call, name),
        Route::ListClusters => clusters::list(call),
        Route::CreateCluster => clusters::create(call),
        Route::GetCluster(id) => clusters::get(call, &unescape(id)),
        Route::UpdateCluster(id) => clusters::update(call, &unescape(id)),
        Route::DeleteCluster(id) => clusters::delete(call, &unescape(id)),
        Route::ListRepositories => repositories::list(call),
        Route::CreateRepository => repositories::create(call),
        Route::GetRepository(url) => repositories::get(call, &unescape(url)),
        Route::UpdateRepository(url) => repositories::update(call, &unescape(url)),
        Route::DeleteRepository(url) => repositories::delete(call, &unescape(url)),
        Route::ListCredentials => credentials::list(call),
        Route::CreateCredentials => credentials::create(call),
        Route::UpdateCredentials(url) => credentials::update(call, url),
        Route::DeleteCredentials(url) => credentials::delete(call, &unescape(url)),
        Route::ListCertificates => certificates::list(call),
        Route::CreateCertificates => certificates::create(call).await,
        Route::DeleteCertificates => certificates::delete(call).await,
        Route::ListKeys => gpg_keys::list(call).await,
        Route::CreateKeys => gpg_keys::create(call).await,
        Route::GetKey(id) => gpg_keys::get(call, id).await,
        Route::DeleteKey => gpg_keys::delete(call).await,
    };
    Ok(Reply::json(200, &answer?))
}

fn read_body(route: &Route, request: &Request) -> Result<Value> {
    let (shape, go_type) = match route {
        Route::CreateApplication | Route::UpdateApplication(_) => (&APPLICATION, "Application"),
        Route::PatchApplication(_) => (&PATCH_REQUEST, "ApplicationPatchRequest"),
        Route::SyncApplication(_) => (&SYNC_REQUEST, "ApplicationSyncRequest"),
        Route::CreateSet => (&SET, "ApplicationSet"),
        Route::Generate => (&GENERATE_REQUEST, "ApplicationSetGenerateRequest"),
        Route::CreateCluster | Route::UpdateCluster(_) => (&clusters::CLUSTER, "Cluster"),
        Route::CreateRepository | Route::UpdateRepository(_) => {
            (&repositories::REPOSITORY, "Repository")
        }
        Route::CreateCredentials | Route::UpdateCredentials(_) => {
            (&credentials::CREDENTIALS, "RepoCreds")
        }
        Route::CreateCertificates => (&certificates::CERTIFICATES, "RepositoryCertificateList"),
        Route::CreateKeys => (&gpg_keys::KEY, "GnuPGPublicKey"),
        _ => return Ok(Value::Null),
    };
    decode(request, shape, go_type)
}

/// The server decodes a URL in a path as it would a query, so a bare `+` is a space.
fn unescape(segment: &str) -> String {
    percent_decode_str(&segment.replace('+', " ")).decode_utf8_lossy().into_owned()
}
