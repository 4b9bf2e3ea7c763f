//! `tanzu-mission-control_git_repository`.

use interlock::check::one_of;
use interlock::{Model, Result, bail, duration};
use interlock_http::Url;
use serde_json::{Value, json};

use super::{Kind, Namespaced};
use crate::json::{Strings, text};

const GO_GIT: &str = "GO_GIT";

/// A Git repository that Flux watches. Creating one turns on continuous delivery for its scope.
#[derive(Clone, Default, Model)]
pub struct GitRepository {
    #[tf(flatten)]
    namespaced: Namespaced,
    /// What to watch.
    #[tf(block)]
    spec: Spec,
}

#[derive(Clone, Default, Model)]
struct Spec {
    /// The repository, as an `http`, `https` or `ssh` URL.
    #[tf(check = check_url)]
    url: String,
    /// The name of a repository credential.
    secret_ref: Option<String>,
    /// How often to fetch.
    #[tf(default = "5m", check = duration::check, canonical = duration::canonical)]
    interval: String,
    /// `GO_GIT` or `LIB_GIT2`.
    #[tf(default = "GO_GIT", check = one_of(&[GO_GIT, "LIB_GIT2"]))]
    git_implementation: String,
    /// What to check out. Each of `branch`, `tag`, `semver` and `commit` wins over those before it.
    #[tf(block, canonical = Ref::given)]
    r#ref: Option<Ref>,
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
    fn given(&self) -> Strings {
        let all = [
            ("branch", &self.branch),
            ("tag", &self.tag),
            ("semver", &self.semver),
            ("commit", &self.commit),
        ];
        let given =
            all.into_iter().filter_map(|(name, value)| Some((name.to_owned(), value.clone()?)));
        given.filter(|(_, value)| !value.is_empty()).collect()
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

    fn spec(&self) -> Value {
        let Spec { url, secret_ref, interval, git_implementation, r#ref } = &self.spec;
        let reference = r#ref.as_ref().map(Ref::given);
        json!({ "url": url, "secretRef": secret_ref, "interval": interval, "gitImplementation": git_implementation, "ref": reference })
    }

    fn absorb(&mut self, spec: &Value) {
        let part = |name: &str| Some(text(&spec["ref"][name]));
        let reference = Ref {
            branch: part("branch"),
            tag: part("tag"),
            semver: part("semver"),
            commit: part("commit"),
        };
        self.spec = Spec {
            url: text(&spec["url"]),
            secret_ref: Some(text(&spec["secretRef"])),
            interval: text(&spec["interval"]),
            git_implementation: spec["gitImplementation"].as_str().unwrap_or(GO_GIT).to_owned(),
            r#ref: Some(reference).filter(|reference| !reference.given().is_empty()),
        };
    }

    fn namespace_in(values: &interlock::Config<Self>) -> Option<String> {
        values.part::<Namespaced>().get(Namespaced::ATTR.namespace_name).known()
    }

    fn namespaced(&mut self) -> Option<&mut Namespaced> {
        Some(&mut self.namespaced)
    }
}
