//! The provider's `check` command, on the states that the Go provider wrote.

use anyhow::Result;
use interlock_services::check::{check, expect_states_switch, state_of};
use interlock_test::mentions;

use crate::fixture;

#[test]
fn every_recorded_state_can_switch_with_the_command_that_installs_its_provider() -> Result<()> {
    let checked = expect_states_switch("citrix", &fixture(""))?;
    assert!(checked >= 13, "only {checked} states were checked");
    Ok(())
}

#[test]
fn a_renamed_type_gets_its_moved_block() -> Result<()> {
    let state = state_of(&fixture("daas-gcp"))?.to_string();
    let state = state.replace(
        "citrix_daas_hypervisor_resource_pool",
        "citrix_daas_gcp_hypervisor_resource_pool",
    );
    let report = check("citrix", state)?.success()?.stdout;
    mentions(&report, &["to citrix_gcp_hypervisor_resource_pool", "`moved` block"])
}
