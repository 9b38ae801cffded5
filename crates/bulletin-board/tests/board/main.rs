//! The board, its server and its client, under the rules of a small notice board.

mod back_ends;
mod checkpoints;
mod downloads;
mod events;
mod http;
mod notices;
mod proofs;
mod repairs;
mod store;
mod uploads;
