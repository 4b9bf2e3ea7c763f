//! The resource types, and the life cycles that they share.

mod account_token;
mod application;
mod application_set;
mod certificate;
mod cluster;
mod custom;
mod entry;
mod gpg_key;
mod listing;
mod metadata;
mod project;
mod project_token;
mod renewal;
mod repository;
mod run_token;
mod support;

use std::collections::BTreeMap;
use std::time::Duration;

use interlock::{Catalog, Result, bail};

use crate::ArgoCd;
use entry::Registered;

/// How long a plan waits for a server that the same run may yet install.
const PREVIEW_LIMIT: Duration = Duration::from_secs(10);

type Strings = BTreeMap<String, String>;

pub fn register(catalog: &mut Catalog<ArgoCd>) {
    catalog
        .listed::<account_token::AccountToken>()
        .listed::<application::Application>()
        .listed::<application_set::ApplicationSet>()
        .listed::<project::Project>()
        .listed::<project_token::ProjectToken>()
        .listed::<Registered<certificate::Certificate>>()
        .listed::<Registered<cluster::Cluster>>()
        .listed::<Registered<gpg_key::GpgKey>>()
        .listed::<Registered<repository::Credentials>>()
        .listed::<Registered<repository::Repository>>()
        .action::<application::SyncAction>()
        .data_source::<application::Lookup>()
        .ephemeral::<run_token::RunToken>();
}

/// For the numbers that the Go provider's schema has as text.
fn check_whole_number(text: &str) -> Result<()> {
    if !text.is_empty() && text.trim().parse::<i64>().is_err() {
        bail!("expected a whole number, but found {text:?}");
    }
    Ok(())
}

/// For `canonical`: the server leaves out such a number when it is zero.
fn zero_as_blank(text: &str) -> String {
    if text.trim() == "0" { String::new() } else { text.trim().to_owned() }
}
