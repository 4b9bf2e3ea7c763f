//! The routes under `/v1alpha1`.

use percent_encoding::percent_decode_str;
use serde_json::{Value, json};

use super::error::{Error, Result};
use super::store::{Key, Store, take, text};
use super::{Kind, fleet, policies, views, writes};
use crate::Request;

/// What a URL points at.
struct Target<'a> {
    kind: Kind,
    /// The parts of `fullName` that the URL gives, besides the name.
    names: Value,
    /// What follows the collection.
    rest: &'a [&'a str],
}

/// The gateway gives an unknown path the code of a missing object.
fn no_route() -> Error {
    Error::new(404, 5, "Not Found")
}

pub fn answer(store: &mut Store, request: &Request) -> Result<Value> {
    let decoded: Vec<_> =
        request.path.split('/').map(|part| percent_decode_str(part).decode_utf8_lossy()).collect();
    let segments: Vec<&str> = decoded.iter().map(AsRef::as_ref).collect();
    let ["", "v1alpha1", path @ ..] = &segments[..] else { return Err(no_route()) };
    // The colon of a custom method is part of the route only if it is not escaped.
    if request.path.to_lowercase().contains("%3a") {
        return Err(no_route());
    }
    if let Some(answer) = policies::answer(store, path, request) {
        return answer;
    }
    if let Some(answer) = packages(store, path, request) {
        return answer;
    }
    let Target { kind, mut names, rest } = target(path, request).ok_or_else(no_route)?;
    if let Some(name) = rest.first() {
        names["name"] = (*name).into();
    }
    let key = Key::new(kind, &names);
    let writable = !matches!(kind, Kind::ManagementCluster | Kind::Class | Kind::Attached);
    let index = match (&*request.method, rest) {
        ("GET", [_, rest @ ..]) if kind == Kind::Attached => {
            let cluster = &store.records[store.find_cluster(&key)?];
            return match rest {
                [] => Ok(json!({"cluster": views::overview(store, cluster)})),
                ["kubeconfig"] => Ok(views::kubeconfig(store, cluster)),
                _ => Err(no_route()),
            };
        }
        ("GET", []) => return listing(store, &key, request),
        ("GET", [_]) => store.find(&key)?,
        ("POST", []) if writable => writes::create(store, kind, body(kind, &names, request)?)?,
        ("PUT", [_]) if writable && kind != Kind::SecretExport => {
            writes::update(store, kind, body(kind, &names, request)?)?
        }
        ("DELETE", [_]) if writable => return delete(store, &key),
        ("DELETE", []) if kind == Kind::Helm => return delete(store, &key),
        (_, [] | [_]) => return Err(Error::new(501, 12, "Method Not Allowed")),
        _ => return Err(no_route()),
    };
    Ok(json!({kind.envelope(): views::served(store, &store.records[index])}))
}

fn delete(store: &mut Store, key: &Key) -> Result<Value> {
    writes::delete(store, key)?;
    Ok(json!({"message": "deletion has begun"}))
}

/// The package routes that are not those of a collection. `None` if `path` is another route.
fn packages(store: &mut Store, path: &[&str], request: &Request) -> Option<Result<Value>> {
    let ["clusters", cluster, rest @ ..] = path else { return None };
    let mut names = json!({"clusterName": cluster});
    match (&*request.method, rest) {
        ("GET", ["tanzupackage"]) => {
            for part in ["managementClusterName", "provisionerName"] {
                names[part] = request.parameter(&format!("fullName.{part}")).into();
            }
            Some(fleet::packages(store, &Key::new(Kind::Repository, &names)))
        }
        ("POST", ["namespaces", space, "tanzupackage", "repositories:setavailability", name]) => {
            names["namespaceName"] = (*space).into();
            names["name"] = (*name).into();
            Some(set_availability(store, &names, request))
        }
        _ => None,
    }
}

fn set_availability(store: &mut Store, names: &Value, request: &Request) -> Result<Value> {
    let sent = request.json().map_err(|error| Error::invalid(error.to_string()))?;
    check_names(&sent, names)?;
    let index = fleet::set_availability(store, &sent)?;
    Ok(json!({"repository": views::served(store, &store.records[index])}))
}

