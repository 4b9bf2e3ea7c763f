//! The password file, `.pgpass`.

use std::path::Path;

use interlock::{Result, Secret, text};

const MAX_BYTES: u64 = 1 << 20;

/// The password on the first line that matches `wanted`: a host, a port, a database and a user.
pub fn find(path: &Path, wanted: [&str; 4]) -> Result<Option<Secret>> {
    if !path.exists() {
        return Ok(None);
    }
    #[cfg(unix)]
    if std::os::unix::fs::MetadataExt::mode(&path.metadata()?) & 0o077 != 0 {
        interlock::bail!("Other users have access to {}; run chmod 600 on it", path.display());
    }
    let content = text::read(path, MAX_BYTES)?;
    let mut lines = content.lines().filter(|line| !line.starts_with('#'));
    let password = lines.find_map(|line| password_on(line, wanted));
    Ok(password.filter(|password| !password.is_empty()).map(Secret::new))
}

fn password_on(mut line: &str, wanted: [&str; 4]) -> Option<String> {
    for value in wanted {
        let (field, rest) = take_field(line);
        if field != value && !line.starts_with("*:") {
            return None;
        }
        line = rest?;
    }
    Some(take_field(line).0)
}

/// The first field without its escapes, and what follows its colon if it has one.
fn take_field(line: &str) -> (String, Option<&str>) {
    let mut characters = line.chars();
    let mut field = String::new();
    while let Some(character) = characters.next() {
        match character {
            ':' => return (field, Some(characters.as_str())),
            '\\' => field.push(characters.next().unwrap_or('\\')),
            _ => field.push(character),
        }
    }
    (field, None)
}
