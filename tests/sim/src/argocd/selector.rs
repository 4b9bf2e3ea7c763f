//! Kubernetes' label selectors, as text and as objects.

use serde_json::{Value, json};

use super::error::{Result, refuse};
use super::shape::{list, text};

/// Whether `labels` satisfy `{matchLabels, matchExpressions}`. No selector admits everything.
pub fn matches(selector: &Value, labels: &Value) -> bool {
    let mut wanted = selector["matchLabels"].as_object().into_iter().flatten();
    wanted.all(|(key, value)| labels[key] == *value)
        && list(&selector["matchExpressions"]).iter().all(|expression| {
            let (label, values) = (&labels[text(&expression["key"])], list(&expression["values"]));
            match text(&expression["operator"]) {
                "In" => values.contains(label),
                "NotIn" => !values.contains(label),
                "Exists" => !label.is_null(),
                _ => label.is_null(),
            }
        })
}

/// Turns text such as `a=b,c notin (d,e),!f` into an object for [`matches`].
pub fn parse(selector: &str) -> Result<Value> {
    let mut in_set = false;
    let terms = selector.split(|c| {
        in_set = (in_set || c == '(') && c != ')';
        c == ',' && !in_set
    });
    let terms = terms.map(str::trim).filter(|term| !term.is_empty());
    Ok(json!({"matchExpressions": terms.map(requirement).collect::<Result<Vec<_>>>()?}))
}

fn requirement(term: &str) -> Result<Value> {
    const INFIXES: [(&str, &str); 5] =
        [(" notin ", "NotIn"), (" in ", "In"), ("!=", "NotIn"), ("==", "In"), ("=", "In")];
    let infix =
        INFIXES.iter().find_map(|(sign, operator)| Some((term.split_once(sign)?, *operator)));
    let ((key, values), operator) = match (infix, term.strip_prefix('!')) {
        (Some(found), _) => found,
        (None, Some(key)) => ((key, ""), "DoesNotExist"),
        (None, None) => ((term, ""), "Exists"),
    };
    let key = key.trim();
    if key.is_empty() || !key.chars().all(|c| c.is_ascii_alphanumeric() || "-_./".contains(c)) {
        refuse!(Unknown, "error parsing the selector: unable to parse requirement: {term}");
    }
    let values = Vec::from_iter(values.trim().trim_matches(['(', ')']).split(',').map(str::trim));
    Ok(json!({"key": key, "operator": operator, "values": values}))
}
