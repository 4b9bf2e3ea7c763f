//! The parameters that generators give: `list`, `clusters`, git directories, `matrix` and `merge`.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::template::substitute;
use crate::argocd::objects::Objects;
use crate::argocd::secrets::TYPE_LABEL;
use crate::argocd::shape::{list, text};
use crate::argocd::usage::glob;
use crate::argocd::{clusters, repositories, selector};

/// Nested values are flattened, as in `metadata.labels.stage`.
pub type Parameters = BTreeMap<String, String>;
type Result<T> = std::result::Result<T, String>;

/// The kind of a generator, and its settings.
pub fn kind(generator: &Value) -> Option<(&str, &Value)> {
    let mut fields = generator.as_object()?.iter();
    fields.find(|(key, _)| *key != "selector").map(|(key, settings)| (key.as_str(), settings))
}

pub fn run(objects: &Objects, generator: &Value) -> Result<Vec<Parameters>> {
    let mut generated = match kind(generator) {
        Some(("list", settings)) => elements(settings)?,
        Some(("clusters", settings)) => registered(objects, settings),
        Some(("git", settings)) if settings["files"].is_null() => directories(objects, settings)?,
        Some(("matrix", settings)) => matrix(objects, settings)?,
        Some(("merge", settings)) => merge(objects, settings)?,
        Some((other, _)) => return Err(format!("the simulator cannot run this {other} generator")),
        None => Vec::new(),
    };
    generated.retain(|parameters| selector::matches(&generator["selector"], &json!(parameters)));
    Ok(generated)
}

fn flatten(prefix: &str, value: &Value, parameters: &mut Parameters) {
    match value {
        Value::Null => {}
        Value::Object(fields) => {
            let dot = if prefix.is_empty() { "" } else { "." };
            for (key, value) in fields {
                flatten(&format!("{prefix}{dot}{key}"), value, parameters);
            }
        }
        Value::String(text) => drop(parameters.insert(prefix.to_owned(), text.clone())),
        other => drop(parameters.insert(prefix.to_owned(), other.to_string())),
    }
}

/// A generator's `values` may refer to its other parameters.
fn parameters(own: &Value, settings: &Value) -> Parameters {
    let mut parameters = Parameters::new();
    flatten("", own, &mut parameters);
    let values = substitute(&settings["values"], &parameters);
    flatten("values", &values, &mut parameters);
    parameters
}

fn elements(settings: &Value) -> Result<Vec<Parameters>> {
    let more = match settings["elementsYaml"].as_str() {
        Some(yaml) => serde_saphyr::from_str(yaml)
            .map_err(|error| format!("error unmarshling decoded ElementsYaml {error}"))?,
        None => Value::Null,
    };
    let elements = list(&settings["elements"]).iter().chain(list(&more));
    Ok(elements.map(|element| parameters(element, settings)).collect())
}

fn registered(objects: &Objects, settings: &Value) -> Vec<Parameters> {
    let mut generated = Vec::new();
    let mut all = clusters::all(objects);
    // The generator offers this one even where it is switched off, unless it has a selector.
    all.retain(|cluster| cluster["server"] != clusters::IN_CLUSTER);
    if settings["selector"].as_object().is_none_or(|selector| selector.is_empty()) {
        all.push(json!({"name": "in-cluster", "server": clusters::IN_CLUSTER}));
    }
    for mut cluster in all {
        if cluster["server"] != clusters::IN_CLUSTER {
            cluster["labels"][TYPE_LABEL] = "cluster".into();
        }
        let own = json!({
            "name": cluster["name"],
            "nameNormalized": dns_name(text(&cluster["name"])),
            "server": cluster["server"],
            "project": text(&cluster["project"]),
            "metadata": {"labels": cluster["labels"], "annotations": cluster["annotations"]},
        });
        if selector::matches(&settings["selector"], &cluster["labels"]) {
            generated.push(parameters(&own, settings));
        }
    }
    generated
}

fn directories(objects: &Objects, settings: &Value) -> Result<Vec<Parameters>> {
    let repository = repositories::resolve(objects, text(&settings["repoURL"]), "");
    objects.remote.dial_repository(&repository)?;
    let is_picked = |folder: &&String| {
        let mut rules = list(&settings["directories"]).to_vec();
        rules.retain(|rule| glob(text(&rule["path"]), folder));
        *folder != "." && !rules.is_empty() && rules.iter().all(|rule| rule["exclude"] != true)
    };
    let describe = |folder: &String| {
        let base = folder.rsplit('/').next().unwrap_or_default();
        let own = json!({
            "path": folder,
            "path.path": folder,
            "path.basename": base,
            "path.basenameNormalized": dns_name(base),
        });
        parameters(&own, settings)
    };
    Ok(objects.remote.folders.keys().filter(is_picked).map(describe).collect())
}

fn matrix(objects: &Objects, settings: &Value) -> Result<Vec<Parameters>> {
    let [outer, inner] = list(&settings["generators"]) else {
        return Err("found more or less than two generators, Matrix support only two".to_owned());
    };
    let mut product = Vec::new();
    for first in run(objects, outer)? {
        for mut second in run(objects, &substitute(inner, &first))? {
            second.extend(first.clone());
            product.push(second);
        }
    }
    Ok(product)
}

fn merge(objects: &Objects, settings: &Value) -> Result<Vec<Parameters>> {
    let [base, overrides @ ..] = list(&settings["generators"]) else {
        return Err("found less than two generators, Merge requires two or more".to_owned());
    };
    let keys = list(&settings["mergeKeys"]);
    let mut merged = run(objects, base)?;
    for generator in overrides {
        for extra in run(objects, generator)? {
            let is_same = |base: &&mut Parameters| {
                keys.iter().all(|k| base.get(text(k)) == extra.get(text(k)))
            };
            if let Some(base) = merged.iter_mut().find(is_same) {
                base.extend(extra);
            }
        }
    }
    Ok(merged)
}

fn dns_name(name: &str) -> String {
    let name = name.to_lowercase().replace(|c: char| !c.is_ascii_alphanumeric() && c != '.', "-");
    name.trim_matches(['-', '.']).to_owned()
}
