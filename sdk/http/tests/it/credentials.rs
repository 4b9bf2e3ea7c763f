use std::future::ready;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::Duration;

use interlock::{Cx, Secret};
use interlock_http::{Client, Credentials, Failure, SignIn, SignInError};
use tokio::sync::Barrier;

use crate::server::{Server, ok, reply};
use crate::{builder, cx, together};

struct Login(Option<Duration>);

impl SignIn for Login {
    async fn sign_in(&self, client: &Client, cx: &Cx) -> Result<Credentials, SignInError> {
        let reply =
            client.post(&["login"]).send(cx).await.map_err(|error| {
                match Failure::reply(&error).map(|reply| reply.status()) {
                    Some(401) => SignInError::Refused(error),
                    _ => SignInError::Failed(error),
                }
            })?;
        Ok(Credentials::bearer(&reply.json::<Secret>()?)?.lasting(self.0))
    }
}

async fn read(client: Client, cx: Cx) -> interlock::Result<()> {
    client.get(&["thing"]).send(&cx).await.map(drop)
}

#[tokio::test(flavor = "multi_thread")]
async fn a_thousand_calls_sign_in_once_and_share_connections() {
    let server = Server::scripted([ok("\"one\"")]).await;
    let results = together(1000, &cx(), &server.client().with_sign_in(Login(None)), read).await;
    assert!(results.iter().all(Result::is_ok));
    assert_eq!(server.count("POST /login"), 1);
    assert_eq!(server.requests().iter().filter(|text| text.contains("Bearer one")).count(), 1000);
    assert!(server.connections() < 200);
}

#[tokio::test(flavor = "multi_thread")]
async fn calls_rejected_together_renew_once_and_replay() {
    let (all_sent, logins) = (Arc::new(Barrier::new(20)), Arc::new(AtomicUsize::new(0)));
    let server = Server::start(move |_, request| {
        let (all_sent, logins) = (Arc::clone(&all_sent), Arc::clone(&logins));
        async move {
            if request.starts_with("POST /login") {
                return ok(&format!("\"t{}\"", logins.fetch_add(1, SeqCst)));
            }
            if request.contains("Bearer t0") {
                all_sent.wait().await;
                return reply(401, "", "");
            }
            ok("")
        }
    })
    .await;
    let results = together(20, &cx(), &server.client().with_sign_in(Login(None)), read).await;
    assert!(results.iter().all(Result::is_ok));
    assert_eq!((server.count("POST /login"), server.count("GET")), (2, 40));
}

#[tokio::test]
async fn a_second_401_is_the_answer() {
    let answer = |_, request: String| {
        ready(if request.starts_with("POST") { ok("\"t\"") } else { reply(401, "", "") })
    };
    let server = Server::start(answer).await;
    assert!(read(server.client().with_sign_in(Login(None)), cx()).await.is_err());
    assert_eq!((server.count("POST"), server.count("GET")), (2, 2));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_refusal_is_remembered_and_another_failure_is_not() {
    let server = Server::scripted([reply(404, "", ""), reply(401, "", "")]).await;
    let (client, cx) = (server.client().with_sign_in(Login(None)), cx());
    let error = read(client.clone(), cx.clone()).await.unwrap_err();
    assert!(Failure::reply(&error).is_none(), "the sign-in's 404 would read as a missing object");
    for _ in 0..2 {
        assert!(together(50, &cx, &client, read).await.iter().all(Result::is_err));
    }
    assert_eq!(server.requests().len(), 2);
}

#[tokio::test]
async fn credentials_are_renewed_before_any_401() {
    let server = Server::start(|index, _| ready(ok(&format!("\"t{index}\"")))).await;
    let (client, cx) =
        (server.client().with_sign_in(Login(Some(Duration::from_millis(400)))), cx());
    read(client.clone(), cx.clone()).await.unwrap();
    tokio::time::sleep(Duration::from_millis(310)).await;
    read(client, cx).await.unwrap();
    assert!(server.requests()[3].contains("Bearer t2"));
}

#[tokio::test]
async fn nothing_follows_a_redirect_or_goes_to_another_origin() {
    let other = Server::scripted([ok("")]).await;
    let server =
        Server::scripted([reply(307, &format!("location: {}/in?code=1\r\n", other.url), "")]).await;
    let client = builder(&server.url).header("X-Proxy-Key", "key").unwrap().build().unwrap();
    let client = client.with_credentials(Credentials::bearer(&"token".into()).unwrap());
    let detail = read(client.clone(), cx()).await.unwrap_err().detail();
    assert!(detail.contains(&format!("redirects to {}/in.", other.url)), "{detail}");
    assert_eq!(other.connections(), 0);

    read(client.elsewhere(&other.url).unwrap(), cx()).await.unwrap();
    assert!(!other.requests()[0].contains("key") && !other.requests()[0].contains("token"));
}
