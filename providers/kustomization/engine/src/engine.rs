//! The way in: an engine, and what it builds.

use std::path::Path;

use crate::base::error::Result;
use crate::base::files::{Disk, Files};
use crate::base::options::Options;
use crate::build::built::Built;
use crate::build::finish;
use crate::config::Overlay;
use crate::external::Remotes;
use crate::load::cache::Cache;
use crate::load::context::{Build, Sources};
use crate::load::loader::Loader;

/// Builds kustomizations. It fetches each git revision and URL once, and keeps it until dropped.
pub struct Engine {
    sources: Sources,
}

impl Default for Engine {
    fn default() -> Self {
        Self::new()
    }
}

impl Engine {
    /// An engine for few builds, on the machine's files.
    pub fn new() -> Self {
        Self {
            sources: Sources { files: Box::new(Disk), remotes: Remotes::default(), cache: None },
        }
    }

    /// An engine for many builds: a resource file is parsed again only if its bytes have changed.
    pub fn caching() -> Self {
        Self { sources: Sources { cache: Some(Cache::default()), ..Self::new().sources } }
    }

    /// Reads from `files` instead.
    pub fn with_files(self, files: impl Files + 'static) -> Self {
        Self { sources: Sources { files: Box::new(files), ..self.sources } }
    }

    /// How many times a [`caching`](Self::caching) engine has parsed a resource file.
    pub fn files_parsed(&self) -> usize {
        self.sources.cache.as_ref().map_or(0, Cache::parses)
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
        Build { sources: &self.sources, options, schemas, budget, warnings }
    }
}
