//! The two ways for a provider to hold state that changes.

use once_cell::sync::OnceCell;
use parking_lot::Mutex;

use crate::Result;

/// A value that one call at a time may use. Access lasts for one closure, so it cannot be
/// held across an `await`, and a panic does not poison it.
///
/// ```
/// let count = interlock::Guarded::new(0);
/// count.with(|count| *count += 1);
/// assert_eq!(count.with(|count| *count), 1);
/// ```
#[derive(Default)]
pub struct Guarded<T>(Mutex<T>);

impl<T> Guarded<T> {
    /// Guards `value`.
    pub fn new(value: T) -> Self {
        Self(Mutex::new(value))
    }

    /// Runs `work` on the value. `work` must not use the same `Guarded` again.
    pub fn with<R>(&self, work: impl FnOnce(&mut T) -> R) -> R {
        work(&mut self.0.lock())
    }

    /// Like [`with`](Self::with), but `None` rather than a wait if another call is using the value.
    pub fn try_with<R>(&self, work: impl FnOnce(&mut T) -> R) -> Option<R> {
        self.0.try_lock().map(|mut value| work(&mut value))
    }
}

/// A value computed once, on first use. A failure is not kept, so the next use tries again.
///
/// ```
/// let port = interlock::Lazy::default();
/// assert_eq!(port.get(|| Ok("443".parse::<u16>()?)).unwrap(), &443);
/// assert!(port.is_computed());
/// ```
pub struct Lazy<T>(OnceCell<T>);

impl<T> Default for Lazy<T> {
    fn default() -> Self {
        Self(OnceCell::new())
    }
}

impl<T> Lazy<T> {
    /// Whether [`get`](Self::get) would return at once.
    pub fn is_computed(&self) -> bool {
        self.0.get().is_some()
    }

    /// The value. Calls that arrive while `compute` runs wait for it.
    pub fn get(&self, compute: impl FnOnce() -> Result<T>) -> Result<&T> {
        self.0.get_or_try_init(compute)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Error;

    #[test]
    fn lazy_keeps_the_first_success_and_no_failure() {
        let lazy = Lazy::default();
        assert!(lazy.get(|| Err(Error::new("not yet"))).is_err());
        assert_eq!(lazy.get(|| Ok(1)).unwrap(), &1);
        assert_eq!(lazy.get(|| Ok(2)).unwrap(), &1);
    }
}
