//! The function `parse_id`.

use interlock::{Function, Model, Result, ResultExt};

use crate::id::ObjectId;

/// Splits an object id, such as a key of `manifests`, into `group`, `version`, `kind`, `namespace`
/// and `name`. A part that the id lacks is `""`; only legacy ids have a version.
#[derive(Model)]
pub struct ParseId {
    /// An id such as `apps/Deployment/shop/web` or `apps_v1_Deployment|shop|web`.
    id: String,
}

#[derive(Model)]
pub struct Parts {
    group: String,
    version: String,
    kind: String,
    namespace: String,
    name: String,
}

impl Function for ParseId {
    type Output = Parts;
    const NAME: &str = "parse_id";

    fn call(self) -> Result<Parts> {
        let ObjectId { group, version, kind, namespace, name } =
            self.id.parse().at(Self::ATTR.id)?;
        Ok(Parts { group, version, kind, namespace, name })
    }
}
