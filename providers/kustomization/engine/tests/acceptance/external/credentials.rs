//! Credentials in the URL of a repository reach its server, and no argument or lasting file.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::process::{Command, Stdio};
use std::{fs, thread};

use anyhow::{Context, Result, anyhow, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};

use super::{Site, helm};

/// The part of each secret below that no escaping changes.
const TOKEN: &str = "t0ken-4d1f";

/// Serves the site's `served` folder to `login` while `work` runs, with git's smart protocol.
/// Gives the arguments of all processes, as they were at each request.
fn with_server(
    site: &Site,
    login: &str,
    work: impl FnOnce(SocketAddr) -> Result<()>,
) -> Result<String> {
    let listener = TcpListener::bind("127.0.0.1:0")?;
    let address = listener.local_addr()?;
    let folder = site.path("served");
    let authorization = format!("Authorization: Basic {}", BASE64_STANDARD.encode(login));
    let server = thread::spawn(move || {
        let mut arguments = String::new();
        loop {
            let (stream, _) = listener.accept()?;
            let mut reader = BufReader::new(&stream);
            let lines = reader.by_ref().lines().map_while(Result::ok);
            let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
            let Some(path) = head.first().and_then(|line| line.split(' ').nth(1)) else {
                return anyhow::Ok(arguments);
            };
            let length = head.iter().find_map(|line| line.strip_prefix("Content-Length: "));
            let mut body = vec![0; length.unwrap_or("0").parse()?];
            reader.read_exact(&mut body)?;
            let processes = Command::new("ps").args(["-Aww", "-o", "args="]).output()?;
            arguments += &String::from_utf8_lossy(&processes.stdout);
            let reply = if head.contains(&authorization) {
                answer(&format!("{folder}{path}"), &body)?
            } else {
                b"HTTP/1.0 401 No\r\nWWW-Authenticate: Basic realm=\"x\"\r\n\r\n".to_vec()
            };
            (&stream).write_all(&reply)?;
        }
    });
    let worked = work(address);
    // An empty request ends the server.
    drop(TcpStream::connect(address));
    let arguments = server.join().map_err(|_| anyhow!("the server panicked"))??;
    worked.map(|()| arguments)
}

fn answer(path: &str, request: &[u8]) -> Result<Vec<u8>> {
    let upload_pack = |arguments: &[&str]| {
        let mut git = Command::new("git");
        git.args(["upload-pack", "--stateless-rpc"]).args(arguments);
        let mut git = git.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        git.stdin.take().context("git has no input")?.write_all(request)?;
        anyhow::Ok(git.wait_with_output()?.stdout)
    };
    let (kind, body) = if let Some((repository, _)) = path.split_once("/info/refs") {
        let references = upload_pack(&["--advertise-refs", repository])?;
        let body = [b"001e# service=git-upload-pack\n0000", references.as_slice()].concat();
        ("x-git-upload-pack-advertisement", body)
    } else if let Some(repository) = path.strip_suffix("/git-upload-pack") {
        ("x-git-upload-pack-result", upload_pack(&[repository])?)
    } else {
        ("octet-stream", fs::read(path)?)
    };
    let head = format!("HTTP/1.0 200 OK\r\nContent-Type: application/{kind}\r\n\r\n");
    Ok([head.into_bytes(), body].concat())
}

/// Builds `app`, in which nothing but the kustomization may hold the token afterwards.
fn expect_built(site: &Site, flags: &[&str], phrase: &str) -> Result<()> {
    let built = site.ours("app", flags)?.success()?.stdout;
    ensure!(built.contains(phrase) && !built.contains(TOKEN), "{built}");
    fs::remove_file(site.path("app/kustomization.yaml"))?;
    // With the brackets, the other tests do not find the token in this command's arguments.
    let holders = site.shell(".", "grep -rl 't0ken[-]4d1f' . || [ $? = 1 ]")?;
    ensure!(holders.is_empty(), "the token is left in {holders}");
    Ok(())
}

