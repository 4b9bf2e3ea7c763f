//! The arguments that say how to build, which the data sources and the stack share.

use interlock::{Config, Cx, Model, Warning, check};
use interlock_kustomize::{Dialect, Helm, Options, Order};

const UNRESTRICTED: &str = "none";
/// Ways to ask for the default restriction that deserve no warning.
const RESTRICTED: [&str; 3] = ["", "rootOnly", "LoadRestrictionsRootOnly"];
const NEWER: &str = "5.8.1";

#[derive(Default, Model)]
pub struct BuildOptions {
    /// What the build may do.
    #[tf(block)]
    kustomize_options: Option<KustomizeOptions>,
}

#[derive(Default, Model)]
struct KustomizeOptions {
    /// `none` lets a kustomization read files outside its own directory.
    load_restrictor: Option<String>,
    /// Allow plugins that are not built in. `enable_exec` and `enable_helm` imply it.
    enable_alpha_plugins: Option<bool>,
    /// Allow exec functions, which run programs that the kustomization names.
    enable_exec: Option<bool>,
    /// Allow helm charts.
    enable_helm: Option<bool>,
    /// The helm program; `helm` by default.
    helm_path: Option<String>,
    /// Has no effect.
    #[tf(deprecated = "Kustomize no longer has Starlark functions. Remove the argument.")]
    enable_star: Option<bool>,
    /// Whose results to give: `5.7.1` (the default), as kbst/kustomization v0.9.8 does, or `5.8.1`.
    /// With `5.8.1`, helm is given the kustomization's namespace and its objects keep their own, a
    /// replacement's `select` and `reject` are regular expressions, and an unknown patch option is
    /// an error. The first two can change objects and their ids.
    #[tf(check = check::one_of(&["5.7.1", NEWER]))]
    kustomize_version: Option<String>,
}

impl BuildOptions {
    /// Upstream takes any `load_restrictor`, so a misspelt one cannot be an error.
    pub fn validate(config: &Config<Self>, cx: &Cx) {
        let attr = Self::ATTR.kustomize_options.then(KustomizeOptions::ATTR.load_restrictor);
        if let Some(given) = config.get(attr.clone()).known()
            && given != UNRESTRICTED
            && !RESTRICTED.contains(&given.as_str())
        {
            let warning = Warning::new(format!("`load_restrictor = {given:?}` has no effect"));
            cx.warn(warning.hint("Only \"none\" lifts the restriction.").at(attr));
        }
    }

    pub fn engine_options(&self) -> Options {
        let none = KustomizeOptions::default();
        let given = self.kustomize_options.as_ref().unwrap_or(&none);
        let [plugins, exec, helm] =
            [given.enable_alpha_plugins, given.enable_exec, given.enable_helm]
                .map(Option::unwrap_or_default);
        let helm_path = interlock::text::given(&given.helm_path).map(in_home);
        Options {
            dialect: match given.kustomize_version.as_deref() {
                Some(NEWER) => Dialect::V5_8,
                _ => Dialect::V5_7,
            },
            unrestricted: given.load_restrictor.as_deref() == Some(UNRESTRICTED),
            order: Order::AsLoaded,
            plugins: plugins || exec || helm,
            exec,
            helm: helm.then(|| match helm_path {
                Some(command) => Helm { command, ..Helm::default() },
                None => Helm::default(),
            }),
            ..Options::default()
        }
    }
}

/// `path` with a leading `~` replaced by the home folder.
pub fn in_home(path: &str) -> String {
    interlock::file::expand_home(path).to_string_lossy().into_owned()
}
