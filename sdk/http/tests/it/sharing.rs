use std::future::ready;
use std::sync::Arc;
use std::time::Duration;

use interlock::{Cx, Error, Flights};
use tokio::sync::Barrier;
use tokio::task::yield_now;

use crate::server::{Server, ok, reply};
use crate::{MINUTE, cx, together};

#[tokio::test(flavor = "multi_thread")]
async fn identical_reads_share_a_reply_but_not_an_old_failure() {
    let server = Server::scripted([reply(404, "", ""), ok("")]).await;
    let (client, cx) = (server.client(), cx());
    let read = async |client: interlock_http::Client, cx: Cx| {
        client.get(&["a"]).shared(MINUTE).send(&cx).await.is_ok()
    };
    assert!(!read(client.clone(), cx.clone()).await);
    assert_eq!(together(100, &cx, &client, read).await, [true; 100]);
    assert_eq!(server.count("GET"), 2);

    client.get(&["a"]).query("other", "").shared(MINUTE).send(&cx).await.unwrap();
    client.get(&["a"]).shared(MINUTE).fresh().send(&cx).await.unwrap();
    client.get(&["a"]).shared(Duration::ZERO).send(&cx).await.unwrap();
    assert_eq!(server.count("GET"), 5);
}

#[tokio::test]
async fn nobody_joins_a_read_that_began_before_their_write() {
    let step = Arc::new(Barrier::new(2));
    let held = Arc::clone(&step);
    let server = Server::start(move |index, _| {
        let held = Arc::clone(&held);
        async move {
            for _ in 0..if index == 0 { 2 } else { 0 } {
                held.wait().await;
            }
            ok(&index.to_string())
        }
    })
    .await;
    let (client, reader) = (server.client(), cx());
    let read = async |cx: &Cx| {
        client.get(&["a"]).shared(MINUTE).send(cx).await.unwrap().json::<u8>().unwrap()
    };
    let write_then_read = async {
        let writer = reader.for_another_test_call();
        step.wait().await;
        client.post(&["unrelated"]).send(&writer).await.unwrap();
        tokio::join!(read(&writer), step.wait()).0
    };
    assert_eq!(tokio::join!(read(&reader), write_then_read), (0, 2));
}

#[tokio::test]
async fn a_write_drops_related_replies_for_everyone() {
    let server = Server::scripted([ok("")]).await;
    let (client, cx) = (server.client(), cx());
    for _ in 0..2 {
        for name in ["a", "ab"] {
            client.get(&[name]).shared(MINUTE).send(&cx).await.unwrap();
        }
        client.post(&["a", "token"]).send(&cx.for_another_test_call()).await.unwrap();
    }
    assert_eq!((server.count("GET /a "), server.count("GET /ab ")), (2, 1));
}

#[tokio::test]
async fn waiters_share_a_failure_but_not_the_readers_own_deadline() {
    let (flights, cx) = (Flights::default(), cx());
    for (failure, shared) in
        [(Error::new("down"), true), (interlock::wait::Interruption::Stopped.into(), false)]
    {
        let failing = async {
            yield_now().await;
            Err(failure)
        };
        let results = tokio::join!(
            flights.get(&cx, (), MINUTE, failing),
            flights.get(&cx, (), MINUTE, ready(Ok(())))
        );
        assert_eq!((results.0.is_err(), results.1.is_err()), (true, shared));
    }
}

#[tokio::test]
async fn a_post_that_is_a_read_is_retried_shared_by_its_body_and_cancelled() {
    let server = Server::scripted([reply(503, "", ""), ok("")]).await;
    let (client, cx) = (server.client(), cx());
    for key in ["a", "a", "b"] {
        let search = client.post(&["search"]).json(&key).read_only().shared(MINUTE);
        search.send(&cx).await.unwrap();
    }
    assert_eq!(server.count("POST"), 3);

    // A write would be awaited for ever, since this server never answers.
    let silent = Server::start(|_, _| std::future::pending()).await;
    let client = silent.client();
    let search = client.post(&["search"]).read_only().timeout(Duration::from_secs(3600));
    let error = search.send(&cx.with_timeout(Duration::from_millis(50))).await.err().unwrap();
    assert!(error.summary().starts_with("Timed out"), "{error:?}");
}
