//! What belongs to an element stays with it when others come, go or move.

use std::collections::BTreeMap;

use interlock::{Model, Secret, Set};
use serde_json::json;

use super::options::owner;
use super::{Json, assert_reads, laid};

#[derive(Model)]
struct Lists {
    #[tf(block)]
    role: Vec<Role>,
    #[tf(block)]
    source: Vec<Source>,
    #[tf(block)]
    mirror: Set<Source>,
    names: Option<Set<String>>,
}

#[derive(Model)]
struct Role {
    #[tf(key, canonical = str::to_lowercase)]
    name: String,
    #[tf(local)]
    note: Option<String>,
    #[tf(keys = owner)]
    labels: Option<BTreeMap<String, String>>,
}

#[derive(Model)]
struct Source {
    url: String,
    path: Option<String>,
    revision: Option<String>,
    #[tf(concealed)]
    token: Option<Secret>,
}

#[test]
fn keyed_elements_pair_by_their_key_alone() {
    let live = json!({ "role": [{ "name": "a", "id": 1 }, { "name": "b", "id": 2 }] });
    let wanted = json!({ "role": [{ "name": "c" }, { "name": "A" }] });
    let expected = json!({ "role": [{ "name": "c" }, { "name": "a", "id": 1 }] });
    assert_eq!(laid::<Lists>(live, Json::Null, wanted), expected);

    let state = json!({ "role": [{ "name": "A", "note": "n" }] });
    let live = json!({ "role": [{ "name": "b" }, { "name": "a" }] });
    assert_reads::<Lists>(
        live,
        state,
        json!({ "role": [{ "name": "b" }, { "name": "a", "note": "n" }] }),
    );
}

#[test]
fn other_elements_pair_by_likeness_and_last_by_position() {
    let live = json!({ "source": [
        { "url": "a", "id": 1 },
        { "url": "b", "path": "p", "revision": "1", "id": 2 },
        { "url": "c", "id": 3 },
    ] });
    let wanted = json!({ "source": [
        { "url": "new" }, { "url": "c" }, { "url": "b", "path": "p", "revision": "2" },
    ] });
    let expected = json!({ "source": [
        { "url": "new", "id": 1 },
        { "url": "c", "id": 3 },
        { "url": "b", "path": "p", "revision": "2", "id": 2 },
    ] });
    assert_eq!(laid::<Lists>(live, Json::Null, wanted), expected);
}

#[test]
fn a_set_keeps_the_services_order() {
    let live = json!({ "mirror": [{ "url": "z", "id": 1 }, { "url": "m" }], "names": ["b", "a"] });
    let wanted = json!({ "mirror": [{ "url": "a" }, { "url": "z" }], "names": ["a", "b"] });
    let expected =
        json!({ "mirror": [{ "url": "z", "id": 1 }, { "url": "a" }], "names": ["b", "a"] });
    assert_eq!(laid::<Lists>(live, Json::Null, wanted), expected);
}

#[test]
fn a_concealed_value_stays_with_its_element() {
    let ours = json!([{ "url": "a", "token": "t" }]);
    let live = json!([{ "url": "theirs" }, { "url": "a" }]);
    let both = json!([{ "url": "theirs" }, { "url": "a", "token": "t" }]);
    for field in ["source", "mirror"] {
        assert_reads::<Lists>(
            json!({ field: live }),
            json!({ field: ours }),
            json!({ field: both }),
        );
    }
}

#[test]
fn our_shared_key_is_removed_from_an_element() {
    let role = |labels: Json| json!({ "role": [{ "name": "a", "labels": labels }] });
    let live = role(json!({ "author-ours": "1", "author-theirs": "2" }));
    let after = laid::<Lists>(live, role(json!({ "author-ours": "1" })), role(Json::Null));
    assert_eq!(after, role(json!({ "author-theirs": "2" })));
}

#[test]
fn a_changed_list_is_reached_despite_drift() {
    let live = json!({ "source": [{ "url": "a", "path": "drifted" }] });
    let prior = json!({ "source": [{ "url": "a", "path": "p" }] });
    let wanted = json!({ "source": [{ "url": "a", "path": "p" }, { "url": "b" }] });
    assert_eq!(laid::<Lists>(live, prior, wanted.clone()), wanted);
}
