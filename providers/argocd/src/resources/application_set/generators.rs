//! The generators, which give the parameters for a set's template.

use interlock::mapping::NUMBER;
use interlock::{Model, Partial, Set};

use super::Template;
use super::code_hosts::{PullRequests, Repositories};
use crate::resources::{Strings, check_whole_number};

#[derive(Clone, Model)]
#[tf(exactly_one_of(
    list,
    clusters,
    git,
    scm_provider,
    pull_request,
    cluster_decision_resource,
    plugin,
    matrix,
    merge
))]
pub struct Generator {
    /// Parameters that are written out.
    #[tf(block, exact)]
    list: Option<List>,
    /// Parameters for each registered cluster.
    #[tf(block, exact)]
    clusters: Option<Clusters>,
    /// Parameters for each matching folder or file of a repository.
    #[tf(block)]
    git: Option<Git>,
    /// Parameters for each repository at a code host.
    #[tf(block)]
    scm_provider: Option<Repositories>,
    /// Parameters for each open pull request.
    #[tf(block)]
    pull_request: Option<PullRequests>,
    /// Parameters for each cluster that a custom resource names.
    #[tf(block)]
    cluster_decision_resource: Option<Decisions>,
    /// Parameters from a web service.
    #[tf(block, since = "2.8")]
    plugin: Option<Plugin>,
    /// Every combination of the parameters of two generators.
    #[tf(block(depth = 2))]
    matrix: Option<Matrix>,
    /// The parameters of one generator, overridden by those of others.
    #[tf(block(depth = 2))]
    merge: Option<Merge>,
    /// Keeps only the parameters that match.
    #[tf(block)]
    selector: Option<Selector>,
}

#[derive(Clone, Model)]
pub struct Overriding {
    /// Overrides parts of the set's template. Its defaults override too: write `project = ""` or
    /// `path = ""` to keep the set's.
    #[tf(block)]
    template: Option<Partial<Template>>,
}

#[derive(Clone, Model)]
pub struct Polling {
    /// How often to look again, in seconds.
    #[tf(codec = NUMBER, check = check_whole_number)]
    requeue_after_seconds: Option<String>,
    /// More parameters, which the template has under `values`.
    values: Option<Strings>,
    #[tf(flatten)]
    overriding: Overriding,
}

#[derive(Clone, Model)]
struct List {
    /// The parameters of each application.
    #[tf(always_sent)]
    elements: Option<Vec<Strings>>,
    /// More of them as YAML text, in which values may be nested.
    #[tf(since = "2.7")]
    elements_yaml: Option<String>,
    #[tf(flatten)]
    overriding: Overriding,
}

#[derive(Clone, Model)]
struct Clusters {
    /// Keeps only the clusters whose labels match.
    #[tf(block)]
    selector: Option<Selector>,
    /// Give one set of parameters, with all the clusters in a list.
    #[tf(since = "2.14")]
    flat_list: Option<bool>,
    /// More parameters, which the template has under `values`.
    values: Option<Strings>,
    /// Has no effect.
    #[tf(local, default = true)]
    enabled: bool,
    #[tf(flatten)]
    overriding: Overriding,
}

#[derive(Clone, Model)]
struct Git {
    /// The repository.
    #[tf(api = "repoURL")]
    repo_url: String,
    /// The branch, tag or commit.
    #[tf(always_sent)]
    revision: Option<String>,
    /// The folders.
    #[tf(block, api = "directories")]
    directory: Vec<PathPattern>,
    /// The JSON or YAML files, which hold the parameters.
    #[tf(block, api = "files")]
    file: Vec<PathPattern>,
    /// A prefix for the parameters that describe the path.
    #[tf(since = "2.6")]
    path_param_prefix: Option<String>,
    #[tf(flatten)]
    polling: Polling,
}

#[derive(Clone, Model)]
struct PathPattern {
    /// The pattern.
    path: String,
    /// Leave out what matches.
    exclude: Option<bool>,
}

#[derive(Clone, Model)]
struct Decisions {
    /// The ConfigMap that says how to read the custom resource.
    config_map_ref: String,
    /// The custom resource's name.
    name: Option<String>,
    /// Its labels, instead of `name`.
    #[tf(block)]
    label_selector: Option<Selector>,
    #[tf(flatten)]
    polling: Polling,
}

#[derive(Clone, Model)]
struct Plugin {
    /// The ConfigMap with the service's address and token.
    #[tf(api = "configMapRef.name")]
    config_map_ref: String,
    /// What to send to it.
    #[tf(block)]
    input: Option<Input>,
    #[tf(flatten)]
    polling: Polling,
}

#[derive(Clone, Model)]
struct Input {
    /// The parameters of the request.
    parameters: Strings,
}

#[derive(Clone, Model)]
struct Matrix {
    /// The two generators. The second may use the parameters of the first.
    #[tf(block(min = 2, max = 2), api = "generators")]
    generator: Vec<Generator>,
    #[tf(flatten)]
    overriding: Overriding,
}

#[derive(Clone, Model)]
struct Merge {
    /// The parameters that must be equal for an override.
    merge_keys: Vec<String>,
    /// The generators. A later one wins.
    #[tf(block(min = 2), api = "generators")]
    generator: Vec<Generator>,
    #[tf(flatten)]
    overriding: Overriding,
}

#[derive(Clone, Model)]
struct Selector {
    /// Keys and the values that they must have.
    match_labels: Option<Strings>,
    /// More conditions.
    #[tf(block)]
    match_expressions: Vec<Expression>,
}

#[derive(Clone, Model)]
pub struct Expression {
    /// The key.
    key: Option<String>,
    /// `In`, `NotIn`, `Exists` or `DoesNotExist`.
    operator: Option<String>,
    /// The values for `In` and `NotIn`.
    values: Option<Set<String>>,
}
