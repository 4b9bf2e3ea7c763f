//! From the `provider` block and the environment to a provider.

use std::sync::Arc;

use interlock_core::plan::fill_defaults;

use super::catalog::Shape;
use crate::cx::Abandon;
use crate::resource::DEFAULT_TIMEOUT;
use crate::schema::Type;
use crate::{Cx, Error, Model, Path, Provider, Result, Step, Value, Warning};

/// How far the provider is configured.
pub enum Configured<P> {
    Not,
    /// An argument that the provider cannot do without is unknown until apply.
    Waiting(Path),
    Ready(Arc<P>),
}

impl<P> Configured<P> {
    pub fn get(&self) -> Result<&P> {
        match self {
            Self::Ready(provider) => Ok(provider),
            Self::Not => Err(Error::new("The provider has not been configured")),
            Self::Waiting(argument) => {
                Err(Error::new(format!("The provider's `{argument}` is not known until apply"))
                    .hint("Apply what it depends on first, with -target."))
            }
        }
    }

    /// Warns if the provider is waiting, since a plan on unrefreshed state can miss drift.
    pub fn skips_refresh(&self, cx: &Cx) -> bool {
        if let Self::Waiting(argument) = self {
            cx.warn(Warning::new(format!(
                "Not refreshed: the provider's `{argument}` is not known until apply"
            )));
        }
        self.is_waiting()
    }

    pub fn is_waiting(&self) -> bool {
        matches!(self, Self::Waiting(_))
    }
}

pub async fn configure<P: Provider>(
    shape: &Shape,
    mut config: Value,
    cx: Cx,
) -> Result<Configured<P>> {
    fill_from_env(shape.ty(), &mut config, &Path::root(), &cx);
    cx.masker().add_fields(shape.ty(), &config);
    // Validation has already seen the arguments, but not the variables.
    for error in interlock_core::validate(shape.ty(), &config).errors {
        cx.error(match cx.variable_behind(error.path().clone()) {
            Some(variable) => error.hint(format!("The value comes from {variable}.")),
            None => error,
        });
    }
    if cx.notes(|notes| !notes.errors.is_empty()) {
        return Ok(Configured::Not);
    }
    fill_defaults(shape.ty(), &mut config);
    let config = match P::Config::from_object(&config) {
        Err(error) if !config.at(error.path()).is_known() => {
            return Ok(Configured::Waiting(error.path().clone()));
        }
        decoded => decoded?,
    };
    let build = async |cx| P::configure(config, &cx).await;
    let provider = cx.supervise(Some(DEFAULT_TIMEOUT), Abandon::AnyTime, build).await?;
    Ok(Configured::Ready(Arc::new(provider)))
}

/// Variables inside a block count only if the block is there.
fn fill_from_env(ty: &Type, value: &mut Value, at: &Path, cx: &Cx) {
    match (ty, value) {
        (Type::Object(schema), Value::Map(members)) => {
            for field in &schema.fields {
                let Some(member) = members.get_mut(field.name) else { continue };
                let at = at.join(Step::Attribute(field.name));
                match field.env.filter(|_| member.is_null()) {
                    Some(variable) => *member = read_variable(variable, &field.ty, at, cx),
                    None => fill_from_env(&field.ty, member, &at, cx),
                }
            }
        }
        (Type::List(element), Value::List(blocks)) => {
            for (index, block) in blocks.iter_mut().enumerate() {
                fill_from_env(element, block, &at.join(Step::Index(index)), cx);
            }
        }
        _ => {}
    }
}

fn read_variable(variable: &'static str, ty: &Type, at: Path, cx: &Cx) -> Value {
    let Some(raw) = std::env::var_os(variable).filter(|raw| !raw.is_empty()) else {
        return Value::Null;
    };
    let value = raw.to_str().ok_or("UTF-8 text").and_then(|text| match ty {
        Type::Bool => match text.trim().to_ascii_lowercase().as_str() {
            "true" | "t" | "1" => Ok(Value::Bool(true)),
            "false" | "f" | "0" => Ok(Value::Bool(false)),
            _ => Err("true or false"),
        },
        Type::Number => text.trim().parse().map(Value::Number).map_err(|_| "a number"),
        _ => Ok(text.into()),
    });
    match value {
        Ok(_) => cx.notes(|notes| notes.from_env.push((at, variable))),
        Err(wanted) => cx.warn(Warning::new(format!("{variable} is ignored: set it to {wanted}"))),
    }
    value.unwrap_or_default()
}
