//! A body that is sent as it is made.

use std::convert::Infallible;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};

use hyper::body::{Body, Bytes, Frame};
use parking_lot::Mutex;
use tokio::sync::mpsc::UnboundedReceiver;

/// Clones share the chunks, since a reply must be cloneable.
#[derive(Clone, Debug)]
pub(crate) struct Stream(Arc<Mutex<UnboundedReceiver<String>>>);

impl Stream {
    pub fn new(chunks: UnboundedReceiver<String>) -> Self {
        Self(Arc::new(Mutex::new(chunks)))
    }
}

impl Body for Stream {
    type Data = Bytes;
    type Error = Infallible;

    fn poll_frame(
        self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, Infallible>>> {
        self.0.lock().poll_recv(context).map(|chunk| chunk.map(|text| Ok(Frame::data(text.into()))))
    }
}
