//! What is measured, and how a figure is written.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

/// In the order of a table's columns. Times are in seconds, and memory is in MB.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Metric {
    /// Of the CLI, its plugins and, for IPAM, the database server.
    AllCpu,
    Wall,
    /// Of the provider's processes, with the database server; or of the engine.
    OwnCpu,
    ServerCpu,
    /// The peak of any one of the provider's processes.
    OwnMemory,
    /// Counted by the server.
    Calls,
    SignIns,
    Connections,
    /// From the last object being ready to the end of an apply.
    AfterReady,
    /// The lowest ratio of kustomize's CPU to ours on any one target.
    LeastGain,
}

pub type Figures = BTreeMap<Metric, f64>;

impl Metric {
    pub fn heading(self) -> &'static str {
        match self {
            Self::AllCpu => "All CPU",
            Self::Wall => "Wall",
            Self::OwnCpu => "Own CPU",
            Self::ServerCpu => "Server CPU",
            Self::OwnMemory => "Own memory",
            Self::Calls => "Calls",
            Self::SignIns => "Sign-ins",
            Self::Connections => "Connections",
            Self::AfterReady => "After ready",
            Self::LeastGain => "Least CPU ratio of a target",
        }
    }

    pub fn show(self, value: f64) -> String {
        match self {
            Self::AllCpu | Self::Wall | Self::OwnCpu | Self::ServerCpu | Self::AfterReady => {
                format!("{} s", digits(value, 3))
            }
            Self::OwnMemory => format!("{} MB", digits(value, 2)),
            Self::Calls | Self::SignIns | Self::Connections => whole(value),
            Self::LeastGain => times(value),
        }
    }
}

/// How many times `base` the `other` figure is, if both are there and above zero.
pub fn ratio(other: &Figures, base: &Figures, metric: Metric) -> Option<f64> {
    Some(other.get(&metric)? / base.get(&metric)?).filter(|ratio| ratio.is_normal())
}

pub fn times(ratio: f64) -> String {
    format!("{}x", digits(ratio, 2))
}

/// With `significant` digits, but all of those before the point and at most three after it.
pub fn digits(value: f64, significant: i32) -> String {
    // Rounded first, since 9.99 has one digit more once it is 10.
    let rounded = format!("{value:.*e}", significant as usize - 1).parse().unwrap_or(value);
    match (f64::from(significant - 1) - rounded.log10().floor()).clamp(0.0, 3.0) as usize {
        0 => whole(value),
        decimals => format!("{value:.decimals$}"),
    }
}

pub fn whole(value: f64) -> String {
    let mut text = format!("{value:.0}");
    for at in (1..text.len()).rev().skip(2).step_by(3) {
        text.insert(at, ',');
    }
    text
}

/// Each metric's median over `runs`.
pub fn medians(runs: &[Figures]) -> Figures {
    let metrics = BTreeSet::from_iter(runs.iter().flat_map(Figures::keys));
    let median = |metric: &Metric| {
        let mut values = Vec::from_iter(runs.iter().filter_map(|run| run.get(metric).copied()));
        values.sort_by(f64::total_cmp);
        (*metric, (values[(values.len() - 1) / 2] + values[values.len() / 2]) / 2.0)
    };
    metrics.into_iter().map(median).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_median_ignores_an_outlier() {
        let runs = [90.0, 1.0, 2.0, 3.0].map(|wall| Figures::from([(Metric::Wall, wall)]));
        assert_eq!(medians(&runs[..3])[&Metric::Wall], 2.0);
        assert_eq!(medians(&runs)[&Metric::Wall], 2.5);
    }

    #[test]
    fn figures_keep_their_leading_digits() {
        let shown = [0.0, 0.0204, 0.2246, 9.996, 45.64, 1234.4].map(|value| digits(value, 3));
        assert_eq!(shown, ["0.000", "0.020", "0.225", "10.0", "45.6", "1,234"]);
        assert_eq!([0.546, 9.97, 870.2].map(times), ["0.55x", "10x", "870x"]);
        assert_eq!([999.0, 20_002.0, 1e6].map(whole), ["999", "20,002", "1,000,000"]);
    }
}
