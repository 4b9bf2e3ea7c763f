//! The variables and folders that libpq consults.

use std::collections::HashMap;
use std::env;
use std::ffi::{OsStr, OsString};
use std::path::PathBuf;

use interlock::{Error, Result};

#[derive(Default)]
pub struct Environment {
    pub variables: HashMap<OsString, OsString>,
    /// The home folder, or `%APPDATA%\postgresql` on Windows.
    pub home: Option<PathBuf>,
}

impl Environment {
    pub fn of_process() -> Self {
        if cfg!(windows) {
            // Windows ignores the case of a variable's name.
            let variables = env::vars_os().map(|(name, value)| (name.to_ascii_uppercase(), value));
            let home = env::var_os("APPDATA").map(|data| PathBuf::from(data).join("postgresql"));
            return Self { variables: variables.collect(), home };
        }
        Self { variables: env::vars_os().collect(), home: env::home_dir() }
    }

    /// A variable without its line end, unless nothing is left.
    pub fn get(&self, name: &str) -> Result<Option<&str>> {
        let Some(value) = self.variables.get(OsStr::new(name)) else { return Ok(None) };
        let value = value.to_str().ok_or_else(|| Error::new(format!("{name} is not UTF-8")))?;
        Ok(Some(value.trim_end_matches(['\r', '\n'])).filter(|value| !value.is_empty()))
    }

    pub fn is_empty(&self, name: &str) -> bool {
        self.variables.contains_key(OsStr::new(name)) && matches!(self.get(name), Ok(None))
    }

    pub fn passfile(&self) -> Option<PathBuf> {
        Some(self.home.as_ref()?.join(if cfg!(windows) { "pgpass.conf" } else { ".pgpass" }))
    }

    pub fn service_file(&self) -> Option<PathBuf> {
        Some(self.home.as_ref()?.join(".pg_service.conf"))
    }

    /// One of the default certificates and keys.
    pub fn tls_file(&self, name: &str) -> Option<PathBuf> {
        let home = self.home.as_ref()?;
        Some(if cfg!(windows) { home.join(name) } else { home.join(".postgresql").join(name) })
    }
}
