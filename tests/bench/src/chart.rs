//! The headline rows as an SVG: a panel of bars for each metric, on one logarithmic scale.

use super::figures::{Metric, ratio, times, whole};
use super::results::{FLOOR, Row};

pub const TITLE: &str = "The gain over upstream";

const PANELS: [(Metric, &str, &str); 3] = [
    (Metric::OwnCpu, "Own CPU", "#2f81f7"),
    (Metric::Wall, "Wall time", "#d9822b"),
    (Metric::OwnMemory, "Own memory", "#2da07a"),
];
const MARGIN: f64 = 20.0;
const CAPTIONS: f64 = 270.0;
const PANEL: f64 = 200.0;
/// The rest of a panel is for the figure beside the longest bar.
const LONGEST_BAR: f64 = 145.0;
const TOP: f64 = 100.0;
const PITCH: f64 = 42.0;

// The picture has a ground of its own, since a page's theme need not be the system's.
const STYLE: &str = "\
text { font: 13px system-ui, 'Segoe UI', Helvetica, Arial, sans-serif; fill: #1f2328 }
.strong { font-weight: 600 } .title { font-size: 17px } .faint { font-size: 12px; fill: #59636e }
.ground { fill: #fff } line { stroke: #d1d9e0 }
@media (prefers-color-scheme: dark) {
text { fill: #e6edf3 } .faint { fill: #9198a1 } .ground { fill: #0d1117 } line { stroke: #3d444d }
}";

/// A caption, and upstream ÷ ours for each panel.
type Headline<'a> = (&'a str, [Option<f64>; 3]);

fn headlines(rows: &[Row]) -> Vec<Headline<'_>> {
    let gains = rows.iter().filter_map(|row| {
        let [(_, ours), others @ ..] = &row.measured.contenders[..] else { return None };
        let (_, theirs) = others.iter().find(|(who, _)| who != FLOOR)?;
        Some((row.label.headline.as_deref()?, PANELS.map(|panel| ratio(theirs, ours, panel.0))))
    });
    gains.collect()
}

pub fn has_bars(rows: &[Row]) -> bool {
    !headlines(rows).is_empty()
}

pub fn draw(rows: &[Row]) -> String {
    let headlines = headlines(rows);
    let gains = || headlines.iter().flat_map(|(_, gains)| gains).flatten().map(|gain| gain.log10());
    let (low, high) = (gains().fold(0.0, f64::min), gains().fold(1.0, f64::max));
    let bottom = TOP + PITCH * headlines.len() as f64;
    let (width, height) = (MARGIN + CAPTIONS + PANEL * PANELS.len() as f64, bottom + 36.0);
    let middle = |index: usize| TOP + PITCH * (index as f64 + 0.5);

    let mut svg = format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width}\" height=\"{height}\" \
         viewBox=\"0 0 {width} {height}\" role=\"img\">\n<title>{TITLE}</title>\n\
         <style>\n{STYLE}\n</style>\n\
         <rect class=\"ground\" width=\"{width}\" height=\"{height}\" rx=\"8\"/>\n"
    );
    svg += &text(MARGIN, 32.0, "strong title", TITLE);
    svg += &text(
        MARGIN,
        52.0,
        "faint",
        "Upstream ÷ Interlock, on a logarithmic scale. Longer is better.",
    );
    for (index, (caption, _)) in headlines.iter().enumerate() {
        let (name, work) = caption.split_once(": ").unwrap_or((caption, ""));
        svg += &text(MARGIN, middle(index) - 3.0, "strong", name);
        svg += &text(MARGIN, middle(index) + 13.0, "faint", work);
    }
    for (panel, (_, heading, colour)) in PANELS.iter().enumerate() {
        let left = MARGIN + CAPTIONS + PANEL * panel as f64;
        let x = |power: f64| left + LONGEST_BAR * (power - low) / (high - low);
        svg += &text(x(0.0), TOP - 12.0, "strong", heading);
        for power in low.ceil() as i32..=high as i32 {
            let (at, tick) = (x(power.into()), 10_f64.powi(power));
            // Only the line of parity runs through, so that none crosses a figure.
            let from = if power == 0 { TOP } else { bottom };
            let to = bottom + 6.0;
            svg += &format!("<line x1=\"{at:.1}\" y1=\"{from}\" x2=\"{at:.1}\" y2=\"{to}\"/>\n");
            let tick = if power < 0 { tick.to_string() } else { whole(tick) };
            svg +=
                &text(at - 3.5 * (tick.len() + 1) as f64, to + 14.0, "faint", &format!("{tick}x"));
        }
        let end = x(high);
        svg += &format!("<line x1=\"{left}\" y1=\"{bottom}\" x2=\"{end:.1}\" y2=\"{bottom}\"/>\n");
        for (index, (_, gains)) in headlines.iter().enumerate() {
            let Some(gain) = gains[panel] else { continue };
            let (from, to) = (x(gain.log10().min(0.0)), x(gain.log10().max(0.0)));
            svg += &format!(
                "<rect x=\"{from:.1}\" y=\"{}\" width=\"{:.1}\" height=\"18\" fill=\"{colour}\"/>\n",
                middle(index) - 9.0,
                to - from,
            );
            svg += &text(to + 6.0, middle(index) + 4.5, "figure", &times(gain));
        }
    }
    svg + "</svg>\n"
}

fn text(x: f64, y: f64, class: &str, words: &str) -> String {
    let words = words.replace('&', "&amp;").replace('<', "&lt;");
    format!("<text x=\"{x:.1}\" y=\"{y}\" class=\"{class}\">{words}</text>\n")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::results::OURS;

    fn headline(caption: &str, contenders: &[(&str, f64, f64)]) -> Row {
        let mut row = Row::sample("work", 1, contenders);
        row.label.headline = Some(caption.into());
        row
    }

    /// The left edge and the width of each bar.
    fn bars(svg: &str) -> Vec<(&str, &str)> {
        let lines = svg.lines().filter(|line| line.starts_with("<rect x="));
        let values = lines.map(|line| Vec::from_iter(line.split('"')));
        values.map(|values| (values[1], values[5])).collect()
    }

    #[test]
    fn bars_are_logarithmic_and_a_loss_points_left() {
        let svg = draw(&[
            headline("A: x < y & z", &[(OURS, 1.0, 10.0), ("upstream", 1000.0, 1.0)]),
            headline("B", &[(OURS, 1.0, 0.0), (FLOOR, 5.0, 5.0), ("upstream", 10.0, 1.0)]),
        ]);
        // Four powers of ten share the longest bar's length, and no bar is made of a zero.
        assert_eq!(bars(&svg), [("326.2", "108.8"), ("326.2", "36.2"), ("690.0", "36.2")]);
        for words in [">1,000x<", ">0.10x<", ">x &lt; y &amp; z<"] {
            assert!(svg.contains(words), "{words} is not in {svg}");
        }
    }

    #[test]
    fn only_headlines_with_a_rival_are_drawn() {
        let plain = Row::sample("work", 1, &[(OURS, 1.0, 1.0), ("upstream", 2.0, 2.0)]);
        let rows = [plain, headline("A", &[(OURS, 1.0, 1.0), (FLOOR, 1.0, 1.0)])];
        assert!(!has_bars(&rows));
        assert_eq!(bars(&draw(&rows)), []);
    }
}
