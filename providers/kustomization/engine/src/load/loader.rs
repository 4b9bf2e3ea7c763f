//! What one kustomization may read, and which directories it may enter.

use std::io;
use std::path::{Path, PathBuf};

use crate::base::error::{Error, Result, fail};
use crate::base::files::{self, Disk, Files, Resolved};
use crate::base::limits::{Budget, FILE_BYTES, MAX_NESTED_BASES};
use crate::base::options::Options;
use crate::external::{Download, GitUrl, Remotes, is_http, redact};
use crate::load::context::Build;

const NOT_A_PATH: &str = "the path is not shown, since it looks like a value or malformed YAML";

/// The directory of a kustomization, and the chain of those that led to it.
pub(crate) struct Loader<'a> {
    pub build: &'a Build<'a>,
    root: PathBuf,
    parent: Option<&'a Loader<'a>>,
    /// Set where a chain enters a git repository.
    clone: Option<(GitUrl, PathBuf)>,
}

/// What an entry of `resources` turned out to be.
pub(crate) enum Found<'a> {
    File(Vec<u8>),
    Base(Loader<'a>),
}

impl<'a> Loader<'a> {
    pub fn at_target(build: &'a Build<'a>, target: &str) -> Result<Self> {
        match GitUrl::parse(target) {
            Some(url) => Self::in_clone(build, None, url),
            None if target.is_empty() => fail!("the directory to build is empty; use '.'"),
            None => Self::at_directory(build, Path::new(target)),
        }
    }

    pub fn at_directory(build: &'a Build<'a>, path: &Path) -> Result<Self> {
        let root = match build.sources.files.resolve(path, Path::new("")) {
            Err(error) if is_content(&path.to_string_lossy()) => {
                fail!("not a valid directory: {error}; {NOT_A_PATH}")
            }
            found => directory(found, Path::new(&*redact(&path.to_string_lossy())))?,
        };
        Ok(Self { build, root, parent: None, clone: None })
    }

