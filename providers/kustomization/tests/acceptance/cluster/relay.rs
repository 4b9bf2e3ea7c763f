//! The relay in front of the real API server, with requests as `METHOD /path?query`.

use interlock_sim::{ANY, Reply, Request, Server};

use super::*;

pub struct Relay(Server);

impl Relay {
    pub fn start(plane: &ControlPlane) -> Result<Self> {
        interlock_sim::relay::https(plane.port(), &plane.pem("ca.crt")?).map(Self)
    }

    pub fn url(&self) -> String {
        self.0.url()
    }

    /// Asks `rule` about each later request.
    pub fn spoil(&self, mut rule: impl FnMut(&str) -> Option<Fault> + Send + 'static) {
        self.0.spoil(move |request| rule(&line(request)).unwrap_or(Fault::Pass));
    }

    /// The requests since the last call.
    pub fn take(&self) -> Vec<String> {
        let calls = self.0.journal().calls(ANY);
        self.0.journal().clear();
        calls.iter().map(|call| line(call)).collect()
    }
}

pub fn refuse(status: u16) -> Fault {
    Fault::Reply(Reply::status(status).header("Retry-After", "1"))
}

pub fn is_write(request: &str) -> bool {
    !request.starts_with("GET") && !request.contains("dryRun=All")
}

fn line(request: &Request) -> String {
    format!("{} {}", request.method, request.target())
}
