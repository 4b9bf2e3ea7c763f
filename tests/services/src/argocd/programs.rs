//! The command lines of Argo CD's programs. Their defaults listen on every interface and name other
//! hosts, so each address is given.

use std::net::{Ipv4Addr, TcpStream};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, iter};

use anyhow::Result;
use interlock_test::free_port;

use super::NAMESPACE;
use super::git::GitServer;
use crate::kube::ControlPlane;
use crate::tools;

/// The namespaces, beside Argo CD's own, that may hold applications and sets.
const TENANTS: &str = "team-*";

/// Runs in a network namespace that has only a loopback device. Each port in `$PORTS` leads to a
/// Unix socket, behind which is the same port outside.
const CONFINED: &str = r#"
ip link set lo up || exit
for port in $PORTS; do
  "$SOCAT" "TCP4-LISTEN:$port,bind=127.0.0.1,fork,nodelay,backlog=128" "UNIX-CONNECT:$port.sock" &
  until grep -q ":$(printf %04X "$port") " /proc/net/tcp; do sleep 0.1; done
done
exec "$@"
"#;

/// Argo CD reads signatures through a script of this name, and ignores its exit status.
const GPG_WRAPPER: &str = "#!/bin/sh\ngpg \"$@\" 2>&1\nexit 0\n";

pub(super) struct Programs {
    binary: PathBuf,
    pub api_port: u16,
    pub metrics_port: u16,
    pub redis_port: u16,
    repo_port: u16,
    /// Where Dex and the commit server would be. The git server turns both away.
    unused: String,
}

impl Programs {
    pub fn new(binary: &Path, git: &GitServer) -> Result<Self> {
        Ok(Self {
            binary: binary.to_owned(),
            api_port: free_port()?,
            metrics_port: free_port()?,
            redis_port: free_port()?,
            repo_port: free_port()?,
            unused: git.address().to_string(),
        })
    }

    pub fn start_api_server(&self, kube: &mut ControlPlane) -> Result<()> {
        let (redis, repo) = (loopback(self.redis_port), loopback(self.repo_port));
        let mut server = self.command(kube, &self.binary, "argocd-server")?;
        server.args(["--namespace", NAMESPACE, "--insecure", "--dex-server", &self.unused]);
        server.args(["--address=127.0.0.1", "--port", &self.api_port.to_string()]);
        server.args([
            "--metrics-address=127.0.0.1",
            "--metrics-port",
            &self.metrics_port.to_string(),
        ]);
        server.args(["--redis", &redis, "--repo-server-redis", &redis, "--repo-server", &repo]);
        server.args(["--application-namespaces", TENANTS, "--appset-enable-scm-providers=false"]);
        kube.daemons.start("argocd-server", server)
    }

    /// Starts Redis and the repository server, which the others call.
    pub fn start_backends(&self, kube: &mut ControlPlane) -> Result<()> {
        self.write_helpers(kube.daemons.dir())?;
        let mut redis = kube.daemons.command(tools::REDIS.path()?);
        redis.args(["--bind", "127.0.0.1", "--port", &self.redis_port.to_string(), "--save", ""]);
        kube.daemons.start("redis", redis)?;
        wait_for_port(kube, "Redis", self.redis_port)?;

        let mut repo = self.command(kube, &self.binary, "argocd-repo-server")?;
        repo.args(["--address=127.0.0.1", "--port", &self.repo_port.to_string()]);
        repo.args(["--metrics-address=127.0.0.1", "--metrics-port=0"]);
        repo.args(["--redis", &loopback(self.redis_port)]);
        kube.daemons.start("argocd-repo-server", repo)?;
        wait_for_port(kube, "the repository server", self.repo_port)
    }

    pub fn start_controllers(&self, kube: &mut ControlPlane) -> Result<()> {
        const APPLICATIONS: &str = "argocd-application-controller";
        const SETS: &str = "argocd-applicationset-controller";
        let (redis, repo) = (loopback(self.redis_port), loopback(self.repo_port));
        let mut applications = self.confined(kube, APPLICATIONS)?;
        applications.args(["--namespace", NAMESPACE, "--application-namespaces", TENANTS]);
        applications.args([
            "--redis",
            &redis,
            "--repo-server",
            &repo,
            "--commit-server",
            &self.unused,
        ]);
        kube.daemons.start(APPLICATIONS, applications)?;

        let mut sets = self.command(kube, &self.binary, SETS)?;
        sets.args(["--namespace", NAMESPACE, "--applicationset-namespaces", TENANTS]);
        sets.args(["--argocd-repo-server", &repo, "--enable-progressive-syncs"]);
        // These generators call code hosts.
        sets.arg("--enable-scm-providers=false");
        for flag in ["--metrics-addr", "--probe-addr", "--webhook-addr"] {
            sets.args([flag, "127.0.0.1:0"]);
        }
        kube.daemons.start(SETS, sets)?;
        kube.daemons.wait_for_log(APPLICATIONS, "Configmap/secret informer synced")?;
        kube.daemons.wait_for_log(SETS, "Starting workers")
    }

