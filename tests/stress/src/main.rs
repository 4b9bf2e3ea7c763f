//! The program behind `cargo xtask stress`.

fn main() -> anyhow::Result<()> {
    #[cfg(unix)]
    return interlock_stress::main();
    #[cfg(not(unix))]
    anyhow::bail!("this command runs only on Unix");
}
