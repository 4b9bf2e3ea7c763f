//! Telling a wrong address from a service that is restarting.

use std::time::Duration;

use parking_lot::Mutex;
use tokio::time::Instant;

/// Whether a service has ever answered, shared by all of a client's calls. One that has not is
/// retried only briefly, since its address is probably wrong.
pub struct FirstContact {
    retry_limit: Duration,
    stage: Mutex<Stage>,
}

enum Stage {
    Untried,
    FailingSince(Instant),
    Made,
}

impl FirstContact {
    /// `retry_limit` runs from the first failure.
    pub fn new(retry_limit: Duration) -> Self {
        Self { retry_limit, stage: Mutex::new(Stage::Untried) }
    }

    /// Notes a reply of any kind.
    pub fn answered(&self) {
        *self.stage.lock() = Stage::Made;
    }

    /// Notes a failure without a reply, and says whether another attempt is worth making.
    pub fn may_come_back(&self) -> bool {
        let mut stage = self.stage.lock();
        match *stage {
            Stage::Made => true,
            Stage::FailingSince(since) => since.elapsed() < self.retry_limit,
            Stage::Untried => {
                *stage = Stage::FailingSince(Instant::now());
                true
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_retry_limit_applies_only_to_a_service_that_never_answered() {
        let contact = FirstContact::new(Duration::ZERO);
        assert!(contact.may_come_back());
        assert!(!contact.may_come_back());
        contact.answered();
        assert!(contact.may_come_back());
    }
}
