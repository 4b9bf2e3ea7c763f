//! One connection, and what its failures mean.

use std::error::Error as _;
use std::io;
use std::time::Duration;

use interlock::{Cx, Error, Tls};
use tokio::task::JoinHandle;
use tokio_postgres::tls::TlsStream;
use tokio_postgres::{Client, Connection, Socket};

/// A server that says nothing for this long, when it is not waiting for a lock, is taken for gone.
pub const SILENCE: Duration = Duration::from_secs(30);

/// Dropping it closes the connection, which ends any transaction.
pub struct Session {
    pub client: Client,
    driver: JoinHandle<()>,
}

pub enum Fault {
    /// The connection is gone, or never came about. A new one may work.
    Lost(Error),
    /// Nothing was stored, and trying again would not help.
    Final(Error),
}

pub type Attempt<T> = std::result::Result<T, Fault>;

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        Self::Final(error)
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        self.driver.abort();
    }
}

impl Session {
    pub fn start<T>((client, connection): (Client, Connection<Socket, T>)) -> Self
    where
        T: TlsStream + Unpin + Send + 'static,
    {
        // Its failure reaches whichever call uses the client next.
        let driver = tokio::spawn(async { _ = connection.await });
        Self { client, driver }
    }
}

/// Awaits a reply for at most `limit`.
pub async fn ask<T>(
    cx: &Cx,
    limit: Duration,
    reply: impl Future<Output = std::result::Result<T, tokio_postgres::Error>>,
) -> Attempt<T> {
    match cx.interruptible(tokio::time::timeout(limit, reply)).await? {
        Ok(reply) => reply.map_err(classify),
        Err(_) => Err(Fault::Lost(Error::new("The database did not answer in time"))),
    }
}

fn classify(error: tokio_postgres::Error) -> Fault {
    let Some(refusal) = error.as_db_error().cloned() else {
        let cause = error.source().and_then(|cause| cause.downcast_ref::<io::Error>());
        // TLS reports a certificate that it does not accept as invalid data.
        let is_network = cause.is_some_and(|cause| cause.kind() != io::ErrorKind::InvalidData);
        if is_network || error.is_closed() {
            return Fault::Lost(error.into());
        }
        let weakness = cause.and_then(|cause| Tls::weakness(cause.get_ref()?.downcast_ref()?));
        let hint = weakness
            .unwrap_or("Check the password, and sslmode and sslrootcert, in `postgres_url`.");
        return Fault::Final(Error::from(error).hint(hint));
    };
    let hint = match refusal.code().code() {
        // Shutting down, starting up, full, a broken connection, or a clash of transactions.
        "57P01" | "57P02" | "57P03" | "57P05" | "53300" | "25P03" | "40001" | "40P01" | "08000"
        | "08003" | "08006" => {
            return Fault::Lost(refusal.into());
        }
        "28P01" | "28000" => {
            "Check the user and password in `postgres_url`, and the server's pg_hba.conf."
        }
        "3D000" => "Create the database, or correct its name in `postgres_url`.",
        "42501" | "3F000" => {
            "A plan needs SELECT on the table prefixes, and USAGE on its schema. An apply also \
             needs INSERT, UPDATE and DELETE, and CREATE on the schema until the table exists."
        }
        "25006" => "The server is read-only; point `postgres_url` at the primary.",
        "55P03" => {
            "Another process holds the store. Wait for it, or raise the provider's `lock_timeout`."
        }
        "42P01" => "The table was dropped or moved during this run.",
        "42703" | "42804" | "42P10" => {
            "Its table prefixes is not go-ipam's; use another database or schema."
        }
        _ => "The store is unchanged.",
    };
    Fault::Final(Error::from(refusal).hint(hint))
}
