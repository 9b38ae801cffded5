//! Tests that look inside a party, or weaken it.

mod probe;

pub(crate) use probe::Probe;
use proptest::test_runner::{Config, RngSeed};

pub(crate) fn quick(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(6), failure_persistence: None, ..Config::default() }
}
