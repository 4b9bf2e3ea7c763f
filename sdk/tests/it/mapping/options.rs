//! Each option, to the service, from it, and over a live object.

use std::collections::BTreeMap;

use interlock::mapping::{
    BASE64, Codec, KeyOwner, NUMBER, from_json, from_json_with_zeros, versioned,
};
use interlock::{Computed, Model, Secret, Set};
use serde_json::json;

use super::{Json, assert_reads, laid, sent};
use crate::{UNKNOWN, model};

const NONE: Json = Json::Null;

#[derive(Model)]
struct Plain {
    display_name: Option<String>,
    #[tf(api = "spec.source.repoURL")]
    url: Option<String>,
    count: Option<i64>,
    enabled: Option<bool>,
    tags: Option<Vec<String>>,
    #[tf(local)]
    wait: Option<bool>,
    #[tf(api = "status.phase")]
    phase: Computed<String>,
    #[tf(optional)]
    zone: Computed<String>,
}

#[test]
fn members_are_named_in_camel_case_or_by_api() {
    let state = json!({ "display_name": "a", "url": "u", "count": 0, "phase": "" });
    let live = json!({ "displayName": "a", "spec": { "source": { "repoURL": "u" } }, "count": 0 });
    assert_eq!(sent::<Plain>(state.clone()), live);
    assert_reads::<Plain>(live, NONE, state);
}

#[test]
fn a_removed_member_takes_only_emptied_objects_along() {
    let live = json!({ "spec": { "source": { "repoURL": "u" }, "other": 1 } });
    let after = laid::<Plain>(live, json!({ "url": "u" }), json!({}));
    assert_eq!(after, json!({ "spec": { "other": 1 } }));
}

#[test]
fn only_changes_are_written_unless_there_is_no_prior() {
    let live = json!({ "displayName": "theirs", "count": 1, "tags": ["t"], "novelty": true });
    let wanted = json!({ "display_name": "ours", "count": 2 });
    assert_eq!(
        laid::<Plain>(live.clone(), json!({ "display_name": "ours", "count": 1 }), wanted.clone()),
        json!({ "displayName": "theirs", "count": 2, "tags": ["t"], "novelty": true })
    );
    assert_eq!(
        laid::<Plain>(live, NONE, wanted),
        json!({ "displayName": "ours", "count": 2, "novelty": true })
    );
}

#[test]
fn local_computed_and_unknown_values_are_not_sent() {
    let state = json!({ "wait": true, "phase": "Ready", "zone": UNKNOWN });
    assert_eq!(sent::<Plain>(state.clone()), json!({}));
    let live = json!({ "wait": false, "status": { "phase": "New" }, "zone": "z" });
    assert_eq!(laid::<Plain>(live.clone(), NONE, state.clone()), live);
    assert_reads::<Plain>(live, state, json!({ "wait": true, "phase": "New", "zone": "z" }));
}

#[test]
fn empty_values_are_left_out_and_read_back_as_the_state_has_them() {
    let empty = json!({ "display_name": "", "tags": [], "phase": "" });
    assert_eq!(sent::<Plain>(empty.clone()), json!({}));
    assert_reads::<Plain>(json!({}), empty.clone(), empty);
    let zeros = json!({ "count": 0, "enabled": false, "phase": "" });
    assert_reads::<Plain>(json!({}), zeros.clone(), zeros);
    let set = json!({ "display_name": "a", "enabled": true, "tags": ["t"] });
    assert_reads::<Plain>(json!({ "tags": [] }), set, json!({ "phase": "" }));
}

#[test]
fn missing_members_can_read_as_zeros() {
    let found = from_json_with_zeros::<Plain>(&json!({ "count": 2 }), None).unwrap();
    let expected = json!({
        "display_name": "", "url": "", "count": 2, "enabled": false, "tags": [], "phase": "", "zone": "",
    });
    assert_eq!(found.to_object(), model::<Plain>(&expected).to_object());
}

#[test]
fn scalars_are_read_from_text_and_a_wrong_type_is_named() {
    let live = json!({ "displayName": 7, "count": "12", "enabled": "" });
    assert_reads::<Plain>(live, NONE, json!({ "display_name": "7", "count": 12, "phase": "" }));
    for (live, name) in [(json!({ "tags": "t" }), "`tags`"), (json!({ "count": 1.5 }), "`count`")] {
        let error = from_json::<Plain>(&live, None).err().unwrap();
        assert!(error.summary().contains(name), "{error}");
    }
    assert!(from_json::<Plain>(&json!([]), None).is_err());
}

