//! Stand-ins for other platforms' programs: a header, and nothing to run.

use super::*;

pub const PLATFORMS: [&str; 5] =
    ["darwin_amd64", "darwin_arm64", "linux_amd64", "linux_arm64", "windows_amd64"];

pub fn program(platform: &str) -> Vec<u8> {
    let (elf, mach_o) = (b"\x7fELF\x02\x01\x01", b"\xcf\xfa\xed\xfe");
    let fields: &[(usize, &[u8])] = match platform {
        "darwin_amd64" => &[(0, mach_o), (4, &[7, 0, 0, 1])],
        "darwin_arm64" => &[(0, mach_o), (4, &[12, 0, 0, 1])],
        "linux_amd64" => &[(0, elf), (18, &[62])],
        "linux_arm64" => &[(0, elf), (18, &[183])],
        _ => &[(0, b"MZ"), (60, &[64]), (64, b"PE\0\0\x64\x86"), (84, &[112]), (88, &[11, 2])],
    };
    let mut bytes = vec![0; 256];
    for (offset, field) in fields {
        bytes[*offset..][..field.len()].copy_from_slice(field);
    }
    bytes
}

/// A stand-in for IPAM on every platform.
pub fn everywhere() -> Result<Dist> {
    let dist = Dist::of(&[])?;
    for platform in PLATFORMS {
        let suffix = if platform.starts_with("windows") { ".exe" } else { "" };
        dist.add(platform, &format!("terraform-provider-ipam{suffix}"), &program(platform))?;
    }
    Ok(dist)
}
