//! Finds the mistakes in a provider's schemas that the compiler cannot see.

use std::collections::HashSet;

use interlock_core::plan::Mode;

use super::catalog::{Catalog, Shape};
use super::configure::settings;
use crate::schema::{Field, Presence, Schema, Syntax, Type};
use crate::{Error, Provider, Result};

const RESERVED_IN_RESOURCES: [&str; 7] =
    ["connection", "count", "depends_on", "for_each", "lifecycle", "provider", "provisioner"];
const RESERVED_IN_PROVIDERS: [&str; 2] = ["alias", "version"];

/// Checks every schema of `P`, as its process does when it starts. Call it in a test.
pub fn check_catalog<P: Provider>() -> Result<()> {
    audit(&Catalog::<P>::build(), &Shape::new(settings::<P>))
}

pub fn audit<P: Provider>(catalog: &Catalog<P>, settings: &Shape) -> Result<()> {
    let Catalog { resources, data_sources, ephemerals, actions, lists, functions, .. } = catalog;
    let mut audit = Audit::default();
    let duplicates = [
        resources.duplicate,
        data_sources.duplicate,
        ephemerals.duplicate,
        actions.duplicate,
        functions.duplicate,
    ];
    for name in duplicates.into_iter().flatten() {
        audit.mistakes.push(format!("`{name}` is registered twice"));
    }
    audit.root(P::TYPE_NAME, settings, &RESERVED_IN_PROVIDERS, Around::default());
    for (name, resource) in resources.iter() {
        let around = Around {
            is_strict_resource: resource.mode() == Mode::Strict,
            lacks_update: !resource.has_update(),
            ..Around::default()
        };
        audit.root(name, resource.shape(), &RESERVED_IN_RESOURCES, around);
    }
    let sources = data_sources.iter().map(|(name, it)| (name, it.shape()));
    for (name, shape) in sources.chain(ephemerals.iter().map(|(name, it)| (name, it.shape()))) {
        audit.root(name, shape, &RESERVED_IN_RESOURCES, Around::default());
    }
    let filters = lists.iter().map(|(name, it)| (name, it.shape()));
    for (name, shape) in filters.chain(actions.iter().map(|(name, it)| (name, it.shape()))) {
        audit.root(name, shape, &[], Around::default());
    }
    for (name, _) in functions.iter().filter(|(_, function)| function.lacks_variadic_field()) {
        audit
            .mistakes
            .push(format!("the last field of the variadic function `{name}` is no `Vec`"));
    }

    let mut mistakes = audit.mistakes.into_iter();
    let Some(first) = mistakes.next() else { return Ok(()) };
    Err(mistakes.fold(Error::new(format!("Provider bug: {first}")), Error::hint))
}

/// What the place of an object means for its fields.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
struct Around {
    is_strict_resource: bool,
    /// A change here would need an `update` that the type lacks.
    lacks_update: bool,
    is_in_set: bool,
    is_in_collection: bool,
    is_in_attribute: bool,
    /// The protocol carries only the types of these fields, and none of their rules.
    is_in_bare_type: bool,
}

#[derive(Default)]
struct Audit {
    type_name: &'static str,
    /// A large schema holds the same objects many times.
    visited: HashSet<(usize, Around)>,
    mistakes: Vec<String>,
}

impl Audit {
    fn root(&mut self, type_name: &'static str, shape: &Shape, reserved: &[&str], around: Around) {
        self.type_name = type_name;
        let Some(schema) = shape.ty().nested() else { return };
        for field in schema.fields.iter().filter(|field| reserved.contains(&field.name)) {
            self.note(field, "is a name that the CLI reserves; rename it");
        }
        self.object(schema, around);
    }

    fn note(&mut self, field: &Field, mistake: &str) {
        self.mistakes.push(format!("`{}` of {} {mistake}", field.name, self.type_name));
    }

