//! `terraform-provider-<type> leftovers`: what this owner made and a state lacks.

use std::ffi::OsString;
use std::path::Path;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use interlock_core::codec::json;

use super::catalog::Shape;
use super::configure::{configure, settings};
use super::state_file::{self, Block, Mode};
use crate::owner::Caller;
use crate::ownership::Stamped;
use crate::{Cx, Error, Provider, Result, ResultExt, Value, bail};

#[derive(Default)]
struct Arguments<'a> {
    frees: bool,
    settings: Vec<(&'a str, &'a str)>,
    state: Option<&'a Path>,
}

pub async fn run<P: Provider>(words: &[OsString], cx: &Cx) -> Result<String> {
    let Some(arguments) = parse(words) else {
        bail!(
            "Usage: terraform-provider-{} leftovers [--free] [ARGUMENT=VALUE]... [STATE]",
            P::TYPE_NAME
        );
    };
    let state = stored_text::<P>(&state_file::read(arguments.state)?);
    let shape = Shape::new(settings::<P>);
    let config = provider_block(&shape, &arguments.settings)?;
    let configured = configure::<P>(&shape, config, Caller::Person, cx.clone()).await?;
    if let Some(error) = cx.notes(|notes| notes.errors.pop()) {
        return Err(error);
    }
    // A call keeps the run that it began in, which here had no owner yet.
    let provider = configured.get()?;
    let cx = &cx.background();
    let Some(owner) = cx.run().ownership.owner() else {
        return Err(Error::new("No object was made from this folder").hint(
            "Run this where the apply ran, or set INTERLOCK_OWNER as it was set for the apply.",
        ));
    };
    let mut made = provider.stamped(cx).await?;
    made.retain(|object| object.stamp.owner() == owner);
    let (held, leftovers): (Vec<_>, Vec<_>) =
        made.into_iter().partition(|object| state.contains(object.stamp.claim()));
    if leftovers.is_empty() {
        return Ok(format!(
            "No leftovers: the state holds all {} objects of this owner.",
            held.len()
        ));
    }
    if !arguments.frees {
        return Ok(format!(
            "This owner made {} objects that the state lacks:\n{}\
             Pass --free to free them, unless an apply is running or another state has \
             imported one.",
            leftovers.len(),
            leftovers.iter().map(line).collect::<String>(),
        ));
    }
    if held.is_empty() && !state.is_empty() {
        return Err(Error::new("The state has resources, but none that this owner made").hint(
            "It may be another workspace's, so nothing was freed. Give this workspace's state, \
             after an apply.",
        ));
    }
    free(provider, &leftovers, cx).await
}

fn parse(words: &[OsString]) -> Option<Arguments<'_>> {
    let mut arguments = Arguments::default();
    for word in words {
        let text = word.to_str().unwrap_or_default();
        match text.split_once('=') {
            _ if text == "--free" => arguments.frees = true,
            _ if text == "-" => {}
            _ if text.starts_with('-') => return None,
            Some(setting) => arguments.settings.push(setting),
            None if arguments.state.is_none() => arguments.state = Some(Path::new(word)),
            None => return None,
        }
    }
    Some(arguments)
}

fn provider_block(shape: &Shape, settings: &[(&str, &str)]) -> Result<Value> {
    let mut block = Value::Map(Default::default());
    for (name, text) in settings {
        let field = shape.ty().nested().and_then(|schema| schema.field(name));
        let Some(field) = field else { bail!("The provider has no argument `{name}`") };
        let value = super::variables::parse(&field.ty, text);
        block.insert(
            field.name,
            value.map_err(|wanted| Error::new(format!("Set `{name}` to {wanted}")))?,
        );
    }
    json::conform(shape.ty(), block).context("Only plain arguments can be given here")
}

/// The attributes and private state of every resource of `P`, in which claims are looked for.
fn stored_text<P: Provider>(blocks: &[Block]) -> String {
    let ours =
        blocks.iter().filter(|block| block.mode == Mode::Managed && block.is_of(P::TYPE_NAME));
    let mut text = String::new();
    for instance in ours.flat_map(|block| &block.instances) {
        text += instance.attributes.as_ref().map_or("", |attributes| attributes.get());
        text += &String::from_utf8_lossy(&STANDARD.decode(&instance.private).unwrap_or_default());
    }
    text
}

async fn free<P: Provider>(provider: &P, leftovers: &[Stamped], cx: &Cx) -> Result<String> {
    let mut freed = String::new();
    let mut failures = Vec::new();
    for object in leftovers {
        match provider.free(object, cx).await {
            Ok(()) => freed += &line(object),
            Err(error) => failures.push(format!("{}: {error}", object.id)),
        }
    }
    let report = format!("Freed {} objects:\n{freed}", leftovers.len() - failures.len());
    if failures.is_empty() {
        return Ok(report.trim_end().to_owned());
    }
    let error = Error::new(format!("Cannot free {} objects", failures.len()));
    Err(error.hint(failures.join("\n")).hint(report))
}

fn line(object: &Stamped) -> String {
    format!("  {} ({})\n", object.id, object.description)
}
