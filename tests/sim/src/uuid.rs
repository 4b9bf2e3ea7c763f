//! Ids for simulated objects.

/// A random version 4 UUID.
pub fn uuid() -> String {
    let hex = format!("{:032x}", fastrand::u128(..));
    let variant = fastrand::u8(8..12);
    format!(
        "{}-{}-4{}-{variant:x}{}-{}",
        &hex[..8],
        &hex[8..12],
        &hex[13..16],
        &hex[17..20],
        &hex[20..]
    )
}
