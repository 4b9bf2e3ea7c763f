//! The helm fields of a kustomization.

use serde::Deserialize;

/// Free-form chart values.
pub(crate) type Values = serde_json::Map<String, serde_json::Value>;

/// An entry of `helmCharts`.
#[derive(Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Chart {
    pub name: String,
    pub version: String,
    pub repo: String,
    pub release_name: String,
    pub namespace: String,
    pub additional_values_files: Vec<String>,
    pub values_file: String,
    pub values_inline: Values,
    pub values_merge: String,
    #[serde(rename = "includeCRDs")]
    pub include_crds: bool,
    pub skip_hooks: bool,
    pub skip_tests: bool,
    pub api_versions: Vec<String>,
    pub kube_version: String,
    pub name_template: String,
    pub debug: bool,
    pub devel: bool,
}

/// `helmGlobals`.
#[derive(Clone, Default, Deserialize, PartialEq)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Globals {
    pub chart_home: String,
    pub config_home: String,
}

/// An entry of `helmChartInflationGenerator`.
#[derive(Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct OldChart {
    chart_name: String,
    chart_version: String,
    chart_repo_url: String,
    chart_home: String,
    helm_home: String,
    values: String,
    values_local: Values,
    values_merge: String,
    release_name: String,
    // Kustomize accepts these four and does nothing with them.
    #[serde(rename = "chartRepoName")]
    _chart_repo_name: String,
    #[serde(rename = "helmBin")]
    _helm_bin: String,
    #[serde(rename = "releaseNamespace")]
    _release_namespace: String,
    #[serde(rename = "extraArgs")]
    _extra_args: Vec<String>,
}

/// The old spelling in the new one. The last entry that names a home decides it.
pub(crate) fn modernise(old: Vec<OldChart>) -> (Vec<Chart>, Globals) {
    let last = |home: fn(&OldChart) -> &String| {
        old.iter().map(home).rfind(|home| !home.is_empty()).cloned().unwrap_or_default()
    };
    let globals = Globals {
        chart_home: last(|old| &old.chart_home),
        config_home: last(|old| &old.helm_home),
    };
    let charts = old.into_iter().map(|old| Chart {
        name: old.chart_name,
        version: old.chart_version,
        repo: old.chart_repo_url,
        release_name: old.release_name,
        values_file: old.values,
        values_inline: old.values_local,
        values_merge: old.values_merge,
        ..Chart::default()
    });
    (charts.collect(), globals)
}
