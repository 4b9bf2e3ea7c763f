//! What a provider's row is made of.

use std::num::NonZeroUsize;

use anyhow::Result;
use interlock_test::Cli;

use super::Backend;

/// The command that is timed.
#[derive(Clone, Copy, PartialEq)]
pub enum Work {
    /// A plan from empty state.
    Plan,
    /// A plan of objects that exist.
    NoChangePlan,
    /// An apply from empty state.
    Apply,
}

/// What `--shrink` divides sizes by.
#[derive(Clone, Copy)]
pub struct Scale(pub NonZeroUsize);

impl Scale {
    pub fn of(self, size: usize) -> usize {
        size.div_ceil(self.0.get())
    }
}

pub type Start = fn(Scale) -> Result<Box<dyn Backend>>;

/// One piece of work, measured for each contender.
pub struct Scenario {
    pub(super) title: &'static str,
    pub(super) work: Work,
    /// How many resources the configuration has, and so the floor too.
    pub(super) resources: usize,
    pub(super) start: Start,
    /// Those of a default run.
    pub(super) clis: &'static [Cli],
    pub(super) rounds: usize,
    /// Whether whole-run figures come from a run of their own. The meter adds a process and hides
    /// the binary's size from the CLI's checksum, which shows in short work.
    pub(super) meter_apart: bool,
    pub(super) with_floor: bool,
    /// False where upstream would take too long.
    pub(super) with_upstream: bool,
    /// The title of the same work at its usual size.
    pub(super) grows_from: Option<&'static str>,
    /// Its caption, if it is in the chart.
    pub(super) headline: Option<&'static str>,
}

impl Scenario {
    /// One metered run beside upstream. It is under OpenTofu, because Terraform rewrites its state
    /// after every resource, which drowns the provider's share of an apply.
    pub(super) const fn new(
        title: &'static str,
        work: Work,
        resources: usize,
        start: Start,
    ) -> Self {
        Self {
            title,
            work,
            resources,
            start,
            clis: &[Cli::Tofu],
            rounds: 1,
            meter_apart: false,
            with_floor: false,
            with_upstream: true,
            grows_from: None,
            headline: None,
        }
    }
}
