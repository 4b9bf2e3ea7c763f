//! What holds for any model, on seeded random ones.

use std::collections::BTreeMap;
use std::ops::Range;

use fastrand::Rng;
use interlock::mapping::{BASE64, NUMBER, from_json, overlay, to_json};
use interlock::schema::{Field, Presence, Schema, Syntax, Type};
use interlock::{Model, Secret, Set, Value};
use serde_json::json;

use super::Json;

const SEEDS: Range<u64> = 0..300;

#[derive(Model)]
struct App {
    #[tf(api = "metadata.name")]
    name: String,
    #[tf(api = "metadata.labels", keys = super::options::owner)]
    labels: Option<BTreeMap<String, String>>,
    #[tf(default = 3)]
    history: i64,
    #[tf(codec = NUMBER)]
    limit: Option<String>,
    names: Option<Set<String>>,
    #[tf(block)]
    source: Vec<Source>,
    #[tf(block)]
    mirror: Set<Source>,
    #[tf(block)]
    role: Vec<Role>,
    #[tf(block, api = "")]
    inline: Option<Inline>,
    by_name: Option<BTreeMap<String, Inline>>,
}

#[derive(Model)]
struct Source {
    url: String,
    #[tf(codec = BASE64)]
    ca: Option<String>,
    recurse: Option<bool>,
    files: Option<Vec<String>>,
    #[tf(concealed)]
    token: Option<Secret>,
    #[tf(block, exact)]
    helm: Option<Inline>,
    #[tf(block(depth = 2))]
    fallback: Vec<Source>,
}

#[derive(Model)]
struct Role {
    #[tf(key)]
    name: String,
    #[tf(keys = super::options::owner)]
    labels: Option<BTreeMap<String, String>>,
}

#[derive(Model)]
struct Inline {
    host: String,
    port: Option<i64>,
}

/// There are few texts, so that models are often alike.
fn text(random: &mut Rng) -> String {
    random.choice(["a", "b", "7", "author-1", "author-2"]).unwrap().to_owned()
}

fn object(schema: &Schema, random: &mut Rng) -> Value {
    Value::Map(schema.fields.iter().map(|it| (it.name.to_owned(), field(it, random))).collect())
}

fn field(field: &Field, random: &mut Rng) -> Value {
    if field.presence != Presence::Required && random.bool() {
        return field.default.clone().unwrap_or_else(|| field.absent());
    }
    let most = match field.syntax {
        Syntax::Block { max: Some(max), .. } => max,
        _ => 3,
    };
    value(&field.ty, random.usize(1..=most), random)
}

/// `count` limits the elements of a collection.
fn value(ty: &Type, count: usize, random: &mut Rng) -> Value {
    match ty {
        Type::String => Value::String(text(random)),
        Type::Number => random.i64(1..4).into(),
        Type::Bool => Value::Bool(true),
        Type::List(element) => Value::List((0..count).map(|_| value(element, 1, random)).collect()),
        Type::Set(element) => Value::set((0..count).map(|_| value(element, 1, random)).collect()),
        Type::Map(element) => {
            Value::Map((0..count).map(|_| (text(random), value(element, 1, random))).collect())
        }
        _ => object(ty.nested().unwrap(), random),
    }
}

fn app(random: &mut Rng) -> App {
    let mut app = App::from_object(&object(&App::schema(), random)).unwrap();
    app.role.sort_by(|a, b| a.name.cmp(&b.name));
    app.role.dedup_by(|a, b| a.name == b.name);
    random.shuffle(&mut app.role);
    app
}

#[test]
fn a_model_survives_the_round_trip() {
    for seed in SEEDS {
        let app = app(&mut Rng::with_seed(seed));
        let body = to_json(&app);
        let found = from_json(&body, Some(&app)).unwrap();
        assert_eq!(to_json(&found), body, "seed {seed}");
        assert_eq!(found.to_object(), app.to_object(), "seed {seed}");
    }
}

/// The order of a set is the service's, so it does not count.
fn in_order(mut body: Json) -> Json {
    for name in ["names", "mirror"] {
        if let Some(Json::Array(elements)) = body.get_mut(name) {
            elements.sort_by_cached_key(Json::to_string);
        }
    }
    body
}

#[test]
fn an_overlay_reaches_the_wanted_model_and_is_idempotent() {
    for seed in SEEDS {
        let mut random = Rng::with_seed(seed);
        let (prior, wanted) = (app(&mut random), app(&mut random));
        let mut live = to_json(&prior);
        overlay(&mut live, Some(&prior), &wanted);
        assert_eq!(in_order(live.clone()), in_order(to_json(&wanted)), "seed {seed}");
        for earlier in [Some(&prior), Some(&wanted), None] {
            let mut again = live.clone();
            overlay(&mut again, earlier, &wanted);
            assert_eq!(again, live, "seed {seed}");
        }
    }
}

#[test]
fn unmodelled_members_follow_their_elements() {
    let mut followed = 0;
    for seed in SEEDS {
        let mut random = Rng::with_seed(seed);
        let mut prior = app(&mut random);
        for (index, source) in prior.source.iter_mut().enumerate() {
            source.url = format!("url-{index}");
        }
        let mut live = to_json(&prior);
        live["novelty"] = json!({ "kept": true });
        for (list, name) in [("source", "url"), ("role", "name")] {
            for element in live.get_mut(list).and_then(Json::as_array_mut).into_iter().flatten() {
                element["mark"] = element[name].clone();
            }
        }

        let mut wanted = App::from_object(&prior.to_object()).unwrap();
        random.shuffle(&mut wanted.source);
        wanted.source.truncate(2);
        random.shuffle(&mut wanted.role);
        wanted.role.iter_mut().for_each(|role| role.labels = None);
        overlay(&mut live, Some(&prior), &wanted);

        assert_eq!(live["novelty"]["kept"], true, "seed {seed}");
        for (list, name) in [("source", "url"), ("role", "name")] {
            for element in live[list].as_array().into_iter().flatten() {
                assert_eq!(element["mark"], element[name], "seed {seed}");
                followed += 1;
            }
        }
    }
    assert!(followed > 300, "only {followed} elements");
}
