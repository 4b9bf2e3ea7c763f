//! The Argo CD server of the demo and the benchmark: the real one if there is one, else simulated.

use anyhow::{Context, Result};
use interlock_services::Rest;
use interlock_services::argocd::{self as real, Components, Settings};
use interlock_sim::argocd::{Argocd, USERNAME};

/// A running server, which stops when this is dropped.
pub struct Server {
    /// Holds a token and no password: a real login takes most of a second by design.
    pub provider_block: String,
    /// The REST API, with every right.
    pub api: Rest,
    kind: Kind,
}

enum Kind {
    Real(Box<real::Server>),
    Simulated(Box<Argocd>),
}

impl Server {
    /// Starts the real server if `ARGOCD_SERVER_BIN` names one, or else the simulator.
    pub fn start() -> Result<Self> {
        if let Some(binary) = real::binary()? {
            // The other programs would only take time from what is measured.
            let settings = Settings { components: Components::ApiServer, ..Settings::default() };
            let server = real::Server::start(&binary, &settings)?;
            let (provider_block, api) = (server.provider_block(), server.api().clone());
            return Ok(Self { provider_block, api, kind: Kind::Real(server.into()) });
        }
        let server = Argocd::start()?;
        let token = server.session(USERNAME)?;
        Ok(Self {
            provider_block: server.provider_block_with(&format!("auth_token = \"{token}\"")),
            api: Rest::new(&server.url(), None)?.bearer(&token),
            kind: Kind::Simulated(server.into()),
        })
    }

    /// Whether this is the real server.
    pub fn is_real(&self) -> bool {
        matches!(self.kind, Kind::Real(_))
    }

    /// What to call it in a report.
    pub fn name(&self) -> &'static str {
        if self.is_real() { "real argocd-server" } else { "simulator" }
    }

    /// How many calls have reached it, over REST or gRPC.
    pub fn calls(&self) -> Result<usize> {
        match &self.kind {
            Kind::Real(server) => started_calls(&server.metrics()?),
            Kind::Simulated(server) => Ok(server.journal().count(interlock_sim::ANY)),
        }
    }
}

/// The gateway turns each REST call into one gRPC call, so this counter sees both alike.
fn started_calls(metrics: &str) -> Result<usize> {
    const COUNTER: &str = "grpc_server_started_total";
    let mut total = None;
    for line in metrics.lines().filter(|line| line.starts_with(COUNTER)) {
        let count: f64 = line.rsplit(' ').next().unwrap_or_default().parse()?;
        *total.get_or_insert(0) += count as usize;
    }
    total.with_context(|| format!("the server's metrics have no {COUNTER}"))
}

#[cfg(test)]
mod tests {
    use super::started_calls;

    #[test]
    fn calls_are_summed_over_methods_and_a_missing_counter_is_not_zero() {
        let metrics = "# TYPE grpc_server_started_total counter\n\
            grpc_server_handled_total{grpc_method=\"Get\"} 5\n\
            grpc_server_started_total{grpc_method=\"Get\"} 1e+06\n\
            grpc_server_started_total{grpc_method=\"Version\"} 2\n";
        assert_eq!(started_calls(metrics).unwrap(), 1_000_002);
        assert!(started_calls("go_threads 9\n").is_err());
    }
}