    fn in_clone(build: &'a Build<'a>, parent: Option<&'a Self>, url: GitUrl) -> Result<Self> {
        let top = build.sources.remotes.checkout(&url, &build.options.stop)?;
        let found = Disk.resolve(&files::join(&top, &url.directory), &top);
        let root = directory(found, Path::new(&*redact(&url.raw)))?;
        if !root.starts_with(&top) {
            fail!("'{}' refers to a directory outside of the repo", redact(&url.raw));
        }
        Ok(Self { build, root, parent, clone: Some((url, top)) })
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn options(&self) -> &Options {
        self.build.options
    }

    pub fn budget(&self) -> &Budget {
        &self.build.budget
    }

    pub fn remotes(&self) -> &Remotes {
        &self.build.sources.remotes
    }

    /// How errors name the file at `path`.
    pub fn label(&self, path: &str) -> String {
        if is_http(path) || path.contains("://") {
            return redact(path).into_owned();
        }
        let path = files::join(&self.root, path);
        match self.repository().and_then(|(url, top)| Some((url, path.strip_prefix(top).ok()?))) {
            Some((url, inside)) => format!("{}//{}", redact(&url.repository), inside.display()),
            None => path.display().to_string(),
        }
    }

    /// The content of a file or URL.
    pub fn read(&self, path: &str) -> Result<Vec<u8>> {
        if is_http(path) {
            return self.download(path);
        }
        match self.resolve(path) {
            Ok(found) => self.read_found(path, &found),
            Err(error) => Err(self.unreadable(path, &error)),
        }
    }

    /// The same for text that may be a secret put in the place of a path. Errors quote it only if
    /// something of that name exists.
    pub fn read_unquoted(&self, path: &str) -> Result<Vec<u8>> {
        if is_http(path) {
            return match self.remotes().download(path, &self.options().stop) {
                Ok(Download::Body(body)) => self.pay_for(body.to_vec()),
                Ok(Download::Status(status)) => fail!("cannot get the URL: status code {status}"),
                Err(error) if error.is_stopped() => Err(error),
                Err(_) => fail!("cannot get the URL; check the address and its certificate"),
            };
        }
        match self.resolve(path) {
            Ok(found) => self.read_found(path, &found),
            Err(error) => fail!("cannot read the file: {error}; a value belongs under literals"),
        }
    }

    /// The same, or `None` if no such file is there.
    pub fn read_if_present(&self, path: &str) -> Result<Option<Vec<u8>>> {
        match self.resolve(path) {
            Ok(found) if !found.is_directory => self.read_found(path, &found).map(Some),
            Err(error) if error.kind() != io::ErrorKind::NotFound => {
                Err(self.unreadable(path, &error))
            }
            _ => Ok(None),
        }
    }

    /// Tries `path` as a file, then as a git URL, then as a directory.
    pub fn find(&'a self, path: &str) -> Result<Found<'a>> {
        if is_http(path) {
            return match self.download(path) {
                // A repository's address may also serve a web page.
                Ok(body) if GitUrl::parse(path).is_none() => Ok(Found::File(body)),
                Ok(body) => match crate::nodes::documents::parse(&body, self.budget()) {
                    Ok(_) => Ok(Found::File(body)),
                    Err(error) => self.enter_instead(path, error.in_file(redact(path))),
                },
                Err(error) if GitUrl::parse(path).is_none() => Err(error),
                Err(error) => self.enter_instead(path, error),
            };
        }
        match self.resolve(path) {
            Ok(found) if !found.is_directory => self.read_found(path, &found).map(Found::File),
            Err(error) if GitUrl::parse(path).is_none() => Err(self.unreadable(path, &error)),
            _ => self.enter(path).map(Found::Base),
        }
    }

    fn enter_instead(&'a self, url: &str, as_file: Error) -> Result<Found<'a>> {
        if as_file.is_stopped() {
            return Err(as_file);
        }
        let entered = self.enter(url).map(Found::Base);
        entered.map_err(|error| error.during(format_args!("{as_file}; and as a git repository")))
    }

    /// The loader of a base or component.
    pub fn enter(&'a self, path: &str) -> Result<Self> {
        if path.is_empty() {
            fail!("new root cannot be empty; remove the blank entry");
        }
        if self.chain().count() >= MAX_NESTED_BASES {
            fail!("bases are nested more than {MAX_NESTED_BASES} deep");
        }
        if let Some(url) = GitUrl::parse(path) {
            let mut earlier = self.chain().filter_map(|loader| loader.clone.as_ref());
            if let Some((earlier, _)) = earlier.find(|(earlier, _)| earlier.raw.starts_with(path)) {
                let (url, earlier) = (redact(path), redact(&earlier.raw));
                fail!("cycle detected: URI '{url}' referenced by previous URI '{earlier}'");
            }
            return Self::in_clone(self.build, Some(self), url);
        }
        if is_content(path)
            && let Err(error) = self.resolve(path)
        {
            return Err(self.unreadable(path, &error));
        }
        if Path::new(path).has_root() {
            fail!("new root '{path}' cannot be absolute; give it relative to the kustomization");
        }
        let root = directory(self.resolve(path), Path::new(&self.label(path)))?;
        if self.repository().is_some_and(|(_, top)| !root.starts_with(top)) {
            fail!(
                "security; bases in cloned git repos must be within the repo, but '{path}' is not"
            );
        }
        if let Some(visited) = self.chain().find(|loader| loader.root.starts_with(&root)) {
            let (root, visited) = (self.label(path), visited.label(""));
            fail!("cycle detected: candidate root '{root}' contains visited root '{visited}'");
        }
        Ok(Self { build: self.build, root, parent: Some(self), clone: None })
    }

    fn chain(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(Some(self), |loader| loader.parent)
    }

    fn repository(&self) -> Option<&(GitUrl, PathBuf)> {
        self.chain().find_map(|loader| loader.clone.as_ref())
    }

    fn files(&self) -> &dyn Files {
        if self.repository().is_some() { &Disk } else { &*self.build.sources.files }
    }

    fn resolve(&self, path: &str) -> io::Result<Resolved> {
        self.files().resolve(&files::join(&self.root, path), &self.root)
    }

    fn read_found(&self, path: &str, found: &Resolved) -> Result<Vec<u8>> {
        self.options().stop.check()?;
        if found.is_directory {
            fail!("'{}' must resolve to a file, not a directory", self.label(path));
        }
        let in_clone = self.repository().is_some();
        if (in_clone || !self.options().unrestricted) && !found.path.starts_with(&self.root) {
            let (file, root) = (self.label(path), self.label(""));
            let cure = match in_clone {
                true => "a git base can only read its own files",
                false => "move it there, or lift the rule with --load-restrictor (load_restrictor)",
            };
            fail!("security; file '{file}' is not in or below '{root}'; {cure}");
        }
        let content = self.files().read(&found.path);
        self.pay_for(content.map_err(|error| self.unreadable(path, &error))?)
    }

    fn pay_for(&self, content: Vec<u8>) -> Result<Vec<u8>> {
        self.budget().spend(FILE_BYTES + content.len())?;
        Ok(content)
    }

    fn unreadable(&self, path: &str, error: &io::Error) -> Error {
        if is_content(path) {
            return Error::new(format_args!("cannot read the file: {error}; {NOT_A_PATH}"));
        }
        Error::new(format_args!("cannot read '{}': {error}", self.label(path)))
    }

    fn download(&self, url: &str) -> Result<Vec<u8>> {
        match self.remotes().download(url, &self.options().stop)? {
            Download::Body(body) => self.pay_for(body.to_vec()),
            Download::Status(status) => fail!("cannot get '{}': status code {status}", redact(url)),
        }
    }
}

/// Whether `path`, which names nothing, looks like YAML, a literal or a file's text, any of which
/// may be secret.
fn is_content(path: &str) -> bool {
    path.trim().contains(['\n', '=', '{']) || path.contains(": ")
}

fn directory(found: io::Result<Resolved>, name: &Path) -> Result<PathBuf> {
    match found {
        Ok(Resolved { path, is_directory: true }) => Ok(path),
        Ok(_) => {
            fail!("'{}' is a file; it must be a directory with a kustomization", name.display())
        }
        Err(error) => fail!("'{}' is not a valid directory: {error}", name.display()),
    }
}
