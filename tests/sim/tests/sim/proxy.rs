//! The CONNECT proxy.

use std::io::{Read, Write};
use std::net::TcpStream;

use anyhow::Result;
use interlock_sim::{ANY, Proxy, Reply, Server};

#[test]
fn listed_hosts_reach_the_target_and_others_are_refused() -> Result<()> {
    let server = Server::start(None, |_| async { Reply::text(200, "through") })?;
    let proxy = Proxy::start(&["listed.test"], server.addr())?;
    let exchange = |text: &str| {
        let (mut stream, mut answer) = (TcpStream::connect(proxy.addr())?, String::new());
        stream.write_all(text.as_bytes())?;
        stream.read_to_string(&mut answer)?;
        anyhow::Ok(answer)
    };
    let get = "GET / HTTP/1.1\r\nConnection: close\r\n\r\n";
    assert!(
        exchange(&format!("CONNECT Listed.test:443 HTTP/1.1\r\n\r\n{get}"))?.ends_with("through")
    );
    assert!(exchange("CONNECT other.test:443 HTTP/1.1\r\n\r\n")?.starts_with("HTTP/1.1 403"));
    assert_eq!(proxy.hosts(), ["listed.test", "other.test"]);
    assert_eq!(proxy.refused(), ["other.test"]);
    assert_eq!(server.journal().count(ANY), 1);
    Ok(())
}
