//! Charts, pulled and rendered by the user's helm.

mod complaint;
mod values;

use std::fs;
use std::path::{Component, Path, PathBuf};
use std::process::Command;

use interlock_goyaml::Node;
use serde_json::json;

use crate::base::error::{Error, Result, fail};
use crate::base::options::Helm;
use crate::config::helm::{Chart, Globals};
use crate::external::process::{self, Finished};
use crate::external::{Scratch, redact};
use crate::load::loader::Loader;
use crate::nodes::documents;

/// What helm is told to call a repository whose URL must stay out of its arguments.
const REPOSITORY: &str = "repository";

/// The objects that `helm template` makes of a chart, which is pulled first if it is absent.
pub(crate) fn inflate(chart: &Chart, globals: &Globals, loader: &Loader) -> Result<Vec<Node>> {
    let Some(helm) = &loader.options().helm else {
        fail!("helm charts are off: must specify --enable-helm (enable_helm in kustomize_options)")
    };
    if helm.command.is_empty() {
        fail!("must specify --helm-command (helm_path in kustomize_options)");
    }
    if chart.name.is_empty() {
        fail!("chart name cannot be empty");
    }
    render(chart, globals, helm, loader)
        .map_err(|error| error.during(format_args!("helm chart '{}'", chart.name)))
}

fn render(chart: &Chart, globals: &Globals, helm: &Helm, loader: &Loader) -> Result<Vec<Node>> {
    for (field, text) in [("name", &chart.name), ("releaseName", &chart.release_name)] {
        if text.starts_with('-') {
            fail!("{field} cannot start with '-'");
        }
    }
    if chart.name.trim_start_matches("./").contains('/') {
        fail!("name cannot hold a '/'; put the path in repo or helmGlobals.chartHome");
    }
    let precedence = values::Precedence::of(chart)?;
    let scratch = Scratch::new()?;
    let mut files = Vec::new();
    for path in &chart.additional_values_files {
        let content = loader.read(path).map_err(|error| error.during("additionalValuesFiles"))?;
        files.push(values::File { label: loader.label(path), content });
    }
    let config_home = match globals.config_home.as_str() {
        "" => scratch.path().join("helm"),
        home => home.into(),
    };
    let job = Job { chart, helm, loader, config_home, scratch: &scratch };
    let (remotes, stop) = (loader.remotes(), &loader.options().stop);
    remotes.helms.get(&helm.command, stop, || job.check_version())?;

    let home = chart_home(chart, globals, loader.root());
    let directory = home.join(&chart.name);
    if !directory.is_dir() {
        let pulled = remotes.pulls.get(&directory, stop, || job.pull(&home, &directory));
        // From here on the disk says whether the chart is there.
        remotes.pulls.forget(&directory);
        pulled?;
    }
    files.insert(0, values::combine(chart, precedence, &directory, loader)?);
    let mut finished = job.template(&directory, &files)?;
    if !finished.status.success() {
        // If a file is at fault, our parser names its line and quotes none of it.
        let documents = files.iter().map(values::File::parse).collect::<Result<Vec<_>>>()?;
        let complaint = String::from_utf8_lossy(&finished.stderr);
        finished.stderr = complaint::without_values(&complaint, &documents, &chart.name).into();
    }
    let output = finished.output("helm template")?;
    documents::parse(&output, loader.budget()).map_err(|error| error.in_file("helm's output"))
}

/// The directory that holds the chart's own. Each version from a repository has a separate one.
fn chart_home(chart: &Chart, globals: &Globals, root: &Path) -> PathBuf {
    let named = if globals.chart_home.is_empty() { "charts" } else { &globals.chart_home };
    let mut home = PathBuf::new();
    for part in root.join(named).components() {
        match part {
            Component::ParentDir => drop(home.pop()),
            part => home.push(part),
        }
    }
    if !chart.version.is_empty() && !chart.repo.is_empty() {
        home.push(format!("{}-{}", chart.name, chart.version));
    }
    home
}

struct Job<'a> {
    chart: &'a Chart,
    helm: &'a Helm,
    loader: &'a Loader<'a>,
    config_home: PathBuf,
    scratch: &'a Scratch,
}

