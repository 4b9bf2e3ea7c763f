//! Which replies mean that an object is gone.

use serde_json::json;

use crate::server::{Server, reply};
use crate::{builder, cx};

fn grpc(status: u16, code: u16, message: &str) -> String {
    reply(status, "", &json!({"code": code, "message": message}).to_string())
}

async fn delete(answer: String) -> interlock::Result<()> {
    let server = Server::scripted([answer]).await;
    let client = builder(&server.url).build().unwrap();
    let sent = client.delete(&["projects", "web"]).send(&cx()).await;
    client.deleted(sent, |reply| reply.grpc_lacks(&["web"]))
}

#[tokio::test]
async fn the_services_word_about_the_object_counts() {
    for answer in [
        grpc(404, 5, "project \"web\" not found"),
        grpc(404, 5, "There is no rid:p:web."),
        reply(200, "", "{}"),
        reply(204, "", ""),
    ] {
        delete(answer).await.unwrap();
    }
}

#[tokio::test]
async fn any_other_404_names_the_address() {
    for answer in [
        grpc(404, 5, "Not Found"),
        grpc(404, 5, "no route for /projects/web"),
        grpc(404, 5, "configmap \"web-settings\" not found"),
        grpc(404, 404, "web not found"),
        reply(404, "", "{}"),
        reply(404, "", ""),
        reply(404, "", "<h1>web not found</h1>"),
    ] {
        let error = delete(answer.clone()).await.expect_err(&answer);
        assert!(error.detail().contains("check `address`"), "{error:?}");
    }
}

#[tokio::test]
async fn a_page_deletes_nothing() {
    for page in ["<h1>Sign in</h1>", "OK"] {
        delete(reply(200, "", page)).await.expect_err(page);
    }
}
