//! The `terraform-provider-argocd` plugin.

fn main() -> std::process::ExitCode {
    interlock::serve::<interlock_argocd::ArgoCd>()
}
