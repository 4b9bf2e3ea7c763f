//! The results, as Markdown tables.

use std::env::consts::{ARCH, OS};

use anyhow::Result;

use super::contender::Figures;

pub struct Row {
    pub title: String,
    pub cli: String,
    pub calls_per: Option<(&'static str, usize)>,
    pub floor: Figures,
    pub ours: Figures,
    pub upstream: Option<Figures>,
}

pub fn print(rows: &[Row]) -> Result<()> {
    let cores = std::thread::available_parallelism()?;
    println!("\nMedians of interleaved runs on {OS} {ARCH}, {cores} cores.");
    println!("CPU is that of the CLI and its plugins. Calls are all that the server got in a run.");
    println!("After ready is from the last object being ready to the end of the apply.\n");
    println!(
        "| Work | CLI | Provider | CPU | Wall | Provider CPU | Provider peak memory | Calls | Sign-ins | Connections | After ready |"
    );
    println!("|---|---|---|--:|--:|--:|--:|--:|--:|--:|--:|");
    for Row { title, cli, calls_per, floor, ours, upstream } in rows {
        let share = |calls: f64| match calls_per {
            Some((noun, count)) => format!("{calls} ({:.2} a {noun})", calls / *count as f64),
            None => calls.to_string(),
        };
        let all =
            [("floor", Some(floor)), ("Interlock", Some(ours)), ("upstream", upstream.as_ref())];
        for (who, figures) in all {
            let Some(Figures { cpu, wall, provider, calls, sign_ins, connections, overrun }) =
                figures
            else {
                continue;
            };
            println!(
                "| {title} | {cli} | {who} | {cpu:.3} s | {wall:.3} s | {} | {} | {} | {} | {} | {} |",
                cell(provider.map(|usage| format!("{:.3} s", usage.cpu))),
                cell(provider.map(|usage| format!("{:.1} MB", usage.peak_mb))),
                cell(calls.map(share)),
                cell(sign_ins.map(|count| count.to_string())),
                cell(connections.map(|count| count.to_string())),
                cell(overrun.map(|seconds| format!("{seconds:.1} s"))),
            );
        }
    }

    println!("\nInterlock ÷ floor in the first column, and upstream ÷ Interlock in the others.\n");
    println!(
        "| Work | CLI | CPU over the floor | CPU | Wall | Provider CPU | Provider peak memory | Calls |"
    );
    println!("|---|---|--:|--:|--:|--:|--:|--:|");
    for Row { title, cli, floor, ours, upstream, .. } in rows {
        let gain = |of: fn(&Figures) -> Option<f64>| {
            let ratio = upstream.as_ref().and_then(|upstream| Some(of(upstream)? / of(ours)?));
            cell(ratio.map(|ratio| format!("{ratio:.2}x")))
        };
        println!(
            "| {title} | {cli} | {:.2}x | {} | {} | {} | {} | {} |",
            ours.cpu / floor.cpu,
            gain(|figures| Some(figures.cpu)),
            gain(|figures| Some(figures.wall)),
            gain(|figures| Some(figures.provider?.cpu)),
            gain(|figures| Some(figures.provider?.peak_mb)),
            gain(|figures| figures.calls),
        );
    }
    Ok(())
}

fn cell(text: Option<String>) -> String {
    text.unwrap_or_else(|| "-".to_owned())
}
