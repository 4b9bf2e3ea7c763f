//! The program behind `cargo xtask bench`.

fn main() -> anyhow::Result<()> {
    #[cfg(unix)]
    return interlock_bench::main();
    #[cfg(not(unix))]
    anyhow::bail!("this command runs only on Unix");
}
