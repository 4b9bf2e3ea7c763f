//! Groups, checks of elements and checks of nested models.

use std::collections::BTreeMap;

use interlock::check::not_blank;
use interlock::{Config, Error, Model, Result, Secret, Set};
use serde_json::json;

use crate::{UNKNOWN, errors};

#[derive(Model)]
#[tf(exactly_one_of(a, b))]
struct ExactlyOne {
    a: Option<String>,
    b: Option<String>,
}

#[derive(Model)]
#[tf(at_least_one_of(a, b))]
struct AtLeastOne {
    a: Option<String>,
    b: Option<String>,
}

#[derive(Model)]
#[tf(conflicts(a, b))]
struct Conflicts {
    a: Option<String>,
    b: Option<String>,
}

#[derive(Model)]
#[tf(together(a, b))]
struct Together {
    a: Option<String>,
    b: Option<String>,
}

/// The pairs that `M` refuses. `x` is set, `-` is null and `?` is unknown.
fn refused<M: Model>() -> Vec<String> {
    let values = [("x", json!("x")), ("-", json!(null)), ("?", json!(UNKNOWN))];
    let mut pairs = Vec::new();
    for (first, a) in &values {
        for (second, b) in &values {
            if !errors::<M>(&json!({ "a": a, "b": b })).is_empty() {
                pairs.push(format!("{first}{second}"));
            }
        }
    }
    pairs
}

#[test]
fn a_group_fails_only_if_no_value_of_its_unknown_members_would_do() {
    assert_eq!(refused::<ExactlyOne>(), ["xx", "--"]);
    assert_eq!(refused::<AtLeastOne>(), ["--"]);
    assert_eq!(refused::<Conflicts>(), ["xx"]);
    assert_eq!(refused::<Together>(), ["x-", "-x"]);
}

#[test]
fn blank_text_sets_no_member() {
    assert_eq!(errors::<ExactlyOne>(&json!({ "a": "x", "b": " " })), [""; 0]);
}

#[derive(Model)]
struct Outer {
    #[tf(block)]
    choice: Vec<ExactlyOne>,
    #[tf(block)]
    range: Vec<Range>,
    #[tf(each = not_blank)]
    list: Option<Vec<String>>,
    #[tf(each = not_blank)]
    set: Option<Set<String>>,
    #[tf(each = not_blank)]
    map: Option<BTreeMap<String, String>>,
    key: Option<Secret>,
    #[tf(write_only)]
    key_wo: Option<Secret>,
}

#[derive(Model)]
#[tf(validate = Range::validate)]
struct Range {
    from: String,
    to: String,
}

impl Range {
    fn validate(range: &Config<Self>) -> Result<()> {
        match (range.get(Self::ATTR.from).known(), range.get(Self::ATTR.to).known()) {
            (Some(from), Some(to)) if from > to => Err(Error::new("reversed").at(Self::ATTR.to)),
            _ => Ok(()),
        }
    }
}

#[test]
fn a_nested_models_rules_point_at_their_element() {
    let config = json!({
        "choice": [{ "a": "x" }, { "a": "x", "b": "y" }, {}],
        "range": [{ "from": "b", "to": UNKNOWN }, { "from": "b", "to": "a" }],
    });
    let expected = [
        "choice[1].b: Give exactly one of `a` and `b`",
        "choice[2]: Give exactly one of `a` and `b`",
        "range[1].to: reversed",
    ];
    assert_eq!(errors::<Outer>(&config), expected);
}

#[test]
fn each_known_element_is_checked_beside_unknown_ones() {
    let config = json!({
        "list": [UNKNOWN, "", "a"], "set": [UNKNOWN, ""], "map": { "a": UNKNOWN, "b": "" },
    });
    let found = errors::<Outer>(&config);
    let places: Vec<_> = found.iter().filter_map(|error| error.split(':').next()).collect();
    assert_eq!(places, ["list[1]", "set", "map[\"b\"]"]);
}

#[test]
fn an_argument_conflicts_with_its_write_only_form() {
    let found = errors::<Outer>(&json!({ "key": "k", "key_wo": "k" }));
    assert_eq!(found, ["key_wo: Give at most one of `key` and `key_wo`"]);
}