impl Job<'_> {
    fn command(&self, verb: &str) -> Command {
        // Unlike `Command`, this finds a `.cmd` or `.bat` on Windows.
        let program =
            which::which(&self.helm.command).unwrap_or_else(|_| self.helm.command.clone().into());
        let mut command = Command::new(program);
        command.arg(verb).env("HELM_CONFIG_HOME", &self.config_home);
        command.env("HELM_CACHE_HOME", self.config_home.join(".cache"));
        command.env("HELM_DATA_HOME", self.config_home.join(".data"));
        // Helm leaves its own temporary files behind when it is killed.
        command.env(if cfg!(windows) { "TMP" } else { "TMPDIR" }, self.scratch.path());
        command
    }

    fn run(&self, command: &mut Command) -> Result<Vec<u8>> {
        let what = format!("helm {}", command.get_args().next().unwrap_or_default().display());
        process::run(command, Vec::new(), &self.loader.options().stop)?.output(&what)
    }

    fn check_version(&self) -> Result<()> {
        let output = self.run(self.command("version").arg("--short"))?;
        let output = String::from_utf8_lossy(&output);
        let numbers = output.split(|c: char| !c.is_ascii_digit() && c != '.');
        let mut versions = numbers.filter_map(|number| number.trim_matches('.').split_once('.'));
        match versions.next() {
            Some(("3" | "4", _)) => Ok(()),
            Some((major, rest)) => fail!("this requires helm V3 or V4 but got v{major}.{rest}"),
            None => fail!("`{} version --short` printed no version", self.helm.command),
        }
    }

    /// Unpacks beside `directory` and renames, so that no process ever sees half a chart.
    fn pull(&self, home: &Path, directory: &Path) -> Result<()> {
        let Chart { name, repo, version, devel, .. } = self.chart;
        if directory.is_dir() {
            return Ok(());
        }
        if repo.is_empty() {
            fail!("no repo specified for pull, no chart found at '{}'", directory.display());
        }
        let unwritable =
            |error| Error::new(format_args!("cannot pull into '{}': {error}", home.display()));
        fs::create_dir_all(home).map_err(unwritable)?;
        let landing = Scratch::within(home, ".pull-").map_err(unwritable)?;
        let mut command = self.command("pull");
        command.args(["--untar", "--untardir"]).arg(landing.path());
        let has_credentials = redact(repo) != *repo;
        if repo.starts_with("oci://") {
            if has_credentials {
                fail!(
                    "helm takes no credentials in an oci:// URL; run `helm registry login`, and \
                     name helm's configuration directory in helmGlobals.configHome"
                );
            }
            command.arg(format!("{}/{name}", repo.strip_suffix('/').unwrap_or(repo)));
        } else if has_credentials {
            command.envs(self.register_repository()?).arg(format!("{REPOSITORY}/{name}"));
        } else {
            command.args(["--repo", repo, name]);
        }
        option(&mut command, "--version", version);
        self.run(command.args(devel.then_some("--devel")))?;
        match fs::rename(landing.path().join(name), directory) {
            // Another process may have been quicker.
            Err(error) if !directory.is_dir() => Err(unwritable(error)),
            _ => Ok(()),
        }
    }

    /// Puts the chart's repository in a private file, since any user of the machine can read a
    /// program's arguments. Gives the variables that lead helm there.
    fn register_repository(&self) -> Result<[(&'static str, PathBuf); 2]> {
        let list = json!({"repositories": [{"name": REPOSITORY, "url": self.chart.repo}]});
        let file = self.scratch.write("repositories.yaml", list.to_string().as_bytes())?;
        let cache = self.scratch.path().join("repositories");
        let variables = [("HELM_REPOSITORY_CONFIG", file), ("HELM_REPOSITORY_CACHE", cache)];
        let mut update = self.command("repo");
        update.arg("update").envs(variables.clone());
        let mut finished = process::run(&mut update, Vec::new(), &self.loader.options().stop)?;
        // It gives the reason for a failure on its standard output.
        finished.stderr = [finished.stdout.as_slice(), &finished.stderr].concat();
        finished.output("helm repo update")?;
        Ok(variables)
    }

    fn template(&self, directory: &Path, values: &[values::File]) -> Result<Finished> {
        let Self { chart, helm, .. } = self;
        let mut command = self.command("template");
        let release = Some(chart.release_name.as_str()).filter(|name| !name.is_empty());
        command.arg(release.unwrap_or("--generate-name")).arg(directory);
        option(&mut command, "--namespace", &chart.namespace);
        option(&mut command, "--name-template", &chart.name_template);
        for (index, file) in values.iter().enumerate() {
            let path = self.scratch.write(&format!("values-{index}.yaml"), &file.content)?;
            command.arg("-f").arg(path);
        }
        // The build's settings are only defaults for the chart's.
        let own = !chart.api_versions.is_empty();
        for version in if own { &chart.api_versions } else { &helm.api_versions } {
            command.args(["--api-versions", version]);
        }
        let own = Some(chart.kube_version.as_str()).filter(|version| !version.is_empty());
        option(&mut command, "--kube-version", own.or(helm.kube_version.as_deref()).unwrap_or(""));
        let switches = [
            (chart.include_crds, "--include-crds"),
            (chart.skip_tests, "--skip-tests"),
            (chart.skip_hooks, "--no-hooks"),
            (chart.debug || helm.debug, "--debug"),
            (chart.devel, "--devel"),
        ];
        command.args(switches.into_iter().filter_map(|(on, flag)| on.then_some(flag)));
        process::run(&mut command, Vec::new(), &self.loader.options().stop)
    }
}

fn option(command: &mut Command, flag: &str, value: &str) {
    if !value.is_empty() {
        command.args([flag, value]);
    }
}
