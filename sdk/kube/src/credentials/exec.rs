//! Credentials from a program, by Kubernetes' ExecCredential protocol.

use std::fs::File;
use std::io::{Read, Write};
use std::path::PathBuf;
use std::process::{ChildStderr, Command, Stdio};
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use interlock::{Cx, Error, Guarded, Result, ResultExt, Secret, bail, text};
use interlock_http::{Client, Credentials, SignIn, SignInError};
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::{Value, json};

use super::terminal::Terminal;
use crate::kubeconfig::{Origin, Plugin, Server};

const PROGRAM: &str = "The `exec` program that gives Kubernetes credentials";
const EXTENSION: &str = "client.authentication.k8s.io/exec";
const MAX_OUTPUT_BYTES: u64 = 8 << 20;
const MAX_QUOTED_BYTES: usize = 16 << 10;
/// A browser that the program started may hold its standard error open long after it has ended.
const LAST_WORDS: Duration = Duration::from_secs(1);

#[derive(Clone)]
pub struct ExecPlugin {
    plugin: Plugin,
    command: PathBuf,
    /// What it is told of the cluster, if it asked.
    cluster: Option<Value>,
}

#[derive(Deserialize)]
struct ExecCredential {
    status: Issued,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Issued {
    token: Option<Secret>,
    client_certificate_data: Option<String>,
    client_key_data: Option<Secret>,
    expiration_timestamp: Option<String>,
}

impl ExecPlugin {
    pub fn new(plugin: &Plugin, origin: &Origin, server: &Server) -> Result<Self> {
        let Some(command) = text::given(&plugin.command) else {
            bail!("The `exec` has no `command`")
        };
        let command = if command.contains(std::path::is_separator) {
            origin.locate(command)
        } else {
            command.into()
        };
        let cluster = match plugin.provide_cluster_info {
            Some(true) => Some(describe(server)?),
            _ => None,
        };
        Ok(Self { plugin: plugin.clone(), command, cluster })
    }

    fn command(&self, input: Option<File>) -> Result<Command> {
        let plugin = &self.plugin;
        // Unlike `Command`, this finds a `.cmd` or `.bat` on Windows.
        let program = which::which(&self.command).map_err(|_| {
            let hint = text::given(&plugin.install_hint).unwrap_or("Install it, or give its path.");
            Error::new(format!(
                "{PROGRAM} cannot be started: {} was not found",
                self.command.display()
            ))
            .hint(hint)
        })?;
        let mut spec = json!({"interactive": input.is_some()});
        if let Some(cluster) = &self.cluster {
            spec["cluster"] = cluster.clone();
        }
        let request =
            json!({"kind": "ExecCredential", "apiVersion": plugin.api_version, "spec": spec});
        let mut command = Command::new(program);
        command.args(plugin.args.iter().flatten());
        for variable in plugin.env.iter().flatten() {
            command.env(&variable.name, variable.value.as_deref().unwrap_or_default());
        }
        command.env("KUBERNETES_EXEC_INFO", request.to_string());
        command.stdin(input.map_or_else(Stdio::null, Stdio::from));
        command.stdout(Stdio::piped()).stderr(Stdio::piped());
        Ok(command)
    }

