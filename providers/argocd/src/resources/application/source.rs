//! Where an application's manifests come from, and how they are rendered.

use std::collections::BTreeMap;

use interlock::mapping::NUMBER;
use interlock::{JsonText, Model, Result, Set, bail};

use super::spec::Pair;
use crate::resources::Strings;

#[derive(Clone, Model)]
pub struct Source {
    /// The Git, Helm or OCI repository.
    #[tf(api = "repoURL")]
    repo_url: String,
    /// The branch, tag or commit, or the chart's version. For Git the default is `HEAD`.
    pub target_revision: Option<String>,
    /// A prefix of the tags that a version range in `target_revision` chooses from.
    #[tf(since = "3.5")]
    tag_prefix: Option<String>,
    /// The folder in a Git repository. With `""`, a source that has a `ref` deploys nothing.
    #[tf(default = ".", exact)]
    pub path: String,
    /// The chart in a Helm repository.
    pub chart: Option<String>,
    /// The name that the web interface shows.
    #[tf(since = "2.14")]
    name: Option<String>,
    /// The name by which other sources refer to its files, as in `$name/values.yaml`.
    #[tf(since = "2.6")]
    pub r#ref: Option<String>,
    #[tf(flatten)]
    tools: Tools,
}

#[derive(Clone, Model)]
pub struct Tools {
    /// Options for plain manifests and Jsonnet.
    #[tf(block)]
    directory: Option<Directory>,
    /// Options for Helm.
    #[tf(block)]
    helm: Option<Helm>,
    /// Options for Kustomize.
    #[tf(block)]
    kustomize: Option<Kustomize>,
    /// Renders with a config management plugin. If it is empty, Argo CD finds one.
    #[tf(block, exact)]
    plugin: Option<Plugin>,
}

#[derive(Clone, Model)]
struct Directory {
    /// Read subfolders too.
    recurse: Option<bool>,
    /// A pattern for the files to read.
    include: Option<String>,
    /// A pattern for the files to leave out.
    exclude: Option<String>,
    /// Options for Jsonnet files.
    #[tf(block)]
    jsonnet: Option<Jsonnet>,
}

#[derive(Clone, Model)]
struct Jsonnet {
    /// More folders to search for libraries.
    libs: Option<Vec<String>>,
    /// External variables.
    #[tf(block, api = "extVars")]
    ext_var: Vec<Variable>,
    /// Top-level arguments.
    #[tf(block, api = "tlas")]
    tla: Set<Variable>,
}

#[derive(Clone, Model)]
struct Variable {
    #[tf(flatten)]
    pair: Pair,
    /// The value is Jsonnet code, and not text.
    code: Option<bool>,
}

#[derive(Clone, Model)]
struct Helm {
    /// The release's name, if not the application's.
    release_name: Option<String>,
    /// The release's namespace, if not the destination's.
    #[tf(since = "2.13")]
    namespace: Option<String>,
    /// Files of values. A later one wins.
    value_files: Option<Vec<String>>,
    /// Skip those that do not exist.
    ignore_missing_value_files: Option<bool>,
    /// Values as YAML text, which win over the files.
    values: Option<String>,
    /// Values as a JSON object, from `jsonencode`, instead of `values`. A null unsets a chart's
    /// default.
    #[tf(check = check_object, since = "2.8")]
    values_object: Option<JsonText>,
    /// Single values, as with `--set`.
    #[tf(block, api = "parameters")]
    parameter: Set<HelmParameter>,
    /// Values from files, as with `--set-file`.
    #[tf(block, api = "fileParameters")]
    file_parameter: Set<FileParameter>,
    /// Send the repository's credentials to other hosts too.
    pass_credentials: Option<bool>,
    /// Leave out the chart's `crds` folder.
    skip_crds: Option<bool>,
    /// Do not check the values against the chart's schema.
    #[tf(since = "2.14")]
    skip_schema_validation: Option<bool>,
    /// Leave out the chart's tests.
    #[tf(since = "2.14")]
    skip_tests: Option<bool>,
    /// The version of Helm, such as `v3`.
    version: Option<String>,
    #[tf(flatten)]
    capabilities: Capabilities,
}

