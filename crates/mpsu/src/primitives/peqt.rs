//! A secret-shared private equality test (PEQT) of the sender's random label `s` and the receiver's
//! guess `y`, in one round trip.
//!
//! Offline, one OT for each bit of `s` gives the two parties numbers that differ by `s ⊕ ρ`, for a
//! mask bit `ρ` of the receiver's. Online, the receiver reveals `y ⊕ ρ`, which says which bits to
//! flip. Their sums then differ by the Hamming distance of `s` and `y`, modulo `q`, the next power of
//! two above the labels' length. A 1-out-of-`q` OT shares whether the sums are equal.

use lattice_core::rand_core::CryptoRng;
use lattice_core::{Backend, SecretVec};
use oblivious_transfer::{ReceiverCots, SenderCots};

use super::bits::{bit, field, low_bits, pack_bits, pack_fields, spread_bits, xor_into};

/// OTs are made for this many tests at a time, so that they stay in the cache.
const PIECE: usize = 128;

/// The bits of a number below `q`.
fn number_bits(label_bits: usize) -> usize {
    label_bits.ilog2() as usize + 1
}

/// `s ⊕ ρ = s + ρ - 2 s ρ`, so the OT shares `s ρ` without a top bit. The label is taken from the
/// OT's messages in a way that clears the correction's lowest bit.
fn correction_bits(label_bits: usize) -> usize {
    number_bits(label_bits) - 2
}

pub(crate) fn cots_per_test(label_bits: usize) -> usize {
    label_bits + number_bits(label_bits)
}

pub(crate) fn corrections_len(tests: usize, label_bits: usize) -> usize {
    tests * label_bits * correction_bits(label_bits) / 8
}

pub(crate) fn query_len(tests: usize, label_bits: usize) -> usize {
    tests * cots_per_test(label_bits) / 8
}

pub(crate) fn reply_len(tests: usize, label_bits: usize) -> usize {
    (tests << number_bits(label_bits)) / 8
}

/// The sender's material for a number of tests, which is a multiple of 8.
pub(crate) struct Sender {
    pub(crate) labels: SecretVec,
    /// A byte for each bit of each label. The receiver's exceeds it by the masked bit.
    pub(crate) shares: SecretVec,
    /// `q` bits for each test.
    pub(crate) pads: SecretVec,
}

/// The receiver's material for the same tests.
pub(crate) struct Receiver {
    pub(crate) masks: SecretVec,
    pub(crate) shares: SecretVec,
    /// For each test, the place of the one pad bit that the receiver knows, and that bit.
    pub(crate) places: SecretVec,
    pub(crate) pads: SecretVec,
}

impl Sender {
    pub(crate) fn lens(tests: usize, label_bits: usize) -> [usize; 3] {
        [tests * label_bits / 8, tests * label_bits, reply_len(tests, label_bits)]
    }

    /// Also gives the corrections for the receiver.
    pub(crate) fn prepare(mut cots: SenderCots, label_bits: usize) -> (Self, Vec<u8>) {
        let tests = cots.len() / cots_per_test(label_bits);
        let mut labels = SecretVec::with_capacity(tests * label_bits / 8);
        let mut shares = SecretVec::zeroed(tests * label_bits);
        let mut corrections = Vec::with_capacity(corrections_len(tests, label_bits));
        let mut others = SecretVec::<u8>::zeroed(PIECE * label_bits);
        for zeros in shares.chunks_mut(PIECE * label_bits) {
            let others = &mut others[..zeros.len()];
            cots.random_ots(1, zeros, others);
            Backend::active().vectorise(
                #[inline(always)]
                || {
                    others.iter_mut().zip(&*zeros).for_each(|(one, zero)| {
                        *one = zero.wrapping_sub(*one);
                    });
                    labels.extend_from_slice(&pack_bits(others));
                    for (share, gap) in zeros.iter_mut().zip(&mut *others) {
                        let label_bit = *gap & 1;
                        *share = (*share << 1 | label_bit).wrapping_neg();
                        *gap = gap.wrapping_add(label_bit) >> 1;
                    }
                    pack_stripes(others, correction_bits(label_bits), &mut corrections);
                },
            );
        }

        let number_bits = number_bits(label_bits);
        let mut pads = SecretVec::<u128>::zeroed(tests);
        let [mut zeros, mut ones] =
            [(); 2].map(|()| SecretVec::<u128>::zeroed(PIECE * number_bits));
        for pads in pads.chunks_mut(PIECE) {
            let [zeros, ones] =
                [&mut zeros, &mut ones].map(|all| &mut all[..pads.len() * number_bits]);
            cots.random_ots(16, bytemuck::cast_slice_mut(zeros), bytemuck::cast_slice_mut(ones));
            let messages = zeros.chunks(number_bits).zip(ones.chunks(number_bits));
            for (pad, (zeros, ones)) in pads.iter_mut().zip(messages) {
                for ((zero, one), clear) in zeros.iter().zip(ones).zip(PLACES_WITH_BIT_CLEAR) {
                    *pad ^= u128::from_le(*zero) & clear | u128::from_le(*one) & !clear;
                }
            }
        }
        let pads = pack_fields(pads.iter().copied(), 1 << number_bits).into();
        (Self { labels, shares, pads }, corrections)
    }

