//! A private socket that leads to a port of a pod, by the protocol of `kubectl port-forward`.

mod socket;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use interlock::{Cx, Error, Flights, Guarded, Interruption, Result, ResultExt, bail, duration};
use k8s_openapi::api::core::v1::Pod;
use kube_client::api::{ListParams, Portforwarder};
use kube_client::client::AuthError;
use kube_client::core::Request;
use kube_client::{Api, Client};
use serde_json::Value;
use tokio::io::{AsyncWriteExt, copy};
use tokio::task::{JoinHandle, JoinSet};

use self::socket::{Listener, Stream};
use crate::Cluster;
use crate::failure::explain;

/// How long a tunnel that has worked waits for another pod.
const REPLACEMENT_LIMIT: Duration = Duration::from_secs(60);
/// How long the cluster may take to list pods, or to open one forward.
const STEP_LIMIT: Duration = Duration::from_secs(10);
/// How often a step that gets no reply is repeated, and after what pause.
const STEP_REPEATS: u32 = 3;
const STEP_PAUSE: Duration = Duration::from_millis(50);
const LONGEST_NAME: usize = 63;

/// The pods that a [`Tunnel`] may lead to.
pub struct Target {
    /// Their namespace.
    pub namespace: String,
    /// The key of the label that they have.
    pub label: &'static str,
    /// Its value.
    pub value: String,
    /// The port in the pod.
    pub port: u16,
    /// Which settings to check when there is no such pod.
    pub cure: &'static str,
}

/// A socket that forwards each connection to the first pod of a [`Target`] that is running and
/// ready. Other users of the machine cannot use it. Dropping it closes every connection.
pub struct Tunnel {
    cluster: Cluster,
    socket: PathBuf,
    route: Arc<Route>,
    probes: Flights<(), ()>,
    accepting: JoinHandle<()>,
}

struct Route {
    target: Target,
    state: Guarded<State>,
}

#[derive(Default)]
struct State {
    /// There from a successful probe until one fails for good.
    client: Option<Client>,
    /// Why the latest connection could not be forwarded.
    failure: Option<Error>,
    /// Pods that have failed, the latest last. A dead pod is reported ready for a while.
    suspects: Vec<String>,
}

impl Tunnel {
    /// Opens the socket. The cluster is not contacted before [`ready`](Self::ready).
    pub fn listen(cluster: Cluster, target: Target) -> Result<Self> {
        Target::check_namespace(&target.namespace)?;
        Target::check_value(&target.value)?;
        let listener = Listener::bind().context("Cannot open a socket for the port forward")?;
        let socket = listener.path();
        let route = Arc::new(Route { target, state: Guarded::default() });
        let accepting = tokio::spawn(accept(listener, Arc::clone(&route)));
        Ok(Self { cluster, socket, route, probes: Flights::default(), accepting })
    }

    /// Where to connect: a Unix socket, or a named pipe on Windows.
    pub fn socket(&self) -> &Path {
        &self.socket
    }

    /// Makes sure that the tunnel leads somewhere, or says why not. Call it before each use: it
    /// costs nothing while all is well.
    pub async fn ready(&self, cx: &Cx) -> Result<()> {
        if self.route.state.with(|state| state.client.is_some() && state.failure.is_none()) {
            return Ok(());
        }
        self.probes.get(cx, (), Duration::ZERO, self.establish(cx)).await
    }

    /// Why the latest connection could not be forwarded. Its client saw only a hang-up.
    pub fn failure(&self) -> Option<Error> {
        self.route.state.with(|state| state.failure.clone())
    }

    async fn establish(&self, cx: &Cx) -> Result<()> {
        let has_worked = self.route.state.with(|state| state.client.is_some());
        let mut retrier = cx.retrier(REPLACEMENT_LIMIT);
        let outcome = loop {
            match self.probe(cx).await.map_err(|error| self.route.blame(error)) {
                Err(error) if has_worked => match retrier.after(error).await {
                    Ok(()) => {}
                    Err(error) => break Err(error),
                },
                outcome => break outcome,
            }
        };
        if !outcome.as_ref().is_err_and(|error| error.find::<Interruption>().is_some()) {
            self.route.state.with(|state| {
                (state.client, state.failure) = (outcome.clone().ok(), outcome.clone().err());
            });
        }
        outcome.map(drop)
    }

