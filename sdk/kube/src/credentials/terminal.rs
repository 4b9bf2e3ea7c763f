//! The user's terminal. The CLI holds a provider's own standard streams, so a prompt needs this.

use std::fs::File;

#[cfg(unix)]
const DEVICES: [&str; 2] = ["/dev/tty", "/dev/tty"];
#[cfg(windows)]
const DEVICES: [&str; 2] = ["CONIN$", "CONOUT$"];

pub struct Terminal {
    pub input: File,
    pub output: File,
}

impl Terminal {
    /// `None` if the process has no terminal, as in CI.
    pub fn open() -> Option<Self> {
        let [input, output] =
            DEVICES.map(|device| File::options().read(true).write(true).open(device));
        Some(Self { input: input.ok()?, output: output.ok()? })
    }
}