    /// The application controller's metrics listener is fixed to every interface. In a namespace of
    /// its own, it reaches the control plane, Redis and the repository server, and nothing else.
    fn confined(&self, kube: &mut ControlPlane, name: &str) -> Result<Command> {
        let (socat, ports) = (tools::SOCAT.path()?, [kube.port(), self.redis_port, self.repo_port]);
        for port in ports {
            let mut relay = kube.daemons.command(socat);
            relay.arg(format!("UNIX-LISTEN:{port}.sock,fork,backlog=128"));
            relay.arg(format!("TCP4:{},nodelay", loopback(port)));
            kube.daemons.start(&format!("relay-{port}"), relay)?;
            let socket = kube.daemons.dir().join(format!("{port}.sock"));
            kube.daemons.wait_for("a relay", || Ok(fs::metadata(&socket)?))?;
        }
        let mut command = self.command(kube, Path::new("unshare"), name)?;
        // With a process namespace too, the relays inside end when `unshare` does.
        command.args(["--map-root-user", "--net", "--pid", "--fork", "--kill-child"]);
        command.args(["sh", "-c", CONFINED, "confined"]).arg(&self.binary);
        command.env("SOCAT", socat).env("PORTS", ports.map(|port| port.to_string()).join(" "));
        Ok(command)
    }

    fn command(&self, kube: &ControlPlane, program: &Path, name: &str) -> Result<Command> {
        let (dir, mut command) = (kube.daemons.dir(), kube.daemons.command(program));
        // One executable holds every Argo CD program, and goes by its file name unless told.
        command.env("ARGOCD_BINARY_NAME", name).env("KUBECONFIG", kube.kubeconfig());
        // Otherwise gRPC asks DNS about each connection, even to `localhost`.
        command.env("GRPC_ENABLE_TXT_SERVICE_CONFIG", "false");
        command.env("ARGOCD_GPG_ENABLED", "false").env("GIT_CONFIG_NOSYSTEM", "1");
        command.env("ARGOCD_ASK_PASS_SOCK", dir.join("askpass.sock"));
        for variable in
            ["ARGOCD_SSH_DATA_PATH", "ARGOCD_TLS_DATA_PATH", "ARGOCD_PLUGINSOCKFILEPATH"]
        {
            command.env(variable, dir.join("empty"));
        }
        let inherited = env::var_os("PATH").unwrap_or_default();
        let folders = iter::once(dir.join("bin")).chain(env::split_paths(&inherited));
        // An ordinary user's PATH may lack the folder of `ip`.
        command.env("PATH", env::join_paths(folders.chain([PathBuf::from("/usr/sbin")]))?);
        Ok(command)
    }

    /// What the programs run by name. git asks `argocd` for passwords.
    fn write_helpers(&self, dir: &Path) -> Result<()> {
        let bin = dir.join("bin");
        fs::create_dir(&bin)?;
        fs::create_dir(dir.join("empty"))?;
        fs::write(bin.join("gpg-wrapper.sh"), GPG_WRAPPER)?;
        #[cfg(unix)]
        {
            use std::os::unix::fs::{PermissionsExt, symlink};
            fs::set_permissions(bin.join("gpg-wrapper.sh"), PermissionsExt::from_mode(0o755))?;
            symlink(&self.binary, bin.join("argocd"))?;
            symlink(tools::GPG.path()?, bin.join("gpg"))?;
        }
        Ok(())
    }
}

fn loopback(port: u16) -> String {
    format!("127.0.0.1:{port}")
}

fn wait_for_port(kube: &mut ControlPlane, what: &str, port: u16) -> Result<()> {
    kube.daemons.wait_for(what, || Ok(TcpStream::connect((Ipv4Addr::LOCALHOST, port)).map(drop)?))
}