    fn run(&self) -> Result<Issued> {
        let (input, screen) =
            Terminal::open().map(|terminal| (terminal.input, terminal.output)).unzip();
        let input = match self.plugin.interactive_mode.as_deref() {
            Some("Never") => None,
            Some("Always") if input.is_none() => {
                bail!("{PROGRAM} has `interactiveMode: Always`, and there is no terminal")
            }
            _ => input,
        };
        let mut child =
            self.command(input)?.spawn().context(format!("{PROGRAM} cannot be started"))?;
        let messages = Messages::relay(child.stderr.take(), screen)?;
        let mut output = Vec::new();
        if let Some(stdout) = child.stdout.take() {
            stdout.take(MAX_OUTPUT_BYTES).read_to_end(&mut output)?;
        }
        let status = child.wait()?;
        if !status.success() {
            return Err(Error::new(format!("{PROGRAM} failed ({status})")).hint(messages.text()));
        }
        // The parser's own message could quote the credential.
        match serde_json::from_str::<ExecCredential>(&text::decode(&output)?) {
            Ok(credential) => Ok(credential.status),
            Err(_) => bail!("{PROGRAM} did not print an ExecCredential"),
        }
    }
}

impl SignIn for ExecPlugin {
    async fn sign_in(&self, client: &Client, cx: &Cx) -> Result<Credentials, SignInError> {
        let plugin = self.clone();
        let issued = cx.interruptible(cx.blocking(move || plugin.run())).await??;
        let token = Secret::given(&issued.token);
        let certificate = text::given(&issued.client_certificate_data)
            .zip(Secret::given(&issued.client_key_data));
        let mut credentials = match (token, certificate) {
            (Some(token), _) => Credentials::bearer(&token.trimmed())?,
            (None, Some(_)) => Credentials::default(),
            (None, None) => Err(Error::new(format!(
                "{PROGRAM} gave neither a token nor a certificate with its key"
            )))?,
        };
        if let Some((certificate, key)) = certificate {
            credentials = credentials.client_certificate(client, certificate, key)?;
        }
        if let Some(end) = text::given(&issued.expiration_timestamp) {
            let end: Timestamp =
                end.parse().context(format!("{PROGRAM} gave a bad `expirationTimestamp`"))?;
            // Asked earlier, a program that caches would only give the same credential again.
            let left = Duration::try_from(end.duration_since(Timestamp::now())).unwrap_or_default();
            credentials = credentials.renewed_after(left);
        }
        Ok(credentials)
    }
}

/// The program's standard error, which holds its prompts.
struct Messages {
    kept: Arc<Guarded<Vec<u8>>>,
    ended: mpsc::Receiver<()>,
}

impl Messages {
    /// Shows them as they come: on the `screen`, or else in the log.
    fn relay(stderr: Option<ChildStderr>, mut screen: Option<File>) -> Result<Self> {
        let kept = Arc::new(Guarded::new(Vec::new()));
        let (running, ended) = mpsc::channel();
        let written = Arc::clone(&kept);
        let logger = tracing::dispatcher::get_default(Clone::clone);
        let Some(mut stderr) = stderr else { return Ok(Self { kept, ended }) };
        thread::Builder::new().spawn(move || {
            let _running = running;
            let _logging = tracing::dispatcher::set_default(&logger);
            let mut buffer = [0; 4096];
            while let Ok(length @ 1..) = stderr.read(&mut buffer) {
                let chunk = &buffer[..length];
                match &mut screen {
                    Some(screen) => _ = screen.write_all(chunk),
                    None => tracing::warn!(
                        "{PROGRAM} says: {}",
                        String::from_utf8_lossy(chunk).trim_end()
                    ),
                }
                written.with(|kept| {
                    if kept.len() < MAX_QUOTED_BYTES {
                        kept.extend_from_slice(chunk);
                    }
                });
            }
        })?;
        Ok(Self { kept, ended })
    }

    fn text(&self) -> String {
        _ = self.ended.recv_timeout(LAST_WORDS);
        self.kept.with(|kept| String::from_utf8_lossy(kept).trim().to_owned())
    }
}

fn describe(server: &Server) -> Result<Value> {
    let mut extensions = server.extensions.iter().flatten();
    let mut cluster = json!({
        "server": server.server,
        "tls-server-name": text::given(&server.tls_server_name),
        "insecure-skip-tls-verify": server.insecure_skip_tls_verify.filter(|skips| *skips),
        "certificate-authority-data": server.authority()?.map(|pem| STANDARD.encode(pem)),
        "proxy-url": text::given(&server.proxy_url),
        "config": extensions.find(|entry| entry["name"] == EXTENSION).map(|entry| &entry["extension"]),
    });
    if let Some(fields) = cluster.as_object_mut() {
        fields.retain(|_, value| !value.is_null());
    }
    Ok(cluster)
}
