//! A provider's binary, run by a person instead of by the CLI.

use std::io::Write;
use std::process::ExitCode;
use std::sync::Arc;

use tokio_util::sync::CancellationToken;

use crate::cx::Process;
use crate::log::Logger;
use crate::{Cx, Error, Result};

/// Runs `command` in place of [`serve`](crate::serve), and prints its report or its error, masked.
/// Ctrl-C ends the process at once.
pub fn run_command(command: impl AsyncFnOnce(&Cx) -> Result<String>) -> ExitCode {
    let process = Arc::new(Process::default());
    let mut runtime = tokio::runtime::Builder::new_current_thread();
    Logger::install("command", &process.masker).attach_runtime(&mut runtime);
    let cx = Cx::new(Arc::clone(&process), CancellationToken::new());
    let runtime = runtime.enable_all().build();
    let run = async {
        super::signals::survive_file_size_limit()?;
        command(&cx).await
    };
    match runtime.map_err(Error::from).and_then(|runtime| runtime.block_on(run)) {
        Ok(report) => {
            _ = writeln!(std::io::stdout(), "{}", process.masker.mask(&report));
            ExitCode::SUCCESS
        }
        Err(error) => {
            let text = format!("Error: {}\n\n{}", error.summary(), error.detail());
            _ = writeln!(std::io::stderr(), "{}", process.masker.mask(text.trim_end()));
            ExitCode::FAILURE
        }
    }
}
