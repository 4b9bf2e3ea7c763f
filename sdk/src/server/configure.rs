//! From the `provider` block and the environment to a provider.

use std::sync::Arc;

use interlock_core::plan::fill_defaults;

use super::catalog::Shape;
use super::variables;
use crate::cx::{Abandon, Run};
use crate::leftovers::Sightings;
use crate::owner::{Caller, Ownership};
use crate::resource::DEFAULT_TIMEOUT;
use crate::schema::Schema;
use crate::{Cx, Error, Model, Path, Provider, Result, Value, Warning, user_path};

const OWNER_VARIABLE: &str = "INTERLOCK_OWNER";

// The arguments that every provider has.
#[derive(Model)]
struct Common {
    /// A name for this Terraform state, which no other may use. Objects are stamped with its hash,
    /// so that a killed run can be resumed. By default it follows from where the state is kept.
    #[tf(env = "INTERLOCK_OWNER", check = crate::check::not_blank)]
    owner: Option<String>,
}

/// The `provider` block. A provider's own `owner` argument keeps its meaning.
pub fn settings<P: Provider>() -> Schema {
    let own = P::Config::schema();
    if has_own_owner::<P>() { own } else { own.with_part(Common::schema()) }
}

fn has_own_owner<P: Provider>() -> bool {
    P::Config::schema().field("owner").is_some()
}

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
    caller: Caller,
    cx: Cx,
) -> Result<Configured<P>> {
    variables::fill(shape.ty(), &mut config, &Path::root(), &cx)?;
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
    let owner = if has_own_owner::<P>() {
        std::env::var(OWNER_VARIABLE).ok().filter(|name| !name.trim().is_empty())
    } else if config.get("owner").is_known() {
        Common::from_object(&config)?.owner
    } else {
        return Ok(Configured::Waiting(Common::ATTR.owner.path()));
    };
    cx.begin_run(Run {
        ownership: Ownership::new(caller, owner.as_deref()),
        sightings: Sightings::new(P::TYPE_NAME),
        ..Run::default()
    });
    let settings = match P::Config::from_object(&config) {
        Err(error) if !config.at(error.path()).is_known() => {
            return Ok(Configured::Waiting(error.path().clone()));
        }
        decoded => decoded?,
    };
    let build = async |cx| P::configure(settings, &cx).await;
    let built = cx.supervise(Some(DEFAULT_TIMEOUT), Abandon::AnyTime, build).await;
    let provider = built.map_err(|error| without_quoting_content(error, &config))?;
    Ok(Configured::Ready(Arc::new(provider)))
}

/// The CLI prints the source of the argument that an error points at. If that may be a key, the
/// error names the argument instead.
fn without_quoting_content(error: Error, config: &Value) -> Error {
    if !config.at(error.path()).as_str().is_some_and(user_path::may_be_content) {
        return error;
    }
    let named =
        Error::new(error.summary()).context(format!("Invalid value for `{}`", error.path()));
    match error.detail() {
        detail if detail.is_empty() => named,
        detail => named.hint(detail),
    }
}
