//! The `terraform-provider-ipam` plugin.

fn main() -> std::process::ExitCode {
    interlock::serve::<interlock_ipam::Ipam>()
}
