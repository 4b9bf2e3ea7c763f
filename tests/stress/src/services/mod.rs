//! The service behind each provider. A provider joins the stress run with a file and a row here.

mod argocd;
mod citrix;
mod ipam;
mod kubernetes;
mod tmc;

use std::rc::Rc;

use anyhow::Result;
use interlock_services::kube::ControlPlane;
use interlock_services::postgres::Postgres;
use interlock_support::providers::{self, IPAM, KUSTOMIZATION, TMC};

use super::service::Service;
use super::weather::Weather;

pub static ALL: [Subject; 5] = [
    Subject { provider: "argocd", start: argocd::start },
    Subject { provider: "citrix", start: citrix::start },
    Subject { provider: IPAM, start: ipam::start },
    Subject { provider: KUSTOMIZATION, start: kubernetes::start },
    Subject { provider: TMC, start: tmc::start },
];

/// Makes an empty service under this weather, for the round with this seed.
type Start = fn(&mut Servers, &Weather, u64) -> Result<Box<dyn Service>>;

pub struct Subject {
    pub provider: &'static str,
    pub start: Start,
}

pub fn of(provider: &str) -> Result<&'static Subject> {
    providers::find(&ALL, |subject| subject.provider, provider, file!())
}

/// Real servers, which are too slow to start for each round.
#[derive(Default)]
pub struct Servers {
    plane: Option<Rc<ControlPlane>>,
    namespaces: usize,
    postgres: Option<Rc<Postgres>>,
}

fn once<T>(slot: &mut Option<Rc<T>>, start: fn() -> Result<T>) -> Result<Rc<T>> {
    let server = slot.take().map_or_else(|| start().map(Rc::new), Ok)?;
    Ok(slot.insert(server).clone())
}

/// Picks one of two set-ups so that any four seeds in a row pair both with both CLIs.
fn second_setup(seed: u64) -> bool {
    matches!(seed % 4, 1 | 2)
}
