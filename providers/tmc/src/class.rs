//! Cluster classes, and the check of variables against them. Where the server's rule is in doubt,
//! the check lets the value through.

use std::sync::Arc;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use interlock::{Cx, Result};
use serde_json::{Map, Value, json};

use crate::Tmc;
use crate::api::ClusterName;
use crate::free_form::{list, members, text};

/// The variable that the server derives from the version.
pub const DERIVED: &str = "TKR_DATA";

/// What a set of values is for, which decides whether it must have every required member.
#[derive(Clone, Copy, PartialEq)]
pub enum Usage {
    Variables,
    /// These may be partial, and so may the entries of an array.
    Overrides,
}

pub struct Class {
    pub name: String,
    pub worker_classes: Vec<String>,
    variables: Vec<Variable>,
}

struct Variable {
    name: String,
    required: bool,
    /// OpenAPI v3; null, which allows anything, if it cannot be read.
    schema: Value,
}

impl Tmc {
    /// Each list is fetched once per process.
    pub(crate) async fn classes(&self, cx: &Cx, class: ClusterName<'_>) -> Result<Arc<Vec<Class>>> {
        let fetch = async {
            Ok(Arc::new(self.api.classes(cx, class).await?.iter().map(Class::from_json).collect()))
        };
        self.classes
            .once(
                cx,
                [class.management_cluster, class.provisioner, class.name].map(str::to_owned),
                fetch,
            )
            .await
    }
}

fn is_free_form(schema: &Value) -> bool {
    schema["x-kubernetes-preserve-unknown-fields"] == true
        || schema["additionalProperties"] == true
        || !(schema["properties"].is_object() || schema["additionalProperties"].is_object())
}

fn member_schema<'a>(schema: &'a Value, name: &str) -> Option<&'a Value> {
    schema["properties"]
        .get(name)
        .or(schema.get("additionalProperties").filter(|schema| schema.is_object()))
}

impl Class {
    fn from_json(class: &Value) -> Self {
        let variable = |variable: &Value| {
            let raw =
                STANDARD.decode(text(&variable["schema"]["template"]["raw"])).unwrap_or_default();
            let schema =
                serde_json::from_slice::<Value>(&raw).unwrap_or_default()["openAPIV3Schema"]
                    .clone();
            Variable {
                name: text(&variable["name"]),
                required: variable["required"] == true,
                schema,
            }
        };
        Self {
            name: text(&class["fullName"]["name"]),
            worker_classes: list(&class["spec"]["workersClasses"]).iter().map(text).collect(),
            variables: list(&class["spec"]["variables"]).iter().map(variable).collect(),
        }
    }

    fn variable(&self, name: &str) -> Option<&Variable> {
        self.variables.iter().find(|variable| variable.name == name)
    }

    /// All that is wrong with `values`, each with its path and without its value, which may be
    /// secret.
    pub fn violations(&self, values: &Value, usage: Usage) -> Vec<String> {
        let mut violations = Vec::new();
        for (name, value) in members(values).filter(|(name, _)| *name != DERIVED) {
            match self.variable(name) {
                Some(variable) => check(&variable.schema, value, name, usage, &mut violations),
                None => {
                    let known: Vec<&str> =
                        self.variables.iter().map(|variable| variable.name.as_str()).collect();
                    violations.push(format!(
                        "{name} is not a variable of class {}, which has: {}",
                        self.name,
                        known.join(", ")
                    ));
                }
            }
        }
        if usage == Usage::Variables {
            for Variable { name, required, schema } in &self.variables {
                let is_needed = *required && schema["default"].is_null() && name != DERIVED;
                if is_needed && values[name].is_null() {
                    violations.push(format!("{name} is required"));
                }
            }
        }
        violations
    }

    /// `values` without what the class does not declare, for an import.
    pub fn declared(&self, values: &Value) -> Value {
        members(values)
            .filter_map(|(name, value)| {
                Some((name.clone(), declared(&self.variable(name)?.schema, value)))
            })
            .collect()
    }

    pub fn schemas(&self) -> Value {
        let schema = |Variable { name, required, schema }: &Variable| {
            let mut schema = schema.as_object().cloned().unwrap_or_default();
            if *required && !schema.contains_key("default") {
                schema.entry("required").or_insert(true.into());
            }
            (name.clone(), schema)
        };
        self.variables.iter().map(schema).collect()
    }

    pub fn template(&self) -> Value {
        self.variables
            .iter()
            .map(|variable| (variable.name.clone(), sample(&variable.schema)))
            .collect()
    }
}

