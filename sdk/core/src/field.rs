//! One attribute or block, and the typed builder that the derive calls.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use crate::mapping::ApiField;
use crate::{Attribute, Block, Model, Result, Set, SingleBlock, Type, Value};

/// Who gives a field its value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Presence {
    /// The configuration must.
    Required,
    /// The configuration may.
    Optional,
    /// The provider does.
    Computed,
    /// The provider does unless the configuration has.
    OptionalComputed,
}

impl Presence {
    /// Whether the provider may give the value.
    pub fn is_computed(self) -> bool {
        matches!(self, Self::Computed | Self::OptionalComputed)
    }
}

/// How a field is written in HCL.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Syntax {
    /// `name = value`. Objects inside keep their own optional and computed fields.
    Attribute,
    /// `name = value`, with objects published as a bare type, as SDKv2 does.
    Plain,
    /// `name { ... }`.
    Block {
        /// The fewest blocks allowed.
        min: usize,
        /// The most blocks allowed.
        max: Option<usize>,
    },
}

/// A test of a known, non-null value.
pub type Check = Arc<dyn Fn(&Value) -> Result<()> + Send + Sync>;

/// Maps a value to what it means; null if it has no meaning.
type Canonical = Arc<dyn Fn(&Value) -> Value + Send + Sync>;

/// An attribute or block with its rules. `#[derive(Model)]` documents each rule.
#[derive(Clone)]
#[non_exhaustive]
pub struct Field {
    /// The name in HCL and state.
    pub name: &'static str,
    /// Markdown for the docs.
    pub description: &'static str,
    /// The type on the wire.
    pub ty: Type,
    /// Who gives the value.
    pub presence: Presence,
    /// How it is written.
    pub syntax: Syntax,
    /// Hidden in the CLI's output, and masked.
    pub sensitive: bool,
    /// Masked in logs and diagnostics.
    pub mask: bool,
    /// Given to create and update, and null in plans and state.
    pub write_only: bool,
    /// A change replaces the resource.
    pub replace: bool,
    /// A computed value that updates leave alone.
    pub stable: bool,
    /// Identifies its object within a list or set.
    pub key: bool,
    /// Null and zero stay different in legacy mode.
    pub exact: bool,
    /// Null, `""` and an empty collection mean the same.
    pub empty_is_null: bool,
    /// Sentences for the docs, on what its checks allow.
    pub constraints: Vec<String>,
    /// The value when the configuration has none.
    pub default: Option<Value>,
    /// The environment variable behind a provider argument.
    pub env: Option<&'static str>,
    /// The arguments that silence `env` when the block sets one of them. Each is the name of a
    /// field of the same object, or a dotted path from there.
    pub env_unless: &'static [&'static str],
    /// What to use instead.
    pub deprecated: Option<&'static str>,
    /// The only texts allowed, unless this is empty.
    pub choices: &'static [&'static str],
    /// Its place in the service's JSON.
    pub api: ApiField,
    pub(crate) canonical: Option<Canonical>,
    pub(crate) checks: Vec<Check>,
    pub(crate) element_checks: Vec<Check>,
    pub(crate) recursion: Option<Recursion>,
}

/// The type of a field that leads back to its own model, before it is unrolled.
#[derive(Clone, Copy)]
pub(crate) struct Recursion {
    pub ty: fn() -> Type,
    /// The field exists wherever fewer recursive fields than this lie above it.
    pub depth: usize,
}

/// A list, set or map, whose elements `#[tf(each = ...)]` can test.
#[diagnostic::on_unimplemented(
    message = "`each` is for lists, sets and maps, and `{Self}` is none",
    note = "write `check` to test a single value"
)]
pub trait Collection {
    /// The type of its elements.
    type Element: Attribute;
}

impl<T: Attribute> Collection for Vec<T> {
    type Element = T;
}

impl<T: Attribute> Collection for Set<T> {
    type Element = T;
}

