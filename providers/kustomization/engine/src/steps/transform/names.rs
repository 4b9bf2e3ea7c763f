//! Name prefixes and suffixes.

use interlock_goyaml::Tag;

use crate::base::error::Result;
use crate::config::Spec;
use crate::load::context::Build;
use crate::nodes::tree::{self, Kind};
use crate::resource::gvk::Gvk;
use crate::steps::objects::Objects;

#[derive(Clone, Copy)]
pub(crate) enum Affix {
    Prefix,
    Suffix,
}

pub(crate) fn add(
    affix: Affix,
    text: &str,
    specs: &[Spec],
    objects: &mut Objects,
    build: &Build,
) -> Result<()> {
    objects.update_all(build, |object| {
        if has_fixed_name(object.original_id().gvk) {
            return Ok(());
        }
        for spec in specs {
            if !spec.gvk().selects(object.original_id().gvk) {
                continue;
            }
            if spec.path == "metadata/name" && !text.is_empty() {
                match affix {
                    Affix::Prefix => object.history.prefixes.push(text.into()),
                    Affix::Suffix => object.history.suffixes.push(text.into()),
                }
                object.remember_id()?;
            }
            let create = Some((Kind::Scalar, Tag::Str));
            object.visit(std::slice::from_ref(spec), create, &build.budget, |field| {
                let parts = match affix {
                    Affix::Prefix => [text, field.text()],
                    Affix::Suffix => [field.text(), text],
                };
                tree::set_scalar(field, parts.concat(), Tag::Unset)
            })?;
        }
        Ok(())
    })
}

fn has_fixed_name(Gvk { group, kind, .. }: Gvk) -> bool {
    matches!(kind, "CustomResourceDefinition" | "Namespace")
        || (group, kind) == ("apiregistration.k8s.io", "APIService")
}
