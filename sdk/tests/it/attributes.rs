//! Choices, durations and JSON text.

use std::time::Duration;

use interlock::mapping::{from_json, overlay, to_json};
use interlock::{Choice, JsonText, Maybe, Model};
use interlock_core::plan::{Mode, plan};
use interlock_core::{type_of, validate};
use serde_json::{Value as Json, json};

use crate::{config, model};

#[derive(Choice, Debug, PartialEq)]
enum Strategy {
    RollingSync,
    #[tf(name = "AllAtOnce")]
    AllAtOnce,
}

#[derive(Model)]
struct Typed {
    strategy: Option<Strategy>,
    pause: Option<Duration>,
    values: Option<JsonText>,
}

fn is_change(prior: &Json, wanted: &Json, mode: Mode) -> bool {
    let prior = config::<Typed>(prior);
    plan(&type_of::<Typed>(), &prior, &config::<Typed>(wanted), mode).value != prior
}

#[test]
fn each_type_is_decoded_sent_and_read() {
    let state = json!({ "strategy": "rolling_sync", "pause": "1m30s", "values": r#"{"a":[1]}"# });
    let typed = model::<Typed>(&state);
    assert_eq!(typed.strategy, Some(Strategy::RollingSync));
    assert_eq!(typed.pause, Some(Duration::from_secs(90)));
    let body = json!({ "strategy": "rolling_sync", "pause": "1m30s", "values": { "a": [1] } });
    assert_eq!(to_json(&typed), body);
    assert_eq!(from_json::<Typed>(&body, None).unwrap().to_object(), config::<Typed>(&state));
}

#[test]
fn each_bad_value_is_refused_at_its_attribute() {
    let bad = config::<Typed>(&json!({ "strategy": "x", "pause": "1d", "values": "{secret" }));
    let found = validate(&type_of::<Typed>(), &bad).errors;
    let found: Vec<_> = found.iter().map(|error| format!("{}: {error}", error.path())).collect();
    assert_eq!(found.len(), 3);
    assert!(found[0].starts_with("strategy") && found[0].contains("rolling_sync, AllAtOnce"));
    assert!(found[1].starts_with("pause") && found[1].contains("not a duration"));
    assert!(found[2].contains("expected JSON") && !found[2].contains("secret"));
}

#[test]
fn durations_and_json_compare_by_meaning() {
    let prior = json!({ "pause": "90s", "values": r#"{"a":1,"b":[1,2]}"# });
    for (pause, values, differs) in [
        ("1m30s", r#"{ "b": [1, 2], "a": 1.0 }"#, false),
        ("91s", r#"{"a":1,"b":[1,2]}"#, true),
        ("90s", r#"{"a":1,"b":[2,1]}"#, true),
    ] {
        let wanted = json!({ "pause": pause, "values": values });
        assert_eq!(is_change(&prior, &wanted, Mode::Strict), differs, "{wanted}");
    }
}

#[test]
fn the_services_spelling_of_a_duration_stays() {
    let mut live = json!({ "pause": "1m0s" });
    overlay(&mut live, None, &model::<Typed>(&json!({ "pause": "60s" })));
    assert_eq!(live, json!({ "pause": "1m0s" }));
}

#[test]
fn blank_text_in_legacy_state_is_no_value() {
    let blank = json!({ "strategy": "", "pause": "", "values": "" });
    let typed = model::<Typed>(&blank);
    assert!(typed.strategy.is_none() && typed.pause.is_none() && typed.values.is_none());
    assert!(!is_change(&blank, &json!({}), Mode::Legacy));
    assert!(is_change(&blank, &json!({ "pause": "0s" }), Mode::Legacy));
    assert_eq!(Typed::ATTR.pause.read(&config::<Typed>(&blank)), Maybe::Null);
}

#[test]
fn a_choice_that_the_schema_lacks_reads_as_none_and_is_left_alone() {
    let mut live = json!({ "strategy": "Newer" });
    let found = from_json::<Typed>(&live, None).unwrap();
    assert_eq!(found.strategy, None);
    overlay(&mut live, Some(&found), &model::<Typed>(&json!({ "pause": "1s" })));
    assert_eq!(live["strategy"], "Newer");
    overlay(&mut live, Some(&found), &model::<Typed>(&json!({ "strategy": "AllAtOnce" })));
    assert_eq!(live["strategy"], "AllAtOnce");
}
