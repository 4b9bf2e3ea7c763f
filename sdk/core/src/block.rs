//! How Rust types map to nested blocks.

use crate::{Attribute, Coder, Computed, Maybe, Model, Result, Set, Step, Type, Value, bail};

/// A type that a `#[tf(block)]` field can have.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot hold blocks",
    note = "for a `#[derive(Model)]` struct M, write M (exactly one), Option<M> (at most one), Vec<M> or Set<M>"
)]
pub trait Block: Sized + 'static {
    /// What checks and handles see: the model, or the collection of them.
    type Plain: 'static;
    /// The fewest blocks allowed.
    const MIN: usize = 0;
    /// The most blocks allowed.
    const MAX: Option<usize> = None;

    /// Whether the provider gives the blocks when the configuration has none.
    const COMPUTED: bool = false;

    /// See [`Attribute::CODER`].
    #[doc(hidden)]
    const CODER: Coder<Self, Self::Plain> = Coder::block::<Self>();

    /// The list or set type.
    fn ty() -> Type;
    /// Reads the field. SDKv2 state may hold null for no blocks.
    fn decode(value: &Value) -> Result<Self>;
    /// Writes the field.
    fn encode(&self) -> Value;
    /// Reads the blocks when there are some.
    fn decode_plain(value: &Value) -> Result<Self::Plain>;
    /// Writes the blocks.
    fn encode_plain(plain: &Self::Plain) -> Value;
}

/// A type that a `#[tf(block(single))]` field can have.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot hold a single block",
    note = "for a `#[derive(Model)]` struct M, write M or Option<M>"
)]
pub trait SingleBlock: Attribute {}
#[diagnostic::do_not_recommend]
impl<M: Model> SingleBlock for M {}
impl<M: Model> SingleBlock for Option<M> {}
impl<M: Model> SingleBlock for Maybe<M> {}

#[diagnostic::do_not_recommend]
impl<M: Model> Block for M {
    type Plain = M;
    const MIN: usize = 1;
    const MAX: Option<usize> = Some(1);

    fn ty() -> Type {
        <Vec<M> as Attribute>::ty()
    }

    fn decode(value: &Value) -> Result<Self> {
        let [block] = value.elements() else { bail!("expected exactly one block") };
        <M as Attribute>::decode(block).map_err(|error| error.within(Step::Index(0)))
    }

    fn encode(&self) -> Value {
        Value::List(vec![self.to_object()])
    }

    fn decode_plain(value: &Value) -> Result<M> {
        <M as Block>::decode(value)
    }

    fn encode_plain(plain: &M) -> Value {
        Block::encode(plain)
    }
}

/// Implements [`Block`] for a wrapper that takes all but `decode` and `encode` from `$inner`.
macro_rules! wrapper {
    ($inner:ty) => {
        type Plain = <$inner as Block>::Plain;
        const MAX: Option<usize> = <$inner as Block>::MAX;

        fn ty() -> Type {
            <$inner as Block>::ty()
        }

        fn decode_plain(value: &Value) -> Result<Self::Plain> {
            <$inner as Block>::decode_plain(value)
        }

        fn encode_plain(plain: &Self::Plain) -> Value {
            <$inner as Block>::encode_plain(plain)
        }
    };
}

fn has_no_blocks(value: &Value) -> bool {
    value.elements().is_empty() && *value != Value::Unknown
}

impl<M: Model> Block for Option<M> {
    wrapper!(M);

    fn decode(value: &Value) -> Result<Self> {
        if has_no_blocks(value) { Ok(None) } else { <M as Block>::decode(value).map(Some) }
    }

    fn encode(&self) -> Value {
        Value::List(self.iter().map(M::to_object).collect())
    }
}

macro_rules! three_way {
    ($($rust:ident => $computed:literal),*) => {$(
        impl<B: Block> Block for $rust<B> {
            wrapper!(B);
            const COMPUTED: bool = $computed;

            fn decode(value: &Value) -> Result<Self> {
                if has_no_blocks(value) {
                    return Ok(Self::Null);
                }
                Ok(Maybe::decode_with(value, B::decode)?.known().map_or(Self::Unknown, Self::Known))
            }

            fn encode(&self) -> Value {
                match self {
                    Self::Unknown => Value::Unknown,
                    Self::Null => Value::List(Vec::new()),
                    Self::Known(blocks) => blocks.encode(),
                }
            }
        }
    )*};
}
three_way!(Maybe => false, Computed => true);

macro_rules! collection {
    ($($rust:ident),*) => {$(
        impl<M: Model> Block for $rust<M> {
            type Plain = Self;

            fn ty() -> Type {
                <Self as Attribute>::ty()
            }

            fn decode(value: &Value) -> Result<Self> {
                if value.is_null() { Ok(Self::default()) } else { Attribute::decode(value) }
            }

            fn encode(&self) -> Value {
                Attribute::encode(self)
            }

            fn decode_plain(value: &Value) -> Result<Self> {
                Block::decode(value)
            }

            fn encode_plain(plain: &Self) -> Value {
                Attribute::encode(plain)
            }
        }
    )*};
}
collection!(Vec, Set);
