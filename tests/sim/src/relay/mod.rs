//! Relays that put faults between a provider and a real server on loopback.

mod https;
mod postgres;

pub use self::https::https;
pub use self::postgres::{Lose, Moment, PostgresRelay, Spoil};
