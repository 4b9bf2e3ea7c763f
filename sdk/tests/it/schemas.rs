//! Shared, recursive and partial schemas.

use interlock::check::between;
use interlock::mapping::{from_json, to_json};
use interlock::schema::{Presence, Schema, Syntax, Type};
use interlock::{Maybe, Model, Partial};
use serde_json::json;

use crate::{errors, model};

#[derive(Model)]
#[tf(exactly_one_of(list, matrix, merge), conflicts(list, merge))]
struct Generator {
    list: Option<String>,
    #[tf(block(depth = 2))]
    matrix: Option<Combination>,
    #[tf(block(depth = 1))]
    merge: Option<Combination>,
}

#[derive(Model)]
struct Combination {
    #[tf(block(min = 2, max = 3))]
    generator: Vec<Generator>,
}

#[derive(Model)]
struct Root {
    #[tf(block)]
    generator: Vec<Generator>,
}

fn below(schema: &Schema, path: &str) -> Schema {
    let step = |schema: Schema, name| schema.field(name).unwrap().ty.nested().unwrap().clone();
    path.split('.').fold(schema.clone(), step)
}

fn names(schema: &Schema) -> Vec<&'static str> {
    schema.fields.iter().map(|field| field.name).collect()
}

#[test]
fn a_recursive_field_exists_down_to_its_depth() {
    let root = Root::schema();
    assert_eq!(names(&below(&root, "generator")), ["list", "matrix", "merge"]);
    assert_eq!(names(&below(&root, "generator.merge.generator")), ["list", "matrix"]);
    let deepest = below(&root, "generator.merge.generator.matrix.generator");
    assert_eq!(names(&deepest), ["list"]);
    let rules: Vec<_> = deepest.groups.iter().map(|group| group.describe()).collect();
    assert_eq!(rules, ["Give `list`"]);
}

#[test]
fn the_deepest_level_is_read_and_sent() {
    let pair = |generator: serde_json::Value| json!({ "generator": [generator, { "list": "b" }] });
    let state = json!({ "matrix": [pair(json!({ "matrix": [pair(json!({ "list": "a" }))] }))] });
    let body = json!({ "matrix": pair(json!({ "matrix": pair(json!({ "list": "a" })) })) });
    let generator = model::<Generator>(&state);
    assert_eq!(to_json(&generator), body);
    assert_eq!(from_json::<Generator>(&body, None).unwrap().to_object(), generator.to_object());
}

#[derive(Model)]
#[tf(at_least_one_of(path, chart), conflicts(path, chart))]
struct Spec {
    /// The project.
    project: String,
    path: Option<String>,
    chart: Option<String>,
    #[tf(default = 10, check = between(1, 20))]
    history: i64,
    #[tf(block(set))]
    destination: Destination,
}

#[derive(Model)]
struct Destination {
    port: i64,
    #[tf(block, api = "")]
    server: Server,
}

#[derive(Model)]
struct Server {
    host: String,
}

#[derive(Model)]
struct Templates {
    #[tf(block)]
    first: Option<Partial<Spec>>,
    #[tf(block)]
    second: Option<Partial<Spec>>,
}

#[test]
fn a_schema_is_built_once() {
    assert_eq!(Root::schema().identity(), Root::schema().identity());
    let templates = Templates::schema();
    assert_eq!(below(&templates, "first").identity(), below(&templates, "second").identity());
}

#[test]
fn blocks_have_their_counts_and_collections() {
    let generators = Combination::schema().fields[0].syntax;
    assert_eq!(generators, Syntax::Block { min: 2, max: Some(3) });
    let spec = Spec::schema();
    let destination = spec.field("destination").unwrap();
    assert_eq!(destination.syntax, Syntax::Block { min: 1, max: Some(1) });
    assert!(matches!(destination.ty, Type::Set(_)));
}

#[test]
fn a_partial_model_requires_nothing_at_any_depth() {
    let partial = Partial::<Spec>::schema();
    assert_eq!(names(&partial), names(&Spec::schema()));
    for schema in [below(&partial, "destination"), below(&partial, "destination.server"), partial] {
        for field in &schema.fields {
            assert!(field.presence != Presence::Required && field.description.is_empty());
            assert!(!matches!(field.syntax, Syntax::Block { min: 1.., .. }));
        }
    }
    assert_eq!(Spec::schema().fields[0].presence, Presence::Required);
}

#[test]
fn a_partial_model_keeps_its_checks_conflicts_and_defaults() {
    assert_eq!(errors::<Partial<Spec>>(&json!({ "destination": [{}] })), [""; 0]);
    let found = errors::<Partial<Spec>>(&json!({ "path": "p", "chart": "c", "history": 0 }));
    assert!(found.len() == 2 && found[0].starts_with("history") && found[1].starts_with("chart"));
    let partial = model::<Partial<Spec>>(&json!({}));
    assert_eq!(partial.get(Spec::ATTR.history), Maybe::Known(10));
    assert_eq!(partial.get(Spec::ATTR.project), Maybe::Null);
}

#[test]
fn a_partial_model_sends_a_skeleton_of_what_the_service_requires() {
    let partial = model::<Partial<Spec>>(&json!({ "project": "p" }));
    let body = json!({ "project": "p", "history": 10, "destination": { "port": 0, "host": "" } });
    assert_eq!(to_json(&partial), body);
    assert_eq!(from_json(&body, Some(&partial)).unwrap().to_object(), partial.to_object());
}