impl<T: Attribute> Collection for BTreeSet<T> {
    type Element = T;
}

impl<T: Attribute> Collection for BTreeMap<String, T> {
    type Element = T;
}

impl Field {
    /// Whether this is written as a block.
    pub fn is_block(&self) -> bool {
        matches!(self.syntax, Syntax::Block { .. })
    }

    /// Whether this is one block at most, which state holds in a list or set.
    pub fn is_lone_block(&self) -> bool {
        matches!(self.syntax, Syntax::Block { max: Some(1), .. })
            && !matches!(self.ty, Type::Object(_))
    }

    /// Whether a change to this field, or to something in it, can force replacement.
    pub fn can_force_replacement(&self) -> bool {
        let holds_one = self.ty.nested().is_some_and(|schema| schema.has_replace_field);
        self.presence != Presence::Computed && (self.replace || holds_one)
    }

    /// Whether the objects in this field have a `concealed` one at any depth.
    pub(crate) fn holds_concealed(&self) -> bool {
        self.ty.nested().is_some_and(|schema| schema.has_concealed_field)
    }

    /// Runs this field's checks on a known value.
    pub fn check(&self, value: &Value) -> Result<()> {
        self.checks.iter().try_for_each(|check| check(value))
    }

    /// Whether `value` makes a choice. Null, `false`, blank text, no blocks and whatever is
    /// canonically one of these make none. An unknown value may, so it counts.
    pub fn is_set(&self, value: &Value) -> bool {
        let says_nothing = |value: &Value| match value {
            Value::Bool(flag) => !flag,
            Value::String(text) => text.trim().is_empty(),
            Value::List(elements) => elements.is_empty(),
            _ => false,
        };
        let meaning = self.canonical.as_ref().map(|canonical| canonical(value));
        !value.is_null() && !says_nothing(value) && !meaning.as_ref().is_some_and(says_nothing)
    }

    /// What the field holds when the configuration leaves it out.
    pub fn absent(&self) -> Value {
        match self.ty {
            Type::List(_) | Type::Set(_) if self.is_block() => Value::List(Vec::new()),
            _ => Value::Null,
        }
    }
}

/// Builds a [`Field`] whose known, non-null values decode to `T`.
pub struct FieldBuilder<T> {
    /// The field so far.
    pub field: Field,
    decode: fn(&Value) -> Result<T>,
    encode: fn(&T) -> Value,
}

impl FieldBuilder<()> {
    /// An attribute held in an `A`.
    pub fn attribute<A: Attribute>(name: &'static str) -> FieldBuilder<A::Plain> {
        let mut builder = FieldBuilder::new(name, A::ty(), A::Plain::decode, A::Plain::encode);
        builder.field.presence = A::PRESENCE;
        builder.field.sensitive = A::SENSITIVE;
        builder.field.choices = A::Plain::CHOICES;
        builder.field.api.codec = A::Plain::CODEC;
        if let Some(meaning) = A::Plain::MEANING {
            builder.field.canonical = Some(Arc::new(meaning));
        }
        if builder.field.ty.nested().is_none() {
            // Catches a fraction in an integer or a null in a list before apply does.
            builder.field.checks.push(Arc::new(|value| A::decode(value).map(drop)));
        }
        builder
    }

    /// Blocks held in a `B`.
    pub fn block<B: Block>(name: &'static str) -> FieldBuilder<B::Plain> {
        Self::block_of::<B>(name, B::ty())
    }

    /// Blocks that lead back to their own model, at most `depth` times.
    pub fn recursive_block<B: Block>(name: &'static str, depth: usize) -> FieldBuilder<B::Plain> {
        // The type is a placeholder until the schema is unrolled.
        let mut builder = Self::block_of::<B>(name, Type::Bool);
        builder.field.recursion = Some(Recursion { ty: B::ty, depth });
        builder
    }

