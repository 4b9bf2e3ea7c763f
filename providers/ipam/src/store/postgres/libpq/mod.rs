//! Connection parameters, gathered as libpq gathers them: from the connection string, then a
//! service file, then the `PG` variables.
//!
//! No error quotes the string, since any part of a mistyped one may be part of a password.

mod environment;
mod keywords;
pub mod passfile;
mod service;
mod syntax;

use std::collections::HashMap;
use std::path::PathBuf;

use interlock::{Error, Result, Secret, file};

pub use self::environment::Environment;
use self::keywords::{KEYWORDS, Support};

/// Where a parameter's value was found.
#[derive(Clone, Copy, PartialEq)]
pub enum Source {
    /// The connection string, or the service that it names.
    String,
    /// This variable, or the service that it names.
    Variable(&'static str),
}

#[derive(Default)]
pub struct Parameters(HashMap<&'static str, (String, Source)>);

impl Parameters {
    pub fn gather(string: &Secret, environment: &Environment) -> Result<Self> {
        let mut parameters = Self::default();
        for (keyword, value) in syntax::parse(string.expose())? {
            parameters.0.insert(keyword, (value, Source::String));
        }
        if let Some(name) = environment.get("PGSERVICE")? {
            parameters.fill("service", name, Source::Variable("PGSERVICE"));
        }
        if let Some((name, source)) = parameters.0.get("service").cloned() {
            let definition = service::find(&name, environment);
            for (keyword, value) in definition.map_err(|e| parameters.with_source("service", e))? {
                parameters.fill(keyword, &value, source);
            }
        }
        for keyword in KEYWORDS {
            if let Some(variable) = keyword.variable
                && !parameters.0.contains_key(keyword.name)
                && let Some(value) = environment.get(variable)?
            {
                parameters.fill(keyword.name, value, Source::Variable(variable));
            }
        }
        if environment.get("PGREQUIRESSL")?.is_some_and(|value| value.starts_with('1')) {
            parameters.fill("sslmode", "require", Source::Variable("PGREQUIRESSL"));
        }
        // The whole connection string is masked already, but the decoded password may differ.
        if let Some(password) = parameters.get("password") {
            Secret::mask(password);
        }
        parameters.refuse_empty_variables(environment)?;
        parameters.refuse_unsupported()?;
        Ok(parameters)
    }

    /// An empty value stands for the default, and keeps later sources out.
    pub fn get(&self, keyword: &str) -> Option<&str> {
        self.0.get(keyword).map(|(value, _)| value.as_str()).filter(|value| !value.is_empty())
    }

    pub fn source(&self, keyword: &str) -> Option<Source> {
        self.get(keyword).and(self.0.get(keyword)).map(|(_, source)| *source)
    }

    pub fn path(&self, keyword: &str) -> Option<PathBuf> {
        self.get(keyword).map(file::expand_home)
    }

    pub fn integer(&self, keyword: &str) -> Result<Option<i32>> {
        let number = self.get(keyword).map(|text| text.trim().parse());
        number.transpose().map_err(|_| self.invalid(keyword, "a whole number"))
    }

    /// The meaning of a value that must be one of `choices`.
    pub fn choice<T: Copy>(&self, keyword: &str, choices: &[(&str, T)]) -> Result<Option<T>> {
        let Some((value, _)) = self.0.get(keyword) else { return Ok(None) };
        if let Some((_, meaning)) = choices.iter().find(|(name, _)| name == value) {
            return Ok(Some(*meaning));
        }
        let names: Vec<_> = choices.iter().map(|(name, _)| *name).collect();
        Err(self.invalid(keyword, &format!("one of {}", names.join(", "))))
    }

    pub fn invalid(&self, keyword: &str, expected: &str) -> Error {
        self.with_source(keyword, Error::new(format!("PostgreSQL's {keyword} must be {expected}")))
    }

    /// Names the variable behind a parameter, if there is one.
    pub fn with_source(&self, keyword: &str, error: Error) -> Error {
        match self.source(keyword) {
            Some(Source::Variable(name)) => error.hint(format!("{keyword} comes from {name}.")),
            _ => error,
        }
    }

    fn fill(&mut self, keyword: &'static str, value: &str, source: Source) {
        if source == Source::String || !self.would_undo_string(keyword, value) {
            self.0.entry(keyword).or_insert_with(|| (value.to_owned(), source));
        }
    }

    /// Whether a variable would redirect or weaken the string through a parameter that the string
    /// leaves out. libpq lets it.
    fn would_undo_string(&self, keyword: &str, value: &str) -> bool {
        let says = |keyword| self.source(keyword) == Some(Source::String);
        match keyword {
            "hostaddr" => says("host"),
            "password" => says("passfile"),
            "sslmode" if says("sslrootcert") && self.get("sslrootcert") == Some("system") => true,
            "sslmode" => {
                matches!(value, "disable" | "allow") && (says("sslrootcert") || says("sslcert"))
            }
            "sslcertmode" => says("sslcert"),
            _ => false,
        }
    }

    /// An empty variable is usually a value that failed to arrive, and the default that would
    /// replace it is another store.
    fn refuse_empty_variables(&self, environment: &Environment) -> Result<()> {
        let has_host = self.get("host").or(self.get("hostaddr")).is_some();
        let has_database = self.get("dbname").is_some();
        let variables = [
            ("PGHOST", has_host),
            ("PGDATABASE", has_database),
            ("PGSERVICE", has_host && has_database),
        ];
        for (variable, is_needless) in variables {
            if !is_needless && environment.is_empty(variable) {
                return Err(Error::new(format!("{variable} is set but empty")).hint(
                    "Give it a value, or name the host and the database in `postgres_url`. To use \
                     libpq's default, unset it.",
                ));
            }
        }
        Ok(())
    }

    fn refuse_unsupported(&self) -> Result<()> {
        for keyword in KEYWORDS {
            let name = keyword.name;
            if let Support::Only(values) = keyword.support
                && let Some(value) = self.get(name)
                && !values.iter().any(|supported| supported.eq_ignore_ascii_case(value))
            {
                let error = if values.is_empty() {
                    Error::new(format!("PostgreSQL's {name} is not supported")).hint("Remove it.")
                } else {
                    Error::new(format!("This value of PostgreSQL's {name} is not supported"))
                        .hint(format!("Remove it, or set it to {}.", values.join(" or ")))
                };
                return Err(self.with_source(name, error));
            }
        }
        Ok(())
    }
}
