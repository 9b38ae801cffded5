//! The board, its server and its client, under the rules of a small notice board.

mod checkpoints;
mod events;
mod http;
mod notices;
mod proofs;
mod store;
mod uploads;