#[derive(Model)]
struct Defaults {
    name: String,
    #[tf(always_sent)]
    hosts: Option<Vec<String>>,
    #[tf(default = "5m")]
    interval: String,
    #[tf(default = true, exact)]
    verify: bool,
}

#[test]
fn required_and_always_sent_members_are_there_even_when_empty() {
    let state = json!({ "name": "" });
    let body = json!({ "name": "", "hosts": [], "interval": "5m", "verify": true });
    assert_eq!(sent::<Defaults>(state.clone()), body);
    assert_eq!(
        laid::<Defaults>(json!({}), state.clone(), state),
        json!({ "name": "", "hosts": [] })
    );
}

#[test]
fn a_missing_member_is_its_default_unless_exact() {
    assert_reads::<Defaults>(
        json!({}),
        NONE,
        json!({ "name": "", "interval": "5m", "verify": false }),
    );
}

const WRAPPED: Codec = Codec {
    to_api: |json| json!({ "wrapped": json }),
    from_api: |json| if json.is_object() { json["wrapped"].clone() } else { json },
};

#[derive(Model)]
#[tf(codec = WRAPPED)]
struct Coded {
    #[tf(codec = NUMBER)]
    limit: Option<String>,
    #[tf(codec = BASE64)]
    ca: Option<String>,
}

#[test]
fn codecs_convert_fields_and_whole_objects() {
    let state = json!({ "limit": "5", "ca": "pem" });
    let live = json!({ "wrapped": { "limit": 5, "ca": "cGVt" } });
    assert_eq!(sent::<Coded>(state.clone()), live);
    assert_reads::<Coded>(live, NONE, state.clone());
    let live = json!({ "wrapped": { "limit": 5, "ca": "cGVt", "other": 1 } });
    assert_eq!(
        laid::<Coded>(live, state, json!({ "limit": "50%" })),
        json!({ "wrapped": { "limit": "50%", "other": 1 } })
    );
}

#[derive(Model)]
struct Account {
    title: Option<String>,
    #[tf(block)]
    login: Option<Login>,
}

#[derive(Model)]
struct Login {
    #[tf(concealed)]
    user: Option<String>,
    #[tf(concealed)]
    password: Option<Secret>,
    #[tf(write_only)]
    password_wo: Option<Secret>,
}

#[test]
fn a_concealed_value_is_kept_from_state_and_a_secret_never_enters_it() {
    let state = json!({ "login": [{ "user": "u", "password": "p" }] });
    assert_reads::<Account>(json!({ "login": { "password": "" } }), state.clone(), state.clone());
    let revealed = json!({ "login": { "user": "v", "password": "q" } });
    let drifted = json!({ "login": [{ "user": "v", "password": "q" }] });
    assert_reads::<Account>(revealed.clone(), state, drifted);
    assert_reads::<Account>(revealed, NONE, json!({ "login": [{ "user": "v" }] }));
}

#[test]
fn a_concealed_value_is_sent_although_its_block_is_unchanged() {
    let state = |title| json!({ "title": title, "login": [{ "password": "p" }] });
    assert_eq!(
        laid::<Account>(json!({ "title": "a", "login": {} }), state("a"), state("b")),
        json!({ "title": "b", "login": { "password": "p" } })
    );
}

#[test]
fn a_write_only_form_is_sent_as_its_sibling() {
    let wanted = json!({ "login": [{ "password_wo": "w" }] });
    let body = json!({ "login": { "password": "w" } });
    assert_eq!(sent::<Account>(wanted.clone()), body);
    let stored = json!({ "login": [{ "password": "p" }] });
    assert_eq!(laid::<Account>(json!({ "login": {} }), stored, wanted), body);
    assert_reads::<Account>(body, json!({ "login": [{}] }), json!({ "login": [{}] }));
}

#[derive(Model)]
struct Blocks {
    #[tf(block)]
    retry: Option<Retry>,
    #[tf(block, exact)]
    automated: Option<Retry>,
    #[tf(block(set))]
    backoff: Option<Retry>,
    #[tf(block(single))]
    single: Option<Retry>,
    #[tf(block, api = "")]
    inline: Option<Inline>,
    #[tf(block)]
    network: Computed<Retry>,
}

#[derive(Model)]
struct Retry {
    limit: Option<i64>,
    #[tf(since = "2.6")]
    factor: Option<i64>,
}

#[derive(Model)]
struct Inline {
    host: String,
    #[tf(default = 443)]
    port: i64,
}

