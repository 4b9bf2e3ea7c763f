//! Where a stack's objects come from, and what they are.

use std::collections::BTreeMap;

use aws_lc_rs::digest::{Context, SHA256};
use interlock::schema::Schema;
use interlock::text::hex;
use interlock::{Config, Cx, Error, Model, Result, ResultExt, Value, bail};
use interlock_kustomize::Built;

use crate::Kustomize;
use crate::id::{Format, ObjectId};
use crate::options::BuildOptions;
use crate::outputs::id_of;
use crate::overlay::Kustomization;
use crate::resources::manifest::Manifest;

/// The arguments that hold the text of objects. In state they would keep a Secret's values, and in
/// a plan they would repeat all that `objects` sums up.
const WRITE_ONLY: [&[&str]; 7] = [
    &["manifests"],
    &["inline_resources"],
    &["generators"],
    &["transformers"],
    &["secret_generator", "literals"],
    &["patches", "patch"],
    &["helm_charts", "values_inline"],
];

#[derive(Default, Model)]
pub struct Sources {
    /// A directory to build, absolute or relative to the CLI's working directory, or a git URL.
    path: Option<String>,
    /// Objects as JSON, under keys of your choice, such as the `manifests` of a data source.
    manifests: Option<BTreeMap<String, String>>,
    #[tf(flatten)]
    overlay: Kustomization,
    #[tf(flatten)]
    build_options: BuildOptions,
}

/// [`Sources`], of which some are write-only.
#[derive(Default)]
pub struct Input(Sources);

/// One object of a build. It is kept as text, which takes a tenth of the memory of its tree.
pub struct Declared {
    pub id: ObjectId,
    pub text: String,
    /// Its file and line, or its argument.
    pub origin: String,
}

pub struct Build {
    /// By id.
    pub objects: BTreeMap<String, Declared>,
    pub checksum: String,
}

impl interlock::schema::HasPart<Sources> for Input {}

impl Model for Input {
    fn schema() -> Schema {
        WRITE_ONLY.into_iter().fold(Sources::schema(), with_write_only)
    }

    fn from_object(object: &Value) -> Result<Self> {
        Sources::from_object(object).map(Self)
    }

    fn to_object(&self) -> Value {
        self.0.to_object()
    }
}

fn with_write_only(schema: Schema, path: &[&str]) -> Schema {
    let Some((name, below)) = path.split_first() else { return schema };
    schema.edited(|rules| {
        for field in rules.fields.iter_mut().filter(|field| field.name == *name) {
            if below.is_empty() {
                field.write_only = true;
            } else {
                field.ty = field.ty.map_nested(|block| with_write_only(block.clone(), below));
            }
        }
    })
}

impl Input {
    pub fn validate(config: &Config<Self>, cx: &Cx) -> Result<()> {
        BuildOptions::validate(&config.part::<Sources>().part(), cx);
        let Some(Self(sources)) = config.known() else { return Ok(()) };
        let given =
            [sources.path.is_some(), sources.manifests.is_some(), !sources.overlay.is_empty()];
        if given.into_iter().filter(|is_given| *is_given).count() != 1 {
            return Err(Error::new(
                "Give exactly one of `path`, `manifests` and the arguments of an overlay",
            )
            .hint("To change what a directory builds, list it in `resources` instead of `path`."));
        }
        Ok(())
    }

    pub async fn build(&self, provider: &Kustomize, cx: &Cx) -> Result<Build> {
        let Sources { path, manifests, overlay, build_options } = &self.0;
        let objects = if let Some(path) = path {
            provider.builder.build_path(cx, path, build_options, declared_in).await?
        } else if let Some(manifests) = manifests {
            manifests.iter().map(|(key, text)| given(key, text)).collect::<Result<_>>()?
        } else {
            let mut objects =
                overlay.build(&provider.builder, build_options, cx, declared_in).await?;
            let document = overlay.document()?;
            for object in &mut objects {
                if let Some(argument) = document.argument_at(&object.origin) {
                    object.origin = argument;
                }
            }
            objects
        };
        Build::of(objects)
    }
}

fn declared_in(built: &Built) -> interlock_kustomize::Result<Vec<Declared>> {
    let mut objects = Vec::new();
    for (object, text) in built.objects.iter().zip(built.json()?) {
        objects.push(Declared { id: id_of(object), text, origin: object.place() });
    }
    Ok(objects)
}

fn given(key: &str, text: &str) -> Result<Declared> {
    let origin = format!("manifests[{key:?}]");
    let manifest = Manifest::read(text.trim()).context(format!("Invalid value for `{origin}`"))?;
    Ok(Declared { id: manifest.id, text: manifest.text, origin })
}

impl Build {
    fn of(declared: Vec<Declared>) -> Result<Self> {
        let mut objects = BTreeMap::<String, Declared>::new();
        for object in declared {
            let ObjectId { group, version, kind, namespace, name } = &object.id;
            // The inventory must be able to name the object, and a route to hold it.
            let is_odd =
                |part: &&String| part.contains(['/', '%', '|']) || *part == "." || *part == "..";
            if [group, version, kind, namespace, name].iter().any(is_odd) {
                bail!("{object} has a name, namespace, kind or apiVersion that no cluster accepts");
            }
            let id = object.id.format(Format::Current);
            if let Some(duplicate) = objects.get(&id) {
                let places =
                    format!("It is in {} and in {}. Remove one.", duplicate.origin, object.origin);
                return Err(Error::new(format!("The build has {id} twice")).hint(places));
            }
            objects.insert(id, object);
        }
        let mut hash = Context::new(&SHA256);
        for object in objects.values() {
            hash.update(object.text.as_bytes());
        }
        Ok(Self { objects, checksum: hex(hash.finish().as_ref()) })
    }
}

impl std::fmt::Display for Declared {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} ({})", self.id.format(Format::Current), self.origin)
    }
}
