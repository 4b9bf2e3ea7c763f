//! `tanzu-mission-control_git_repository`.

use interlock::mapping::to_json;
use interlock::{Choice, Model, Result, bail, duration};
use interlock_http::Url;

use super::{Kind, Namespaced};
use crate::codecs::OMIT_ZERO;
use crate::meta::Strings;

/// A Git repository that Flux watches. Creating one turns on continuous delivery for its scope.
#[derive(Clone, Default, Model)]
pub struct GitRepository {
    #[tf(flatten)]
    namespaced: Namespaced,
    /// What to watch.
    #[tf(block, api = "")]
    spec: Spec,
}

// Replies leave out defaults, but writes are only known to work with them spelt out.
#[derive(Clone, Default, Model)]
struct Spec {
    /// The repository, as an `http`, `https` or `ssh` URL.
    #[tf(check = check_url)]
    url: String,
    /// The name of a repository credential.
    secret_ref: Option<String>,
    /// How often to fetch.
    #[tf(default = "5m", check = duration::check, canonical = duration::canonical)]
    #[tf(exact, always_sent)]
    interval: String,
    /// The Git library.
    #[tf(default = Library::GoGit, always_sent)]
    git_implementation: Library,
    /// What to check out. Each of `branch`, `tag`, `semver` and `commit` wins over those before it.
    #[tf(block, canonical = Ref::given, codec = OMIT_ZERO)]
    r#ref: Option<Ref>,
}

#[derive(Choice, Clone, Default)]
enum Library {
    #[default]
    #[tf(name = "GO_GIT")]
    GoGit,
    #[tf(name = "LIB_GIT2")]
    LibGit2,
}

#[derive(Clone, Model)]
struct Ref {
    /// A branch.
    branch: Option<String>,
    /// A tag.
    tag: Option<String>,
    /// A range of versions to pick the newest tag from.
    semver: Option<String>,
    /// A commit.
    commit: Option<String>,
}

impl Ref {
    /// Makes an empty block the same as none.
    fn given(&self) -> Strings {
        serde_json::from_value(to_json(self)).unwrap_or_default()
    }
}

/// The URL is not quoted, since it may hold a password.
fn check_url(url: &str) -> Result<()> {
    if !Url::parse(url)
        .is_ok_and(|url| url.has_host() && matches!(url.scheme(), "http" | "https" | "ssh"))
    {
        bail!("expected an http, https or ssh URL; write git@host:path as ssh://git@host/path");
    }
    Ok(())
}

impl Kind for GitRepository {
    const TYPE_NAME: &str = "tanzu-mission-control_git_repository";
    const NOUN: &str = "Git repository";
    const ENVELOPE: &str = "gitRepository";
    const COLLECTION: &[&str] = &["fluxcd", "gitrepositories"];

    fn namespace_in(values: &interlock::Config<Self>) -> Option<String> {
        values.part::<Namespaced>().get(Namespaced::ATTR.namespace_name).known()
    }

    fn namespaced(&mut self) -> Option<&mut Namespaced> {
        Some(&mut self.namespaced)
    }
}
