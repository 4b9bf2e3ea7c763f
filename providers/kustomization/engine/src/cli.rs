//! The command line, spelled as kustomize's. Parsed by hand, as a build takes a millisecond.

use std::env;
use std::path::PathBuf;

use interlock_kustomize::{Dialect, Helm, Options, Order};

pub const USAGE: &str = "\
Builds a kustomization as kustomize does.

Usage: interlock-kustomize build [DIR or git URL] [flags]

Flags:
  -o, --output PATH              Write to this file, or one file per object in this directory
      --load-restrictor RULE     LoadRestrictionsRootOnly (default) or LoadRestrictionsNone
      --reorder ORDER            legacy (default) or none
      --dialect RELEASE          Give the results of kustomize 5.8 (default) or 5.7
      --enable-managedby-label   Label every object with app.kubernetes.io/managed-by
      --enable-helm              Allow helm charts
      --helm-command PROGRAM     The helm to run (default: helm)
      --helm-api-versions API    For charts without apiVersions; may be repeated
      --helm-kube-version V      For charts without kubeVersion
      --helm-debug               Pass --debug to helm
      --enable-alpha-plugins     Allow helm charts and the programs under the plugin home
      --enable-exec              With --enable-alpha-plugins, allow exec functions
  -h, --help                     Show this text
";

/// What was asked for.
pub enum Request {
    Help,
    Version,
    Build(Build),
}

/// The `build` command.
#[derive(Default)]
pub struct Build {
    pub target: Option<String>,
    pub output: Option<PathBuf>,
    pub options: Options,
}

pub fn parse(mut words: impl Iterator<Item = String>) -> Result<Request, String> {
    match words.next().as_deref() {
        Some("build") => {}
        None | Some("help" | "-h" | "--help") => return Ok(Request::Help),
        Some("version" | "--version") => return Ok(Request::Version),
        Some(other) => return Err(format!("unknown command '{other}'; try `build`")),
    }
    let mut build = Build::default();
    let (mut helm, mut helm_enabled, mut flags_ended) = (Helm::default(), false, false);
    while let Some(word) = words.next() {
        if flags_ended || !word.starts_with('-') {
            if build.target.replace(word).is_some() {
                return Err("specify one path to kustomization.yaml".into());
            }
            continue;
        }
        let (flag, attached) = split(&word);
        let mut value = || {
            let value = attached.map(str::to_owned).or_else(|| words.next());
            value.ok_or_else(|| format!("{flag} needs a value"))
        };
        let switch = || match attached {
            None | Some("1" | "t" | "T" | "true" | "TRUE" | "True") => Ok(true),
            Some("0" | "f" | "F" | "false" | "FALSE" | "False") => Ok(false),
            Some(other) => Err(illegal(flag, other, "true false")),
        };
        let options = &mut build.options;
        match flag {
            "--" => flags_ended = true,
            "-h" | "--help" => return Ok(Request::Help),
            "-o" | "--output" => {
                build.output = Some(value()?).filter(|path| !path.is_empty()).map(PathBuf::from);
            }
            "--load-restrictor" => {
                let rules = [("LoadRestrictionsRootOnly", false), ("LoadRestrictionsNone", true)];
                let rule = value()?;
                options.unrestricted = !rule.is_empty() && choose(flag, &rule, rules)?;
            }
            "--reorder" => {
                let orders = [("legacy", Order::Legacy), ("none", Order::AsLoaded)];
                options.order = choose(flag, &value()?, orders)?;
            }
            "--dialect" => {
                let releases = [("5.7", Dialect::V5_7), ("5.8", Dialect::V5_8)];
                options.dialect = choose(flag, &value()?, releases)?;
            }
            "--enable-managedby-label" => options.managed_by_label = switch()?,
            "--enable-alpha-plugins" => options.plugins = switch()?,
            "--enable-exec" => options.exec = switch()?,
            "--enable-helm" => helm_enabled = switch()?,
            "--helm-command" => helm.command = value()?,
            "--helm-api-versions" => helm.api_versions.push(value()?),
            "--helm-kube-version" => helm.kube_version = Some(value()?),
            "--helm-debug" => helm.debug = switch()?,
            "--network" | "--network-name" | "--mount" | "--as-current-user" => {
                return Err(format!("{flag} is for container functions, which are not supported"));
            }
            "-e" | "--env" => {
                return Err(format!(
                    "{flag} is not supported; exec functions inherit the environment"
                ));
            }
            _ => return Err(format!("unknown flag {flag}; see --help")),
        }
    }
    let options = &mut build.options;
    options.helm = (helm_enabled || options.plugins).then_some(helm);
    options.managed_by_label |=
        env::var_os("KUSTOMIZE_ENABLE_MANAGEDBY_LABEL").is_some_and(|value| value == "on");
    Ok(Request::Build(build))
}

/// A flag and the value written onto it: `--flag=value`, `-o=value` or `-ovalue`.
fn split(word: &str) -> (&str, Option<&str>) {
    if word.starts_with("--") {
        return word.split_once('=').map_or((word, None), |(flag, value)| (flag, Some(value)));
    }
    match word.split_at_checked(2) {
        None | Some((_, "")) => (word, None),
        Some((flag, value)) => (flag, Some(value.strip_prefix('=').unwrap_or(value))),
    }
}

fn choose<T: Copy>(flag: &str, value: &str, legal: [(&str, T); 2]) -> Result<T, String> {
    let chosen = legal.iter().find(|(name, _)| *name == value).map(|(_, choice)| *choice);
    chosen.ok_or_else(|| illegal(flag, value, &legal.map(|(name, _)| name).join(" ")))
}

fn illegal(flag: &str, value: &str, legal: &str) -> String {
    format!("illegal flag value {flag} {value}; legal values: [{legal}]")
}