fn check(schema: &Value, value: &Value, path: &str, usage: Usage, violations: &mut Vec<String>) {
    let fits = match schema["type"].as_str() {
        Some("object") => value.is_object(),
        Some("array") => value.is_array(),
        Some("string") => value.is_string(),
        Some("boolean") => value.is_boolean(),
        Some("integer") => value.as_f64().is_some_and(|number| number.fract() == 0.0),
        Some("number") => value.is_number(),
        _ => true,
    };
    if !fits && !value.is_null() && schema["x-kubernetes-int-or-string"] != true {
        return violations.push(format!("{path} must be of type {}", text(&schema["type"])));
    }
    let mut bound = |size: Option<f64>, [low, high]: [&str; 2], unit: &str| {
        for (limit, words, sign) in [(low, "at least", 1.0), (high, "at most", -1.0)] {
            if size
                .zip(schema[limit].as_f64())
                .is_some_and(|(size, limit)| (size - limit) * sign < 0.0)
            {
                violations.push(format!("{path} must be {words} {}{unit}", schema[limit]));
            }
        }
    };
    bound(value.as_f64(), ["minimum", "maximum"], "");
    bound(
        value.as_str().map(|text| text.chars().count() as f64),
        ["minLength", "maxLength"],
        " characters long",
    );
    if let Some((text, pattern)) = value.as_str().zip(schema["pattern"].as_str())
        && regex_lite::Regex::new(pattern).is_ok_and(|regex| !regex.is_match(text))
    {
        violations.push(format!("{path} must match {pattern}"));
    }
    for (index, element) in list(value).iter().enumerate() {
        check(&schema["items"], element, &format!("{path}[{index}]"), Usage::Overrides, violations);
    }
    for (name, member) in members(value) {
        match member_schema(schema, name) {
            Some(schema) => check(schema, member, &format!("{path}.{name}"), usage, violations),
            None if is_free_form(schema) => {}
            None => {
                let known: Vec<&str> =
                    members(&schema["properties"]).map(|(name, _)| name.as_str()).collect();
                violations
                    .push(format!("{path}.{name} is not known; {path} has: {}", known.join(", ")));
            }
        }
    }
    if usage == Usage::Variables && value.is_object() {
        for name in list(&schema["required"]).iter().map(text) {
            if value[&name].is_null() && schema["properties"][&name]["default"].is_null() {
                violations.push(format!("{path}.{name} is required"));
            }
        }
    }
}

fn declared(schema: &Value, value: &Value) -> Value {
    if !value.is_object() || is_free_form(schema) {
        return value.clone();
    }
    members(value)
        .filter_map(|(name, member)| {
            Some((name.clone(), declared(member_schema(schema, name)?, member)))
        })
        .collect()
}

fn sample(schema: &Value) -> Value {
    match schema["type"].as_str().unwrap_or_default() {
        "string" => {
            let notes = [("regex", "pattern"), ("minLen", "minLength"), ("maxLen", "maxLength")]
                .map(|(label, rule)| {
                    let rule = schema
                        .get(rule)
                        .map(|rule| rule.as_str().map_or_else(|| rule.to_string(), str::to_owned));
                    rule.map(|rule| format!(" ({label}: {rule})")).unwrap_or_default()
                });
            format!("String{}", notes.concat()).into()
        }
        "boolean" => false.into(),
        "integer" => schema.get("minimum").or(schema.get("maximum")).cloned().unwrap_or(1.into()),
        "number" => 0.5.into(),
        "array" => json!([sample(&schema["items"])]),
        "object" if schema["properties"].is_object() => members(&schema["properties"])
            .map(|(name, schema)| (name.clone(), sample(schema)))
            .collect(),
        "object" if schema["additionalProperties"].is_object() => {
            json!({ "custom_key": sample(&schema["additionalProperties"]) })
        }
        "object" => Map::new().into(),
        _ => Value::Null,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_violation_has_its_path_and_free_form_values_pass() {
        let variable =
            |name: &str, required, schema| Variable { name: name.to_owned(), required, schema };
        let proxy = json!({ "type": "object", "required": ["url", "port"], "properties": {
            "url": { "type": "string" }, "port": { "type": "integer", "default": 1, "maximum": 9 },
            "hosts": { "type": "array", "items": { "type": "string", "pattern": "^[a-z]+$" } },
        }});
        let variables = vec![
            variable("vm", true, json!({ "type": "string" })),
            variable("proxy", false, proxy),
            variable("extra", true, json!({ "type": "object", "default": {} })),
        ];
        let class = Class { name: "c".to_owned(), worker_classes: Vec::new(), variables };
        let values =
            json!({ "proxy": { "port": 10, "hosts": ["a", "B", 1] }, "extra": { "any": [1] } });
        let violations = class.violations(&values, Usage::Variables);
        assert_eq!(
            violations,
            [
                "proxy.hosts[1] must match ^[a-z]+$",
                "proxy.hosts[2] must be of type string",
                "proxy.port must be at most 9",
                "proxy.url is required",
                "vm is required",
            ]
        );
        assert_eq!(class.violations(&values, Usage::Overrides), violations[..3]);
    }
}
