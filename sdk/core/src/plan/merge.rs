//! Lays a configuration over the prior state.

use super::{Mode, meaning, pairing};
use crate::{Field, Type, Value};

#[derive(Clone, Copy)]
pub struct Merge {
    pub mode: Mode,
    /// Whether the resource changes, so that computed values turn unknown.
    pub changing: bool,
    /// Whether a prior value may stand in for an equivalent configured one.
    pub keep_spelling: bool,
}

impl Merge {
    pub fn value(self, ty: &Type, prior: &Value, config: &Value) -> Value {
        match (ty, config) {
            _ if ty.nested().is_none() => config.clone(),
            (Type::Object(schema), Value::Map(_)) => schema.object(|field| {
                let prior = if prior.is_null() { None } else { Some(prior.get(field.name)) };
                self.field(field, prior, config.get(field.name))
            }),
            (Type::List(element) | Type::Set(element), Value::List(configs)) => {
                let priors = prior.elements();
                let pairs = pairing::pair(ty, configs, priors, self.mode);
                let planned =
                    configs.iter().zip(pairs).enumerate().map(|(index, (config, pair))| {
                        // The CLI checks a kept spelling against the prior element at the same
                        // position, so an element that moved takes the configured one.
                        let moved = matches!(ty, Type::List(_)) && pair != Some(index);
                        let keep_spelling =
                            self.keep_spelling && (!moved || self.mode == Mode::Legacy);
                        let prior = pair.map_or(&Value::Null, |pair| &priors[pair]);
                        Self { keep_spelling, ..self }.value(element, prior, config)
                    });
                ty.collect(planned.collect())
            }
            (Type::Map(element), Value::Map(configs)) => {
                let plan = |(key, config): (&String, &Value)| {
                    (key.clone(), self.value(element, prior.get(key), config))
                };
                Value::Map(configs.iter().map(plan).collect())
            }
            _ => config.clone(),
        }
    }

    /// `prior` is `None` when the object around the field is new.
    fn field(self, field: &Field, prior: Option<&Value>, config: &Value) -> Value {
        if field.write_only {
            return Value::Null;
        }
        let wanted = match &field.default {
            Some(default) if config.is_null() => default,
            _ => config,
        };
        // SDKv2 cannot tell `""` from an omitted value, and modules pass it for one.
        let is_blank =
            self.mode == Mode::Legacy && field.default.is_none() && wanted.as_str() == Some("");
        let is_omitted = wanted.is_null() || *wanted == field.absent() || is_blank;
        if field.presence.is_computed() && is_omitted {
            // Were a `replace` field to turn unknown, every update would replace the resource.
            let kept = !self.changing || field.stable || field.can_force_replacement();
            return match prior {
                Some(prior) if kept => prior.clone(),
                _ => Value::Unknown,
            };
        }
        let Some(prior) = prior else { return self.value(&field.ty, &Value::Null, wanted) };
        let planned = self.value(&field.ty, prior, wanted);
        // A null prior stands for the default in comparisons, but a strict plan must show it.
        // Nor may it have a value where the configuration has none.
        let has_both = !prior.is_null() && (!planned.is_null() || !field.empty_is_null);
        let allowed = self.keep_spelling && (has_both || self.mode == Mode::Legacy);
        if allowed && meaning::same(field, prior, &planned, self.mode) {
            prior.clone()
        } else {
            planned
        }
    }
}
