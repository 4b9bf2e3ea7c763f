//! What all of a client's requests do together: share a cap, and slow down after a 429.

use std::time::Duration;

use interlock::{Cx, Result};
use parking_lot::Mutex;
use tokio::sync::{Semaphore, SemaphorePermit};
use tokio::time::Instant;

pub struct Throttle {
    places: Semaphore,
    paused_until: Mutex<Instant>,
}

impl Throttle {
    pub fn new(max_in_flight: usize) -> Self {
        Self {
            places: Semaphore::new(max_in_flight.min(Semaphore::MAX_PERMITS)),
            paused_until: Mutex::new(Instant::now()),
        }
    }

    /// Waits for a place, and then for any slow-down to end.
    pub async fn admit(&self, cx: &Cx) -> Result<SemaphorePermit<'_>> {
        let place = cx.interruptible(self.places.acquire()).await??;
        loop {
            let left = self.paused_until.lock().saturating_duration_since(Instant::now());
            if left.is_zero() {
                return Ok(place);
            }
            // Spread out, or all would hit the limit again in one burst.
            cx.sleep(left + left.min(Duration::from_secs(4)).mul_f64(fastrand::f64() / 4.0))
                .await?;
        }
    }

    pub fn slow_down(&self, pause: Duration) {
        let mut until = self.paused_until.lock();
        *until = (*until).max(Instant::now() + pause);
    }
}
