//! Keeps the user's spelling when a service returns its own.

use super::{Mode, meaning, pairing};
use crate::{Type, Value};

pub fn value(ty: &Type, old: &Value, new: Value, mode: Mode) -> Value {
    if *old == new || ty.nested().is_none() || matches!(old, Value::Null | Value::Unknown) {
        return new;
    }
    match (ty, new) {
        (Type::Object(schema), Value::Map(mut members)) => schema.object(|field| {
            let old = old.get(field.name);
            let new = members.remove(field.name).unwrap_or_default();
            // A null stands for the default in comparisons, but strict state must hold it.
            let may_stay_null = new.is_null() || (field.empty_is_null && field.default.is_none());
            let allowed = !old.is_null() || may_stay_null || mode == Mode::Legacy;
            if allowed && meaning::same(field, old, &new, mode) {
                old.clone()
            } else {
                value(&field.ty, old, new, mode)
            }
        }),
        (Type::List(element) | Type::Set(element), Value::List(news)) => {
            let mut olds = vec![&Value::Null; news.len()];
            let pairs = pairing::pair(ty, old.elements(), &news, mode);
            for (pair, old) in pairs.into_iter().zip(old.elements()) {
                if let Some(index) = pair {
                    olds[index] = old;
                }
            }
            let pairs = olds.into_iter().zip(news);
            ty.collect(pairs.map(|(old, new)| value(element, old, new, mode)).collect())
        }
        (Type::Map(element), Value::Map(news)) => {
            let respell = |(key, new): (String, Value)| {
                let new = value(element, old.get(&key), new, mode);
                (key, new)
            };
            Value::Map(news.into_iter().map(respell).collect())
        }
        (_, new) => new,
    }
}
