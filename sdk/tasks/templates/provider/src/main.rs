//! The `terraform-provider-sample` plugin.

fn main() -> std::process::ExitCode {
    interlock::serve::<interlock_sample::Service>()
}
