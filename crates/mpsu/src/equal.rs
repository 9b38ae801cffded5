//! Shared equality of a holder's random label `s` and an asker's guess `y`, in one round trip.
//!
//! Their Hamming distance is `|s| + |y| - 2 s·y`. Offline, one OT for each bit shares the product
//! of that bit of `s` and a random mask bit. Online, the asker reveals `y` under the mask, which
//! gives each party a number below `q`, the next power of two above the labels' length. The numbers
//! are equal only at distance zero, and a 1-out-of-`q` OT shares whether they are.

use lattice_core::Backend;
use oblivious_transfer::{ReceiverCots, SenderCots};

use crate::bits::{field, low_bits, pack_bits, pack_fields, padded, spread_bits, xor_into};
use crate::secret::Secret;

/// OTs are made for this many tests at a time, so that they stay in the cache.
const PIECE: usize = 128;

/// The bits of a number below `q`.
fn number_bits(label_bits: usize) -> usize {
    label_bits.ilog2() as usize + 1
}

/// A product is doubled, so it needs no top bit, and the label is chosen to clear the lowest.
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

/// The holder's material for a number of tests, which is a multiple of 8.
#[derive(Default)]
pub(crate) struct Holder {
    pub(crate) labels: Secret,
    /// A byte for each bit of each label. The asker's exceeds it by the product.
    pub(crate) shares: Secret,
    /// `q` bits for each test.
    pub(crate) pads: Secret,
}

/// The asker's material for the same tests.
#[derive(Default)]
pub(crate) struct Asker {
    pub(crate) masks: Secret,
    pub(crate) shares: Secret,
    /// For each test, the place of the one pad bit that the asker knows, and that bit.
    pub(crate) places: Secret,
    pub(crate) pads: Secret,
}

impl Holder {
    pub(crate) fn lens(tests: usize, label_bits: usize) -> [usize; 3] {
        [tests * label_bits / 8, tests * label_bits, reply_len(tests, label_bits)]
    }

    /// Also gives the corrections for the asker.
    pub(crate) fn prepare(mut cots: SenderCots, label_bits: usize) -> (Self, Vec<u8>) {
        let tests = cots.len() / cots_per_test(label_bits);
        let mut labels = Secret::with_capacity(tests * label_bits / 8);
        let mut shares = Secret::zeroed(tests * label_bits);
        let mut corrections = Vec::with_capacity(corrections_len(tests, label_bits));
        let mut others = Secret::<u8>::zeroed(PIECE * label_bits);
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
                    others.iter_mut().for_each(|gap| *gap = gap.wrapping_add(*gap & 1) >> 1);
                    pack_stripes(others, correction_bits(label_bits), &mut corrections);
                },
            );
        }

        let number_bits = number_bits(label_bits);
        let mut pads = Secret::<u128>::zeroed(tests);
        let [mut zeros, mut ones] = [(); 2].map(|()| Secret::<u128>::zeroed(PIECE * number_bits));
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

    pub(crate) fn label(&self, label_bits: usize, test: usize) -> u128 {
        field(&self.labels, label_bits, test)
    }

    /// Our share of each test's outcome, and the reply for the asker.
    pub(crate) fn reply(&self, label_bits: usize, query: &[u8]) -> (Secret, Vec<u8>) {
        let (tests, number_bits) = (self.shares.len() / label_bits, number_bits(label_bits));
        let (masked_guesses, masked_numbers) = query.split_at(self.labels.len());
        let outcomes = Secret::random(tests / 8);
        let mut reply = Backend::active().vectorise(
            #[inline(always)]
            || {
                let tables = (0..tests).map(
                    #[inline(always)]
                    |test| {
                        let label = self.label(label_bits, test);
                        let masked = field(masked_guesses, label_bits, test);
                        let sum = signed_sum(&self.shares[test * label_bits..], masked, label_bits);
                        let halves = (label & masked).count_ones().wrapping_sub(sum);
                        let number = (halves << 1).wrapping_sub(label.count_ones());
                        let place = number ^ field(masked_numbers, number_bits, test) as u32;
                        let outcome = u128::from(crate::bits::bit(&outcomes, test));
                        outcome.wrapping_neg() ^ 1 << (place & low_bits(number_bits) as u32)
                    },
                );
                pack_fields(tables, 1 << number_bits)
            },
        );
        xor_into(&mut reply, &self.pads);
        (outcomes, reply)
    }
}

