//! Seeded faults. The service's side asks about each call, and the driver sets the odds.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use fastrand::Rng;
use interlock_sim::{Fault, Reply, Request};
use parking_lot::Mutex;

use super::tally::Tally;

/// For this long before an HTTP service goes down, it does its writes and answers none.
const ONSET: Duration = Duration::from_millis(300);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Trouble {
    Throttled,
    ServerError,
    /// The connection closes before the service has heard the request.
    Dropped,
    /// The service does the work, and the answer never arrives.
    LostReply,
    /// The service goes down with writes done and unanswered, for the rest of the run.
    Outage,
}

impl Trouble {
    const PASSING: [Self; 4] = [Self::Throttled, Self::ServerError, Self::Dropped, Self::LostReply];
    pub const ALL: [Self; 5] =
        [Self::Throttled, Self::ServerError, Self::Dropped, Self::LostReply, Self::Outage];

    pub fn name(self) -> &'static str {
        match self {
            Self::Throttled => "throttled",
            Self::ServerError => "server errors",
            Self::Dropped => "dropped",
            Self::LostReply => "lost replies",
            Self::Outage => "outages",
        }
    }
}

/// How much a call matters, which is also how likely it is to be hit.
#[derive(Clone, Copy, PartialEq)]
pub enum Call {
    /// One of the many messages of a transaction.
    Message = 2,
    Read = 4,
    Write = 8,
    /// The end of a transaction.
    Commit = 16,
}

impl Call {
    /// About how many changes it carries.
    fn writes(self) -> usize {
        match self {
            Self::Message | Self::Read => 0,
            Self::Write => 1,
            Self::Commit => 6,
        }
    }
}

pub enum Verdict {
    Pass,
    Spoil(Trouble),
    /// The write is done, and the outage takes its reply.
    Unanswered,
    Down,
}

#[derive(Clone, Copy, Default)]
pub struct Forecast {
    /// The share of reads that are spoilt.
    pub percent: u32,
    /// How many writes come before an outage.
    pub outage_after: Option<usize>,
}

/// Clones are the same weather.
#[derive(Clone)]
pub struct Weather(Arc<Mutex<State>>);

struct State {
    rng: Rng,
    forecast: Forecast,
    outage_began: Option<Instant>,
    onset: Duration,
    calls: usize,
    fired: BTreeMap<Trouble, usize>,
}

impl State {
    fn is_down(&self) -> bool {
        self.outage_began.is_some_and(|began| began.elapsed() >= self.onset)
    }

    fn fire(&mut self, trouble: Trouble) {
        *self.fired.entry(trouble).or_default() += 1;
    }
}

impl Weather {
    /// Calm at first.
    pub fn new(rng: Rng) -> Self {
        let (forecast, outage_began, onset, calls, fired) = Default::default();
        Self(Arc::new(Mutex::new(State { rng, forecast, outage_began, onset, calls, fired })))
    }

    /// Also ends an outage.
    pub fn set(&self, forecast: Forecast) {
        let mut state = self.0.lock();
        (state.forecast, state.outage_began) = (forecast, None);
    }

    pub fn outage_began(&self) -> Option<Instant> {
        self.0.lock().outage_began
    }

    pub fn is_down(&self) -> bool {
        self.0.lock().is_down()
    }

    pub fn add_to(&self, tally: &mut Tally) {
        let state = self.0.lock();
        tally.calls += state.calls;
        for (trouble, count) in &state.fired {
            *tally.faults.entry(*trouble).or_default() += count;
        }
    }

    pub fn judge(&self, call: Call) -> Verdict {
        let state = &mut *self.0.lock();
        state.calls += 1;
        if state.is_down() {
            return Verdict::Down;
        }
        match state.forecast.outage_after.as_mut().filter(|_| call.writes() > 0) {
            Some(0) => {
                if state.outage_began.is_none() {
                    state.outage_began = Some(Instant::now());
                    state.fire(Trouble::Outage);
                }
                state.fire(Trouble::LostReply);
                return Verdict::Unanswered;
            }
            Some(left) => *left = left.saturating_sub(call.writes()),
            None => {}
        }
        if state.rng.u32(..100 * Call::Read as u32) >= state.forecast.percent * call as u32 {
            return Verdict::Pass;
        }
        let trouble = Trouble::PASSING[state.rng.usize(..Trouble::PASSING.len())];
        state.fire(trouble);
        Verdict::Spoil(trouble)
    }

    /// A rule for `Server::spoil`. Paths that hold one of `sign_ins` change no object.
    pub fn over_http(
        &self,
        sign_ins: &'static [&'static str],
    ) -> impl FnMut(&Request) -> Fault + Send + 'static {
        self.0.lock().onset = ONSET;
        let (weather, mut rng) = (self.clone(), self.0.lock().rng.fork());
        move |request| {
            let only_reads = request.method == "GET"
                || request.parameter("dryRun").is_some()
                || sign_ins.iter().any(|part| request.path.contains(part));
            let page = |status| Reply::html(status, "<h1>Something went wrong</h1>");
            match weather.judge(if only_reads { Call::Read } else { Call::Write }) {
                Verdict::Pass => Fault::Pass,
                Verdict::Unanswered => Fault::StallReply,
                // The long pause makes a provider give up at once, as it would after a minute.
                Verdict::Down => Fault::Reply(page(503).header("Retry-After", "3600")),
                Verdict::Spoil(Trouble::Throttled) if rng.u8(..4) == 0 => {
                    Fault::Reply(page(429).header("Retry-After", "1"))
                }
                Verdict::Spoil(Trouble::Throttled) => Fault::Reply(page(429)),
                Verdict::Spoil(Trouble::ServerError) => {
                    Fault::Reply(page([500, 502, 503][rng.usize(..3)]))
                }
                Verdict::Spoil(Trouble::Dropped) => Fault::Disconnect,
                Verdict::Spoil(_) if rng.bool() => Fault::ReplaceReply(page(504)),
                Verdict::Spoil(_) => Fault::LoseReply,
            }
        }
    }
}