    async fn probe(&self, cx: &Cx) -> Result<Client> {
        let target = &self.route.target;
        let list = self.cluster.get(&["api", "v1", "namespaces", &target.namespace, "pods"]);
        let pods: Value = list.query("labelSelector", &target.selector()).send(cx).await?.json()?;
        let client = self.cluster.client(cx).await?;
        cx.interruptible(self.route.open(&client, &pods)).await??;
        Ok(client)
    }
}

impl Drop for Tunnel {
    fn drop(&mut self) {
        self.accepting.abort();
        // The process may exit before the aborted task drops its listener.
        #[cfg(unix)]
        if let Some(folder) = self.socket.parent() {
            _ = std::fs::remove_file(&self.socket).and_then(|()| std::fs::remove_dir(folder));
        }
    }
}

impl Target {
    /// Fails unless `name` can be that of a namespace.
    pub fn check_namespace(name: &str) -> Result<()> {
        if !is_name(name, "-") || name.contains(char::is_uppercase) {
            bail!("{name:?} is not a namespace: use up to 63 lower-case letters, digits and `-`");
        }
        Ok(())
    }

    /// Fails unless `value` can be that of a label.
    pub fn check_value(value: &str) -> Result<()> {
        if !is_name(value, "-_.") {
            bail!(
                "{value:?} is not a label's value: use up to 63 letters, digits, `-`, `_` and `.`"
            );
        }
        Ok(())
    }

    fn selector(&self) -> String {
        format!("{}={}", self.label, self.value)
    }

    fn no_pod(&self, unready: usize) -> Error {
        let selector = self.selector();
        match unready {
            0 => Error::new(format!("no pod has the label {selector}")).hint(self.cure),
            _ => Error::new(format!("no pod with the label {selector} is running and ready"))
                .hint(format!("See `kubectl get pods -n {} -l {selector}`.", self.namespace)),
        }
    }
}

fn is_name(text: &str, marks: &str) -> bool {
    let is_plain = |c: char| c.is_ascii_alphanumeric();
    text.len() <= LONGEST_NAME
        && text.starts_with(is_plain)
        && text.ends_with(is_plain)
        && text.chars().all(|c| is_plain(c) || marks.contains(c))
}

fn is_ready(pod: &Value) -> bool {
    let mut conditions = pod["status"]["conditions"].as_array().into_iter().flatten();
    pod["metadata"]["deletionTimestamp"].is_null()
        && pod["status"]["phase"] == "Running"
        && conditions.any(|condition| condition["type"] == "Ready" && condition["status"] == "True")
}

/// An open stream to one pod.
struct Forward {
    pod: String,
    forwarder: Portforwarder,
}

impl Drop for Forward {
    fn drop(&mut self) {
        self.forwarder.abort();
    }
}

async fn accept(listener: Listener, route: Arc<Route>) {
    let mut connections = JoinSet::new();
    loop {
        match listener.accept().await {
            Ok(stream) => drop(connections.spawn(Arc::clone(&route).serve(stream))),
            // Out of file descriptors, most likely.
            Err(_) => tokio::time::sleep(Duration::from_millis(50)).await,
        }
        while connections.try_join_next().is_some() {}
    }
}

impl Route {
    fn blame(&self, error: Error) -> Error {
        error.context(format!("Cannot forward a port to namespace {:?}", self.target.namespace))
    }

    fn suspect(&self, pod: &str) {
        self.state.with(|state| {
            state.suspects.retain(|suspect| suspect != pod);
            state.suspects.push(pod.to_owned());
        });
    }

    /// Tries each ready pod of the list `pods`, suspects last.
    async fn open(&self, client: &Client, pods: &Value) -> Result<Forward> {
        let pods = pods["items"].as_array().map(Vec::as_slice).unwrap_or_default();
        let ready = pods.iter().filter(|pod| is_ready(pod));
        let mut names: Vec<_> = ready.filter_map(|pod| pod["metadata"]["name"].as_str()).collect();
        self.state.with(|state| {
            names.sort_by_key(|name| state.suspects.iter().position(|suspect| suspect == name));
        });
        let api = Api::<Pod>::namespaced(client.clone(), &self.target.namespace);
        let mut failure = self.target.no_pod(pods.len());
        let ports = [self.target.port];
        for pod in names {
            match step(|| api.portforward(pod, &ports)).await {
                Ok(forwarder) => return Ok(Forward { pod: pod.to_owned(), forwarder }),
                Err(error) => failure = error.context(format!("pod {pod}")),
            }
            self.suspect(pod);
        }
        Err(failure)
    }

