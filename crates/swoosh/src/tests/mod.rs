//! Tests that need the inner values, or a chosen back end.

mod arithmetic;
#[allow(dead_code, reason = "the proof system's own tests use the rest")]
#[path = "../../../lattice-proof/tests/proof/bridge.rs"]
mod bridge;
mod noise;
#[allow(dead_code, reason = "likewise")]
#[path = "../../../lattice-proof/tests/proof/plain/mod.rs"]
mod plain;
mod proof;
pub(crate) mod support;
mod vectors;
