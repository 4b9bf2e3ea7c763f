use std::future::ready;
use std::sync::Arc;

use interlock_http::{Builder, Tls};
use rustls::pki_types::PrivatePkcs8KeyDer;

use crate::server::{Server, ok, reply};
use crate::{builder, cx};

async fn failure(builder: Builder) -> String {
    let reply = builder.build().unwrap().get(&["a"]).send(&cx()).await;
    format!("{:?}", reply.and_then(|reply| reply.json::<u8>()).unwrap_err())
}

#[tokio::test]
async fn users_text_stays_one_segment_value_or_header() {
    let server = Server::scripted([ok("")]).await;
    let client = builder(&format!("{}/root/", server.url)).build().unwrap();
    client.get(&["a/../b?c#d %2F\né"]).query("q", "x&y=z +").send(&cx()).await.unwrap();
    assert!(
        server.requests()[0]
            .starts_with("GET /root/a%2F..%2Fb%3Fc%23d%20%252F%0A%C3%A9?q=x%26y%3Dz%20%2B ")
    );

    for refused in [
        client.get(&[".."]),
        client.delete(&["a", ""]),
        client.get(&["a"]).header("X", "1\r\nY: 2"),
    ] {
        assert!(refused.send(&cx()).await.is_err());
    }
    assert_eq!(server.requests().len(), 1);
}

#[tokio::test]
async fn a_bad_reply_is_explained() {
    let chunked = format!(
        "HTTP/1.1 200 X\r\ntransfer-encoding: chunked\r\n\r\n65\r\n{}\r\n0\r\n\r\n",
        "1".repeat(101)
    );
    let cases = [
        (
            reply(400, "", r#"{"Message": "no good"}"#),
            "GET /a failed with 400 Bad Request: no good",
        ),
        (reply(403, "", "<html>blocked</html>"), "HTML page, so a proxy or gateway answered"),
        (ok("<!doctype html>"), "GET /a gave an HTML page instead of JSON"),
        (ok("\"text\""), "GET /a gave an unexpected reply: invalid type"),
        (reply(404, "", "Not Found"), "The API is not at"),
        (reply(307, "location: https://127.0.0.1/a\r\n", ""), "remove `plain_text`"),
        (ok(&"1".repeat(101)), "larger than the limit of 100 bytes"),
        (chunked, "larger than the limit of 100 bytes"),
    ];
    for (reply, expected) in cases {
        let text =
            failure(builder(&Server::scripted([reply]).await.url).max_reply_bytes(100)).await;
        assert!(text.contains(expected), "{text}");
    }
}

#[tokio::test]
async fn tls_trouble_names_the_setting() {
    let plain = Server::scripted([ok("")]).await;
    let text = failure(builder(&plain.url.replace("http", "https"))).await;
    assert!(text.contains("does not speak TLS") && text.contains("set `plain_text`"), "{text}");

    // Self-signed and marked as a CA, as `openssl req -x509` makes it.
    let key = rcgen::KeyPair::generate().unwrap();
    let mut params = rcgen::CertificateParams::new(["127.0.0.1".to_owned()]).unwrap();
    params.is_ca = rcgen::IsCa::Ca(rcgen::BasicConstraints::Unconstrained);
    let certificate = params.self_signed(&key).unwrap();
    let config = rustls::ServerConfig::builder_with_provider(
        rustls::crypto::aws_lc_rs::default_provider().into(),
    )
    .with_safe_default_protocol_versions()
    .unwrap()
    .with_no_client_auth()
    .with_single_cert(
        vec![certificate.der().clone()],
        PrivatePkcs8KeyDer::from(key.serialize_der()).into(),
    );
    let server =
        Server::with_tls(Some(Arc::new(config.unwrap()).into()), |_, _| ready(ok(""))).await;
    let text = failure(builder(&server.url)).await;
    assert!(
        text.contains("not trusted") && text.contains("`ca`") && text.contains("`insecure`"),
        "{text}"
    );

    let trusting = Tls::default().trust(&certificate.pem().replace('\n', "\r\n  ")).unwrap();
    let text =
        failure(builder(&server.url.replace("127.0.0.1", "localhost")).tls(trusting.clone())).await;
    assert!(text.contains("for another name"), "{text}");
    for tls in [trusting, Tls::default().insecure(true)] {
        builder(&server.url).tls(tls).build().unwrap().get(&["a"]).send(&cx()).await.unwrap();
    }
}
