//! Where valid inputs come from: the golden files, and runs from fixed seeds.

use std::fs;
use std::path::{Path, PathBuf};

use lattice_core::sample::AesPrg;
use lattice_net::PartyId;

pub(crate) const MIX: &str = "lattice-cli/tests/mix/golden-v1";
pub(crate) const MIX_2: &str = "lattice-cli/tests/mix/golden-v2";

/// The party whose messages are damaged.
pub(crate) fn cheater() -> PartyId {
    party(2)
}

pub(crate) fn party(number: u16) -> PartyId {
    PartyId::from_number(number).expect("parties count from 1")
}

pub(crate) fn rng(seed: u8) -> AesPrg {
    AesPrg::new(&[seed; 32])
}

pub(crate) fn path(in_crates: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../crates").join(in_crates)
}

pub(crate) fn golden(in_crates: &str) -> Vec<u8> {
    let mut bytes = fs::read(path(in_crates)).unwrap();
    if !in_crates.ends_with(".hex") {
        return bytes;
    }
    bytes.retain(u8::is_ascii_hexdigit);
    hex::decode(bytes).unwrap()
}
