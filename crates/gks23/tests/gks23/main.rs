//! The crate as its users see it.

mod budget;
mod encodings;
mod model;
mod notary;
mod parties;
mod runs;
mod verification;

use std::sync::OnceLock;

use gks23::local::{self, Shareholder};
use gks23::{Budget, KeyShare, MemoryLedger, MessageDigest, Parameters, PartyId, Setup, Signature};
use lattice_core::sample::AesPrg;

const MESSAGE: &[u8] = b"release 1.0";

fn rng(seed: u8) -> AesPrg {
    AesPrg::new(&[seed; 32])
}

fn party(number: u16) -> PartyId {
    PartyId::from_number(number).unwrap()
}

fn digest() -> MessageDigest {
    MessageDigest::of(MESSAGE)
}

#[track_caller]
fn misuse<T>(result: Result<T, gks23::Error>) -> gks23::Misuse {
    let Err(gks23::Error::Misuse(misuse)) = result else { panic!("no misuse") };
    misuse
}

fn keygen(t: u16, n: u16, budget: Budget, setup: Setup) -> Vec<Shareholder<MemoryLedger>> {
    let parameters = Parameters::new(t, n, budget).unwrap();
    local::keygen(parameters, setup, |_| Ok(MemoryLedger::new()), &mut rng(1), &mut ()).unwrap()
}

/// A share of a 2-of-2 key in each ring, with a signature on [`MESSAGE`].
fn signed() -> &'static [(KeyShare, Signature); 2] {
    static SIGNED: OnceLock<[(KeyShare, Signature); 2]> = OnceLock::new();
    let sets = [(Budget::Year, Setup::CoinToss), (Budget::Max, Setup::CommonString)];
    SIGNED.get_or_init(|| {
        sets.map(|(budget, setup)| {
            let mut parties = keygen(2, 2, budget, setup);
            let signature = local::sign(&mut parties, digest(), &mut rng(2), &mut ()).unwrap();
            (parties.swap_remove(0).share, signature)
        })
    })
}
