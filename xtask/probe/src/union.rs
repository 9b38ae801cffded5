//! Oblivious transfer, and the union's equality tests and products on top of it.

use std::convert::Infallible;
use std::hint::black_box;

use lattice_core::rand_core::{Rng, TryCryptoRng, TryRng, utils};
use lattice_core::sample::AesPrg;
use lattice_wire::{PartyId, RunId};
use oblivious_transfer::passive::{Receiver, Sender};
use oblivious_transfer::{Config, Mode, ReceiverCots, SenderCots};

use crate::{Outcome, mark};

const TESTS: usize = 256;

/// It stays a function of its own, since the check for divisions goes by name.
#[inline(never)]
pub(crate) fn run(rng: &mut AesPrg) -> Outcome {
    for mode in [Mode::SoftSpoken, Mode::Silent] {
        let mut pair = Pair::new(mode, rng)?;
        pair.voles()?;
        for label_bits in [47, 66].map(black_box) {
            let cots = |count| pair.cots(count).expect("both ends are honest");
            black_box(mpsu::probe::peqt(cots, TESTS, label_bits, rng));
        }
        for width in [1, 72].map(black_box) {
            black_box(mpsu::probe::rot(pair.cots(TESTS)?, width, rng));
        }
    }
    Ok(())
}

/// An end first draws a nonce, which it publishes and which picks the public LPN matrix.
struct PublicNonce<'a> {
    drawn: bool,
    secrets: &'a mut AesPrg,
}

impl TryRng for PublicNonce<'_> {
    type Error = Infallible;

    fn try_next_u32(&mut self) -> Result<u32, Infallible> {
        utils::next_word_via_fill(self)
    }

    fn try_next_u64(&mut self) -> Result<u64, Infallible> {
        utils::next_word_via_fill(self)
    }

    fn try_fill_bytes(&mut self, bytes: &mut [u8]) -> Result<(), Infallible> {
        if std::mem::replace(&mut self.drawn, true) {
            self.secrets.fill_bytes(bytes);
        }
        Ok(())
    }
}

impl TryCryptoRng for PublicNonce<'_> {}

struct Pair(Sender, Receiver);

impl Pair {
    fn new(mode: Mode, secrets: &mut AesPrg) -> Outcome<Self> {
        let party = |number| PartyId::from_number(number).ok_or("parties count from 1");
        let config = Config::new(RunId::from_bytes([1; 32]), party(1)?, party(2)?, mode);
        let (offered, offer) = Sender::offer(config, &mut PublicNonce { drawn: false, secrets });
        mark("defined", &offer)?;
        let (receiver, answer) =
            Receiver::answer(config, &offer, &mut PublicNonce { drawn: false, secrets })?;
        mark("defined", &answer)?;
        Ok(Self(offered.finish(&answer)?, receiver))
    }

    fn cots(&mut self, count: usize) -> Outcome<(SenderCots, ReceiverCots)> {
        Ok(if self.0.speaks() {
            let (sent, message) = self.0.cots(count, &[])?;
            (sent, self.1.cots(count, &message)?.0)
        } else {
            let (received, message) = self.1.cots(count, &[])?;
            (self.0.cots(count, &message)?.0, received)
        })
    }

    fn voles(&mut self) -> Outcome {
        if self.0.speaks() {
            black_box(self.1.voles(TESTS, &self.0.voles(TESTS, &[])?.1)?);
        } else {
            black_box(self.0.voles(TESTS, &self.1.voles(TESTS, &[])?.1)?);
        }
        Ok(())
    }
}
