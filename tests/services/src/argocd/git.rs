//! A read-only git server on loopback, which hands each request to `git http-backend`.

use std::collections::BTreeMap;
use std::fs;
use std::io::{BufRead, BufReader, Read, Seek, Write};
use std::net::{Ipv4Addr, SocketAddr, TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;
use std::thread;

use anyhow::{Context, Result};
use base64::prelude::{BASE64_STANDARD, Engine};
use interlock_test::{DEADLINE, Running};

const CREDENTIALS: &str = "git:not-a-secret";
const EMPTY_CHART_INDEX: &str = "apiVersion: v1\nentries: {}\n";

/// The folder, name and only key of each ConfigMap. Kubernetes refuses a key with spaces.
const CONFIG_MAPS: [(&str, &str, &str); 4] = [
    ("plain", "demo", "greeting"),
    ("two", "demo", "greeting"),
    ("two", "extra", "greeting"),
    ("broken", "broken", "not a key"),
];

/// Serves each repository of a folder as `/git/NAME.git`, and as `/private/NAME.git` to the user
/// `git` with the password `not-a-secret`. `/charts` is a Helm repository with no charts.
#[derive(Debug)]
pub struct GitServer {
    address: SocketAddr,
    /// The listener's thread holds this weakly, and ends when it has gone.
    root: Option<Arc<PathBuf>>,
}

impl GitServer {
    /// Serves `root` on `port`, or on any port if that is 0.
    pub(super) fn start(root: &Path, port: u16) -> Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port))
            .with_context(|| format!("cannot serve git on port {port}"))?;
        let (address, root) = (listener.local_addr()?, Arc::new(root.to_owned()));
        let served = Arc::downgrade(&root);
        thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let Some(root) = served.upgrade().as_deref().cloned() else { return };
                // A failed connection is the client's to report.
                thread::spawn(move || serve(&root, &stream));
            }
        });
        Ok(Self { address, root: Some(root) })
    }

    /// The scheme and address, with no path.
    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    pub(super) fn address(&self) -> SocketAddr {
        self.address
    }
}

impl Drop for GitServer {
    fn drop(&mut self) {
        self.root = None;
        // This wakes the listener. If it fails, the listener has already ended.
        let _ = TcpStream::connect(self.address);
    }
}

/// Makes the repository `root/name`, with one commit on `main`.
pub(super) fn create_repository(root: &Path, name: &str) -> Result<()> {
    let repository = root.join(name);
    for (folder, name, key) in CONFIG_MAPS {
        let manifest = format!(
            "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {name}\ndata:\n  {key}: hello\n"
        );
        fs::create_dir_all(repository.join(folder))?;
        fs::write(repository.join(folder).join(format!("{name}.yaml")), manifest)?;
    }
    let steps: [&[&str]; 3] = [
        &["init", "--initial-branch=main"],
        &["add", "."],
        &["commit", "--message=Add ConfigMaps"],
    ];
    for step in steps {
        let mut command = git(&repository);
        command.args(["-c", "user.name=Demo", "-c", "user.email=demo@example.com"]).args(step);
        Running::start(command, DEADLINE)?.wait()?.success()?;
    }
    Ok(())
}

fn git(folder: &Path) -> Command {
    let mut command = Command::new("git");
    interlock_test::clear_environment(&mut command);
    command.current_dir(folder).env("GIT_CONFIG_NOSYSTEM", "1");
    command
}

struct Request {
    method: String,
    path: String,
    query: String,
    /// By name, in lower case.
    headers: BTreeMap<String, String>,
    body: Vec<u8>,
}

impl Request {
    fn read(stream: &TcpStream) -> Result<Self> {
        let mut reader = BufReader::new(stream);
        let mut lines =
            reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty());
        let first = lines.next().context("no request")?;
        let headers = BTreeMap::from_iter(lines.filter_map(|line| {
            line.split_once(':').map(|(name, value)| (name.to_lowercase(), value.trim().to_owned()))
        }));
        let mut words = first.split(' ');
        let (method, target) = words.next().zip(words.next()).context("no target")?;
        let (path, query) = target.split_once('?').unwrap_or((target, ""));
        let mut body =
            vec![0; headers.get("content-length").map_or(Ok(0), |length| length.parse())?];
        reader.read_exact(&mut body)?;
        Ok(Self { method: method.into(), path: path.into(), query: query.into(), headers, body })
    }

    fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", String::as_str)
    }
}

fn serve(root: &Path, mut stream: &TcpStream) -> Result<()> {
    let request = Request::read(stream)?;
    let is_signed_in =
        request.header("authorization") == format!("Basic {}", BASE64_STANDARD.encode(CREDENTIALS));
    let output = match request.path.trim_start_matches('/').split_once('/') {
        Some(("private", _)) if !is_signed_in => {
            b"Status: 401 Unauthorized\r\nWWW-Authenticate: Basic realm=\"git\"\r\n\r\n".to_vec()
        }
        Some(("git" | "private", path)) => run_backend(root, path, &request)?,
        Some(("charts", "index.yaml")) => {
            format!("Content-Type: text/yaml\r\n\r\n{EMPTY_CHART_INDEX}").into()
        }
        _ => b"Status: 404 Not Found\r\n\r\n".to_vec(),
    };
    // CGI gives the status as the first header, and the body ends with the connection.
    match output.strip_prefix(b"Status: ") {
        Some(rest) => stream.write_all(&[b"HTTP/1.0 ", rest].concat())?,
        None => stream.write_all(&[b"HTTP/1.0 200 OK\r\n", &output[..]].concat())?,
    }
    Ok(())
}

fn run_backend(root: &Path, path: &str, request: &Request) -> Result<Vec<u8>> {
    let mut body = tempfile::tempfile()?;
    body.write_all(&request.body)?;
    body.rewind()?;
    let mut backend = git(root);
    backend.arg("http-backend").stdin(body).env("GIT_PROJECT_ROOT", root).envs([
        ("GIT_HTTP_EXPORT_ALL", "1"),
        ("PATH_INFO", &format!("/{path}")),
        ("REQUEST_METHOD", &request.method),
        ("QUERY_STRING", &request.query),
        ("CONTENT_TYPE", request.header("content-type")),
        ("HTTP_CONTENT_ENCODING", request.header("content-encoding")),
        ("GIT_PROTOCOL", request.header("git-protocol")),
    ]);
    Ok(backend.output()?.stdout)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_private_area_asks_for_the_password() -> Result<()> {
        let root = tempfile::tempdir()?;
        create_repository(root.path(), "demo.git")?;
        let server = GitServer::start(root.path(), 0)?;
        for (user, area, is_cloned) in [
            ("", "git", true),
            ("git:wrong@", "private", false),
            ("git:not-a-secret@", "private", true),
        ] {
            let target = tempfile::tempdir()?;
            let url = format!("http://{user}{}/{area}/demo.git", server.address());
            let output = git(target.path()).args(["clone", &url, "."]).output()?;
            assert_eq!(target.path().join("two/extra.yaml").exists(), is_cloned, "{output:?}");
        }
        Ok(())
    }
}