    fn block_of<B: Block>(name: &'static str, ty: Type) -> FieldBuilder<B::Plain> {
        let mut builder = FieldBuilder::new(name, ty, B::decode_plain, B::encode_plain);
        builder.field.presence = match B::MIN {
            _ if B::COMPUTED => Presence::OptionalComputed,
            0 => Presence::Optional,
            _ => Presence::Required,
        };
        builder.field.stable = B::COMPUTED;
        builder.field.syntax = Syntax::Block { min: B::MIN, max: B::MAX };
        builder
    }

    /// A block that state holds as an object rather than a list.
    pub fn single_block<B: SingleBlock>(name: &'static str) -> FieldBuilder<B::Plain>
    where
        B::Plain: Model,
    {
        let mut builder = Self::attribute::<B>(name);
        let min = usize::from(B::PRESENCE == Presence::Required);
        builder.field.syntax = Syntax::Block { min, max: Some(1) };
        builder
    }
}

impl<T: 'static> FieldBuilder<T> {
    fn new(
        name: &'static str,
        ty: Type,
        decode: fn(&Value) -> Result<T>,
        encode: fn(&T) -> Value,
    ) -> Self {
        let field = Field {
            name,
            description: "",
            ty,
            presence: Presence::Required,
            syntax: Syntax::Attribute,
            sensitive: false,
            mask: false,
            write_only: false,
            replace: false,
            stable: false,
            key: false,
            exact: false,
            empty_is_null: false,
            constraints: Vec::new(),
            default: None,
            env: None,
            env_unless: &[],
            deprecated: None,
            choices: &[],
            api: ApiField::named(name),
            canonical: None,
            checks: Vec::new(),
            element_checks: Vec::new(),
            recursion: None,
        };
        Self { field, decode, encode }
    }

    /// Sets the value for an omitted attribute.
    #[must_use]
    pub fn default(mut self, value: T) -> Self {
        self.field.default = Some((self.encode)(&value));
        // The CLI accepts a planned value for an omitted attribute only if it is computed.
        self.field.presence = Presence::OptionalComputed;
        self
    }

    /// Adds a test that configured values must pass once they are known.
    #[must_use]
    pub fn check(mut self, check: impl Fn(&T) -> Result<()> + Send + Sync + 'static) -> Self {
        let decode = self.decode;
        self.field.checks.push(Arc::new(move |value| check(&decode(value)?)));
        self
    }

    /// Adds a test that each element must pass once it is known, even if others are not.
    #[must_use]
    pub fn each(mut self, check: impl Fn(&T::Element) -> Result<()> + Send + Sync + 'static) -> Self
    where
        T: Collection,
    {
        self.field.element_checks.push(Arc::new(move |value| check(&T::Element::decode(value)?)));
        self
    }

    /// Makes two values equivalent when `canonical` maps them to the same non-null result.
    #[must_use]
    pub fn canonical<C: Attribute>(
        mut self,
        canonical: impl Fn(&T) -> C + Send + Sync + 'static,
    ) -> Self {
        let decode = self.decode;
        self.field.canonical = Some(Arc::new(move |value| {
            decode(value).map_or(Value::Null, |plain| canonical(&plain).encode())
        }));
        self
    }

    /// Requires at least `count` blocks.
    #[must_use]
    pub fn min(mut self, count: usize) -> Self {
        if let Syntax::Block { min, .. } = &mut self.field.syntax {
            *min = count;
        }
        self
    }

    /// Allows at most `count` blocks.
    #[must_use]
    pub fn max(mut self, count: usize) -> Self {
        if let Syntax::Block { max, .. } = &mut self.field.syntax {
            *max = Some(count);
        }
        self
    }

    /// Makes state hold the blocks in a set rather than a list.
    #[must_use]
    pub fn set(mut self) -> Self {
        if let Type::List(element) = self.field.ty {
            self.field.ty = Type::Set(element);
        }
        self
    }
}
