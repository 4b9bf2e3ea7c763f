//! The results, as the Markdown blocks of the page.

use std::collections::BTreeSet;

use super::chart;
use super::figures::{Figures, Metric, digits, ratio, times, whole};
use super::results::{FLOOR, Results, Row};

pub const SETUP: &str = "setup";
pub const CHART: &str = "chart";
pub const GROWTH: &str = "growth";

/// Each block's name and text.
pub fn all(results: &Results) -> Vec<(String, String)> {
    let rows = &results.rows;
    let mut blocks = vec![(SETUP.to_owned(), setup(results))];
    if chart::has_bars(rows) {
        blocks.push((CHART.into(), format!("![{}]({})\n", chart::TITLE, super::CHART)));
    }
    for name in distinct(rows.iter().map(|row| &row.label.table)) {
        let own = Vec::from_iter(rows.iter().filter(|row| row.label.table == name));
        blocks.push((name.into(), table(&own)));
    }
    blocks.extend(growth(rows).map(|text| (GROWTH.into(), text)));
    blocks
}

/// In order of first appearance.
pub fn distinct<'a>(texts: impl IntoIterator<Item = &'a String>) -> Vec<&'a str> {
    let mut seen = BTreeSet::new();
    texts.into_iter().map(String::as_str).filter(|text| seen.insert(*text)).collect()
}

fn setup(Results { machine, shrink, rows }: &Results) -> String {
    let minutes = digits(rows.iter().map(|row| row.seconds).sum::<f64>() / 60.0, 2);
    let mut text = format!("Hardware: {machine}. The run took {minutes} minutes.\n");
    if *shrink > 1 {
        text += &format!("\n**A trial: every size is its title's divided by {shrink}.**\n");
    }
    text
}

fn table(rows: &[&Row]) -> String {
    let contenders = rows.iter().flat_map(|row| &row.measured.contenders);
    let metrics = BTreeSet::from_iter(contenders.flat_map(|(_, figures)| figures.keys().copied()));
    let mut text = head(&["Work", "Who"], metrics.iter().copied());
    for row in rows {
        let Some((_, base)) = row.measured.contenders.first() else { continue };
        for (index, (who, figures)) in row.measured.contenders.iter().enumerate() {
            let work = if index == 0 { work(row) } else { String::new() };
            let cells = metrics.iter().map(|&metric| {
                let comparison = match who.as_str() {
                    _ if index == 0 || metric == Metric::AfterReady => None,
                    FLOOR => ratio(base, figures, metric).map(|r| format!(" (ours {})", times(r))),
                    _ => ratio(figures, base, metric).map(|r| format!(" (**{}**)", times(r))),
                };
                figure(row, figures, metric) + &comparison.unwrap_or_default()
            });
            text += &line([work, who.clone()].into_iter().chain(cells));
        }
    }
    let programs = distinct(rows.iter().flat_map(|row| &row.measured.programs));
    if !programs.is_empty() {
        text += &format!("\nMeasured with {}.\n", programs.join("; "));
    }
    for gap in distinct(rows.iter().flat_map(|row| &row.gaps)) {
        text += &format!("\n{gap}\n");
    }
    text
}

fn work(row: &Row) -> String {
    let runs = format!("{} run{}", row.rounds, if row.rounds == 1 { "" } else { "s" });
    let notes = [row.measured.detail.clone(), row.label.cli.clone(), Some(runs)];
    let notes = Vec::from_iter(notes.into_iter().flatten());
    format!("{} ({})", capital(&row.label.title), notes.join(", "))
}

fn figure(row: &Row, figures: &Figures, metric: Metric) -> String {
    let Some(&value) = figures.get(&metric) else { return String::new() };
    match &row.measured.calls_per {
        Some((noun, count)) if metric == Metric::Calls => {
            format!("{}, {:.2} per {noun}", metric.show(value), value / *count as f64)
        }
        _ => metric.show(value),
    }
}

