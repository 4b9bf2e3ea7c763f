//! What really happened, as opposed to what was planned.

use std::collections::BTreeMap;
use std::fmt;
use std::time::Duration;

use super::weather::Trouble;

#[derive(Default)]
pub struct Tally {
    pub time: Duration,
    pub rounds: u64,
    /// Applies and destroys under faults.
    pub runs: usize,
    /// Creates, updates and deletes that those runs, killed runs and their reruns began.
    pub operations: usize,
    /// Requests that reached the service or its relay, in any run.
    pub calls: usize,
    pub faults: BTreeMap<Trouble, usize>,
    /// Calls that got 401.
    pub expired_tokens: usize,
    pub outside_writes: usize,
    pub interrupts: usize,
    /// Runs that ended in an error with neither Ctrl-C nor an outage.
    pub gave_up: usize,
    /// Creates that ended in an error and left their resource in state, tainted.
    pub in_doubt: usize,
    /// The runs that each kind of blow ended.
    pub blows: BTreeMap<String, usize>,
    pub lost_folders: usize,
    pub renames: usize,
    /// Objects that a rerun took up.
    pub resumed: usize,
    /// Nameless objects that a rerun reported and the `leftovers` command freed.
    pub leftovers: usize,
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { rounds, runs, operations, calls, .. } = self;
        writeln!(
            f,
            "{rounds} rounds in {} s, {runs} runs under faults, {operations} operations, \
             {calls} calls",
            self.time.as_secs()
        )?;
        write!(f, "  faults: ")?;
        for trouble in Trouble::ALL {
            write!(f, "{} {}, ", self.faults.get(&trouble).unwrap_or(&0), trouble.name())?;
        }
        writeln!(f, "{} expired tokens", self.expired_tokens)?;
        write!(f, "  kills: ")?;
        for (blow, count) in &self.blows {
            write!(f, "{count} {blow}, ")?;
        }
        let Self { lost_folders, renames, resumed, leftovers, .. } = self;
        writeln!(
            f,
            "{lost_folders} lost folders, {renames} renames, {resumed} resumed, {leftovers} leftovers"
        )?;
        write!(
            f,
            "  {} outside writes, {} interrupts, {} creates left tainted, {} other runs failed",
            self.outside_writes, self.interrupts, self.in_doubt, self.gave_up
        )
    }
}
