//! The fuzz targets. They share one program, which `LATTICE_FUZZ_TARGET` tells what to run.

#![no_main]

mod board;
mod commands;
mod damage;
mod election;
mod files;
mod log;
mod proofs;
mod samples;
mod signing;
mod stored;
mod text;
mod transfers;
mod union;

use std::sync::LazyLock;

use crate::damage::Damage;

static TARGET: LazyLock<fn(&[u8])> =
    LazyLock::new(|| match std::env::var("LATTICE_FUZZ_TARGET").unwrap_or_default().as_str() {
        "ballots" => text::ballots,
        "lists" => text::lists,
        "notices" => notices,
        "stored" => |input| stored::run(Damage::new(input)),
        "proofs" => |input| proofs::run(Damage::new(input)),
        "ledgers" => |input| files::ledgers(Damage::new(input)),
        "log" => |input| log::run(Damage::new(input)),
        "export" => |input| files::export(Damage::new(input)),
        "commands" => |input| commands::run(Damage::new(input)),
        "keygen" => |input| signing::keygen(Damage::new(input)),
        "signing" => |input| signing::sign(Damage::new(input)),
        "election" => |input| election::run(Damage::new(input)),
        "transfers" => |input| transfers::run(Damage::new(input)),
        "union" => |input| union::run(Damage::new(input)),
        "board" => |input| board::run(Damage::new(input)),
        other => panic!("there is no target {other:?}"),
    });

libfuzzer_sys::fuzz_target!(|input: &[u8]| TARGET(input));

/// The short messages whose decoders are private, since only a peer's link or signature reaches them.
fn notices(input: &[u8]) {
    const DECODERS: [fn(&[u8]); 6] = [
        bulletin_board::fuzz_decoders,
        lattice_bft::fuzzing::fuzz_decoders,
        lattice_net::fuzzing::fuzz_decoders,
        mpsu::fuzzing::decoders,
        qelect::net::fuzz_decoders,
        tripwire_mixnet::fuzz_decoders,
    ];
    if let Some((&choice, bytes)) = input.split_first() {
        DECODERS[usize::from(choice) % DECODERS.len()](bytes);
    }
}
