//! What goes over the wire without being asked for.

use std::io::{Read, Write};
use std::net::TcpListener;

use flate2::Compression;
use flate2::write::GzEncoder;
use interlock_http::Method;

use crate::server::{Server, ok, reply};
use crate::{builder, cx};

/// A server that answers its first connection with `bytes`, and gives what it was sent.
fn answer_once(bytes: Vec<u8>) -> (String, std::thread::JoinHandle<Vec<u8>>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap().to_string();
    let serving = std::thread::spawn(move || {
        let mut stream = listener.accept().unwrap().0;
        let mut received = vec![0; 16 << 10];
        let length = stream.read(&mut received).unwrap();
        stream.write_all(&bytes).unwrap();
        received[..length].to_vec()
    });
    (address, serving)
}

#[tokio::test]
async fn a_write_without_a_body_has_a_length() {
    let server = Server::scripted([ok("")]).await;
    for method in [Method::POST, Method::PUT, Method::PATCH, Method::GET] {
        server.client().request(method, &["a"]).send(&cx()).await.unwrap();
    }
    let lengths: Vec<_> =
        server.requests().iter().map(|text| text.contains("content-length: 0\r\n")).collect();
    assert_eq!(lengths, [true, true, true, false]);
}

#[tokio::test]
async fn a_compressed_reply_is_read_within_the_limit() {
    for (length, fits) in [(1000, true), (1001, false)] {
        let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
        encoder.write_all(&vec![b'1'; length]).unwrap();
        let body = encoder.finish().unwrap();
        let head = format!(
            "HTTP/1.1 200 OK\r\nContent-Encoding : gzip\r\nContent-Length: {}\r\n\r\n",
            body.len()
        );
        let (address, serving) = answer_once([head.as_bytes(), &body].concat());
        let client = builder(&format!("http://{address}")).max_reply_bytes(1000).build().unwrap();
        let reply = client.get(&["a"]).send(&cx()).await;
        assert_eq!(reply.ok().map(|reply| reply.bytes().len()), fits.then_some(length));
        let request = String::from_utf8(serving.join().unwrap()).unwrap();
        assert!(request.contains("\r\nAccept-Encoding: gzip\r\n"), "{request}");
    }
}

#[tokio::test]
async fn a_redirect_is_followed_within_the_origin_and_with_the_same_method() {
    let other = Server::scripted([ok("")]).await;
    for (status, method, location, is_followed) in [
        (302, Method::GET, "/b", true),
        (308, Method::POST, "/b", true),
        (302, Method::POST, "/b", false),
        (307, Method::GET, other.url.as_str(), false),
    ] {
        let server =
            Server::scripted([reply(status, &format!("location: {location}\r\n"), ""), ok("")])
                .await;
        let sent = server.client().request(method.clone(), &["a"]).json(&1).send(&cx()).await;
        assert_eq!(sent.is_ok(), is_followed, "{status} {method}");
        assert_eq!(server.count(&format!("{method} /b ")), usize::from(is_followed));
    }
    assert_eq!(other.connections(), 0);

    let endless = Server::scripted([reply(302, "location: /a\r\n", "")]).await;
    assert!(endless.client().get(&["a"]).send(&cx()).await.is_err());
    assert_eq!(endless.requests().len(), 11);
}

#[tokio::test]
async fn a_proxy_gets_the_whole_url_and_its_login() {
    let proxy = Server::scripted([ok("")]).await;
    let address = proxy.url.replace("http://", "me:p%40ss@");
    let client = builder("http://service.invalid:81").proxy(&address, "`proxy`").unwrap();
    client.build().unwrap().get(&["a"]).send(&cx()).await.unwrap();
    let request = &proxy.requests()[0];
    assert!(request.starts_with("GET http://service.invalid:81/a "), "{request}");
    assert!(request.contains("proxy-authorization: Basic bWU6cEBzcw==\r\n"), "{request}");
}

#[tokio::test]
async fn a_server_with_only_old_ciphers_or_versions_is_explained() {
    for (alert, cause) in [(40, "only CBC ciphers"), (70, "TLS 1.0 and 1.1")] {
        let (address, serving) = answer_once(vec![21, 3, 3, 0, 2, 2, alert]);
        let client = builder(&format!("https://{address}")).server_name("routed.invalid").unwrap();
        let error = client.build().unwrap().get(&["a"]).send(&cx()).await.err().unwrap().detail();
        assert!(error.contains(cause) && error.contains("on purpose"), "{error}");
        assert!(String::from_utf8_lossy(&serving.join().unwrap()).contains("routed.invalid"));
    }
}

#[tokio::test]
async fn a_colon_in_a_route_is_escaped_unless_it_is_literal() {
    let server = Server::scripted([ok("")]).await;
    let client = server.client();
    let route = ["items:search", "a%3Ab"];
    client.get(&route).send(&cx()).await.unwrap();
    client.get(&route).literal_colons().send(&cx()).await.unwrap();
    let requests = server.requests();
    assert!(requests[0].contains("/items%3Asearch/a%253Ab "), "{}", requests[0]);
    assert!(requests[1].contains("/items:search/a%253Ab "), "{}", requests[1]);
}
