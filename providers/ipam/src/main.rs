//! The `terraform-provider-ipam` plugin, which also copies stores.

use std::process::ExitCode;

use interlock::{bail, run_command, serve};
use interlock_ipam::{Direction, Ipam, transfer};

fn main() -> ExitCode {
    let words: Vec<_> = std::env::args_os().skip(1).collect();
    let direction = match words.first().and_then(|word| word.to_str()) {
        Some("push") => Direction::Push,
        Some("pull") => Direction::Pull,
        _ => return serve::<Ipam>(),
    };
    run_command(async |cx| match words.get(1).and_then(|file| file.to_str()) {
        Some(file) if words.len() == 2 && !file.starts_with('-') => {
            transfer(direction, file, cx).await
        }
        _ => bail!("Usage: IPAM_POSTGRES_URL=URL terraform-provider-ipam push|pull FILE"),
    })
}
