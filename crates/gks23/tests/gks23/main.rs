//! The crate as its users see it.

mod runs;

use std::sync::OnceLock;

use gks23::local::{self, Party};
use gks23::{Budget, MemoryLedger, MessageDigest, Parameters, Setup, Signature};
use lattice_core::sample::AesPrg;

fn rng(seed: u8) -> AesPrg {
    AesPrg::new(&[seed; 32])
}

fn keygen(t: u16, n: u16, budget: Budget, setup: Setup) -> Vec<Party<MemoryLedger>> {
    let parameters = Parameters::new(t, n, budget).unwrap();
    local::keygen(parameters, setup, |_| Ok(MemoryLedger::new()), &mut rng(1), &mut ()).unwrap()
}

const MESSAGE: &[u8] = b"release 1.0";

/// A 2-of-2 key in each ring, with a signature on [`MESSAGE`].
fn signed() -> &'static [(gks23::KeyShare, Signature); 2] {
    static SIGNED: OnceLock<[(gks23::KeyShare, Signature); 2]> = OnceLock::new();
    SIGNED.get_or_init(|| {
        [(Budget::Year, Setup::CoinToss), (Budget::Max, Setup::CommonString)].map(
            |(budget, setup)| {
                let (mut parties, digest) =
                    (keygen(2, 2, budget, setup), MessageDigest::of(MESSAGE));
                let signature = local::sign(&mut parties, digest, &mut rng(2), &mut ()).unwrap();
                (parties.swap_remove(0).share, signature)
            },
        )
    })
}