#[derive(Clone, Model)]
struct Capabilities {
    /// The Kubernetes version to render charts for, if not the destination's.
    #[tf(since = "2.13")]
    kube_version: Option<String>,
    /// The API versions to render charts for, if not the destination's.
    #[tf(since = "2.13")]
    api_versions: Option<Vec<String>>,
}

#[derive(Clone, Model)]
struct HelmParameter {
    /// The value's path, such as `image.tag`.
    name: Option<String>,
    /// The value.
    value: Option<String>,
    /// Keep a number or a bool as text.
    force_string: Option<bool>,
}

#[derive(Clone, Model)]
struct FileParameter {
    /// The value's path.
    name: String,
    /// The file.
    path: String,
}

#[derive(Clone, Model)]
struct Kustomize {
    /// Text to put before every name.
    name_prefix: Option<String>,
    /// Text to put after every name.
    name_suffix: Option<String>,
    /// The namespace to set in every manifest.
    #[tf(since = "2.7")]
    namespace: Option<String>,
    /// Images to use instead, as in `nginx=nginx:1.27`.
    images: Option<Set<String>>,
    /// Numbers of replicas to use instead.
    #[tf(block, since = "2.7")]
    replicas: Vec<Replicas>,
    /// Patches to apply.
    #[tf(block, since = "2.9")]
    patches: Vec<Patch>,
    /// The folders of components to add.
    #[tf(since = "2.10")]
    components: Option<Vec<String>>,
    /// Skip those that do not exist.
    #[tf(since = "3.0")]
    ignore_missing_components: Option<bool>,
    /// Labels for every manifest.
    common_labels: Option<Strings>,
    /// Overwrite labels that the kustomization sets.
    force_common_labels: Option<bool>,
    /// Keep those labels out of selectors.
    #[tf(since = "2.11")]
    label_without_selector: Option<bool>,
    /// With `label_without_selector`, still put them in pod templates.
    #[tf(since = "3.0")]
    label_include_templates: Option<bool>,
    /// Annotations for every manifest.
    common_annotations: Option<Strings>,
    /// Overwrite annotations that the kustomization sets.
    force_common_annotations: Option<bool>,
    /// Expand Argo CD's build variables in those annotations.
    #[tf(since = "2.7")]
    common_annotations_envsubst: Option<bool>,
    /// The version of Kustomize, as registered in Argo CD's settings.
    version: Option<String>,
    #[tf(flatten)]
    capabilities: Capabilities,
}

#[derive(Clone, Model)]
struct Replicas {
    /// The workload's name.
    name: String,
    /// The number of replicas.
    #[tf(codec = NUMBER)]
    count: String,
}

#[derive(Clone, Model)]
struct Patch {
    /// A strategic merge patch or a JSON patch.
    patch: Option<String>,
    /// A file that holds the patch.
    path: Option<String>,
    /// The manifests to patch, if the patch does not name one.
    #[tf(block)]
    target: Option<Target>,
    /// Kustomize's options, such as `allowNameChange`.
    options: Option<BTreeMap<String, bool>>,
}

#[derive(Clone, Model)]
struct Target {
    /// The API group.
    group: Option<String>,
    /// The API version.
    version: Option<String>,
    /// The kind.
    kind: Option<String>,
    /// The name, as a regular expression.
    name: Option<String>,
    /// The namespace.
    namespace: Option<String>,
    /// A selector of labels.
    label_selector: Option<String>,
    /// A selector of annotations.
    annotation_selector: Option<String>,
}

#[derive(Clone, Model)]
struct Plugin {
    /// The plugin's name.
    name: Option<String>,
    /// Variables for its environment.
    #[tf(block)]
    env: Set<Pair>,
    /// Its parameters.
    #[tf(block, api = "parameters", since = "2.6")]
    parameter: Vec<PluginParameter>,
}

#[derive(Clone, Model)]
struct PluginParameter {
    /// The parameter's name.
    name: String,
    /// Its value, if that is text.
    string: Option<String>,
    /// Its value, if that is a list.
    array: Option<Vec<String>>,
    /// Its value, if that is a map.
    map: Option<Strings>,
}

fn check_object(values: &JsonText) -> Result<()> {
    if !values.to_json().is_object() {
        bail!("expected a JSON object, as from `jsonencode({{ ... }})`");
    }
    Ok(())
}
