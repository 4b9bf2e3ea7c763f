//! The routes under `/v1alpha1`.

use percent_encoding::percent_decode_str;
use serde_json::{Value, json};

use super::error::{Error, Result};
use super::store::{Key, Store, take, text};
use super::{Kind, views, writes};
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
    let Target { kind, mut names, rest } = target(path, request).ok_or_else(no_route)?;
    if let Some(name) = rest.first() {
        names["name"] = (*name).into();
    }
    let key = Key::new(kind, &names);
    let writable = !matches!(kind, Kind::ManagementCluster | Kind::Class | Kind::Attached);
    let index = match (&*request.method, rest) {
        ("GET", [_, rest @ ..]) if kind == Kind::Attached => {
            let provisioned = store.find(&Key { kind: Kind::Cluster, ..key.clone() });
            let cluster = &store.records[provisioned.or_else(|_| store.find(&key))?];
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
        ("DELETE", [_]) if writable => {
            writes::delete(store, &key)?;
            return Ok(json!({"message": "deletion has begun"}));
        }
        (_, [] | [_]) => return Err(Error::new(501, 12, "Method Not Allowed")),
        _ => return Err(no_route()),
    };
    Ok(json!({kind.envelope(): views::served(store, &store.records[index])}))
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
        ["clusters", rest @ ..] if matches!(rest, [_] | [_, "kubeconfig"]) => {
            (Kind::Attached, place, rest)
        }
        ["clusters", cluster, rest @ ..] => {
            let mut names = place;
            names["clusterName"] = (*cluster).into();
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
        _ => return None,
    };
    Some(Target { kind, names, rest })
}

fn namespaced<'a>(names: Value, path: &'a [&'a str]) -> Option<Target<'a>> {
    let (kind, rest) = match path {
        ["fluxcd", "gitrepositories", rest @ ..] => (Kind::GitRepository, rest),
        ["fluxcd", "kustomizations", rest @ ..] => (Kind::Kustomization, rest),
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
    for (part, name) in names.as_object().into_iter().flatten() {
        let sent = &object["fullName"][part];
        if if name.is_null() { text(sent).is_empty() } else { sent != name } {
            return Err(Error::invalid(format!("fullName.{part} is missing or not the URL's")));
        }
    }
    Ok(object)
}

fn listing(store: &Store, scope: &Key, request: &Request) -> Result<Value> {
    if !scope.owner().is_empty() {
        store.owner(scope).ok_or_else(|| Error::missing("owner", scope.owner()))?;
    }
    let name = request.parameter("searchScope.name").filter(|name| !matches!(&**name, "" | "*"));
    let found = store.of_kind(scope.kind).filter(|record| {
        let name = name.clone().unwrap_or_else(|| record.key.name.clone());
        record.key == Key { name, ..scope.clone() }
    });
    let found: Vec<_> = found.map(|record| views::served(store, record)).collect();
    let offset = request.parameter("pagination.offset").map_or(Ok(0), |offset| offset.parse());
    let offset = offset.map_err(|_| Error::invalid("pagination.offset is not a number"))?;
    let page: Vec<_> = found.iter().skip(offset).take(store.settings.page_size).collect();
    Ok(json!({"totalCount": found.len().to_string(), scope.kind.plural(): page}))
}
