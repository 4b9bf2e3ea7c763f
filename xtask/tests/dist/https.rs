//! A plain web server on loopback. Only on Linux do the CLIs take an authority from a variable.

use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::Arc;
use std::thread;

use interlock_services::pki::Authority;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::{ServerConfig, ServerConnection, StreamOwned};

use super::*;

pub struct Site {
    /// The address and port.
    pub host: String,
    authority: Authority,
}

impl Site {
    /// Serves the files under `root` until the tests end.
    pub fn serve(root: PathBuf) -> Result<Self> {
        let authority = Authority::new()?;
        let identity = authority.server()?;
        let crypto = rustls::crypto::aws_lc_rs::default_provider();
        let config = ServerConfig::builder_with_provider(crypto.into())
            .with_safe_default_protocol_versions()?
            .with_no_client_auth()
            .with_single_cert(
                vec![CertificateDer::from_pem_slice(identity.certificate.as_bytes())?],
                PrivateKeyDer::from_pem_slice(identity.key.as_bytes())?,
            )?;
        let (config, listener) = (Arc::new(config), TcpListener::bind("127.0.0.1:0")?);
        let host = listener.local_addr()?.to_string();
        thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let (config, root) = (config.clone(), root.clone());
                // A failed connection is the client's to report.
                thread::spawn(move || answer(stream, config, &root));
            }
        });
        Ok(Self { host, authority })
    }

    pub fn trust_in(&self, ws: &mut Workspace) -> Result<()> {
        let file = ws.path("authority.pem");
        ws.env("SSL_CERT_FILE", &file).write(&file, self.authority.pem())
    }
}

fn answer(stream: TcpStream, config: Arc<ServerConfig>, root: &Path) -> Result<()> {
    let mut tls = StreamOwned::new(ServerConnection::new(config)?, stream);
    let lines = BufReader::new(&mut tls).lines().map_while(Result::ok);
    let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
    let path = head.first().and_then(|line| line.split(' ').nth(1)).context("no request")?;
    let (status, body) = match fs::read(root.join(path.trim_start_matches('/'))) {
        Ok(body) => ("200 OK", body),
        Err(_) => ("404 Not Found", Vec::new()),
    };
    let kind = if path.ends_with(".zip") { "zip" } else { "json" };
    write!(
        tls,
        "HTTP/1.1 {status}\r\nContent-Type: application/{kind}\r\nContent-Length: {}\r\n\
         Connection: close\r\n\r\n",
        body.len()
    )?;
    tls.write_all(&body)?;
    Ok(tls.flush()?)
}
