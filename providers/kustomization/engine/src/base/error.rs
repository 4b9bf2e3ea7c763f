//! What a failed build reports.

use std::fmt;

/// The result of a build step.
pub type Result<T> = std::result::Result<T, Error>;

/// Why a build failed, where, and through which kustomizations it got there.
#[derive(Clone, Debug)]
pub struct Error(Box<Details>);

#[derive(Clone, Debug, Default)]
struct Details {
    message: String,
    file: Option<String>,
    line: u32,
    chain: Vec<String>,
    stopped: bool,
}

impl Error {
    pub(crate) fn new(message: impl fmt::Display) -> Self {
        Self(Box::new(Details { message: message.to_string(), ..Details::default() }))
    }

    pub(crate) fn stopped() -> Self {
        let mut error = Self::new("the build was stopped");
        error.0.stopped = true;
        error
    }

    /// Sets the line, unless the place is known already.
    pub(crate) fn on_line(mut self, line: u32) -> Self {
        if self.0.file.is_none() && self.0.line == 0 {
            self.0.line = line;
        }
        self
    }

    /// Sets the file, unless it is known already.
    pub(crate) fn in_file(mut self, file: impl fmt::Display) -> Self {
        self.0.file.get_or_insert_with(|| file.to_string());
        self
    }

    /// Says what was being done.
    pub(crate) fn during(mut self, what: impl fmt::Display) -> Self {
        self.0.message = format!("{what}: {}", self.0.message);
        self
    }

    /// For text that is held in a field: its line is not one of the file.
    pub(crate) fn inside(mut self, text: &str) -> Self {
        match self.0.line {
            line @ 1.. if self.0.file.is_none() => {
                self.0.line = 0;
                self.during(format_args!("line {line} of {text}"))
            }
            _ => self,
        }
    }

    /// Blames an entry of a kustomization, or adds it to the chain if the place is known.
    pub(crate) fn via(mut self, file: &str, line: u32) -> Self {
        if self.0.file.is_none() {
            return self.on_line(line).in_file(file);
        }
        if self.0.file.as_deref() != Some(file) || !self.0.chain.is_empty() {
            self.0.chain.push(place(file, line));
        }
        self
    }

    /// Whether [`Stop`](crate::Stop) ended the build.
    pub fn is_stopped(&self) -> bool {
        self.0.stopped
    }
}

pub(crate) fn place(file: &str, line: u32) -> String {
    if line == 0 { file.to_owned() } else { format!("{file}:{line}") }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Details { message, file, line, chain, .. } = &*self.0;
        match file {
            Some(file) => write!(f, "{}: {message}", place(file, *line))?,
            None => f.write_str(message)?,
        }
        chain.iter().try_for_each(|step| write!(f, "\n  from {step}"))
    }
}

impl std::error::Error for Error {}

impl From<interlock_goyaml::Error> for Error {
    fn from(error: interlock_goyaml::Error) -> Self {
        Self::new(error.message).on_line(error.line)
    }
}

/// Returns early with a formatted [`Error`].
macro_rules! fail {
    ($($format:tt)*) => {
        return Err($crate::base::error::Error::new(format_args!($($format)*)))
    };
}
pub(crate) use fail;
