//! Every message and output of a seeded run, pinned. A change here needs a new protocol version.

use std::fmt::Write;

use lattice_core::Backend;
use lattice_wire::Message;
use oblivious_transfer::Mode;

use crate::pair::*;

const GOLDEN: &str = include_str!("golden.txt");

fn digests(mode: Mode, backends: [Backend; 2], with_voles: bool) -> String {
    let mut lines = String::new();
    let mut line = |name: &str, bytes: &[u8]| {
        writeln!(lines, "{mode:?} {name} {}", blake3::hash(bytes)).unwrap();
    };
    let mut pair = Pair::seeded(mode, backends, 1);
    line("setup", pair.messages.finalize().as_bytes());
    let mut batch = pair.cots(20_000);
    line("choices", &batch.1.choices());
    for width in [1, 9, 32, 100] {
        line(&format!("width-{width}"), &check_random_ots(&mut batch, 1400, width).concat());
    }
    line("packed-sender-voles", &batch.0.into_voles(72).to_bytes());
    line("packed-receiver-voles", &batch.1.into_voles(72).to_bytes());
    let mut reversed = pair.reversed(Mode::SoftSpoken);
    line("reversed", &check_random_ots(&mut reversed.cots(100), 100, 16).concat());
    line("reversed-messages", reversed.messages.finalize().as_bytes());
    if with_voles {
        let (sent, received) = pair.voles(3000);
        line("sender-voles", &sent.to_bytes());
        line("receiver-voles", &received.to_bytes());
        line("messages", pair.messages.finalize().as_bytes());
    }
    lines
}

#[test]
fn every_back_end_gives_the_golden_bytes() {
    for backend in Backend::available() {
        let found = MODES.map(|mode| digests(mode, [backend; 2], true)).concat();
        assert!(found == GOLDEN, "{backend} gives:\n{found}");
    }
}

#[test]
fn ends_on_different_back_ends_agree() {
    let mixed = [Backend::PORTABLE, Backend::available().last().unwrap()];
    for mode in MODES {
        assert!(GOLDEN.contains(&digests(mode, mixed, false)));
    }
}
