//! The data source `argocd_application`.

use std::marker::PhantomData;

use interlock::mapping::{KeyOwner, from_json};
use interlock::schema::{Presence, Schema, Syntax, Type};
use interlock::{Computed, Cx, DataSource, Error, Model, Result, Value};

use super::spec::Spec;
use super::status::{Status, drop_cached_health};
use crate::ArgoCd;
use crate::backend::{Kind, Place, Reading, STAMP_KEY, items};
use crate::resources::Strings;

/// An existing application.
#[derive(Model)]
pub struct Lookup {
    /// The name, a colon and the configured namespace.
    #[tf(local)]
    id: Computed<String>,
    /// Which application.
    metadata: Named,
    /// What it deploys, and where.
    spec: Computed<View<Spec>>,
    /// What Argo CD reports of it.
    status: Computed<View<Status>>,
}

#[derive(Model)]
struct Named {
    /// Its name.
    name: String,
    /// The namespace that holds it. The default is Argo CD's own.
    #[tf(optional)]
    namespace: Computed<String>,
    /// Its labels.
    labels: Computed<Strings>,
    /// Its annotations.
    #[tf(keys = hide_stamp)]
    annotations: Computed<Strings>,
    /// Its unique id.
    uid: Computed<String>,
    /// Its version.
    resource_version: Computed<String>,
    /// How often it has changed.
    generation: Computed<i64>,
}

fn hide_stamp(key: &str) -> KeyOwner {
    if key == STAMP_KEY { KeyOwner::Author } else { KeyOwner::Service }
}

/// The resource's model `M`, in the shape that the Go provider's data source has.
struct View<M>(Value, PhantomData<fn() -> M>);

impl<M: Model> Model for View<M> {
    fn schema() -> Schema {
        as_attributes(&M::schema())
    }

    fn from_object(object: &Value) -> Result<Self> {
        Ok(Self(object.clone(), PhantomData))
    }

    fn to_object(&self) -> Value {
        self.0.clone()
    }
}

/// Blocks become computed attributes with plural names, and numbers are not text.
fn as_attributes(schema: &Schema) -> Schema {
    schema.clone().edited(|rules| {
        rules.groups.clear();
        for field in &mut rules.fields {
            let is_one = field.is_lone_block();
            field.ty = match (field.name, field.ty.nested().map(as_attributes)) {
                (_, Some(nested)) if is_one => Type::Object(nested),
                (_, Some(nested)) => Type::List(Box::new(Type::Object(nested))),
                ("limit" | "factor" | "retry_count" | "sync_wave", _) => Type::Number,
                ("sync_options", _) => Type::Set(Box::new(Type::String)),
                _ => field.ty.clone(),
            };
            field.name = match field.name {
                "source" => "sources",
                "info" => "infos",
                "ignore_difference" => "ignore_differences",
                "parameter" => "parameters",
                "file_parameter" => "file_parameters",
                "ext_var" => "ext_vars",
                "tla" => "tlas",
                name => name,
            };
            // These are null when the API leaves them out, where the rest are zero.
            field.exact = is_one
                || matches!(
                    field.name,
                    "enabled" | "factor" | "message" | "revision_history_limit"
                );
            field.presence = Presence::Computed;
            field.syntax = Syntax::Attribute;
            field.default = None;
        }
    })
}

impl DataSource for Lookup {
    type Provider = ArgoCd;
    const TYPE_NAME: &str = "argocd_application";

    async fn read(self, argo: &ArgoCd, cx: &Cx) -> Result<Self> {
        let name = &self.metadata.name;
        let namespace = self.metadata.namespace.known().map_or("", String::as_str);
        let at = Place {
            kind: Kind::Application,
            name,
            namespace: Some(namespace).filter(|namespace| !namespace.is_empty()),
            project: "default",
            generation: 0,
        };
        let Some(mut live) = argo.backend(cx).await?.find(cx, at, Reading::Lookup).await? else {
            let namespace = at.namespace.unwrap_or("Argo CD's namespace");
            return Err(Error::new(format!("There is no application {name:?} in {namespace}"))
                .hint("It may also be hidden from the provider's account.")
                .at(Self::ATTR.metadata));
        };
        drop_cached_health(&mut live);
        let sync = &live["status"]["sync"];
        if items(&sync["revisions"]).is_empty() && sync["revision"].is_string() {
            live["status"]["sync"]["revisions"] = vec![sync["revision"].clone()].into();
        }
        let mut found: Self = from_json(&live, None)?;
        found.id.set(format!("{name}:{namespace}"));
        Ok(found)
    }
}
