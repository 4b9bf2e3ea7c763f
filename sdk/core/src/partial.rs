//! A model reused with everything optional.

use std::marker::PhantomData;

use crate::{Attr, Maybe, Model, Result, Schema, Value, bail};

/// The fields of `M` with nothing required at any depth, as in a template that overrides some of
/// them. Defaults still apply.
pub struct Partial<M> {
    value: Value,
    model: PhantomData<fn() -> M>,
}

impl<M> Partial<M> {
    /// One value, which is null if it was left out.
    pub fn get<T>(&self, attr: Attr<M, T>) -> Maybe<T> {
        attr.read(&self.value)
    }
}

impl<M> Clone for Partial<M> {
    fn clone(&self) -> Self {
        Self { value: self.value.clone(), model: PhantomData }
    }
}

impl<M: Model> Model for Partial<M> {
    fn schema() -> Schema {
        M::schema().all_optional()
    }

    fn from_object(object: &Value) -> Result<Self> {
        if !object.is_known() {
            bail!("a part of it is not known until apply");
        }
        Ok(Self { value: object.clone(), model: PhantomData })
    }

    fn to_object(&self) -> Value {
        self.value.clone()
    }
}
