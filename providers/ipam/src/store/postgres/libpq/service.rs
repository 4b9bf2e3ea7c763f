//! Service files, which give a name to a set of parameters.

use std::path::Path;

use interlock::{Error, Result, ResultExt, bail, file, text};

use super::syntax::Pairs;
use super::{Environment, keywords};

const MAX_BYTES: u64 = 1 << 20;

/// The parameters of the service `name`. Of two with one keyword, the earlier counts.
pub fn find(name: &str, environment: &Environment) -> Result<Pairs> {
    let own = match environment.get("PGSERVICEFILE")? {
        Some(path) => Some(file::expand_home(path)),
        None => environment.service_file().filter(|path| path.exists()),
    };
    let system = environment.get("PGSYSCONFDIR")?.map(file::expand_home);
    let system = system.map(|folder| folder.join("pg_service.conf")).filter(|path| path.exists());
    for path in own.iter().chain(&system) {
        if let Some(pairs) = read(name, path).context("Cannot use the PostgreSQL service file")? {
            return Ok(pairs);
        }
    }
    Err(Error::new(format!("The PostgreSQL service {name:?} is not defined")).hint(
        "Define it in ~/.pg_service.conf, in the file that PGSERVICEFILE names, or in \
         pg_service.conf in the folder that PGSYSCONFDIR names.",
    ))
}

fn read(name: &str, path: &Path) -> Result<Option<Pairs>> {
    let content = text::read(path, MAX_BYTES)?;
    let header = format!("[{name}]");
    let mut lines = (1..).zip(content.lines().map(str::trim));
    if !lines.any(|(_, line)| line.starts_with(&header)) {
        return Ok(None);
    }
    let mut pairs = Pairs::new();
    for (number, line) in lines.take_while(|(_, line)| !line.starts_with('[')) {
        if line.is_empty() || line.starts_with('#') {
            continue;
        }
        let pair =
            line.split_once('=').and_then(|(key, value)| Some((keywords::find(key)?, value)));
        let place = format!("Line {number} of {}", path.display());
        match pair {
            Some(("service", _)) => bail!("{place} names another service"),
            Some((keyword, value)) => pairs.push((keyword, value.to_owned())),
            None if line.starts_with("ldap") => bail!("{place} asks LDAP, which is not supported"),
            None => bail!("{place} is not a libpq parameter in the form key=value, without spaces"),
        }
    }
    Ok(Some(pairs))
}
