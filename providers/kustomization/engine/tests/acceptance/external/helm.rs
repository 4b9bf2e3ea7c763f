//! Charts, through the real helm.

use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::{fs, thread};

use anyhow::{Result, anyhow};
use interlock_services::kustomize::Program;
use interlock_services::tools;

use super::{Site, config_map};

pub(super) const ON: &[&str] = &["--enable-helm"];

const VALUES: &str = "\
text: from-file
quoted: '1'
look: yes
big: 10000000
octal: 0644
gone: here
blank:
list: [{name: a}, {name: b}]
nested: {kept: 1, changed: 2}
shared: &shared {a: 1}
copy: *shared
folded: >
  x
    y
";

const REPORT: &str = r#"apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}
data:
  values: {{ toJson .Values | quote }}
  namespace: {{ .Release.Namespace }}
  kube: {{ .Capabilities.KubeVersion.Version }}
  apis: "{{ .Capabilities.APIVersions.Has "a/v1" }} {{ .Capabilities.APIVersions.Has "b/v1" }}"
"#;

/// A site with `helm` on its PATH and the chart `demo` in `home`.
pub(super) fn site_with_chart(home: &str) -> Result<Site> {
    let site = Site::new()?;
    site.script("bin/helm", &format!("exec '{}' \"$@\"", tools::HELM.path()?.display()))?;
    let hook =
        |name, when| config_map(&format!("{name}\n  annotations: {{helm.sh/hook: {when}}}"), "x");
    for (path, content) in [
        ("Chart.yaml", "apiVersion: v2\nname: demo\nversion: 1.0.0\n"),
        ("values.yaml", VALUES),
        ("templates/report.yaml", REPORT),
        ("templates/hook.yaml", &hook("hook", "pre-install")),
        ("templates/test.yaml", &hook("test", "test")),
        ("crds/crd.yaml", &config_map("crd", "x")),
    ] {
        site.write(&format!("{home}/demo/{path}"), content)?;
    }
    Ok(site)
}

