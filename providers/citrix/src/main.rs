//! The `terraform-provider-citrix` plugin.

fn main() -> std::process::ExitCode {
    interlock::serve::<interlock_citrix::Citrix>()
}
