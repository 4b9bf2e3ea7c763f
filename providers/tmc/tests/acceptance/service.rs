//! The simulator, and workspaces that can reach nothing else.

use std::ops::Deref;

use interlock_sim::Proxy;

use super::*;

pub struct Service {
    sim: Tmc,
    pub proxy: Proxy,
}

impl Service {
    pub fn start() -> Result<Self> {
        Self::around(Tmc::start()?)
    }

    pub fn around(sim: Tmc) -> Result<Self> {
        Ok(Self { proxy: sim.proxy()?, sim })
    }

    /// A workspace with no provider block. Whatever it is then told, every host but this machine
    /// is asked of the proxy, so no real host can be dialled.
    pub fn bare_workspace(&self, cli: Cli) -> Result<Workspace> {
        let mut ws = interlock_services::workspace(cli, &[PROVIDER])?;
        ws.env("HTTPS_PROXY", self.proxy.url()).env("VMW_CLOUD_ENDPOINT", self.addr().to_string());
        Ok(ws)
    }

    /// A workspace that signs in as to a self-managed installation.
    pub fn workspace(&self, cli: Cli, config: impl AsRef<str>) -> Result<Workspace> {
        let ws = self.bare_workspace(cli)?;
        ws.write("provider.tf", self.provider_block(Mode::SelfManaged))?;
        ws.config(config)?;
        Ok(ws)
    }

    /// Loads the objects of a recorded case, and gives a workspace with its configuration.
    pub fn recorded(&self, cli: Cli, case: &str, what: Seed) -> Result<Workspace> {
        self.seed(&read_json(&fixture(case).join("objects.json"))?, what)?;
        let mut ws = self.bare_workspace(cli)?;
        ws.env("TF_VAR_host", self.addr().to_string()).env("TF_VAR_ca_cert", self.ca()?);
        ws.config(fs::read_to_string(fixture(case).join("main.tf"))?)?;
        Ok(ws)
    }

    /// The Go provider retries neither a write to a new namespace nor the delete of its workspace.
    pub fn settle_namespaces_at_once(&self) {
        self.configure(|settings| {
            settings.namespace_time = Duration::ZERO;
            settings.namespace_delete_time = Duration::ZERO;
        });
    }

    pub fn ca(&self) -> Result<&str> {
        Ok(&self.pki().context("no TLS")?.ca_pem)
    }

    /// Every write so far, as its method and the last two segments of its path, sorted.
    pub fn writes(&self) -> Vec<String> {
        let calls = self.journal().calls(route::API);
        let writes = calls.iter().filter(|call| call.method != "GET").map(|call| {
            let segments = Vec::from_iter(call.path.split('/'));
            format!("{} {}", call.method, segments[segments.len() - 2..].join("/"))
        });
        let mut writes = Vec::from_iter(writes);
        writes.sort();
        writes
    }

    /// Fails if `log` holds a token, code or verifier of this service, or one of `secrets`, as
    /// it is or in base64.
    pub fn expect_hidden(&self, log: &str, secrets: &[String]) {
        let tokens = self.tokens();
        assert!(!tokens.is_empty() && log.contains("v1alpha1"), "there is nothing to search");
        for secret in tokens.iter().chain(secrets) {
            for form in [secret, &BASE64_STANDARD.encode(secret)] {
                let line = log.contains(form).then(|| log.lines().find(|line| line.contains(form)));
                assert_eq!(line, None, "{secret} is logged");
            }
        }
    }
}

impl Deref for Service {
    type Target = Tmc;

    fn deref(&self) -> &Tmc {
        &self.sim
    }
}
