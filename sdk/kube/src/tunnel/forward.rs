//! One forwarded connection, in Kubernetes' channel protocol over a WebSocket.

use futures_util::{SinkExt, StreamExt};
use interlock::{Cx, Result, bail};
use interlock_http::Upgraded;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::Message;
use tokio_tungstenite::tungstenite::protocol::Role;

use super::socket::Stream;
use crate::Request;

const PROTOCOL: &str = "v4.channel.k8s.io";
/// A message's first byte is its channel.
const DATA: u8 = 0;
const ERRORS: u8 = 1;
/// The first message of each channel starts with the port's number.
const PORT_BYTES: usize = 2;

pub struct Forward(WebSocketStream<Upgraded>);

impl Forward {
    /// `request` is for a pod's `portforward`.
    pub async fn open(request: Request<'_>, cx: &Cx) -> Result<Self> {
        let connection = request.websocket(PROTOCOL, cx).await?;
        Ok(Self(WebSocketStream::from_raw_socket(connection, Role::Client, None).await))
    }

    /// Copies both ways until either side ends, since the protocol has no half-close. Only the
    /// node's report of a fault is an error.
    pub async fn relay(self, client: &mut Stream) -> Result<()> {
        let (mut to_pod, mut from_pod) = self.0.split();
        let (mut from_client, mut to_client) = tokio::io::split(client);
        let upstream = async {
            let mut buffer = vec![DATA; 32 << 10];
            while let Ok(length @ 1..) = from_client.read(&mut buffer[1..]).await {
                if to_pod.send(Message::binary(buffer[..=length].to_vec())).await.is_err() {
                    // The node's report of why may still be on its way.
                    std::future::pending::<()>().await;
                }
            }
        };
        let downstream = async {
            let mut skipped = [PORT_BYTES; 2];
            while let Some(Ok(message)) = from_pod.next().await {
                let Message::Binary(bytes) = message else { continue };
                let [channel @ (DATA | ERRORS), payload @ ..] = &bytes[..] else { continue };
                let start = std::mem::take(&mut skipped[usize::from(*channel)]);
                match payload.get(start..).unwrap_or_default() {
                    [] => {}
                    report if *channel == ERRORS => bail!("{}", String::from_utf8_lossy(report)),
                    data if to_client.write_all(data).await.is_err() => break,
                    _ => {}
                }
            }
            Ok(())
        };
        tokio::select! {
            biased;
            outcome = downstream => outcome,
            () = upstream => Ok(()),
        }
    }
}