fn expect_unseen(arguments: &str, program: &str) {
    assert!(arguments.contains(program), "{program} was not seen");
    assert_eq!(arguments.lines().find(|line| line.contains(TOKEN)), None);
}

#[test]
fn git_gets_a_token_through_its_environment() -> Result<()> {
    let site = Site::new()?;
    site.kustomization("served/org/inner", "configMapGenerator: [{name: fetched}]")?;
    site.shell("served/org/inner", "git init -q; git add .; git commit -qm one")?;
    site.kustomization("served/org/repo", "resources: [vendor]")?;
    let add = "git init -q; git submodule -q add ../inner vendor; git add .; git commit -qm one";
    site.shell("served/org/repo", add)?;
    site.shell(".", "git config --global credential.helper store")?;
    site.script("bin/askpass", "echo asked")?;

    let fetch = |site: &Site, in_url: &str, login: &str| {
        let arguments = with_server(site, login, |address| {
            let url = format!("http://{in_url}@{address}/org/repo");
            site.kustomization(
                "app",
                format!("resources: ['git::{url}']\nbuildMetadata: [originAnnotations]"),
            )?;
            expect_built(site, &[], "name: fetched")
        })?;
        expect_unseen(&arguments, "git-remote-http");
        anyhow::Ok(())
    };
    fetch(&site, &format!("me:{TOKEN}"), &format!("me:{TOKEN}"))?;
    fetch(&site, &format!("a%40b:%24(x)%2F%25s%5Cn{TOKEN}"), &format!("a@b:$(x)/%s\\n{TOKEN}"))?;
    fetch(&site, TOKEN, &format!("{TOKEN}:"))?;

    // A lone name still gets its password from the user's own set-up.
    site.shell(".", "git config --global core.askPass askpass")?;
    fetch(&site, "me", "me:asked")?;
    site.shell(".", "git config --global credential.helper '!echo password=helped; :'")?;
    fetch(&site, "me", "me:helped")
}

#[test]
fn helm_gets_a_password_through_a_private_file() -> Result<()> {
    let site = helm::site_with_chart("source")?;
    site.shell("served", "helm package ../source/demo; helm repo index .")?;
    let arguments = with_server(&site, &format!("me:{TOKEN}"), |address| {
        let chart = |login: &str| {
            let repo = format!("http://{login}@{address}");
            format!("helmCharts: [{{name: demo, repo: '{repo}', version: 1.0.0}}]")
        };
        site.kustomization("app", chart(&format!("{TOKEN}:{TOKEN}")))?;
        let error = site.we_refuse("app", helm::ON, &["401"])?;
        ensure!(!error.contains(TOKEN), "{error}");

        let kept = "\nhelmGlobals: {configHome: helm-home}";
        site.kustomization("app", chart(&format!("me:{TOKEN}")) + kept)?;
        expect_built(&site, helm::ON, "name: release-name")
    })?;
    expect_unseen(&arguments, "helm pull");
    Ok(())
}

#[test]
fn credentials_that_cannot_be_passed_on_are_refused() -> Result<()> {
    let site = helm::site_with_chart("source")?;
    let base = |url: &str| format!("resources: ['git::{url}@127.0.0.1:1/org/repo']");
    let oci = format!("helmCharts: [{{name: a, repo: 'oci://me:{TOKEN}@127.0.0.1:1/charts'}}]");
    for (kustomization, phrase) in [
        (base(&format!("ssh://me:{TOKEN}")), "ssh takes no password"),
        (base(&format!("http://me:{TOKEN}/a/b/c")), "%2F"),
        (base(&format!("http://me:{TOKEN}%0A")), "no line break"),
        (oci, "helm registry login"),
    ] {
        site.kustomization("app", kustomization)?;
        let error = site.we_refuse("app", helm::ON, &[phrase])?;
        assert!(!error.contains(TOKEN), "{error}");
    }
    Ok(())
}
