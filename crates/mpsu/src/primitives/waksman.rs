//! Waksman's permutation network, on any number of rows.
//!
//! A network switches neighbouring rows, runs one network on its even rows and one on its odd
//! rows, and switches neighbours again, except for a last whole pair. Taken level by level, that
//! is a butterfly cut off at the number of rows, so no list of switches is ever stored.

use std::ops::Range;

use lattice_core::SecretVec;
use lattice_core::rand_core::CryptoRng;

use super::bits::pack_bits;

/// The switches that join rows `2^level` apart, and their numbers in the network.
struct Layer {
    level: u32,
    switches: Range<usize>,
}

pub(crate) struct Waksman {
    /// The input layers from the outside in, and then the output layers from the inside out.
    layers: Vec<Layer>,
}

impl Waksman {
    pub(crate) fn new(rows: usize) -> Self {
        let levels = 0..rows.next_power_of_two().ilog2();
        let inputs = levels.clone().map(|level| (level, rows - (1 << level)));
        let outputs = levels.rev().map(|level| (level, rows.saturating_sub(2 << level)));
        let mut end = 0;
        let layers = inputs.chain(outputs).map(|(level, limit): (u32, usize)| {
            // Each row below the limit with a clear bit at this level begins a switch.
            let (start, span) = (end, 1 << level);
            end += limit / (2 * span) * span + span.min(limit % (2 * span));
            Layer { level, switches: start..end }
        });
        Self { layers: layers.collect() }
    }

    pub(crate) fn switches(&self) -> usize {
        self.layers.last().map_or(0, |layer| layer.switches.end)
    }

    /// Calls `visit` for each switch of a range, with its place in the range and its two rows.
    #[inline(always)]
    pub(crate) fn walk(&self, range: Range<usize>, mut visit: impl FnMut(usize, usize, usize)) {
        for Layer { level, switches } in &self.layers {
            let span = 1 << level;
            for switch in range.start.max(switches.start)..range.end.min(switches.end) {
                let within = switch - switches.start;
                let row = within + (within & !(span - 1));
                visit(switch - range.start, row, row + span);
            }
        }
    }

    /// One bit for each switch, such that row `order[i]` comes out as row `i`.
    pub(crate) fn route(&self, order: &[u32]) -> SecretVec {
        let mut router = Router {
            layers: &self.layers,
            settings: SecretVec::zeroed(self.switches() + 1),
            inverse: SecretVec::zeroed(order.len() + 1),
        };
        router.route(&mut SecretVec::concat(&[order]), &mut SecretVec::zeroed(order.len()), 0, 0);
        pack_bits(&router.settings[..self.switches()])
    }
}

struct Router<'a> {
    layers: &'a [Layer],
    /// A byte for each switch, and a spare one for the output switches that do not exist.
    settings: SecretVec,
    inverse: SecretVec<u32>,
}

impl Router<'_> {
    /// Routes the network on the rows that are `offset` modulo `2^level`.
    fn route(&mut self, order: &mut [u32], halves: &mut [u32], level: usize, offset: usize) {
        const UNSET: u32 = u32::MAX;
        let rows = order.len();
        if rows < 2 {
            return;
        }
        let inputs = self.layers[level].switches.start + offset;
        if rows == 2 {
            self.settings[inputs] = order[0] as u8;
            return;
        }
        let outputs = self.layers[self.layers.len() - 1 - level].switches.start + offset;
        let (settings, inverse) = (&mut *self.settings, &mut *self.inverse);
        for (output, &input) in order.iter().enumerate() {
            inverse[input as usize] = output as u32;
        }
        let (even, odd) = halves.split_at_mut(rows.div_ceil(2));
        even.fill(UNSET);
        let (last, spare) = (even.len() - 1, settings.len() - 1);
        // The last pair has no output switch, so its even row must come from the even network.
        for first in (0..=last).rev() {
            let mut output = 2 * first;
            while even[output / 2] == UNSET {
                let (pair, input) = (output / 2, order[output] as usize);
                even[pair] = input as u32 / 2;
                let switch = if pair == last { spare } else { outputs + (pair << level) };
                settings[switch] = output as u8 & 1;
                if input ^ 1 == rows {
                    break;
                }
                settings[inputs + ((input / 2) << level)] = input as u8 & 1;
                // The input's neighbour goes through the odd network, and so the neighbour of
                // that one's output goes through the even one.
                let other = inverse[input ^ 1] as usize;
                odd[other / 2] = input as u32 / 2;
                output = other ^ 1;
            }
        }
        let (for_even, for_odd) = order.split_at_mut(even.len());
        self.route(even, for_even, level + 1, offset);
        self.route(odd, for_odd, level + 1, offset + (1 << level));
    }
}

/// A uniform permutation, by Fisher and Yates's shuffle with Lemire's unbiased draws.
pub(crate) fn random_order(rows: usize, rng: &mut dyn CryptoRng) -> SecretVec<u32> {
    let mut order: SecretVec<u32> = (0..rows as u32).collect();
    for count in (2..=rows as u32).rev() {
        let drawn = loop {
            let product = u64::from(rng.next_u32()) * u64::from(count);
            if product as u32 >= count || product as u32 >= count.wrapping_neg() % count {
                break product >> 32;
            }
        };
        order.swap(count as usize - 1, drawn as usize);
    }
    order
}
