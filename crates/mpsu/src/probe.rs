//! Both ends of the constant-time primitives, for the timing checks. It is no part of the API.

use lattice_core::SecretVec;
use lattice_core::rand_core::CryptoRng;
use oblivious_transfer::{ReceiverCots, SenderCots};

use crate::primitives::peqt;
use crate::primitives::rot::{RotReceiver, RotSender};

/// Tests random guesses, on the COTs that `make` gives for a count.
pub fn peqt(
    make: impl FnOnce(usize) -> (SenderCots, ReceiverCots),
    tests: usize,
    label_bits: usize,
    rng: &mut dyn CryptoRng,
) -> [SecretVec; 2] {
    let (sent, received) = make(tests * peqt::cots_per_test(label_bits));
    let (sender, corrections) = peqt::Sender::prepare(sent, label_bits);
    let receiver = peqt::Receiver::prepare(received, label_bits, &corrections);
    let query = receiver.query(label_bits, &SecretVec::random(tests, rng));
    let (share, reply) = sender.reply(label_bits, &query, rng);
    [share, receiver.finish(label_bits, &reply)]
}

/// Multiplies random bits into random values of `width` bits.
pub fn rot(cots: (SenderCots, ReceiverCots), width: usize, rng: &mut dyn CryptoRng) -> SecretVec {
    let ots = 0..cots.0.len();
    let (sender, receiver) = (RotSender::new(cots.0, width), RotReceiver::new(cots.1, width));
    let [bits, values] = [1, width].map(|width| SecretVec::random(ots.len() / 8 * width, rng));
    let mut share = SecretVec::zeroed(values.len());
    sender.add_share(&ots, &receiver.mask(&ots, &bits), &mut share);
    receiver.add_share(&ots, &bits, &sender.mask(&ots, &values), &mut share);
    share
}
