//! The plumbing, under a service that only counts.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::thread;

use anyhow::Result;
use interlock_sim::{ANY, Fault, Reply, Server, Tls};

use crate::client::Client;

fn counter(tls: Option<&Tls>) -> Result<(Server, impl Fn() -> usize + use<>)> {
    let count = Arc::new(AtomicUsize::new(0));
    let counting = count.clone();
    let server = Server::start(tls, move |_| {
        std::future::ready(Reply::json(200, &(counting.fetch_add(1, SeqCst) + 1).into()))
    })?;
    Ok((server, move || count.load(SeqCst)))
}

#[test]
fn the_journal_holds_whole_requests() -> Result<()> {
    let (server, _) = counter(None)?;
    let client = Client::new(&server, false)?;
    client.send("POST", "/a/b%2Fc?id=x%20y", &[("X-Tag", "1"), ("X-Tag", "2")], "[1]")?;
    client.get("/a")?;

    let journal = server.journal();
    let call = &journal.calls("POST /a/*")[0];
    assert_eq!((&*call.path, &*call.body, call.status), ("/a/b%2Fc", "[1]", Some(200)));
    assert_eq!(call.parameter("id").unwrap(), "x y");
    assert_eq!(call.header_values("X-Tag"), ["1", "2"]);
    let counts =
        ["* /a", "GET /a/*", "* /a/**", "* /**/b%2Fc", "* /b/**"].map(|r| journal.count(r));
    assert_eq!(counts, [1, 0, 2, 1, 0]);
    assert_eq!((journal.peak(ANY), journal.connections() > 0), (1, true));
    journal.clear();
    assert_eq!((journal.count(ANY), journal.connections()), (0, 0));
    Ok(())
}

#[test]
fn a_write_must_state_its_length() -> Result<()> {
    use std::io::{Read, Write};

    let (server, done) = counter(None)?;
    let mut stream = std::net::TcpStream::connect(server.url().trim_start_matches("http://"))?;
    stream.write_all(b"POST /x HTTP/1.1\r\nHost: x\r\nConnection: close\r\n\r\n")?;
    let mut reply = String::new();
    stream.read_to_string(&mut reply)?;
    assert!(reply.starts_with("HTTP/1.1 411"), "{reply}");
    assert_eq!(done(), 0);
    Ok(())
}

#[test]
fn faults_take_turns_before_or_after_the_work() -> Result<()> {
    let (server, done) = counter(None)?;
    let client = Client::new(&server, false)?;
    let busy =
        server.fault("POST /x", 2, Fault::Reply(Reply::status(429).header("Retry-After", "7")));
    server.fault("POST /x", 1, Fault::Disconnect);
    server.fault("POST /x", 1, Fault::LoseReply);
    server.fault("POST /x", 1, Fault::ReplaceReply(Reply::html(504, "<h1>Late</h1>")));
    let post = || client.send("POST", "/x", &[], "");

    assert_eq!(client.get("/x")?.body, 1);
    assert_eq!(post()?.headers["retry-after"], "7");
    assert_eq!((post()?.status, busy.hits(), done()), (429, 2, 1));
    assert_eq!((post().is_err(), done()), (true, 1));
    assert_eq!((post().is_err(), done()), (true, 2));
    assert_eq!((post()?.body, done()), ("<h1>Late</h1>".into(), 3));
    assert_eq!(post()?.body, 4);
    let statuses: Vec<_> = server.journal().calls("POST /x").iter().map(|c| c.status).collect();
    assert_eq!(statuses, [Some(429), Some(429), None, None, Some(504), Some(200)]);
    Ok(())
}

#[test]
fn a_stalled_request_ends_only_with_its_connection() -> Result<()> {
    for (fault, work) in [(Fault::Stall, 0), (Fault::StallReply, 1)] {
        let (server, done) = counter(None)?;
        let client = Client::new(&server, false)?;
        server.fault(ANY, 1, fault);
        thread::scope(|scope| {
            let call = scope.spawn(|| client.get("/"));
            while server.journal().calls(ANY).iter().all(|call| call.ended.is_none()) {
                thread::yield_now();
            }
            server.cut_connections();
            assert!(call.join().unwrap().is_err());
        });
        assert_eq!((done(), client.get("/")?.status), (work, 200));
    }
    Ok(())
}

#[test]
fn gates_hold_before_and_after_the_work() -> Result<()> {
    let (server, done) = counter(None)?;
    let client = Client::new(&server, false)?;
    thread::scope(|scope| {
        let (requests, replies) = (server.hold_requests("GET /x"), server.hold_replies("GET /x"));
        let calls: Vec<_> = (0..8).map(|_| scope.spawn(|| client.get("/x"))).collect();
        requests.wait_for(8)?;
        assert_eq!(client.get("/other")?.body, 1);
        requests.release();
        replies.wait_for(8)?;
        assert_eq!(done(), 9);
        assert!(calls.iter().all(|call| !call.is_finished()));

        requests.open();
        replies.let_others_pass();
        assert_eq!((client.get("/x")?.body, replies.held()), (10.into(), 8));
        replies.open();
        assert!(calls.into_iter().all(|call| call.join().unwrap().unwrap().status == 200));
        anyhow::Ok(())
    })?;
    assert_eq!(server.journal().peak("GET /x"), 9);
    assert!(server.journal().connections() >= 9);
    Ok(())
}

#[test]
fn tls_needs_the_authority_and_can_need_a_client_certificate() -> Result<()> {
    let (open, _) = counter(Some(&Tls::default()))?;
    let (strict, done) = counter(Some(&Tls { require_client_certificate: true, names: vec![] }))?;
    assert_eq!(Client::new(&open, false)?.get("/")?.status, 200);

    let mut stranger = Client::new(&strict, false)?;
    assert!(stranger.get("/").is_err());
    stranger.base = open.url();
    assert!(format!("{:?}", stranger.get("/").unwrap_err()).contains("UnknownIssuer"));
    assert_eq!(done(), 0);
    assert_eq!(Client::new(&strict, true)?.get("/")?.status, 200);
    Ok(())
}

#[test]
fn dropping_a_server_closes_its_connections() -> Result<()> {
    let (server, _) = counter(None)?;
    assert!(server.addr().ip().is_loopback());
    let mut stream = TcpStream::connect(server.addr())?;
    drop(server);
    let answered = stream.write_all(b"GET / HTTP/1.1\r\n\r\n").and(stream.read_exact(&mut [0]));
    assert!(answered.is_err());
    Ok(())
}