    /// `stream` stays open until a failure is on record, so that its client can ask for it.
    async fn serve(self: Arc<Self>, mut stream: Stream) {
        if let Err(error) = self.forward(&mut stream).await {
            let error = self.blame(error);
            tracing::warn!("{error}");
            self.state.with(|state| state.failure = Some(error));
        }
    }

    /// Pods are listed anew for each connection, so a new one never goes to a pod that has left.
    async fn forward(&self, stream: &mut Stream) -> Result<()> {
        let Some(client) = self.state.with(|state| state.client.clone()) else { return Ok(()) };
        let list = Request::new(format!("/api/v1/namespaces/{}/pods", self.target.namespace))
            .list(&ListParams::default().labels(&self.target.selector()))?;
        let pods = serde_json::from_str(&step(|| client.request_text(list.clone())).await?)?;
        let mut forward = self.open(&client, &pods).await?;
        tracing::debug!(pod = forward.pod, "Forwarding a connection");
        self.state.with(|state| state.failure = None);
        let relayed = relay(stream, &mut forward.forwarder, self.target.port).await;
        relayed.inspect_err(|_| self.suspect(&forward.pod)).context(format!("pod {}", forward.pod))
    }
}

/// After passing on a node's refusal, the API server closes the connection without saying so. The
/// next request may take it from the pool first, so a hang-up alone says nothing about a pod.
async fn step<T, F>(attempt: impl Fn() -> F) -> Result<T>
where
    F: Future<Output = kube_client::Result<T>>,
{
    let work = async {
        for _ in 0..STEP_REPEATS {
            match attempt().await {
                Err(kube_client::Error::Service(cause)) if !cause.is::<AuthError>() => {}
                Err(kube_client::Error::HyperError(_)) => {}
                outcome => return outcome,
            }
            tokio::time::sleep(STEP_PAUSE).await;
        }
        attempt().await
    };
    match tokio::time::timeout(STEP_LIMIT, work).await {
        Ok(outcome) => outcome.map_err(explain),
        Err(_) => bail!("the cluster gave no reply within {}", duration::format(STEP_LIMIT)),
    }
}

/// Copies both ways until either side ends, since the protocol has no half-close. Only the node's
/// report of a fault is an error.
async fn relay(stream: &mut Stream, forwarder: &mut Portforwarder, port: u16) -> Result<()> {
    let (Some(pod), Some(report)) = (forwarder.take_stream(port), forwarder.take_error(port))
    else {
        bail!("the forward has no stream for port {port}");
    };
    let (mut from_pod, mut to_pod) = tokio::io::split(pod);
    let (mut from_client, mut to_client) = tokio::io::split(stream);
    let fault = async {
        match report.await {
            Some(message) => message,
            None => std::future::pending().await,
        }
    };
    let mut fault = std::pin::pin!(fault);
    tokio::select! {
        biased;
        message = &mut fault => bail!("{message}"),
        _ = copy(&mut from_pod, &mut to_client) => {}
        _ = copy(&mut from_client, &mut to_pod) => {}
    }
    // A report comes just before the end of the stream, and may have lost the race above.
    tokio::select! {
        biased;
        message = fault => bail!("{message}"),
        _ = to_client.shutdown() => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use std::net::Ipv4Addr;

    use kube_client::Config;
    use tokio::io::{AsyncBufReadExt, BufReader};
    use tokio::net::TcpListener;

    use super::*;

    /// Makes one step against a server that hangs up on its first `hang_ups` requests.
    async fn step_after(hang_ups: u32) -> Result<String> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
        let url = format!("http://{}", listener.local_addr()?);
        tokio::spawn(async move {
            for earlier in 0.. {
                let mut stream = BufReader::new(listener.accept().await?.0);
                let mut head = String::new();
                while !head.ends_with("\r\n\r\n") && stream.read_line(&mut head).await? > 0 {}
                if earlier >= hang_ups {
                    stream.write_all(b"HTTP/1.1 200 OK\r\nContent-Length: 4\r\n\r\npods").await?;
                }
            }
            std::io::Result::Ok(())
        });
        let client = Client::try_from(Config::new(url.parse()?))?;
        let list = Request::new("/api/v1/pods").list(&ListParams::default())?;
        step(|| client.request_text(list.clone())).await
    }

    #[tokio::test]
    async fn a_step_outlasts_a_few_closed_connections_and_no_more() -> Result<()> {
        assert_eq!(step_after(STEP_REPEATS).await?, "pods");
        let error = step_after(STEP_REPEATS + 1).await.unwrap_err().to_string();
        assert!(error.contains("connection closed"), "{error}");
        Ok(())
    }
}
