//! A private socket that leads to a port of a pod, by the protocol of `kubectl port-forward`.

mod forward;
mod socket;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use interlock::wait::Interruption;
use interlock::{Cx, Error, Flights, Guarded, Result, ResultExt, bail};
use serde_json::Value;
use tokio::task::{JoinHandle, JoinSet};

use self::forward::Forward;
use self::socket::{Listener, Stream};
use crate::Cluster;

/// How long a tunnel that has worked waits for another pod.
const REPLACEMENT_LIMIT: Duration = Duration::from_secs(60);
/// How long the cluster may take to list pods, or to open one forward.
const STEP_LIMIT: Duration = Duration::from_secs(10);
/// After passing on a node's refusal, the API server closes the connection without saying so. The
/// next request may take it from the pool first, so a hang-up is retried for this long.
const STEP_RETRY_LIMIT: Duration = Duration::from_secs(1);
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
    pub hint: &'static str,
}

/// A socket that forwards each connection to the first pod of a [`Target`] that is running and
/// ready. Other users of the machine cannot use it. Dropping it closes every connection.
pub struct Tunnel {
    socket: PathBuf,
    route: Arc<Route>,
    probes: Flights<(), ()>,
    accepting: JoinHandle<()>,
}

struct Route {
    cluster: Cluster,
    target: Target,
    state: Guarded<State>,
}

#[derive(Default)]
struct State {
    /// What connections are forwarded under, from a successful probe until one fails for good.
    cx: Option<Cx>,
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
        let route = Arc::new(Route { cluster, target, state: Guarded::default() });
        let accepting = tokio::spawn(accept(listener, Arc::clone(&route)));
        Ok(Self { socket, route, probes: Flights::default(), accepting })
    }

    /// Where to connect: a Unix socket, or a named pipe on Windows.
    pub fn socket(&self) -> &Path {
        &self.socket
    }

    /// Makes sure that the tunnel leads somewhere, or says why not. Call it before each use: it
    /// costs nothing while all is well.
    pub async fn ready(&self, cx: &Cx) -> Result<()> {
        if self.route.state.with(|state| state.cx.is_some() && state.failure.is_none()) {
            return Ok(());
        }
        self.probes.get(cx, (), Duration::ZERO, self.establish(cx)).await
    }

    /// Why the latest connection could not be forwarded. Its client saw only a hang-up.
    pub fn failure(&self) -> Option<Error> {
        self.route.state.with(|state| state.failure.clone())
    }

    async fn establish(&self, cx: &Cx) -> Result<()> {
        let has_worked = self.route.state.with(|state| state.cx.is_some());
        let mut retrier = cx.retrier(REPLACEMENT_LIMIT);
        let outcome = loop {
            match self.probe(cx).await.map_err(|error| self.route.with_context(error)) {
                Err(error) if has_worked => match retrier.after(error).await {
                    Ok(()) => {}
                    Err(error) => break Err(error),
                },
                outcome => break outcome,
            }
        };
        if !outcome.as_ref().is_err_and(|error| error.find::<Interruption>().is_some()) {
            self.route.state.with(|state| {
                state.cx = outcome.is_ok().then(|| cx.background());
                state.failure = outcome.clone().err();
            });
        }
        outcome
    }

    async fn probe(&self, cx: &Cx) -> Result<()> {
        let pods = self.route.pods(cx).await?;
        self.route.open(&pods, cx).await.map(drop)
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
            0 => Error::new(format!("no pod has the label {selector}")).hint(self.hint),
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
    fn with_context(&self, error: Error) -> Error {
        error.context(format!("Cannot forward a port to namespace {:?}", self.target.namespace))
    }

    fn suspect(&self, pod: &str) {
        self.state.with(|state| {
            state.suspects.retain(|suspect| suspect != pod);
            state.suspects.push(pod.to_owned());
        });
    }

    async fn pods(&self, cx: &Cx) -> Result<Value> {
        let list = self.cluster.get(&["api", "v1", "namespaces", &self.target.namespace, "pods"]);
        list.query("labelSelector", &self.target.selector()).send(cx).await?.json()
    }

    /// Tries each ready pod of the list `pods`, suspects last, and gives the one that answers.
    async fn open(&self, pods: &Value, cx: &Cx) -> Result<(String, Forward)> {
        let pods = pods["items"].as_array().map(Vec::as_slice).unwrap_or_default();
        let ready = pods.iter().filter(|pod| is_ready(pod));
        let mut names: Vec<_> = ready.filter_map(|pod| pod["metadata"]["name"].as_str()).collect();
        self.state.with(|state| {
            names.sort_by_key(|name| state.suspects.iter().position(|suspect| suspect == name));
        });
        let mut failure = self.target.no_pod(pods.len());
        for pod in names {
            let route =
                ["api", "v1", "namespaces", &self.target.namespace, "pods", pod, "portforward"];
            let request = self.cluster.get(&route).query("ports", &self.target.port.to_string());
            let step = cx.with_timeout(STEP_LIMIT);
            match Forward::open(request.retry_limit(STEP_RETRY_LIMIT), &step).await {
                Ok(forward) => return Ok((pod.to_owned(), forward)),
                Err(error) => {
                    cx.check()?;
                    // The step's own deadline is this pod's failure, and no interruption.
                    failure = error.opaque().context(format!("pod {pod}"));
                }
            }
            self.suspect(pod);
        }
        Err(failure)
    }

    /// `stream` stays open until a failure is on record, so that its client can ask for it.
    async fn serve(self: Arc<Self>, mut stream: Stream) {
        if let Err(error) = self.forward(&mut stream).await {
            let error = self.with_context(error);
            tracing::warn!("{error}");
            self.state.with(|state| state.failure = Some(error));
        }
    }

    /// Pods are listed anew for each connection, so a new one never goes to a pod that has left.
    async fn forward(&self, stream: &mut Stream) -> Result<()> {
        let Some(cx) = self.state.with(|state| state.cx.clone()) else { return Ok(()) };
        let pods = self.pods(&cx.with_timeout(STEP_LIMIT)).await.map_err(Error::opaque)?;
        let (pod, forward) = self.open(&pods, &cx).await?;
        tracing::debug!(pod, "Forwarding a connection");
        self.state.with(|state| state.failure = None);
        forward
            .relay(stream)
            .await
            .inspect_err(|_| self.suspect(&pod))
            .context(format!("pod {pod}"))
    }
}
