//! What the provider must know of keys and certificates, to check them and to name them.

pub mod openpgp;
pub mod ssh;
pub mod tls;
