//! The crate's development commands, run as `cargo xtask <command>`.

fn main() -> std::process::ExitCode {
    interlock_tasks::main()
}
