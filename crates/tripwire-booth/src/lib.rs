//! A voting booth for the trip-wire mix net, as one web page.
//!
//! [`page`] is the same for every election. Inside it is `tripwire-mixnet` as WebAssembly, so a
//! browser seals ballots and checks proofs with the very code of the `lattice` command. The page's
//! script only draws screens, carries requests and supplies randomness.
//!
//! ```
//! let page = tripwire_booth::page();
//! assert!(page.starts_with("<!doctype html>") && page.len() < 1_000_000);
//! ```
//!
//! Whoever serves the page can read the votes that are cast with it, so the board must not.
//!
//! | Job | Module |
//! |---|---|
//! | The page, from the files in `page/` | `page` |
//! | What the script asks for, and one voter's secrets | `session` |
//! | Requests that the script has yet to carry | `replay` |
//! | What the script is told of an election, or of a failure | `overview`, `problem` |
//! | The WebAssembly boundary | `wasm` |

#![cfg_attr(
    not(target_family = "wasm"),
    allow(dead_code, reason = "only the WebAssembly module runs a session")
)]

mod overview;
#[cfg(not(target_family = "wasm"))]
mod page;
mod problem;
mod replay;
mod session;
#[cfg(target_family = "wasm")]
mod wasm;

#[cfg(not(target_family = "wasm"))]
pub use page::page;
