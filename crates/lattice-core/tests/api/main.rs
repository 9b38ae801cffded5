//! The crate through its public interface.

mod arithmetic;
mod encodings;
mod gaussian;
mod kem;
mod mlwe;
mod model;
mod regev;
mod rgsw;
mod ring;
mod sampling;
#[cfg(target_os = "linux")]
mod secret;
mod signed_packing;
mod threshold;

use proptest::test_runner::{Config, RngSeed};

fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
