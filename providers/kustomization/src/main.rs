//! The `terraform-provider-kustomization` plugin.

fn main() -> std::process::ExitCode {
    interlock::serve::<interlock_kustomization::Kustomize>()
}
