//! Tests that play dishonest parties, and so need more than the public interface.

mod board;
mod damage;
mod detection;
mod encodings;
mod halts;
mod layers;
mod mixers;
#[cfg(feature = "net")]
mod net;
mod offices;
mod pins;
mod receipts;
mod restarts;
mod scene;
mod voters;
