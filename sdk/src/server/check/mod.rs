//! `terraform-provider-<type> check [STATE]`: which resources of a state can switch to this
//! provider, and how. It contacts nothing.

mod report;

use std::ffi::OsString;
use std::io::Write;
use std::path::Path;
use std::process::ExitCode;

use interlock_core::codec::json;

use self::report::{Finding, Report};
use super::Catalog;
use super::state_file::{self, Block, Instance, Mode};
use crate::schema::Type;
use crate::switching::StoredInstance;
use crate::{Provider, Result, Value, bail};

/// Exits with 0 if all can switch, 1 if some cannot, and 2 if there is no state to check.
pub fn run<P: Provider>(arguments: &[OsString]) -> ExitCode {
    match check::<P>(arguments) {
        Ok(report) => {
            _ = write!(std::io::stdout(), "{report}");
            if report.all_can_switch() { ExitCode::SUCCESS } else { ExitCode::FAILURE }
        }
        Err(error) => {
            _ = writeln!(std::io::stderr(), "Error: {error:?}");
            ExitCode::from(2)
        }
    }
}

fn check<P: Provider>(arguments: &[OsString]) -> Result<Report> {
    let file = match arguments {
        [] => None,
        [dash] if dash == "-" => None,
        [file] if !file.as_encoded_bytes().starts_with(b"-") => Some(Path::new(file)),
        _ => bail!("Usage: terraform-provider-{} check [STATE]", P::TYPE_NAME),
    };
    let catalog = Catalog::<P>::build();
    let mut report = Report::new(P::TYPE_NAME, P::UPSTREAM);
    for block in state_file::read(file)? {
        if !block.is_of(P::TYPE_NAME) {
            continue;
        }
        let obstacle = match examine(&catalog, &block) {
            Ok(steps) => {
                report.add_steps(steps);
                None
            }
            Err(error) => Some(error.to_string()),
        };
        report.add(Finding {
            address: block.address(),
            provider: block.provider().to_owned(),
            instances: block.instances.len(),
            obstacle,
        });
    }
    Ok(report)
}

/// The steps that `block` needs, or why it cannot switch.
fn examine<P: Provider>(catalog: &Catalog<P>, block: &Block) -> Result<Vec<String>> {
    let type_name = block.type_name.as_str();
    let mut steps = Vec::new();
    if block.mode == Mode::Data {
        if catalog.data_sources.get(type_name).is_none() {
            bail!("this provider has no such data source");
        }
    } else if let Some(resource) = catalog.resources.get(type_name) {
        for instance in &block.instances {
            let migrated = resource.migrated(instance.schema_version, stored(instance))?;
            if let Some(name) = first_unknown(resource.shape().ty(), &migrated) {
                bail!("it sets `{name}`, which this provider lacks");
            }
            resource.fit(migrated)?;
        }
    } else {
        steps.push(moved_step(catalog, block)?);
    }
    if let Some(upstream) = P::UPSTREAM {
        for instance in &block.instances {
            let attributes = &json::parse(stored(instance)).unwrap_or_default();
            let key = instance.index_key.as_str();
            steps.extend((upstream.steps)(&StoredInstance { type_name, key, attributes }));
        }
    }
    Ok(steps)
}

fn moved_step<P: Provider>(catalog: &Catalog<P>, block: &Block) -> Result<String> {
    for (name, resource) in catalog.resources.iter() {
        let takes = |instance: &Instance| {
            resource.take_over(&block.type_name, instance.schema_version, stored(instance)).is_ok()
        };
        if !block.instances.is_empty() && block.instances.iter().all(takes) {
            return Ok(format!(
                "Change the type of {} to {name}, and add a `moved` block from the old address.",
                block.address()
            ));
        }
    }
    bail!("this provider has no such resource type")
}

fn stored(instance: &Instance) -> &[u8] {
    instance.attributes.as_ref().map_or(&[], |attributes| attributes.get().as_bytes())
}

/// An attribute that has a value in `stored` and that `ty` lacks, as a later upstream may write.
fn first_unknown(ty: &Type, stored: &Value) -> Option<String> {
    match (ty, stored) {
        (Type::Object(schema), Value::Map(members)) => members.iter().find_map(|(name, member)| {
            match schema.fields.iter().find(|field| field.name == name) {
                Some(field) => Some(format!("{name}.{}", first_unknown(&field.ty, member)?)),
                None if is_unset(member) => None,
                None => Some(name.clone()),
            }
        }),
        (Type::List(element) | Type::Set(element), Value::List(elements)) => {
            elements.iter().find_map(|stored| first_unknown(element, stored))
        }
        (Type::Map(element), Value::Map(entries)) => {
            entries.values().find_map(|stored| first_unknown(element, stored))
        }
        _ => None,
    }
}

/// SDKv2 stores a zero value for an attribute that the configuration leaves out.
fn is_unset(value: &Value) -> bool {
    match value {
        Value::Bool(flag) => !flag,
        Value::Number(number) => number.as_i64() == Some(0),
        Value::String(text) => text.is_empty(),
        Value::List(elements) => elements.is_empty(),
        Value::Map(entries) => entries.values().all(is_unset),
        _ => true,
    }
}
