//! The board, its server and its client, under the rules of a small notice board.

mod back_ends;
mod checkpoints;
mod downloads;
mod events;
mod http;
mod mirrors;
mod notices;
#[cfg(feature = "large")]
mod postgres;
mod proofs;
mod repairs;
mod replicas;
mod sites;
mod store;
mod uploads;
