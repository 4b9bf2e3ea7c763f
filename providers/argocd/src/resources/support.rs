//! Fields that a server may not know. It drops them without a word, which can widen a permission
//! or start a sync that was meant to be off.

use interlock::mapping::{Versioned, versioned};
use interlock::{Cx, Error, Model, Result};

use crate::backend::Backend;

/// A major and a minor version.
type Version = (u32, u32);

fn name(field: &Versioned) -> &str {
    field.name.strip_prefix("spec.").unwrap_or(&field.name)
}

fn first_version(field: &Versioned) -> Version {
    let (major, minor) = field.since.split_once('.').unwrap_or_default();
    (major.parse().unwrap_or_default(), minor.parse().unwrap_or_default())
}

/// Refuses what the server is too old for, before anything is written.
pub async fn check<M: Model>(wanted: &M, backend: &Backend<'_>, cx: &Cx) -> Result<()> {
    match backend {
        Backend::Server(api) if !versioned(wanted).is_empty() => {
            expect_version(wanted, api.version(cx).await?)
        }
        _ => Ok(()),
    }
}

/// The same for a plan, in which the server may not exist yet.
pub async fn preview<M: Model>(wanted: &M, backend: &Backend<'_>, cx: &Cx) -> Result<()> {
    if let Backend::Server(api) = backend
        && !versioned(wanted).is_empty()
        && let Some(version) = api.if_answered(api.version(cx).await)?
    {
        expect_version(wanted, version)?;
    }
    Ok(())
}

fn expect_version<M: Model>(wanted: &M, server: Option<Version>) -> Result<()> {
    for field in versioned(wanted) {
        let found = match server {
            Some(version) if version >= first_version(&field) => continue,
            Some((major, minor)) => format!("the server is {major}.{minor}"),
            None => "the server does not give its version".to_owned(),
        };
        let summary = format!("`{}` needs Argo CD {}, and {found}", name(&field), field.since);
        return Err(Error::new(summary)
            .hint("An older server would ignore it. Remove it, or upgrade Argo CD.")
            .at(field.path));
    }
    Ok(())
}

/// Kubernetes drops a field that the custom resource definition lacks, whatever the server knows.
pub fn expect_kept<M: Model>(wanted: &M, stored: &M) -> Result<()> {
    let kept = versioned(stored);
    for field in versioned(wanted) {
        if kept.iter().all(|it| it.name != field.name) {
            return Err(Error::new(format!("The object was stored without `{}`", name(&field)))
                .hint(
                    "Upgrade Argo CD and its custom resource definitions, or remove the argument.",
                )
                .at(field.path));
        }
    }
    Ok(())
}