    fn object(&mut self, schema: &Schema, around: Around) {
        if !self.visited.insert((schema.identity(), around)) {
            return;
        }
        let mut names = HashSet::new();
        for field in &schema.fields {
            if !names.insert(field.name) {
                let name = field.name;
                self.mistakes.push(format!("{} has two fields called `{name}`", self.type_name));
            }
            self.field(field, around);
        }
        let members = schema.groups.iter().flat_map(|group| &group.members);
        for name in members.filter(|name| !names.contains(*name)) {
            self.mistakes.push(format!("a group of {} names no field: `{name}`", self.type_name));
        }
    }

    fn field(&mut self, field: &Field, around: Around) {
        if let Some(Err(error)) = field.default.as_ref().map(|default| field.check(default)) {
            self.note(field, &format!("has a default that fails its own check: {error}"));
        }
        if let Some(mistake) = inexpressible(field, around) {
            self.note(field, mistake);
        }
        let is_argument = field.presence != Presence::Computed && !field.write_only;
        let is_changeable = around.lacks_update && is_argument && !field.replace;
        let holds_replace_field = field.can_force_replacement();
        if is_changeable && !holds_replace_field {
            self.note(
                field,
                "can change, but the type has no `update`; write one, or add `replace`",
            );
        }
        if let Some(schema) = field.ty.nested() {
            let is_bare = field.syntax == Syntax::Plain || nests_collections(&field.ty);
            let inside = Around {
                lacks_update: is_changeable && holds_replace_field,
                is_in_set: around.is_in_set || matches!(field.ty, Type::Set(_)),
                is_in_collection: around.is_in_collection || !matches!(field.ty, Type::Object(_)),
                is_in_attribute: around.is_in_attribute || !field.is_block(),
                is_in_bare_type: around.is_in_bare_type || is_bare,
                ..around
            };
            // The provider alone fills a computed value, so no rule inside one is lost.
            if !(is_bare && field.presence == Presence::Computed) {
                self.object(schema, inside);
            }
        }
    }
}

fn nests_collections(ty: &Type) -> bool {
    match ty {
        Type::List(element) | Type::Set(element) | Type::Map(element) => {
            !matches!(**element, Type::Object(_))
        }
        _ => false,
    }
}

fn has_dynamic_elements(ty: &Type) -> bool {
    match ty {
        Type::List(element) | Type::Set(element) | Type::Map(element) => {
            matches!(**element, Type::Dynamic) || has_dynamic_elements(element)
        }
        _ => false,
    }
}

/// Why the protocol cannot carry `field` where it is.
fn inexpressible(field: &Field, around: Around) -> Option<&'static str> {
    let is_computed = field.presence.is_computed();
    let is_dynamic = matches!(field.ty, Type::Dynamic);
    match field.syntax {
        _ if (is_dynamic && around.is_in_collection) || has_dynamic_elements(&field.ty) => Some(
            "is dynamic inside a list, set or map, whose elements must have one type; make the \
             whole `Dynamic`",
        ),
        _ if around.is_in_bare_type => {
            (field.write_only || (is_computed && around.is_strict_resource)).then_some(
                "is computed or write-only inside a `plain` field or a collection of collections, \
                 where the protocol has only types; hold its object in one list, set or map",
            )
        }
        _ if field.write_only && around.is_in_set => {
            Some("is write-only inside a set, which the CLI refuses; use a list")
        }
        Syntax::Block { .. } if around.is_in_attribute => {
            Some("is a block inside an attribute; add `block` to the field around it")
        }
        Syntax::Block { .. } if is_computed && around.is_strict_resource => {
            Some("is a computed block, which only a `LEGACY` resource can have; drop `block`")
        }
        Syntax::Block { min, max: Some(max) } if min > max || max == 0 => {
            Some("allows no number of blocks; correct `min` or `max`")
        }
        Syntax::Block { .. } if field.name == "dynamic" => {
            Some("is a name that the CLI reserves; rename it")
        }
        _ => None,
    }
}