#[test]
fn at_most_one_block_is_an_object() {
    let state =
        json!({ "retry": [{ "limit": 1 }], "backoff": [{ "limit": 2 }], "single": { "limit": 3 } });
    let live =
        json!({ "retry": { "limit": 1 }, "backoff": { "limit": 2 }, "single": { "limit": 3 } });
    assert_eq!(sent::<Blocks>(state.clone()), live);
    assert_reads::<Blocks>(live.clone(), NONE, state.clone());
    assert_eq!(laid::<Blocks>(live, state, json!({})), json!({}));
}

#[test]
fn an_empty_block_follows_the_state_unless_it_is_exact() {
    let both = json!({ "retry": [{}], "automated": [{}] });
    let live = json!({ "retry": {}, "automated": {} });
    assert_eq!(sent::<Blocks>(both.clone()), live);
    assert_reads::<Blocks>(live, NONE, json!({ "automated": [{}] }));
    assert_reads::<Blocks>(json!({}), both, json!({ "retry": [{}] }));
}

#[test]
fn a_changed_block_that_has_vanished_is_written_whole() {
    let state = |limit| json!({ "retry": [{ "limit": limit, "factor": 2 }] });
    let after = laid::<Blocks>(json!({}), state(1), state(5));
    assert_eq!(after, json!({ "retry": { "limit": 5, "factor": 2 } }));
}

#[test]
fn a_block_without_a_member_shares_its_parents() {
    let state = json!({ "inline": [{ "host": "h" }] });
    assert_eq!(sent::<Blocks>(state.clone()), json!({ "host": "h", "port": 443 }));
    assert_eq!(sent::<Blocks>(json!({})), json!({}));
    let live = json!({ "host": "h", "port": 443, "other": 1 });
    assert_reads::<Blocks>(live.clone(), NONE, state.clone());
    assert_reads::<Blocks>(json!({ "other": 1 }), NONE, json!({}));
    assert_eq!(laid::<Blocks>(live, state, json!({})), json!({ "other": 1 }));
}

#[test]
fn an_omitted_computed_block_is_left_to_the_service() {
    let live = json!({ "network": { "limit": 9 } });
    assert_eq!(laid::<Blocks>(live.clone(), NONE, json!({})), live);
    assert_reads::<Blocks>(live, NONE, json!({ "network": [{ "limit": 9 }] }));
}

#[test]
fn fields_that_need_a_version_are_found_where_they_are_set() {
    let state = json!({ "retry": [{ "factor": 2 }], "backoff": [{ "factor": 3 }], "single": { "factor": 0 } });
    let found = versioned(&model::<Blocks>(&state));
    let found: Vec<_> =
        found.iter().map(|it| format!("{} {} {}", it.name, it.path, it.since)).collect();
    assert_eq!(found, ["retry.factor retry[0].factor 2.6", "backoff.factor backoff 2.6"]);
}

pub fn owner(key: &str) -> KeyOwner {
    match key.split('-').next() {
        Some("author") => KeyOwner::Author,
        Some("import") => KeyOwner::AuthorOrImporter,
        Some("service") => KeyOwner::Service,
        _ => KeyOwner::Configuration,
    }
}

#[derive(Model)]
struct Shared {
    #[tf(keys = owner)]
    labels: Option<BTreeMap<String, String>>,
    #[tf(keys = owner)]
    finalizers: Option<Set<String>>,
}

/// The same keys as a map and as a set of names.
fn with_keys(keys: &[&str]) -> Json {
    let labels: BTreeMap<_, _> = keys.iter().map(|key| (*key, "")).collect();
    json!({ "labels": labels, "finalizers": keys })
}

#[test]
fn shared_keys_are_read_by_their_owner() {
    let live = with_keys(&["author-1", "author-2", "import-1", "plain", "service"]);
    assert_reads::<Shared>(live.clone(), NONE, with_keys(&["import-1", "plain", "service"]));
    let state = with_keys(&["author-1"]);
    assert_reads::<Shared>(live, state, with_keys(&["author-1", "plain", "service"]));
}

#[test]
fn shared_keys_are_removed_by_their_owner() {
    let live = with_keys(&["author-1", "author-2", "import-1", "plain-1", "plain-2", "service"]);
    let prior = with_keys(&["author-1", "import-1", "plain-1", "service"]);
    let wanted = with_keys(&["z"]);
    assert_eq!(sent::<Shared>(wanted.clone()), wanted);
    assert_eq!(
        laid::<Shared>(live.clone(), prior, wanted.clone()),
        with_keys(&["author-2", "plain-2", "service", "z"])
    );
    assert_eq!(
        laid::<Shared>(live, NONE, wanted),
        with_keys(&["author-1", "author-2", "import-1", "service", "z"])
    );
}
