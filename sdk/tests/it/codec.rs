use std::collections::BTreeMap;

use interlock::{Attribute, Computed, Maybe, Model, Number, Set, Value};
use interlock_core::codec::{json, msgpack};
use proptest::collection::{btree_map, vec};
use proptest::option;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

#[derive(Clone, Debug, PartialEq, Model)]
struct Sample {
    r#type: Maybe<String>,
    numbers: Option<Vec<Number>>,
    ratio: f64,
    big: u64,
    flags: BTreeMap<String, Computed<bool>>,
    #[tf(block)]
    inner: Option<Inner>,
}

#[derive(Clone, Debug, PartialEq, Model)]
struct Inner {
    ports: Set<u16>,
}

const DECIMAL: &str = "-?[0-9]{1,30}(\\.[0-9]{1,30})?(e-?[0-9]{1,3})?";

fn sample() -> impl Strategy<Value = Sample> {
    let text = prop_oneof![Just(Maybe::Null), Just(Maybe::Unknown), ".*".prop_map(Maybe::Known)];
    let number = prop_oneof![
        DECIMAL.prop_map(|text| text.parse().unwrap()),
        any::<i64>().prop_map(Number::from),
        any::<f64>().prop_filter_map("NaN", Number::from_f64),
    ];
    let flag = prop_oneof![Just(Computed::Unknown), any::<Option<bool>>().prop_map(Computed::from)];
    let ports = prop::collection::btree_set(any::<u16>(), 0..4);
    let inner = option::of(ports.prop_map(|ports| Inner { ports: ports.into_iter().collect() }));
    (text, option::of(vec(number, 0..4)), any::<(f64, u64)>(), btree_map(".*", flag, 0..3), inner)
        .prop_map(|(r#type, numbers, (ratio, big), flags, inner)| Sample {
            r#type,
            numbers,
            ratio,
            big,
            flags,
            inner,
        })
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default()
    })]

    #[test]
    fn models_survive_the_wire(sample in sample()) {
        let value = msgpack::decode(&Sample::ty(), &msgpack::encode(&sample.encode())).unwrap();
        prop_assert_eq!(Sample::decode(&value).unwrap(), sample);
    }

    #[test]
    fn damaged_messages_never_panic(sample in sample(), at: prop::sample::Index, byte: u8) {
        let mut bytes = msgpack::encode(&sample.encode());
        let at = at.index(bytes.len());
        prop_assert!(msgpack::decode(&Sample::ty(), &bytes[..at]).is_err());
        bytes[at] = byte;
        if let Ok(value) = msgpack::decode(&Sample::ty(), &bytes) {
            prop_assert_eq!(msgpack::decode(&Sample::ty(), &msgpack::encode(&value)).unwrap(), value);
        }
    }

    #[test]
    fn a_number_is_the_same_in_state_and_on_the_wire(float in prop::num::f64::NORMAL, text in DECIMAL) {
        for number in [Number::from_f64(float).unwrap(), text.parse().unwrap()] {
            prop_assert_eq!(json::parse(number.to_string().as_bytes()).unwrap(), Value::Number(number));
        }
    }
}

#[test]
fn a_refined_unknown_is_an_unknown() {
    let with_prefix = [0xc7, 5, 12, 0x81, 2, 0xa2, b'p', b'-'];
    assert_eq!(msgpack::decode(&String::ty(), &with_prefix).unwrap(), Value::Unknown);
}

#[test]
fn stored_state_is_fitted_to_the_schema() {
    let fit = |text: &str| json::conform(&Inner::ty(), json::parse(text.as_bytes())?);
    let fitted = Inner::decode(&fit(r#"{"ports": [2, "1", 2], "old": {}}"#).unwrap()).unwrap();
    assert_eq!(*fitted.ports, [1, 2]);
    assert_eq!(fit(r#"{"ports": [[]]}"#).unwrap_err().path().to_string(), "ports[0]");
    let deep = "[".repeat(200) + &"]".repeat(200);
    assert!(fit(&deep).unwrap_err().summary().contains("nested more than 128"));
}

fn any_json() -> impl Strategy<Value = serde_json::Value> {
    use serde_json::Value as Json;
    let leaf = prop_oneof![
        Just(Json::Null),
        any::<bool>().prop_map(Json::from),
        any::<i64>().prop_map(Json::from),
        ".*".prop_map(Json::from),
    ];
    leaf.prop_recursive(4, 24, 4, |inner| {
        let members = btree_map("type|value|.", inner.clone(), 0..4);
        prop_oneof![vec(inner, 0..4).prop_map(Json::from), members.prop_map(Json::from_iter)]
    })
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(18), ..ProptestConfig::default() })]

    #[test]
    fn a_dynamic_value_in_a_tuple_survives_the_wire(json in any_json(), flag in any::<bool>()) {
        type Pair = (interlock::Dynamic, bool);
        let bytes = msgpack::encode(&(interlock::Dynamic::from(&json), flag).encode());
        let (dynamic, read_flag) = Pair::decode(&msgpack::decode(&Pair::ty(), &bytes).unwrap()).unwrap();
        prop_assert_eq!((dynamic.to_json(), read_flag), (json, flag));
        for length in 0..bytes.len() {
            prop_assert!(msgpack::decode(&Pair::ty(), &bytes[..length]).is_err());
        }
    }
}

#[test]
fn a_dynamic_value_cannot_nest_without_end() {
    let bytes = b"\x92\xc4\x09\"dynamic\"".repeat(100_000);
    let error = msgpack::decode(&interlock::Dynamic::ty(), &bytes).unwrap_err();
    assert!(error.summary().contains("nested more than"), "{error}");
}
