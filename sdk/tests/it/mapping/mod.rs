//! The mapping between a model and the service's JSON.

mod lists;
mod options;
mod properties;

use interlock::Model;
use interlock::mapping::{from_json, overlay, to_json};
use serde_json::Value as Json;

use crate::model;

fn sent<M: Model>(state: Json) -> Json {
    to_json(&model::<M>(&state))
}

/// `live` after the change from `prior` to `wanted`. A null `prior` is none.
fn laid<M: Model>(mut live: Json, prior: Json, wanted: Json) -> Json {
    let prior = (!prior.is_null()).then(|| model::<M>(&prior));
    overlay(&mut live, prior.as_ref(), &model::<M>(&wanted));
    live
}

/// A null `prior` is none.
#[track_caller]
fn assert_reads<M: Model>(live: Json, prior: Json, expected: Json) {
    let prior = (!prior.is_null()).then(|| model::<M>(&prior));
    let found = from_json(&live, prior.as_ref()).unwrap();
    assert_eq!(found.to_object(), model::<M>(&expected).to_object());
}
