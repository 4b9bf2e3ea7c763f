use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::Duration;

use interlock::wait::Interruption;
use interlock_http::{Failure, Verdict, Written};
use tokio::sync::Barrier;

use crate::server::{HANG_UP, Server, ok, reply};
use crate::{MINUTE, builder, cx, together};

#[tokio::test]
async fn a_read_outlasts_every_passing_fault() {
    let long_ago = "retry-after: Sun, 06 Nov 1994 08:49:37 GMT\r\n";
    let server =
        Server::scripted([reply(502, "", ""), HANG_UP, reply(429, long_ago, ""), ok("1")]).await;
    assert_eq!(server.client().get(&["a"]).send(&cx()).await.unwrap().bytes(), b"1");
}

#[tokio::test]
async fn a_write_is_sent_again_only_if_it_did_not_happen() {
    for (fault, sent, uncertain) in
        [(reply(429, "", ""), 2, false), (reply(503, "", ""), 1, true), (HANG_UP, 1, true)]
    {
        let server = Server::scripted([fault, ok("")]).await;
        let result = server.client().post(&["a"]).send(&cx()).await;
        assert_eq!(
            (server.count("POST"), result.is_err_and(|e| e.effect() == interlock::Effect::InDoubt)),
            (sent, uncertain)
        );
    }
}

#[tokio::test]
async fn a_checked_write_looks_before_it_sends_again() {
    let server = Server::scripted([HANG_UP, reply(404, "", ""), HANG_UP, ok("made")]).await;
    let client = server.client();
    let check = async |cx| {
        Failure::absent_if(client.get(&["a"]).send(&cx).await, |reply| reply.status() == 404)
    };
    let written = client.post(&["a"]).send_checked(&cx(), check).await.unwrap();
    assert!(matches!(written, Written::Found(reply) if reply.bytes() == b"made"));
    assert_eq!((server.count("POST"), server.count("GET")), (2, 2));
}

#[tokio::test]
async fn a_requests_rule_beats_the_clients_which_beats_the_usual() {
    let server =
        Server::scripted([reply(409, "", ""), reply(500, "", ""), reply(409, "", "")]).await;
    let rule = |reply: &interlock_http::Reply| {
        Some(if reply.status() == 409 { Verdict::Retry } else { Verdict::Fail })
    };
    let client = builder(&server.url).rule(rule).build().unwrap();
    assert!(client.get(&["a"]).send(&cx()).await.is_err());
    assert!(client.get(&["a"]).rule(|_| Some(Verdict::Fail)).send(&cx()).await.is_err());
    assert_eq!(server.count("GET"), 3);
}

#[tokio::test]
async fn giving_up_says_why() {
    let server =
        Server::scripted([reply(503, "retry-after: 3600\r\n", ""), reply(503, "", "")]).await;
    let client = builder(&server.url).retry_limit(Duration::from_millis(50)).build().unwrap();
    for reason in ["asks for a pause of 1h", "Gave up after"] {
        assert!(client.get(&["a"]).send(&cx()).await.err().unwrap().detail().contains(reason));
    }
}

#[tokio::test]
async fn a_429_holds_back_every_call() {
    let server = Server::scripted([reply(429, "retry-after: 200\r\n", ""), ok("")]).await;
    let client = server.client();
    for _ in 0..2 {
        let error = client
            .get(&["a"])
            .send(&cx().with_timeout(Duration::from_secs(1)))
            .await
            .err()
            .unwrap();
        assert!(error.find::<Interruption>().is_some());
    }
    assert_eq!(server.count("GET"), 1);
}

#[tokio::test(flavor = "multi_thread")]
async fn the_cap_is_reached_and_never_passed() {
    let counts = Arc::new((Barrier::new(4), AtomicUsize::new(0), AtomicUsize::new(0)));
    let shared = Arc::clone(&counts);
    let server = Server::start(move |_, _| {
        let counts = Arc::clone(&shared);
        async move {
            counts.2.fetch_max(counts.1.fetch_add(1, SeqCst) + 1, SeqCst);
            counts.0.wait().await;
            counts.1.fetch_sub(1, SeqCst);
            ok("")
        }
    })
    .await;
    let client = builder(&server.url).max_in_flight(4).build().unwrap();
    together(200, &cx(), &client, async |client, cx| client.get(&["a"]).send(&cx).await.is_ok())
        .await;
    assert_eq!((counts.2.load(SeqCst), server.count("GET")), (4, 200));
}

#[tokio::test]
async fn ctrl_c_ends_a_read_and_lets_a_sent_write_finish() {
    for is_write in [false, true] {
        let (cx, ctrl_c) = interlock::Cx::for_test();
        let server = Server::start(move |_, _| {
            ctrl_c();
            async move {
                tokio::time::sleep(if is_write { Duration::from_millis(50) } else { MINUTE }).await;
                ok("")
            }
        })
        .await;
        let client = server.client();
        let request = if is_write { client.post(&["a"]) } else { client.get(&["a"]) };
        assert_eq!(request.send(&cx).await.is_ok(), is_write);
        assert!(client.post(&["a"]).send(&cx).await.is_err());
        assert_eq!(server.requests().len(), 1);
    }
}

#[tokio::test]
async fn a_stalled_write_ends_as_uncertain() {
    let server = Server::start(|_, _| std::future::pending()).await;
    let client = builder(&server.url).timeout(Duration::from_millis(200)).build().unwrap();
    let error = client.post(&["a"]).send(&cx()).await.err().unwrap();
    assert!(
        error.effect() == interlock::Effect::InDoubt
            && error.summary().contains("no reply within 200ms")
    );
}

#[tokio::test]
async fn a_request_can_have_a_time_limit_of_its_own() {
    let server = Server::start(|_, _| std::future::pending()).await;
    let client = server.client();
    let request = client.post(&["a"]).timeout(Duration::from_millis(150));
    let error = request.send(&cx()).await.err().unwrap();
    assert!(error.summary().contains("no reply within 150ms"), "{error}");
}