#[test]
fn values_are_merged_as_kustomize_merges_them() -> Result<()> {
    let site = site_with_chart("app/charts")?;
    site.write("app/own.yaml", "text: own\r\nnested: {own: true}\r\n")?;
    site.write("app/more.yaml", "text: more\n")?;
    let inline = "valuesInline: {text: 7, quoted: 2, look: 'no', big: 12345678, half: 0.5, \
                  gone: null, list: [{name: c}], nested: {changed: '3', new: {}}, 'on': [], \
                  lines: \"a\\n  b\\n\"}";
    let charts = [
        "releaseName: plain".to_owned(),
        format!("releaseName: override, {inline}"),
        format!("releaseName: merge, valuesMerge: merge, {inline}"),
        format!("releaseName: replace, valuesMerge: replace, valuesFile: absent, {inline}"),
        format!("releaseName: own, valuesFile: own.yaml, {inline}"),
        format!("releaseName: more, additionalValuesFiles: [own.yaml, more.yaml], {inline}"),
    ];
    let charts = charts.map(|fields| format!("- {{name: demo, skipHooks: true, {fields}}}\n"));
    site.kustomization("app", format!("helmCharts:\n{}", charts.concat()))?;
    site.builds("app", ON, &[r#""text":7"#, r#""text":"from-file""#, r#""text":"more""#])?;
    Ok(())
}

#[test]
fn fields_and_flags_reach_helm() -> Result<()> {
    let site = site_with_chart("app/vendor")?;
    let flags = ["--enable-helm", "--helm-kube-version=1.29.0", "--helm-api-versions", "a/v1"];
    // One chart a build: kustomize lets a chart's `apiVersions` overwrite the flag for the others.
    let build = |fields: &str, phrases: &[&str]| {
        let shared = "namespace: outer\nhelmGlobals: {chartHome: x/../vendor}";
        site.kustomization("app", format!("{shared}\nhelmCharts: [{{name: demo, {fields}}}]"))?;
        let text = site.builds("app", &flags, phrases)?;
        assert!(!text.contains("name: test"), "{text}");
        anyhow::Ok(())
    };
    build(
        "includeCRDs: true, skipTests: true",
        &["name: crd", "name: hook", "v1.29.0", "true false"],
    )?;
    build(
        "nameTemplate: 'by-{{ 1 }}', namespace: inner, skipHooks: true, debug: true, \
         kubeVersion: 1.30.0, apiVersions: [b/v1], devel: true",
        &["name: by-1", "v1.30.0", "false true"],
    )?;

    site.kustomization(
        "app",
        "helmChartInflationGenerator:
- {chartName: demo, chartHome: vendor, releaseName: old, releaseNamespace: ignored,
   extraArgs: [--ignored], valuesLocal: {text: local}}
generators:
- |
  apiVersion: builtin
  kind: HelmChartInflationGenerator
  metadata: {name: plugin}
  name: demo
  chartHome: vendor
  releaseName: plugin
  skipHooks: true",
    )?;
    site.builds("app", &["--enable-alpha-plugins"], &["name: old", "name: plugin", "local"])?;
    Ok(())
}

#[test]
fn mistakes_are_refused() -> Result<()> {
    let site = site_with_chart("app/charts")?;
    site.write("outside.yaml", "a: 1")?;
    site.write("app/empty.yaml", "")?;
    site.write("app/charts/broken/Chart.yaml", "apiVersion: v2\nname: broken\nversion: 1.0.0")?;
    site.write("app/charts/broken/values.yaml", "")?;
    site.write("app/charts/broken/templates/a.yaml", r#"{{ fail "set the domain" }}"#)?;
    for (fields, phrase) in [
        ("releaseName: a", "chart name cannot be empty"),
        ("name: absent", "no repo specified"),
        ("name: demo, valuesMerge: mix", "valuesMerge must be one of"),
        ("name: demo, valuesFile: ../outside.yaml", "is not in or below"),
        ("name: demo, additionalValuesFiles: [../outside.yaml]", "is not in or below"),
        ("name: demo, valuesFile: empty.yaml, valuesInline: {a: 1}", "empty.yaml"),
        ("name: broken", "set the domain"),
    ] {
        site.kustomization("app", format!("helmCharts: [{{{fields}}}]"))?;
        site.refuses("app", ON, &[phrase])?;
    }
    site.kustomization("app", "helmCharts: [{name: demo, releaseName: --debug}]")?;
    site.we_refuse("app", ON, &["releaseName cannot start with '-'"])?;

    site.kustomization("app", "helmCharts: [{name: demo}]")?;
    site.script("bin/helm2", "echo 'Client: v2.17.0+ga690bad'")?;
    site.script("bin/chatty", "echo 'Using the cached index'; exec helm \"$@\"")?;
    site.refuses("app", &[ON[0], "--helm-command", "chatty"], &["helm's output"])?;
    site.refuses("app", &[], &["must specify --enable-helm"])?;
    site.refuses("app", &[ON[0], "--helm-command", "helm2"], &["V3 or V4 but got v2.17.0"])?;
    site.refuses("app", &[ON[0], "--helm-command", "no-helm"], &["cannot run 'no-helm'"])?;
    Ok(())
}

#[test]
fn no_error_quotes_a_value() -> Result<()> {
    let site = site_with_chart("app/charts")?;
    let template = "kind: Secret\nmetadata: {name: s}\nstringData:\n  a: {{ .Values.bare }}\n\
                    {{ if .Values.shout }}{{ fail (print \"bad: \" .Values.shout) }}{{ end }}";
    site.write("app/charts/demo/templates/secret.yaml", template)?;
    let schema = r#"{"properties": {"digits": {"pattern": "^[0-9]+$"}}}"#;
    site.write("app/charts/demo/values.schema.json", schema)?;
    for (values, phrase) in [
        ("a: 1\nb: *hunter2", "values.yaml:2"),
        ("a: {{hunter2}}", "values.yaml:1"),
        ("a: !!int hunter2", "values.yaml:1"),
        ("bare: '*hunter2'", "templates/secret.yaml"),
        ("bare: '{{hunter2}}'", "templates/secret.yaml"),
        ("bare: '!!int hunter2'", "templates/secret.yaml"),
        ("digits: unter", "digits"),
        ("shout: hunter2", "bad: ***"),
    ] {
        site.write("app/values.yaml", values)?;
        site.kustomization("app", "helmCharts: [{name: demo, valuesFile: values.yaml}]")?;
        let error = site.we_refuse("app", ON, &[phrase])?;
        assert!(!error.contains("unter"), "{error}");
    }
    Ok(())
}

/// Serves the site's `repo` while `work` runs. The simulators' server sends only text.
fn with_repository(site: &Site, work: impl FnOnce(&str) -> Result<()> + Send) -> Result<()> {
    let listener = TcpListener::bind("127.0.0.1:0")?;
    let (address, folder) = (listener.local_addr()?, site.path("repo"));
    let server = thread::spawn(move || {
        loop {
            let (mut stream, _) = listener.accept()?;
            let lines = BufReader::new(&stream).lines().map_while(Result::ok);
            let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
            let Some(path) = head.first().and_then(|line| line.split(' ').nth(1)) else {
                return anyhow::Ok(());
            };
            let body = fs::read(format!("{folder}{path}"))?;
            write!(stream, "HTTP/1.0 200 OK\r\nContent-Length: {}\r\n\r\n", body.len())?;
            stream.write_all(&body)?;
        }
    });
    work(&format!("http://{address}"))?;
    // An empty request ends the server.
    drop(TcpStream::connect(address)?);
    server.join().map_err(|_| anyhow!("the chart server panicked"))?
}

#[test]
fn parallel_builds_pull_one_whole_chart() -> Result<()> {
    let site = site_with_chart("source")?;
    site.shell("repo", "helm package ../source/demo; helm repo index .")?;
    with_repository(&site, |url| {
        let chart = format!("helmCharts: [{{name: demo, repo: '{url}', version: 1.0.0}}]");
        site.kustomization("theirs", &chart)?;
        site.kustomization("app", &chart)?;
        let expected = site.start(Program::Oracle, "theirs", ON)?.wait()?.success()?.stdout;
        let builds = (0..4).map(|_| site.start(Program::Engine, "app", ON));
        for build in builds.collect::<Result<Vec<_>>>()? {
            assert_eq!(build.wait()?.success()?.stdout, expected);
        }
        assert_eq!(site.shell("app/charts/demo-1.0.0", "ls -A")?, "demo\n");
        site.shell(".", "diff -r app/charts/demo-1.0.0/demo theirs/charts/demo-1.0.0/demo")?;

        site.kustomization("later", chart.replace("1.0.0", "9.0.0"))?;
        site.refuses("later", ON, &["helm pull", "9.0.0"]).map(drop)
    })?;
    // The repository is gone, and no longer needed.
    site.builds("app", ON, &["name: release-name"]).map(drop)
}
