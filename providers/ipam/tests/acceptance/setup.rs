//! Running one test on both kinds of store.

use interlock_test::Cli;

/// What a test runs on. A bare [`Cli`] stands for that CLI on a file.
#[derive(Clone, Copy)]
pub struct Setup {
    pub cli: Cli,
    pub database: bool,
}

impl Setup {
    /// One CLI is enough: the runs on a file show where the two differ.
    #[cfg(unix)]
    pub const POSTGRES: Self = Self { cli: Cli::Terraform, database: true };
}

impl From<Cli> for Setup {
    fn from(cli: Cli) -> Self {
        Self { cli, database: false }
    }
}

/// Turns each `fn name(on: Setup) -> Result<()>` into the tests `name::terraform` and `name::tofu`
/// on a file, and `name::postgres`.
macro_rules! both_stores {
    ($($name:ident),+ $(,)?) => {$(
        mod $name {
            #[test]
            fn terraform() -> anyhow::Result<()> {
                super::$name(interlock_test::Cli::Terraform.into())
            }

            #[test]
            fn tofu() -> anyhow::Result<()> {
                super::$name(interlock_test::Cli::Tofu.into())
            }

            #[test]
            #[cfg(unix)]
            fn postgres() -> anyhow::Result<()> {
                super::$name(super::Setup::POSTGRES)
            }
        }
    )+};
}