fn target<'a>(path: &'a [&'a str], request: &Request) -> Option<Target<'a>> {
    let query = |name: &str| {
        let under = |prefix| request.parameter(&format!("{prefix}.{name}"));
        under("fullName").or_else(|| under("searchScope"))
    };
    let place = json!({
        "managementClusterName": query("managementClusterName"),
        "provisionerName": query("provisionerName"),
    });
    let (kind, names, rest) = match path {
        ["managementclusters", management, "provisioners", provisioner, rest @ ..] => {
            let mut names =
                json!({"managementClusterName": management, "provisionerName": provisioner});
            match rest {
                ["clusterclasses", rest @ ..] => (Kind::Class, names, rest),
                ["tanzukubernetesclusters", cluster, "nodepools", rest @ ..] => {
                    names["tanzuKubernetesClusterName"] = (*cluster).into();
                    (Kind::Pool, names, rest)
                }
                ["tanzukubernetesclusters", rest @ ..] => (Kind::Cluster, names, rest),
                _ => return None,
            }
        }
        ["managementclusters", rest @ ..] => (Kind::ManagementCluster, json!({}), rest),
        ["workspaces", rest @ ..] => (Kind::Workspace, json!({}), rest),
        ["clusters", rest @ ..] if matches!(rest, [] | [_] | [_, "kubeconfig"]) => {
            (Kind::Attached, place, rest)
        }
        ["clusters", cluster, rest @ ..] => {
            let mut names = place;
            names["clusterName"] = (*cluster).into();
            if let ["namespaces", rest @ ..] = rest
                && rest.len() < 2
            {
                return Some(Target { kind: Kind::Namespace, names, rest });
            }
            let ["namespaces", namespace, rest @ ..] = rest else { return scoped(names, rest) };
            names["namespaceName"] = (*namespace).into();
            return namespaced(names, rest);
        }
        ["clustergroups", rest @ ..] if rest.len() < 2 => (Kind::Group, json!({}), rest),
        ["clustergroups", group, "namespace", rest @ ..] => {
            let names = json!({"clusterGroupName": group, "namespaceName": query("namespaceName")});
            return namespaced(names, rest);
        }
        ["clustergroups", group, rest @ ..] => {
            return scoped(json!({"clusterGroupName": group}), rest);
        }
        _ => return None,
    };
    Some(Target { kind, names, rest })
}

fn scoped<'a>(names: Value, path: &'a [&'a str]) -> Option<Target<'a>> {
    let (kind, rest) = match path {
        ["fluxcd", "sourcesecrets", rest @ ..] => (Kind::Credential, rest),
        ["fluxcd", "continuousdelivery"] => (Kind::Delivery, &[][..]),
        ["fluxcd", "helm"] => (Kind::Helm, &[][..]),
        _ => return None,
    };
    Some(Target { kind, names, rest })
}

fn namespaced<'a>(names: Value, path: &'a [&'a str]) -> Option<Target<'a>> {
    let (kind, rest) = match path {
        ["fluxcd", "gitrepositories", rest @ ..] => (Kind::GitRepository, rest),
        ["fluxcd", "kustomizations", rest @ ..] => (Kind::Kustomization, rest),
        ["tanzupackage", "repositories", rest @ ..] if names["clusterName"].is_string() => {
            (Kind::Repository, rest)
        }
        ["secrets", rest @ ..] => (Kind::Secret, rest),
        ["secretexports", rest @ ..] => (Kind::SecretExport, rest),
        _ => return None,
    };
    Some(Target { kind, names, rest })
}

/// The object in a request, whose names must agree with the URL's.
fn body(kind: Kind, names: &Value, request: &Request) -> Result<Value> {
    let mut body = request.json().map_err(|error| Error::invalid(error.to_string()))?;
    let object = take(&mut body, kind.envelope());
    check_names(&object, names)?;
    Ok(object)
}

fn check_names(object: &Value, names: &Value) -> Result<()> {
    for (part, name) in names.as_object().into_iter().flatten() {
        let sent = &object["fullName"][part];
        if if name.is_null() { text(sent).is_empty() } else { sent != name } {
            return Err(Error::invalid(format!("fullName.{part} is missing or not the URL's")));
        }
    }
    Ok(())
}

fn listing(store: &Store, scope: &Key, request: &Request) -> Result<Value> {
    if request.parameter("fullName.managementClusterName").is_some() {
        return Err(Error::invalid("a list takes searchScope, and not fullName"));
    }
    if !scope.owner().is_empty() {
        store.owner(scope).ok_or_else(|| Error::missing("owner", scope.owner()))?;
    }
    let name = request.parameter("searchScope.name").filter(|name| !matches!(&**name, "" | "*"));
    let mut found = Vec::new();
    for record in &store.records {
        // The list of the generic view has every kind of cluster.
        let is_overview = matches!(record.key.kind, Kind::Cluster | Kind::Attached)
            && scope.kind == Kind::Attached;
        let kind = if is_overview { record.key.kind } else { scope.kind };
        if record.key.kind != kind {
            continue;
        }
        let name = name.clone().unwrap_or_else(|| record.key.name.clone());
        if record.key == (Key { kind, name, ..scope.clone() }) {
            let view = if is_overview { views::overview } else { views::served };
            found.push(view(store, record));
        }
    }
    let offset = request.parameter("pagination.offset").map_or(Ok(0), |offset| offset.parse());
    let offset = offset.map_err(|_| Error::invalid("pagination.offset is not a number"))?;
    let page: Vec<_> = found.iter().skip(offset).take(store.settings.page_size).collect();
    Ok(json!({"totalCount": found.len().to_string(), scope.kind.plural(): page}))
}
