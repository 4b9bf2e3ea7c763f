//! The `terraform-provider-tanzu-mission-control` plugin.

fn main() -> std::process::ExitCode {
    interlock::serve::<interlock_tanzu_mission_control::Tmc>()
}
