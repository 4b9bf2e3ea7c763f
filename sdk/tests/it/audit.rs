//! The check of a whole catalog.

use std::collections::BTreeMap;
use std::marker::PhantomData;

use interlock::check::between;
use interlock::{Catalog, Computed, Cx, Model, Provider, Resource, Result, Set, check_catalog};

/// How the one resource type of a provider is declared.
trait Kind: Send + Sync + 'static {
    const LEGACY: bool = false;
    const REGISTRATIONS: usize = 1;
}

struct Strict;
impl Kind for Strict {}

struct Legacy;
impl Kind for Legacy {
    const LEGACY: bool = true;
}

struct Twice;
impl Kind for Twice {
    const REGISTRATIONS: usize = 2;
}

/// A provider whose one resource has the fields of `M` and no `update`, with settings `S`.
struct Fixed<M, K = Strict, S = Sound>(PhantomData<fn(M, K, S)>);

struct Thing<M, K, S>(M, PhantomData<fn(K, S)>);

impl<M: Model, K: Kind, S: Model> Provider for Fixed<M, K, S> {
    type Config = S;
    const TYPE_NAME: &str = "test";

    fn register(catalog: &mut Catalog<Self>) {
        for _ in 0..K::REGISTRATIONS {
            catalog.resource::<Thing<M, K, S>>();
        }
    }

    async fn configure(_: S, _: &Cx) -> Result<Self> {
        Ok(Self(PhantomData))
    }
}

impl<M: Model, K: Kind, S: Model> Model for Thing<M, K, S> {
    fn schema() -> interlock::schema::Schema {
        M::schema()
    }

    fn from_object(object: &interlock::Value) -> Result<Self> {
        Ok(Self(M::from_object(object)?, PhantomData))
    }

    fn to_object(&self) -> interlock::Value {
        self.0.to_object()
    }
}

impl<M: Model, K: Kind, S: Model> Resource for Thing<M, K, S> {
    type Provider = Fixed<M, K, S>;
    const TYPE_NAME: &str = "test_thing";
    const LEGACY: bool = K::LEGACY;

    async fn create(self, _: &Self::Provider, _: &Cx) -> Result<Self> {
        Ok(self)
    }

    async fn read(self, _: &Self::Provider, _: &Cx) -> Result<Option<Self>> {
        Ok(Some(self))
    }

    async fn delete(self, _: &Self::Provider, _: &Cx) -> Result<()> {
        Ok(())
    }
}

/// Fails unless the audit of `P` finds one mistake for each of `phrases`, and no other.
#[track_caller]
fn assert_finds<P: Provider>(phrases: &[&str]) {
    let error = check_catalog::<P>().unwrap_err();
    let text = format!("{}\n{}", error.summary(), error.detail());
    let mistakes: Vec<_> = text.lines().filter(|line| !line.is_empty()).collect();
    assert_eq!(mistakes.len(), phrases.len(), "{text}");
    for (mistake, phrase) in mistakes.iter().zip(phrases) {
        assert!(mistake.contains(phrase), "{text}");
    }
}

#[derive(Model)]
struct Sound {
    #[tf(replace, default = 3, check = between(1, 5))]
    size: i64,
    #[tf(write_only)]
    key: Option<String>,
    id: Computed<String>,
    #[tf(block)]
    place: Option<Place>,
    #[tf(plain)]
    seen: Computed<Vec<Served>>,
}

#[derive(Model)]
struct Place {
    /// Only the root reserves this name.
    #[tf(replace)]
    count: i64,
}

#[derive(Model)]
struct Served {
    serial: Computed<String>,
}

#[derive(Model)]
struct ComputedBlock {
    #[tf(block, replace)]
    network: Computed<Place>,
}

#[test]
fn sound_schemas_pass() {
    check_catalog::<Fixed<Sound>>().unwrap();
    check_catalog::<Fixed<ComputedBlock, Legacy>>().unwrap();
}

#[derive(Model)]
struct Names {
    #[tf(replace)]
    count: i64,
    #[tf(flatten)]
    place: Place,
}

#[derive(Model)]
struct Aliased {
    alias: String,
}

#[test]
fn duplicate_and_reserved_names_are_found() {
    assert_finds::<Fixed<Sound, Twice>>(&["`test_thing` is registered twice"]);
    assert_finds::<Fixed<Names>>(&["CLI reserves", "CLI reserves", "two fields called `count`"]);
    assert_finds::<Fixed<Sound, Strict, Aliased>>(&["`alias` of test is a name that the CLI"]);
}

#[derive(Model)]
#[tf(conflicts(size, sise))]
struct Rules {
    #[tf(replace, default = 9, check = between(1, 5))]
    size: i64,
}

#[test]
fn a_bad_default_and_a_misspelt_group_are_found() {
    assert_finds::<Fixed<Rules>>(&["default that fails its own check", "names no field: `sise`"]);
}

#[derive(Model)]
struct Changeable {
    note: Option<String>,
    #[tf(block)]
    disk: Option<Disk>,
}

#[derive(Model)]
struct Disk {
    #[tf(replace)]
    kind: String,
    label: Option<String>,
}

#[test]
fn a_changeable_field_needs_an_update() {
    assert_finds::<Fixed<Changeable>>(&["`note` of test_thing can", "`label` of test_thing can"]);
}

#[derive(Model)]
struct Nesting {
    #[tf(replace)]
    grid: Option<Vec<BTreeMap<String, Served>>>,
    #[tf(block, replace)]
    login: Set<Login>,
    #[tf(replace)]
    outer: Option<HoldsBlock>,
    #[tf(block(min = 3, max = 2), replace)]
    few: Vec<Place>,
    #[tf(block, replace)]
    dynamic: Vec<Place>,
}

#[derive(Model)]
struct Login {
    #[tf(write_only)]
    password: Option<String>,
}

#[derive(Model)]
struct HoldsBlock {
    #[tf(block)]
    inner: Option<Place>,
}

#[test]
fn nesting_that_the_protocol_cannot_express_is_found() {
    assert_finds::<Fixed<Nesting>>(&[
        "`serial` of test_thing is computed or write-only inside",
        "`password` of test_thing is write-only inside a set",
        "`inner` of test_thing is a block inside an attribute",
        "`few` of test_thing allows no number of blocks",
        "`dynamic` of test_thing is a name that the CLI reserves",
    ]);
    assert_finds::<Fixed<ComputedBlock>>(&["`network` of test_thing is a computed block"]);
}
