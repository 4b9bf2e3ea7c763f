//! Access policies. Each scope has one, which everyone shares and changes by deltas.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::error::{Error, Result};
use super::store::{Key, Store, list, take, text};
use super::{FOREIGN_GRANT, Kind, ORG_ID, fleet};
use crate::Request;

/// How long a PATCH lasts when the service refuses those that overlap.
pub const PATCH_TIME: Duration = Duration::from_millis(20);
const ORGANIZATION: &str = "organization";
const SUBJECT_KINDS: [&str; 4] = ["USER", "GROUP", "SERVICEACCOUNT", "K8S_SERVICEACCOUNT"];

/// A role, the kind of a subject, and its name.
pub type Grant = [String; 3];

/// The name under which the policy of an object is stored, if it can have one.
pub fn scope_of(key: &Key) -> Option<String> {
    match key.kind {
        Kind::Group => Some(format!("group/{}", key.name)),
        Kind::Workspace => Some(format!("workspace/{}", key.name)),
        Kind::Cluster | Kind::Attached => Some(format!("cluster/{}", key.name)),
        Kind::Namespace => Some(format!("namespace/{}/{}", key.cluster, key.name)),
        _ => None,
    }
}

/// `None` if `path` is not the route of a policy.
pub fn answer(store: &mut Store, path: &[&str], request: &Request) -> Option<Result<Value>> {
    // The organisation has no kind, since it is not stored.
    let (kind, in_path) = match path {
        ["organization:iam"] => (None, json!({})),
        ["clustergroups:iam", name] => (Some(Kind::Group), json!({"name": name})),
        ["workspaces:iam", name] => (Some(Kind::Workspace), json!({"name": name})),
        ["clusters:iam", name] => (Some(Kind::Attached), json!({"name": name})),
        ["clusters", cluster, "namespaces:iam", name] => {
            (Some(Kind::Namespace), json!({"clusterName": cluster, "name": name}))
        }
        _ => return None,
    };
    Some(match &*request.method {
        "GET" => read(store, kind, in_path, request),
        "PATCH" => patch(store, kind, &in_path, request),
        "PUT" => Err(Error::invalid("a PUT would remove everyone else's access")),
        _ => Err(Error::new(501, 12, "Method Not Allowed")),
    })
}

fn find_scope(store: &Store, kind: Option<Kind>, full_name: &Value) -> Result<String> {
    let Some(kind) = kind else {
        if full_name["orgId"] != ORG_ID {
            return Err(Error::missing(ORGANIZATION, text(&full_name["orgId"])));
        }
        return Ok(ORGANIZATION.to_owned());
    };
    let key = Key::new(kind, full_name);
    match kind {
        Kind::Attached => store.find_cluster(&key)?,
        Kind::Namespace => {
            fleet::require_namespace_set_up(store, &key)?;
            store.find(&key)?
        }
        _ => store.find(&key)?,
    };
    Ok(scope_of(&key).unwrap_or_default())
}

/// The index of a scope's policy, which starts out with someone else's binding.
pub fn policy_of(store: &mut Store, scope: &str) -> usize {
    if let Ok(index) = store.named(Kind::Policy, scope) {
        return index;
    }
    let index = store.put(Kind::Policy, json!({"fullName": {"name": scope}}));
    set_grants(store, index, parse_grant(FOREIGN_GRANT).into_iter().collect());
    index
}

pub fn parse_grant(words: &str) -> Option<Grant> {
    Vec::from_iter(words.splitn(3, ' ').map(str::to_owned)).try_into().ok()
}

fn grant(role: &Value, subject: &Value) -> Grant {
    [role, &subject["kind"], &subject["name"]].map(|part| text(part).to_owned())
}

pub fn grants(store: &Store, policy: usize) -> BTreeSet<Grant> {
    let mut grants = BTreeSet::new();
    for binding in list(&store.records[policy].object["roleBindings"]) {
        for subject in list(&binding["subjects"]) {
            grants.insert(grant(&binding["role"], subject));
        }
    }
    grants
}

/// Merges the grants by role. Their order is descending, so that no client can rely on its own.
pub fn set_grants(store: &mut Store, policy: usize, grants: BTreeSet<Grant>) {
    let mut by_role = BTreeMap::<String, Vec<Value>>::new();
    for [role, kind, name] in grants.into_iter().rev() {
        by_role.entry(role).or_default().push(json!({"name": name, "kind": kind}));
    }
    let bindings = by_role.into_iter().rev();
    store.records[policy].object["roleBindings"] =
        bindings.map(|(role, subjects)| json!({"role": role, "subjects": subjects})).collect();
    store.touch(policy);
}

fn served(store: &Store, policy: usize) -> Value {
    let mut object = store.records[policy].object.clone();
    take(&mut object, "fullName");
    object
}

fn read(
    store: &mut Store,
    kind: Option<Kind>,
    mut full_name: Value,
    request: &Request,
) -> Result<Value> {
    for part in ["orgId", "managementClusterName", "provisionerName"] {
        full_name[part] = request.parameter(&format!("fullName.{part}")).into();
    }
    let scope = find_scope(store, kind, &full_name)?;
    let mut listed = Vec::new();
    if store.settings.lists_inherited_policies && scope != ORGANIZATION {
        listed.push(policy_of(store, ORGANIZATION));
    }
    listed.push(policy_of(store, &scope));
    Ok(json!({"policyList": Value::from_iter(listed.into_iter().map(|it| served(store, it)))}))
}

fn patch(
    store: &mut Store,
    kind: Option<Kind>,
    in_path: &Value,
    request: &Request,
) -> Result<Value> {
    let body = request.json().map_err(|error| Error::invalid(error.to_string()))?;
    for (part, name) in in_path.as_object().into_iter().flatten() {
        if body["fullName"][part] != *name {
            return Err(Error::invalid(format!("fullName.{part} is missing or not the URL's")));
        }
    }
    let scope = find_scope(store, kind, &body["fullName"])?;
    let is_strict = store.settings.strict_policies;
    if is_strict && store.patches_end.get(&scope).is_some_and(|end| Instant::now() < *end) {
        return Err(Error::new(409, 10, "another change of the policy is under way"));
    }
    let policy = policy_of(store, &scope);
    let mut all = grants(store, policy);
    for delta in list(&body["bindingDeltaList"]) {
        let grant = grant(&delta["role"], &delta["subject"]);
        if grant.iter().any(String::is_empty) || !SUBJECT_KINDS.contains(&grant[1].as_str()) {
            return Err(Error::invalid("a delta needs a role, and a subject of a known kind"));
        }
        match text(&delta["op"]) {
            "ADD" if is_strict && all.contains(&grant) => {
                return Err(Error::new(409, 6, "the role binding already exists"));
            }
            "DELETE" if is_strict && !all.contains(&grant) => {
                return Err(Error::precondition("there is no such role binding"));
            }
            "ADD" => all.insert(grant),
            "DELETE" => all.remove(&grant),
            _ => return Err(Error::invalid("a delta needs the op ADD or DELETE")),
        };
    }
    set_grants(store, policy, all);
    store.patches_end.insert(scope, Instant::now() + PATCH_TIME);
    Ok(json!({"policy": served(store, policy)}))
}
