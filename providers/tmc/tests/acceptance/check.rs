//! The provider's `check` command, on the states that the Go provider wrote.

use anyhow::Result;
use interlock_services::check::expect_states_switch;

use crate::fixture;

#[test]
fn every_recorded_state_can_switch_with_the_command_that_installs_its_provider() -> Result<()> {
    let checked = expect_states_switch("tanzu-mission-control", &fixture(""))?;
    assert!(checked >= 8, "only {checked} states were checked");
    Ok(())
}