    /// Our share of each test's outcome, and the reply for the receiver.
    pub(crate) fn reply(
        &self,
        label_bits: usize,
        query: &[u8],
        rng: &mut dyn CryptoRng,
    ) -> (SecretVec, Vec<u8>) {
        let (tests, number_bits) = (self.shares.len() / label_bits, number_bits(label_bits));
        let (masked_guesses, masked_numbers) = query.split_at(self.labels.len());
        let outcomes = SecretVec::random(tests / 8, rng);
        let sums = flipped_sums(&self.shares, masked_guesses, label_bits, 0);
        let table = |(test, &sum): (usize, &u8)| {
            let place = (u128::from(sum) ^ field(masked_numbers, number_bits, test))
                & low_bits(number_bits);
            u128::from(bit(&outcomes, test)).wrapping_neg() ^ 1 << place
        };
        let mut reply = pack_fields(sums.iter().enumerate().map(table), 1 << number_bits);
        xor_into(&mut reply, &self.pads);
        (outcomes, reply)
    }
}

impl Receiver {
    pub(crate) fn lens(tests: usize, label_bits: usize) -> [usize; 4] {
        [tests * label_bits / 8, tests * label_bits, tests * number_bits(label_bits) / 8, tests / 8]
    }

    pub(crate) fn prepare(mut cots: ReceiverCots, label_bits: usize, corrections: &[u8]) -> Self {
        let tests = cots.len() / cots_per_test(label_bits);
        let choices = cots.choices();
        let (masks, places) = choices.split_at(tests * label_bits / 8);
        let mut shares = SecretVec::zeroed(tests * label_bits);
        let mut unpacked = SecretVec::zeroed(PIECE * label_bits);
        let pieces = masks.chunks(PIECE * label_bits / 8);
        let pieces = pieces.zip(corrections.chunks(corrections_len(PIECE, label_bits)));
        for (shares, (masks, corrections)) in shares.chunks_mut(PIECE * label_bits).zip(pieces) {
            cots.random_ots(1, shares);
            let unpacked = &mut unpacked[..shares.len()];
            Backend::active().vectorise(
                #[inline(always)]
                || {
                    unpack_stripes(corrections, correction_bits(label_bits), unpacked);
                    unpacked.iter_mut().for_each(|term| *term = 1u8.wrapping_sub(*term << 2));
                    for (eight, &mask) in unpacked.as_chunks_mut().0.iter_mut().zip(masks) {
                        *eight = (u64::from_le_bytes(*eight) & spread_bits(mask)).to_le_bytes();
                    }
                    for (share, term) in shares.iter_mut().zip(&*unpacked) {
                        *share = term.wrapping_sub(*share << 1);
                    }
                },
            );
        }

        let number_bits = number_bits(label_bits);
        let mut pads = SecretVec::with_capacity(tests);
        let mut chosen = SecretVec::<u128>::zeroed(PIECE * number_bits);
        while pads.len() < tests {
            let chosen = &mut chosen[..PIECE.min(tests - pads.len()) * number_bits];
            cots.random_ots(16, bytemuck::cast_slice_mut(chosen));
            for messages in chosen.chunks(number_bits) {
                let sum = messages.iter().fold(0, |sum, message| sum ^ u128::from_le(*message));
                pads.push((sum >> field(places, number_bits, pads.len())) as u8);
            }
        }
        let [masks, places] = [masks, places].map(|bits| SecretVec::concat(&[bits]));
        Self { masks, shares, places, pads: pack_bits(&pads) }
    }

