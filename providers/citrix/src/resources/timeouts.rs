//! The `timeout` argument, which counts in minutes.

use std::time::Duration;

use interlock::{Error, Model, Operation, Result};

/// Long enough for a dormant site to wake.
pub const READ_MINUTES: f64 = 25.0;

/// The limits of a location, a zone or a connection.
#[derive(Clone, Model)]
pub struct Timeouts {
    /// For a create.
    #[tf(default = Timeouts::USUAL.create, check = check_minutes)]
    create: f64,
    /// For an update.
    #[tf(default = Timeouts::USUAL.update, check = check_minutes)]
    update: f64,
    /// For a delete.
    #[tf(default = Timeouts::USUAL.delete, check = check_minutes)]
    delete: f64,
}

impl Timeouts {
    const USUAL: Self = Self { create: 15.0, update: 10.0, delete: 10.0 };

    pub fn limit(given: Option<&Self>, operation: Operation) -> Option<Duration> {
        let limits = given.unwrap_or(&Self::USUAL);
        minutes(match operation {
            Operation::Create => limits.create,
            Operation::Update => limits.update,
            Operation::Delete => limits.delete,
            Operation::Read => READ_MINUTES,
        })
    }
}

pub fn minutes(count: f64) -> Option<Duration> {
    Duration::try_from_secs_f64(count * 60.0).ok().filter(|limit| !limit.is_zero())
}

pub fn check_minutes(count: &f64) -> Result<()> {
    match minutes(*count) {
        Some(_) => Ok(()),
        None => {
            Err(Error::new(format!("expected a positive number of minutes, but found {count}")))
        }
    }
}
