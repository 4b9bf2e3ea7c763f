//! The two hosts that every provider must work under.

use std::fmt;

use crate::tools::{self, Tool};

/// A program that runs providers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cli {
    /// HashiCorp Terraform.
    Terraform,
    /// OpenTofu.
    Tofu,
}

impl Cli {
    /// Both of them.
    pub const ALL: [Self; 2] = [Self::Terraform, Self::Tofu];

    /// How to find or install this CLI.
    pub fn tool(self) -> &'static Tool {
        match self {
            Self::Terraform => &tools::TERRAFORM,
            Self::Tofu => &tools::TOFU,
        }
    }
}

impl fmt::Display for Cli {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.tool().program)
    }
}

/// Turns each `fn name(cli: Cli) -> Result<()>` into the tests `name::terraform` and `name::tofu`.
///
/// rustfmt leaves the inside of a macro alone, so `both_clis!(first, second);` does the same for
/// functions that are defined outside it.
#[macro_export]
macro_rules! both_clis {
    ($($name:ident),+ $(,)?) => {$(
        mod $name {
            #[test]
            fn terraform() -> impl ::std::process::Termination {
                $crate::run_test(|| super::$name($crate::Cli::Terraform))
            }

            #[test]
            fn tofu() -> impl ::std::process::Termination {
                $crate::run_test(|| super::$name($crate::Cli::Tofu))
            }
        }
    )+};
    ($($(#[$meta:meta])* fn $name:ident($cli:ident: $ty:ty) -> $result:ty $body:block)+) => {$(
        $(#[$meta])*
        fn $name($cli: $ty) -> $result $body

        $crate::both_clis!($name);
    )+};
}
