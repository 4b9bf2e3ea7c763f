//! Files named by URL.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::thread;

use anyhow::Result;
use interlock_kustomize::{Engine, Options};
use interlock_sim::{ANY, Fault, Reply, Server, Tls};

use super::{Site, config_map};

pub(super) fn server(tls: Option<&Tls>) -> Result<Server> {
    Server::start(tls, |request| async move {
        match request.path.as_str() {
            "/map.yaml" => Reply::text(200, &config_map("app", "served")),
            "/patch.yaml" => Reply::text(200, &config_map("app", "patched")),
            "/moved.yaml" => Reply::status(302).header("Location", "/map.yaml"),
            "/loop.yaml" => Reply::status(302).header("Location", "/loop.yaml"),
            "/private.yaml" if request.header("authorization") == Some("Basic bWU6cHc=") => {
                Reply::text(200, &config_map("private", "admitted"))
            }
            _ => Reply::status(404),
        }
    })
}

#[test]
fn any_file_can_be_a_url() -> Result<()> {
    let site = Site::new()?;
    let server = server(None)?;
    let (url, address) = (server.url(), server.addr());
    site.kustomization(
        "app",
        format!(
            "resources: ['{url}/moved.yaml', 'http://me:pw@{address}/private.yaml']
patches: [{{path: '{url}/patch.yaml'}}]
configMapGenerator: [{{name: files, files: ['{url}/map.yaml']}}]"
        ),
    )?;
    site.builds("app", &[], &["value: patched", "value: admitted", "map.yaml: |"])?;

    for (path, phrase) in [("absent.yaml", "404"), ("loop.yaml", "redirect")] {
        let url = format!("http://me:hunter2@{address}/{path}?token=hunter2");
        site.kustomization("app", format!("resources: ['{url}']"))?;
        let error = site.refuses("app", &[], &[path, phrase])?;
        assert!(!error.contains("hunter2"), "{error}");
    }
    Ok(())
}

#[test]
fn https_needs_a_trusted_certificate() -> Result<()> {
    let mut site = Site::new()?;
    let server = server(Some(&Tls::default()))?;
    site.kustomization("app", format!("resources: ['{}/map.yaml']", server.url()))?;
    site.refuses("app", &[], &["certificate"])?;
    let authority = server.pki().map(|pki| ("SSL_CERT_FILE", pki.ca_file.display().to_string()));
    site.variables.extend(authority);
    assert!(site.ours("app", &[])?.success()?.stdout.contains("value: served"));
    Ok(())
}

#[test]
fn a_proxy_is_used_for_other_machines_only() -> Result<()> {
    let mut site = Site::new()?;
    let (proxy, direct) = (server(None)?, server(None)?);
    site.variables.push(("HTTP_PROXY", proxy.url()));
    let patch = format!("patches: [{{path: '{}/patch.yaml'}}]", direct.url());
    site.kustomization("app", format!("resources: [http://files.invalid/map.yaml]\n{patch}"))?;
    site.builds("app", &[], &["value: patched"])?;
    assert_eq!((proxy.journal().count(ANY), direct.journal().count(ANY)), (2, 2));
    Ok(())
}

#[test]
fn an_engine_downloads_once_but_forgets_failures() -> Result<()> {
    let site = Site::new()?;
    let server = server(None)?;
    site.kustomization("app", format!("resources: ['{}/map.yaml']", server.url()))?;
    let engine = Engine::new();
    let build = || engine.build(&site.path("app"), &Options::default())?.yaml();
    for fault in [Fault::Disconnect, Fault::Reply(Reply::status(503))] {
        server.fault(ANY, 1, fault);
        assert!(build().is_err());
    }
    server.journal().clear();
    let gate = server.hold_replies(ANY);
    thread::scope(|scope| {
        let builds: Vec<_> = (0..8).map(|_| scope.spawn(build)).collect();
        gate.wait_for(1)?;
        gate.open();
        for built in builds {
            assert!(built.join().unwrap()?.contains("value: served"));
        }
        anyhow::Ok(())
    })?;
    assert_eq!(server.journal().count(ANY), 1);
    Ok(())
}

#[test]
fn a_file_past_the_limit_is_refused_unread() -> Result<()> {
    let site = Site::new()?;
    let listener = TcpListener::bind("127.0.0.1:0")?;
    site.kustomization("app", format!("resources: ['http://{}/a']", listener.local_addr()?))?;
    let server = thread::spawn(move || {
        let (mut stream, _) = listener.accept()?;
        BufReader::new(&stream).lines().map_while(Result::ok).find(String::is_empty);
        stream.write_all(b"HTTP/1.1 200 OK\r\nContent-Length: 99999999999\r\n\r\n")?;
        anyhow::Ok(stream)
    });
    site.we_refuse("app", &[], &["larger than the limit"])?;
    server.join().unwrap().map(drop)
}