/// Each large row beside the same work at its usual size.
fn growth(rows: &[Row]) -> Option<String> {
    const METRICS: [Metric; 4] = [Metric::Wall, Metric::OwnCpu, Metric::OwnMemory, Metric::Calls];
    let mut lines = String::new();
    for Row { label, measured: large, .. } in rows {
        let usual = rows.iter().find(|row| {
            (&row.label.table, &row.label.cli) == (&label.table, &label.cli)
                && Some(&row.label.title) == label.grows_from.as_ref()
                && row.measured.size < large.size
        });
        let Some(Row { measured: usual, .. }) = usual else { continue };
        let (few, many) = (usual.size as f64, large.size as f64);
        let mut start = [
            format!("{}: {}", label.table, label.title),
            format!("{} to {}", whole(few), whole(many)),
        ];
        for (who, after) in &large.contenders {
            let Some((_, before)) = usual.contenders.iter().find(|(name, _)| name == who) else {
                continue;
            };
            let cells = METRICS.map(|metric| {
                let power = |r: f64| format!("{:.2}", r.log(many / few)).replace("-0.00", "0.00");
                let cell = |r: f64| format!("{} (N^{})", times(r), power(r));
                ratio(after, before, metric).map(cell).unwrap_or_default()
            });
            lines +=
                &line(std::mem::take(&mut start).into_iter().chain([who.clone()]).chain(cells));
        }
    }
    (!lines.is_empty()).then(|| head(&["Work", "N", "Who"], METRICS) + &lines)
}

fn head(texts: &[&str], metrics: impl IntoIterator<Item = Metric>) -> String {
    let headings = Vec::from_iter(metrics.into_iter().map(Metric::heading));
    line(texts.iter().chain(&headings).map(|&text| text.to_owned()))
        + &format!("|{}{}\n", "---|".repeat(texts.len()), "--:|".repeat(headings.len()))
}

fn line(cells: impl Iterator<Item = String>) -> String {
    let cell = |text: String| if text.is_empty() { " |".into() } else { format!(" {text} |") };
    format!("|{}\n", String::from_iter(cells.map(cell)))
}

fn capital(text: &str) -> String {
    let mut letters = text.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::results::OURS;

    #[test]
    fn a_table_has_the_measured_columns_with_ratios_versions_and_gaps() {
        let contenders = [(OURS, 0.5, 10.0), ("upstream", 6.0, 5.0), (FLOOR, 0.25, 0.0)];
        let mut row = Row::sample("apply 100", 100, &contenders);
        row.label.cli = Some("OpenTofu".into());
        row.measured.contenders[0].1.insert(Metric::Calls, 1250.0);
        row.measured.calls_per = Some(("pool".into(), 100));
        row.measured.programs = vec!["A 1".into(), "B 2".into(), "A 1".into()];
        row.gaps = vec!["No corpus.".into()];
        let expected = "\
| Work | Who | Own CPU | Own memory | Calls |
|---|---|--:|--:|--:|
| Apply 100 (OpenTofu, 3 runs) | Interlock | 0.500 s | 10 MB | 1,250, 12.50 per pool |
| | upstream | 6.00 s (**12x**) | 5.0 MB (**0.50x**) | |
| | floor | 0.250 s (ours 2.0x) | 0.000 MB | |

Measured with A 1; B 2.

No corpus.
";
        assert_eq!(table(&[&row]), expected);
    }

    #[test]
    fn growth_pairs_rows_of_one_cli_and_gives_the_exponent() {
        let mut other_cli = Row::sample("plan 30", 30, &[(OURS, 7.0, 7.0)]);
        other_cli.label.cli = Some("Terraform".into());
        let usual = Row::sample("plan 30", 30, &[(OURS, 1.0, 10.0), ("upstream", 2.0, 10.0)]);
        let mut large = Row::sample("plan 300", 300, &[(OURS, 100.0, 10.0)]);
        large.label.grows_from = Some("plan 30".into());
        let rows = [other_cli, usual, large];
        let last = "--:|\n| ipam: plan 300 | 30 to 300 | Interlock | | 100x (N^2.00) | 1.0x (N^0.00) | |\n";
        assert!(growth(&rows).unwrap().ends_with(last), "{:?}", growth(&rows));
        assert_eq!(growth(&rows[2..]), None);
    }

    #[test]
    fn a_shrunken_run_says_so() {
        let trial = |shrink| setup(&Results::new("a machine".into(), shrink)).contains("A trial");
        assert_eq!([1, 50].map(trial), [false, true]);
    }
}
