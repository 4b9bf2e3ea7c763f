//! Ports for the servers that a test starts.

use std::net::{Ipv4Addr, TcpListener};
use std::process;
use std::sync::atomic::{AtomicU32, Ordering};

use anyhow::Result;

/// A loopback port that nothing listens on, and that this process gives out once.
///
/// It lies below the range that the kernel picks from, so no client socket takes it before the
/// server does.
pub fn free_port() -> Result<u16> {
    const FIRST: u32 = 20_000;
    const COUNT: u32 = 12_000;
    static NEXT: AtomicU32 = AtomicU32::new(0);
    loop {
        let next = NEXT.fetch_add(1, Ordering::Relaxed);
        anyhow::ensure!(next < COUNT, "no loopback port is free");
        // Neighbouring processes start far apart.
        let port = u16::try_from(FIRST + (process::id() % COUNT * 101 + next) % COUNT)?;
        if TcpListener::bind((Ipv4Addr::LOCALHOST, port)).is_ok() {
            return Ok(port);
        }
    }
}