    /// The query for one guess at each label.
    pub(crate) fn query(&self, label_bits: usize, guesses: &[u128]) -> Vec<u8> {
        let mut masked_guesses = pack_fields(guesses.iter().copied(), label_bits);
        xor_into(&mut masked_guesses, &self.masks);
        let sums = flipped_sums(&self.shares, &masked_guesses, label_bits, 1);
        let mut numbers = pack_fields(sums.iter().map(|&sum| sum.into()), number_bits(label_bits));
        xor_into(&mut numbers, &self.places);
        [masked_guesses, numbers].concat()
    }

    /// Our share of each test's outcome.
    pub(crate) fn finish(&self, label_bits: usize, reply: &[u8]) -> SecretVec {
        let number_bits = number_bits(label_bits);
        let entry = |test| {
            (field(reply, 1 << number_bits, test) >> field(&self.places, number_bits, test)) as u8
        };
        let mut outcomes = pack_bits(&(0..8 * self.pads.len()).map(entry).collect::<SecretVec>());
        xor_into(&mut outcomes, &self.pads);
        outcomes
    }
}

/// Entry `t` has a one at each place whose bit `t` is clear.
const PLACES_WITH_BIT_CLEAR: [u128; 7] = {
    let (mut masks, mut bit) = ([0; 7], 0);
    while bit < 7 {
        masks[bit] = u128::MAX / ((1 << (1 << bit)) + 1);
        bit += 1;
    }
    masks
};

/// The sum of each test's shares, once those whose bit of `flips` is set are complemented and
/// raised by `carry`. With a carry at one party only, a shared bit `b` becomes `1 - b`.
fn flipped_sums(shares: &[u8], flips: &[u8], label_bits: usize, carry: u8) -> SecretVec {
    /// No label is longer, and a fixed length is summed in whole vectors.
    const SPAN: usize = 128;
    let in_label: [u8; SPAN] = std::array::from_fn(|at| if at < label_bits { 0xff } else { 0 });
    let mut sums = SecretVec::zeroed(shares.len() / label_bits);
    let mut terms = SecretVec::<u8>::zeroed(PIECE * label_bits + SPAN);
    let pieces = shares.chunks(PIECE * label_bits).zip(flips.chunks(PIECE * label_bits / 8));
    for (sums, (shares, flips)) in sums.chunks_mut(PIECE).zip(pieces) {
        let terms = &mut *terms;
        Backend::active().vectorise(
            #[inline(always)]
            move || {
                for (masks, &flips) in terms.as_chunks_mut().0.iter_mut().zip(flips) {
                    *masks = spread_bits(flips).to_le_bytes();
                }
                for (term, share) in terms.iter_mut().zip(shares) {
                    *term = (share ^ *term).wrapping_add(*term & carry);
                }
                for (test, sum) in sums.iter_mut().enumerate() {
                    let terms = terms[test * label_bits..][..SPAN].iter().zip(&in_label);
                    *sum = terms.fold(0, |sum: u8, (term, mask)| sum.wrapping_add(term & mask));
                }
            },
        );
    }
    sums
}

/// Packs the low `bits` of each byte without moving any bit far: of eight equal stripes, the first
/// `bits` stay, and their spare high bits take in the others.
#[inline(always)]
fn pack_stripes(values: &[u8], bits: usize, packed: &mut Vec<u8>) {
    let stripe = values.len() / 8;
    let (staying, moving) = values.split_at(bits * stripe);
    let start = packed.len();
    packed.extend(staying.iter().map(|value| value & low_bits(bits) as u8));
    for (bit, hosts) in packed[start..].chunks_mut(stripe).enumerate() {
        for (guests, place) in moving.chunks(stripe).zip(bits..) {
            for (host, guest) in hosts.iter_mut().zip(guests) {
                *host |= (guest >> bit & 1) << place;
            }
        }
    }
}

#[inline(always)]
fn unpack_stripes(packed: &[u8], bits: usize, values: &mut [u8]) {
    let stripe = values.len() / 8;
    let (staying, moving) = values.split_at_mut(bits * stripe);
    staying.iter_mut().zip(packed).for_each(|(value, host)| *value = host & low_bits(bits) as u8);
    moving.fill(0);
    for (bit, hosts) in packed.chunks(stripe).enumerate() {
        for (guests, place) in moving.chunks_mut(stripe).zip(bits..) {
            for (host, guest) in hosts.iter().zip(guests) {
                *guest |= (host >> place & 1) << bit;
            }
        }
    }
}
