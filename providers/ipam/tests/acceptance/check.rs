//! The provider's `check` command, on the states that the Go provider wrote.

use anyhow::Result;
use interlock_services::check::{check, expect_states_switch, state_of};
use interlock_test::mentions;

use crate::fixture;

#[test]
fn every_recorded_state_can_switch_with_the_command_that_installs_its_provider() -> Result<()> {
    let checked = expect_states_switch("ipam", &fixture(""))?;
    assert!(checked >= 5, "only {checked} states were checked");
    Ok(())
}

#[test]
fn a_state_reads_as_shells_save_it_and_anything_else_is_explained() -> Result<()> {
    let state = format!("{:#}\n", state_of(&fixture("for-each"))?);
    let expected = check("ipam", &state)?.success()?.stdout;
    let windows = format!("\u{feff}{}", state.replace('\n', "\r\n"));
    let utf16: Vec<u8> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for saved in [windows.as_bytes(), &utf16] {
        assert_eq!(check("ipam", saved)?.success()?.stdout, expected);
    }
    for (input, cause) in [
        ("", "it is empty"),
        (r#"{"version": "s3cret"}"#, "line 1"),
        (r#"{"version": 3}"#, "format 3"),
        (r#"{"format_version": "1.0"}"#, "show -json"),
        (r#"{"encrypted_data": "AA=="}"#, "encrypted"),
    ] {
        let output = check("ipam", input)?;
        assert_eq!(output.status.code(), Some(2), "{output}");
        mentions(&output.stderr, &[cause, "state pull"])?;
        assert!(!output.stderr.contains("s3cret"));
    }
    Ok(())
}
