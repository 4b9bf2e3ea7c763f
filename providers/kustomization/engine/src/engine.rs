//! The way in: an engine, and what it builds.

use std::cell::RefCell;
use std::path::Path;

use crate::cache::Cache;
use crate::error::Result;
use crate::files::{Disk, Files};
use crate::finish;
use crate::limits::Budget;
use crate::loader::Loader;
use crate::object::Object;
use crate::options::Options;
use crate::outside::Remotes;
use crate::schema::Schemas;

/// Builds kustomizations. It fetches each git revision and URL once, and keeps it until dropped.
pub struct Engine {
    pub(crate) files: Box<dyn Files>,
    pub(crate) remotes: Remotes,
    pub(crate) cache: Option<Cache>,
}

/// A root kustomization that is not on disk.
#[derive(Clone, Debug, Default)]
pub struct Overlay {
    /// Its text. Errors call it `Kustomization`.
    pub kustomization: String,
    /// YAML that is loaded after its `resources`. Errors call each `inline_resources[N]`.
    pub inline: Vec<String>,
}

/// The result of a build.
#[derive(Debug)]
pub struct Built {
    /// The objects, in the order of the output.
    pub objects: Vec<Object>,
    /// Deprecated fields and unused vars.
    pub warnings: Vec<String>,
}

/// The state of one build. kustomize keeps the schemas in a global.
pub(crate) struct Build<'a> {
    pub engine: &'a Engine,
    pub options: &'a Options,
    pub schemas: Schemas,
    pub budget: Budget,
    pub warnings: RefCell<Vec<String>>,
}

impl Default for Engine {
    fn default() -> Self {
        Self::new()
    }
}

impl Engine {
    /// An engine for few builds, on the machine's files.
    pub fn new() -> Self {
        Self { files: Box::new(Disk), remotes: Remotes::default(), cache: None }
    }

    /// An engine for many builds: a resource file is parsed again only if its bytes have changed.
    pub fn caching() -> Self {
        Self { cache: Some(Cache::default()), ..Self::new() }
    }

    /// Reads from `files` instead.
    pub fn with_files(self, files: impl Files + 'static) -> Self {
        Self { files: Box::new(files), ..self }
    }

    /// How many times a [`caching`](Self::caching) engine has parsed a resource file.
    pub fn files_parsed(&self) -> usize {
        self.cache.as_ref().map_or(0, Cache::parses)
    }

    /// Builds a directory or a git URL.
    pub fn build(&self, target: &str, options: &Options) -> Result<Built> {
        let build = self.start(options);
        finish::build(&Loader::at_target(&build, target)?, None)
    }

    /// Builds `overlay` as if it were a file in `directory`. Nothing is written there.
    pub fn build_overlay(
        &self,
        directory: &Path,
        overlay: &Overlay,
        options: &Options,
    ) -> Result<Built> {
        let build = self.start(options);
        finish::build(&Loader::at_directory(&build, directory)?, Some(overlay))
    }

    fn start<'a>(&'a self, options: &'a Options) -> Build<'a> {
        let (schemas, budget, warnings) = Default::default();
        Build { engine: self, options, schemas, budget, warnings }
    }
}

impl Build<'_> {
    pub fn warn(&self, warning: String) {
        let mut warnings = self.warnings.borrow_mut();
        if !warnings.contains(&warning) {
            warnings.push(warning);
        }
    }
}

impl Built {
    /// What `kustomize build` prints.
    pub fn yaml(&self) -> Result<String> {
        let mut text = String::new();
        for (index, object) in self.objects.iter().enumerate() {
            if index > 0 {
                text.push_str("---\n");
            }
            object.write_yaml(&mut text)?;
        }
        Ok(text)
    }
}
