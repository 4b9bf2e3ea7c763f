//! A resource's read, plan and apply, with what the life cycle adds around the provider's code.

use std::time::Duration;

use interlock_core::plan::{self, Planned};
use serde::{Deserialize, Serialize};
use tokio_util::sync::CancellationToken;

use super::configure::Configured;
use super::resources::AnyResource;
use crate::lifecycle::{IMPORTING, Intent, STAMP, UNFINISHED};
use crate::wait::Interruption;
use crate::{Cx, Error, Result, Value, Warning};

/// Private state from a plan to the call that follows it.
const PLANNED: &str = "planned";
/// SIGTERM reaches a provider a moment before the CLI's own request to stop.
const HALT_LAG: Duration = Duration::from_secs(2);

#[derive(Deserialize, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
enum PlannedAction {
    /// The object keeps its name. If the CLI now plans a create, that is its replacement.
    Keep,
    /// The update is the rest of an interrupted create.
    Finish,
}

impl<P> dyn AnyResource<P> {
    pub async fn refresh(&self, state: Value, provider: &Configured<P>, cx: &Cx) -> Result<Value> {
        if state.is_null() {
            return Ok(state);
        }
        let prior = self.unredacted(&state);
        let refreshed = if provider.skips_refresh(cx) {
            state
        } else {
            let found = self.read(&prior, provider.get()?, cx).await?;
            self.redacted(self.normalize(&prior, found, cx), &state)
        };
        cx.remove_private(IMPORTING)?;
        match self.name(&prior) {
            Some(name) if refreshed.is_null() => cx.run().names.note_dropped(&name),
            Some(name) => cx.run().names.note_held(&name, cx.private(STAMP)),
            None => {}
        }
        Ok(refreshed)
    }

    /// A null `config` is a destroy.
    pub async fn plan_change(
        &self,
        prior: &Value,
        config: Value,
        provider: &Configured<P>,
        cx: &Cx,
    ) -> Result<Planned> {
        let names = &cx.run().names;
        let earlier = cx.private::<PlannedAction>(PLANNED);
        cx.remove_private(PLANNED)?;
        let draft = self.draft(prior, config);
        let old_name = self.name(&draft.prior);
        let new_name = self.name(&draft.planned.value);
        if draft.config.is_null() {
            if let Some(name) = &old_name {
                names.plan(name, Intent::Release)?;
            }
            if let Configured::Ready(provider) = provider {
                self.plan_destroy(draft.prior, provider, cx)?;
            }
            return Ok(draft.planned);
        }
        if prior.is_null()
            && let Some(name) = &new_name
        {
            if earlier.is_some() {
                names.withdraw(name);
            }
            names.plan(name, Intent::Create)?;
            // The delete of a tainted object gets this plan's private state, and not its own.
            if !cx.has_private(STAMP)
                && let Some(stamp) = names.stamp(name)
            {
                cx.set_private(STAMP, &stamp)?;
            }
        }
        let unfinished = if cx.has_private(UNFINISHED) { Some(draft.config.clone()) } else { None };
        let provider = if provider.is_waiting() { None } else { Some(provider.get()?) };
        let mut planned = self.refine(draft, provider, cx).await?;
        let stays = planned.replace.is_empty();
        match (old_name, new_name) {
            (Some(old), Some(new)) if old == new => {
                names.plan(&old, Intent::Keep)?;
                let mut action = PlannedAction::Keep;
                if stays && let Some(config) = unfinished {
                    planned.value =
                        plan::plan(self.shape().ty(), &Value::Null, &config, self.mode()).value;
                    action = PlannedAction::Finish;
                }
                cx.set_private(PLANNED, &action)?;
            }
            // An update whose new name is not known yet is assumed to keep the name.
            (Some(old), None) if stays => names.plan(&old, Intent::Keep)?,
            (Some(old), new) => {
                names.plan(&old, Intent::Release)?;
                // The new name of a replacement comes with the CLI's second call.
                if stays && let Some(new) = new {
                    names.plan(&new, Intent::Create)?;
                }
            }
            (None, _) => {}
        }
        planned.value = self.redacted(planned.value, prior);
        Ok(planned)
    }

    /// `halt` is cancelled once the CLI says that it is stopping.
    pub async fn apply_change(
        &self,
        (prior, planned): (&Value, &Value),
        provider: &P,
        halt: &CancellationToken,
        cx: &Cx,
    ) -> Result<Value> {
        cx.run().names.note_apply();
        let finishes = cx.private(PLANNED) == Some(PlannedAction::Finish);
        cx.remove_private(PLANNED)?;
        if prior.is_null() {
            cx.remove_private(UNFINISHED)?;
        }
        let before = if finishes { &Value::Null } else { prior };
        let error = match self.apply(before, planned, provider, cx).await {
            Ok(applied) => {
                self.report_unknowns(&applied, cx);
                cx.remove_private(UNFINISHED)?;
                return Ok(applied);
            }
            Err(error) => error,
        };
        if !prior.is_null() {
            return Err(error);
        }
        // After a failed create the CLI taints the object, and the next apply rebuilds it. So an
        // interrupted create is reported as a success. That is safe only while the CLI is
        // stopping, since nothing that depends on the object starts then.
        let Some(checkpoint) = resumable(&error, cx) else {
            return Err(error);
        };
        if tokio::time::timeout(HALT_LAG, halt.cancelled()).await.is_err() {
            return Err(error);
        }
        cx.set_private(UNFINISHED, &true)?;
        let object = self.name(planned).map_or("The object".into(), |name| name.to_string());
        cx.warn(
            Warning::new("Interrupted before it finished")
                .hint(format!("{object} is in state, and the next apply finishes it.")),
        );
        Ok(checkpoint)
    }

    /// Reports each value that the apply left unknown. The object still reaches state, with nulls.
    fn report_unknowns(&self, applied: &Value, cx: &Cx) {
        self.shape().ty().visit(applied, &mut |field, value| {
            if *value == Value::Unknown {
                let summary = format!("Provider bug: the apply gave `{}` no value", field.name);
                cx.error(Error::new(summary).hint(
                    "A create or update must set every computed attribute, to `Computed::Null` if \
                     there is no value. The object is in state.",
                ));
            }
        });
    }
}

/// The checkpoint of a create that has a stamp and that nothing but Ctrl-C has ended.
fn resumable(error: &Error, cx: &Cx) -> Option<Value> {
    if error.find() != Some(&Interruption::Stopped) {
        return None;
    }
    cx.notes(|notes| {
        if notes.is_resumable && notes.errors.is_empty() { notes.checkpoint.clone() } else { None }
    })
}
