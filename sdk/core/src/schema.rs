//! The fields of an object with their rules. A schema is built once and then shared.

use std::ops::Deref;
use std::sync::{Arc, OnceLock};

use crate::mapping::Codec;
use crate::{Check, Field, Group, GroupRule, Presence, Syntax, Value};

/// The suffix that marks the write-only form of another argument.
const WRITE_ONLY_SUFFIX: &str = "_wo";

/// The fields of a resource, provider block or nested object. Clones share them.
#[derive(Clone)]
pub struct Schema(Arc<Rules>);

/// What a [`Schema`] holds.
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct Rules {
    /// Markdown for the docs.
    pub description: &'static str,
    /// What to use instead of the whole type.
    pub deprecated: Option<&'static str>,
    /// The fields, as declared.
    pub fields: Vec<Field>,
    /// The rules on which fields may be set together.
    pub groups: Vec<Group>,
    /// Converts the whole object to and from the service's JSON.
    pub codec: Option<Codec>,
    /// Tests of the whole object, which may hold unknown values.
    pub(crate) checks: Vec<Check>,
    /// Whether a change to anything inside can force replacement.
    pub(crate) has_replace_field: bool,
    /// Whether anything inside is sent with every write.
    pub(crate) has_concealed_field: bool,
    /// Whether a recursive field inside is still to be unrolled.
    is_recursive: bool,
    unrolled: OnceLock<Schema>,
    all_optional: OnceLock<Schema>,
}

/// Keeps the schema of one model from its first use on.
#[derive(Default)]
pub struct SchemaCell(OnceLock<Schema>);

impl SchemaCell {
    /// An empty cell.
    pub const fn new() -> Self {
        Self(OnceLock::new())
    }

    /// The schema that `build` gives.
    pub fn get(&self, build: fn() -> Schema) -> Schema {
        if let Some(schema) = self.0.get() {
            return schema.clone();
        }
        // Building outside the lock keeps a model that holds itself from hanging the process.
        let built = build();
        self.0.get_or_init(|| built).clone()
    }
}

impl Deref for Schema {
    type Target = Rules;

    fn deref(&self) -> &Rules {
        &self.0
    }
}

impl Schema {
    /// A schema of `fields`. A write-only `x_wo` beside an `x` is another way to give that value.
    pub fn new(description: &'static str, mut fields: Vec<Field>) -> Self {
        let mut groups = Vec::new();
        for index in 0..fields.len() {
            let name = fields[index].name;
            fields[index].mask |= fields[index].write_only;
            if fields[index].write_only
                && let Some(stored_name) = name.strip_suffix(WRITE_ONLY_SUFFIX)
                && let Some(stored) = fields.iter().find(|field| field.name == stored_name)
            {
                fields[index].api = stored.api.clone();
                groups.push(Group::new(GroupRule::Conflicts, &[stored_name, name]));
            }
        }
        Self::seal(Rules { description, fields, groups, ..Rules::default() })
    }

    fn seal(mut rules: Rules) -> Self {
        let is_recursive = |field: &Field| {
            field.recursion.is_some() || field.ty.nested().is_some_and(|it| it.is_recursive)
        };
        rules.is_recursive = rules.fields.iter().any(is_recursive);
        rules.has_replace_field = rules.fields.iter().any(Field::can_force_replacement);
        rules.has_concealed_field =
            rules.fields.iter().any(|field| field.api.concealed || field.holds_concealed());
        rules.unrolled = OnceLock::new();
        rules.all_optional = OnceLock::new();
        Self(Arc::new(rules))
    }

    /// A copy of this schema, as `edit` leaves it.
    #[must_use]
    pub fn edited(self, edit: impl FnOnce(&mut Rules)) -> Self {
        let mut rules = Arc::unwrap_or_clone(self.0);
        edit(&mut rules);
        Self::seal(rules)
    }

    /// This schema with the fields and rules of `part` too, and its description if this has none.
    #[must_use]
    pub fn with_part(self, part: Self) -> Self {
        self.edited(|rules| {
            if rules.description.is_empty() {
                rules.description = part.description;
                rules.deprecated = rules.deprecated.or(part.deprecated);
            }
            rules.fields.extend_from_slice(&part.fields);
            rules.groups.extend_from_slice(&part.groups);
            rules.checks.extend_from_slice(&part.checks);
            rules.codec = rules.codec.or(part.codec);
        })
    }

    /// This schema with one more test of the whole object.
    #[must_use]
    pub fn with_check(self, check: Check) -> Self {
        self.edited(|rules| rules.checks.push(check))
    }

    /// This schema with every recursive field spelled out to its depth.
    #[must_use]
    pub fn unrolled(&self) -> Self {
        if self.is_recursive {
            self.0.unrolled.get_or_init(|| self.unroll(0)).clone()
        } else {
            self.clone()
        }
    }

    /// `level` counts the recursive fields on the way here.
    fn unroll(&self, level: usize) -> Self {
        if !self.is_recursive {
            return self.clone();
        }
        self.clone().edited(|rules| {
            let mut cut = Vec::new();
            for field in &mut rules.fields {
                match field.recursion.take() {
                    Some(recursion) if level >= recursion.depth => cut.push(field.name),
                    Some(recursion) => {
                        field.ty = (recursion.ty)().map_nested(|it| it.unroll(level + 1));
                    }
                    None => field.ty = field.ty.map_nested(|it| it.unroll(level)),
                }
            }
            rules.fields.retain(|field| !cut.contains(&field.name));
            for group in &mut rules.groups {
                group.members.retain(|name| !cut.contains(name));
            }
            rules.groups.retain(Group::can_fail);
        })
    }

    /// This schema with nothing required at any depth. Its fields have no descriptions, since the
    /// CLI fetches every copy of them on every run.
    pub(crate) fn all_optional(&self) -> Self {
        let relax = |rules: &mut Rules| {
            rules.checks.clear();
            rules.groups.retain(|group| group.rule == GroupRule::Conflicts);
            for field in &mut rules.fields {
                field.description = "";
                field.constraints.clear();
                if field.presence == Presence::Required {
                    field.presence = Presence::Optional;
                    field.api.always_sent = true;
                }
                if let Syntax::Block { min, .. } = &mut field.syntax {
                    *min = 0;
                }
                if field.ty.nested().is_some() {
                    // These decode the objects, which may now lack what their struct requires.
                    field.checks.clear();
                    field.element_checks.clear();
                    field.ty = field.ty.map_nested(Self::all_optional);
                }
            }
        };
        self.0.all_optional.get_or_init(|| self.clone().edited(relax)).clone()
    }

    /// The same for all clones of one schema, so that a walk can visit it once.
    pub fn identity(&self) -> usize {
        Arc::as_ptr(&self.0).addr()
    }

    /// The field called `name`.
    pub fn field(&self, name: &str) -> Option<&Field> {
        self.fields.iter().find(|field| field.name == name)
    }

    /// The field that identifies this object among others in a list or set.
    pub(crate) fn key(&self) -> Option<&Field> {
        self.fields.iter().find(|field| field.key)
    }

    /// An object with the member that `member` gives for each field.
    pub(crate) fn object(&self, mut member: impl FnMut(&Field) -> Value) -> Value {
        Value::Map(self.fields.iter().map(|f| (f.name.to_owned(), member(f))).collect())
    }
}
