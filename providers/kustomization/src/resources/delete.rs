//! Deleting an object, and waiting until it is gone.

use std::time::Duration;

use interlock::{Cx, Result};

use super::create::POLLS;
use super::manifest::{Manifest, text_at};
use super::target::Target;
use super::{Object, read};
use crate::Kustomize;

pub async fn delete(
    object: &Object,
    manifest: &Manifest,
    provider: &Kustomize,
    cx: &Cx,
) -> Result<()> {
    let mut waiter = cx.waiter(Duration::MAX).paced(POLLS);
    let mut doomed = None;
    loop {
        let found = Target::find(manifest, provider, cx).await;
        let Some((target, live)) = found.map_err(|error| waiter.with_last_status(error))? else {
            return Ok(());
        };
        // Controllers make some objects again at once, such as a namespace's default account.
        let uid = text_at(&live, "/metadata/uid");
        if doomed.get_or_insert_with(|| uid.to_owned()) != uid
            || !read::is_own(object, manifest, &live)
        {
            return Ok(());
        }
        if live["metadata"]["deletionTimestamp"].is_null() && target.delete(uid).await? {
            return Ok(());
        }
        let lists = [&live["metadata"]["finalizers"], &live["spec"]["finalizers"]];
        let finalizers = lists.into_iter().filter_map(|list| list.as_array()).flatten();
        let finalizers: Vec<_> = finalizers.filter_map(|name| name.as_str()).collect();
        let held = if finalizers.is_empty() { "none".into() } else { finalizers.join(", ") };
        waiter.again(format!("It still exists; finalizers: {held}")).await?;
    }
}