impl Asker {
    pub(crate) fn lens(tests: usize, label_bits: usize) -> [usize; 4] {
        [tests * label_bits / 8, tests * label_bits, tests * number_bits(label_bits) / 8, tests / 8]
    }

    pub(crate) fn prepare(mut cots: ReceiverCots, label_bits: usize, corrections: &[u8]) -> Self {
        let tests = cots.len() / cots_per_test(label_bits);
        let choices = cots.choices();
        let (masks, places) = choices.split_at(tests * label_bits / 8);
        let mut shares = Secret::zeroed(tests * label_bits);
        let mut unpacked = vec![0; PIECE * label_bits];
        let pieces = masks.chunks(PIECE * label_bits / 8);
        let pieces = pieces.zip(corrections.chunks(corrections_len(PIECE, label_bits)));
        for (shares, (masks, corrections)) in shares.chunks_mut(PIECE * label_bits).zip(pieces) {
            cots.random_ots(1, shares);
            let unpacked = &mut unpacked[..shares.len()];
            Backend::active().vectorise(
                #[inline(always)]
                || {
                    unpack_stripes(corrections, correction_bits(label_bits), unpacked);
                    for (eight, &mask) in unpacked.as_chunks_mut().0.iter_mut().zip(masks) {
                        *eight = (u64::from_le_bytes(*eight) & spread_bits(mask)).to_le_bytes();
                    }
                    for (share, correction) in shares.iter_mut().zip(&*unpacked) {
                        *share = share.wrapping_add(correction << 1);
                    }
                },
            );
        }

        let number_bits = number_bits(label_bits);
        let mut pads = Secret::with_capacity(tests);
        let mut chosen = Secret::<u128>::zeroed(PIECE * number_bits);
        while pads.len() < tests {
            let chosen = &mut chosen[..PIECE.min(tests - pads.len()) * number_bits];
            cots.random_ots(16, bytemuck::cast_slice_mut(chosen));
            for messages in chosen.chunks(number_bits) {
                let sum = messages.iter().fold(0, |sum, message| sum ^ u128::from_le(*message));
                pads.push((sum >> field(places, number_bits, pads.len())) as u8);
            }
        }
        let [masks, places] = [masks, places].map(|bits| Secret::concat(&[bits]));
        Self { masks, shares, places, pads: pack_bits(&pads) }
    }

    /// The query for one guess at each label.
    pub(crate) fn query(&self, label_bits: usize, guesses: &[u128]) -> Vec<u8> {
        Backend::active().vectorise(
            #[inline(always)]
            || {
                let mut query = pack_fields(guesses.iter().copied(), label_bits);
                xor_into(&mut query, &self.masks);
                let numbers = guesses.iter().enumerate().map(
                    #[inline(always)]
                    |(test, guess)| {
                        let masked = field(&query, label_bits, test);
                        let sum = signed_sum(&self.shares[test * label_bits..], masked, label_bits);
                        u128::from(
                            (guess & low_bits(label_bits)).count_ones().wrapping_sub(sum << 1),
                        )
                    },
                );
                let mut numbers = pack_fields(numbers, number_bits(label_bits));
                xor_into(&mut numbers, &self.places);
                query.append(&mut numbers);
                query
            },
        )
    }

    /// Our share of each test's outcome.
    pub(crate) fn finish(&self, label_bits: usize, reply: &[u8]) -> Secret {
        let number_bits = number_bits(label_bits);
        let entry = |test| {
            (field(reply, 1 << number_bits, test) >> field(&self.places, number_bits, test)) as u8
        };
        let mut outcomes = pack_bits(&(0..8 * self.pads.len()).map(entry).collect::<Secret>());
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

/// The sum modulo 64 of the first `count` shares, each negated if its bit of `signs` is set.
#[inline(always)]
fn signed_sum(shares: &[u8], signs: u128, count: usize) -> u32 {
    const SIX_BITS: u64 = 0x3f3f_3f3f_3f3f_3f3f;
    let mut sums = 0;
    for (word, signs) in signs.to_le_bytes().into_iter().take(count.div_ceil(8)).enumerate() {
        let in_range = u64::MAX >> (8 * (8 * word + 8).saturating_sub(count));
        // The complement of a share is one less than its negative.
        let terms = u64::from_le_bytes(padded(&shares[8 * word..])) ^ spread_bits(signs);
        sums = (sums + (terms & in_range & SIX_BITS)) & SIX_BITS;
    }
    let four = (sums + (sums >> 32)) as u32 & SIX_BITS as u32;
    (four.wrapping_mul(0x0101_0101) >> 24) + signs.count_ones()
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
