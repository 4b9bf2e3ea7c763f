//! What a run was made on and with, as far as the machine and the binaries tell.

use std::env::consts::{ARCH, OS};
use std::fs;
use std::path::Path;

use anyhow::{Context, Result};

pub fn machine() -> Result<String> {
    let field = |file: &str, name: &str| {
        let text = fs::read_to_string(file).ok()?;
        let line = text.lines().find(|line| line.starts_with(name))?;
        Some(line.split_once(':')?.1.trim().to_owned())
    };
    let mut text = format!("{} cores", std::thread::available_parallelism()?);
    if let Some(model) = field("/proc/cpuinfo", "model name") {
        text += &format!(" of {model}");
    }
    let memory = field("/proc/meminfo", "MemTotal");
    if let Some(Ok(kib)) = memory.map(|text| text.trim_end_matches(" kB").parse::<f64>()) {
        text += &format!(", {:.0} GiB", kib / f64::from(1 << 20));
    }
    if field("/proc/cpuinfo", "flags").is_some_and(|flags| flags.contains("hypervisor")) {
        text += ", a virtual machine";
    }
    Ok(format!("{text}, {OS} {ARCH}"))
}

/// The module and version that a Go program was built from.
pub fn go_program(binary: &Path) -> Result<String> {
    let bytes = fs::read(binary).with_context(|| format!("cannot read {}", binary.display()))?;
    let name = binary.file_name().unwrap_or_default().to_string_lossy();
    Ok(build_info(&bytes).unwrap_or_else(|| format!("`{name}` of unknown version")))
}

/// Go's linker writes an aligned header of 32 bytes, then its own version and the module's record.
fn build_info(binary: &[u8]) -> Option<String> {
    const MAGIC: &[u8] = b"\xff Go buildinf:";
    let starts = (0..binary.len()).step_by(16).rev();
    starts.filter(|&at| binary[at] == MAGIC[0] && binary[at..].starts_with(MAGIC)).find_map(|at| {
        let (&length, rest) = binary.get(at + 32..)?.split_first()?;
        let (go, rest) = rest.split_at_checked(length.into())?;
        let go = str::from_utf8(go).ok().filter(|go| go.starts_with("go"))?;
        let record = String::from_utf8_lossy(&rest[..rest.len().min(1024)]);
        let mut module = record.lines().find_map(|line| line.strip_prefix("mod\t"))?.split('\t');
        let (path, version) = (module.next()?, module.next()?);
        let version = if version == "(devel)" { "from source" } else { version };
        Some(format!("`{path}` {version} ({go})"))
    })
}

#[cfg(test)]
mod tests {
    use interlock_services::tools::KUSTOMIZE;

    use super::*;

    #[test]
    fn a_go_program_names_its_module_and_another_file_does_not() -> Result<()> {
        let found = go_program(KUSTOMIZE.path()?)?;
        assert!(
            found.starts_with("`sigs.k8s.io/kustomize/") && found.contains(" (go1."),
            "{found}"
        );
        assert_eq!(build_info(b"\xff Go buildinf:"), None);
        Ok(())
    }
}
