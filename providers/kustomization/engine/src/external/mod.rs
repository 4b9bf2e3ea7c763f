//! What lies outside the process: git repositories, HTTP and child processes.

mod download;
mod flights;
mod git;
mod git_login;
mod git_url;
pub(crate) mod process;
mod redact;
mod scratch;
mod watchdog;

use std::path::PathBuf;
use std::sync::Arc;

pub(crate) use download::{Download, is_http};
pub(crate) use git_url::GitUrl;
pub(crate) use redact::{HIDDEN, redact};
pub(crate) use scratch::Scratch;

use self::flights::Flights;
use crate::base::error::Result;
use crate::base::options::Stop;

/// What an engine has fetched. Dropping it removes the clones.
#[derive(Default)]
pub(crate) struct Remotes {
    clones: Flights<git::Revision, Arc<git::Checkout>>,
    downloads: Flights<String, Download>,
    tls: download::Tls,
    /// The helm commands whose version was accepted.
    pub helms: Flights<String, ()>,
    /// The chart directories being pulled.
    pub pulls: Flights<PathBuf, ()>,
}

impl Remotes {
    /// The canonical root of a clone of the URL's repository at its ref.
    pub(crate) fn checkout(&self, url: &GitUrl, stop: &Stop) -> Result<PathBuf> {
        let clone = || git::Checkout::fetch(url, stop).map(Arc::new);
        Ok(self.clones.get_within(&git::Revision::of(url), url.timeout, stop, clone)?.root.clone())
    }

    /// The reply to a GET of `url`.
    pub(crate) fn download(&self, url: &str, stop: &Stop) -> Result<Download> {
        let key = url.to_owned();
        let reply = self.downloads.get(&key, stop, || download::get(url, &self.tls, stop))?;
        if reply.is_transient() {
            self.downloads.forget(&key);
        }
        Ok(reply)
    }
}
