//! What both kernels share: the constants of FIPS 180-4, and the padding of `0x00 ‖ item`.

use std::array::from_fn;

use lattice_wire::merkle::Hash;

pub(super) type MessageBlock = [u8; 64];

pub(super) const INITIAL: [u32; 8] = root_fractions(2);
pub(super) const ROUND_CONSTANTS: [u32; 64] = root_fractions(3);

/// The first 32 fractional bits of this root of each of the first primes.
#[allow(clippy::integer_division_remainder_used, reason = "it runs in the compiler")]
const fn root_fractions<const N: usize>(degree: u32) -> [u32; N] {
    let (mut fractions, mut found, mut number) = ([0; N], 0, 2_u128);
    while found < N {
        let mut divisor = 2;
        while number % divisor != 0 {
            divisor += 1;
        }
        if divisor == number {
            let (mut root, mut bit) = (0_u128, 1 << 35);
            while bit > 0 {
                if (root | bit).pow(degree) <= number << (32 * degree) {
                    root |= bit;
                }
                bit >>= 1;
            }
            fractions[found] = root as u32;
            found += 1;
        }
        number += 1;
    }
    fractions
}

/// A kernel that compresses `N` messages in step.
pub(super) trait Streams<const N: usize>: Copy {
    /// The fewest items that repay a call.
    const FEWEST: usize;

    /// Runs each message's blocks, which come in three parts, from the initial state.
    fn compress(self, parts: [[&[MessageBlock]; N]; 3]) -> [[u32; 8]; N];

    /// Hashes items from the first on, until too few are left or their lengths do not suit.
    fn hash_most(self, mut items: &[&[u8]], hashes: &mut Vec<Hash>) {
        while items.len() >= Self::FEWEST {
            let (group, len) = (&items[..N.min(items.len())], items[0].len());
            if len < size_of::<MessageBlock>() || group.iter().any(|item| item.len() != len) {
                return;
            }
            let ends: [Ends; N] = from_fn(|lane| Ends::of(lane_item(group, lane)));
            let states = self.compress([
                from_fn(|lane| std::slice::from_ref(&ends[lane].head)),
                from_fn(|lane| middle(lane_item(group, lane)).0),
                from_fn(|lane| &ends[lane].tail[..ends[lane].tail_blocks]),
            ]);
            let digest = |state: &[u32; 8]| bytemuck::cast::<_, Hash>(state.map(u32::to_be_bytes));
            hashes.extend(states[..group.len()].iter().map(digest));
            items = &items[group.len()..];
        }
    }
}

/// Idle lanes repeat the last item.
fn lane_item<'a>(group: &[&'a [u8]], lane: usize) -> &'a [u8] {
    group[lane.min(group.len() - 1)]
}

/// The blocks that lie wholly in the item, and the bytes after them.
fn middle(item: &[u8]) -> (&[MessageBlock], &[u8]) {
    item[size_of::<MessageBlock>() - 1..].as_chunks()
}

/// The blocks that hold the prefix or the padding. They are wiped on drop.
struct Ends {
    head: MessageBlock,
    tail: [MessageBlock; 2],
    tail_blocks: usize,
}

impl Ends {
    fn of(item: &[u8]) -> Self {
        let rest = middle(item).1;
        let tail_blocks = if rest.len() < 56 { 1 } else { 2 };
        let mut ends = Self { head: [0; 64], tail: [[0; 64]; 2], tail_blocks };
        ends.head[1..].copy_from_slice(&item[..63]);
        let tail = ends.tail.as_flattened_mut();
        tail[..rest.len()].copy_from_slice(rest);
        tail[rest.len()] = 0x80;
        let bits = 8 * (item.len() as u64 + 1);
        ends.tail[tail_blocks - 1][56..].copy_from_slice(&bits.to_be_bytes());
        ends
    }
}

impl Drop for Ends {
    fn drop(&mut self) {
        crate::wipe(&mut self.head);
        crate::wipe(self.tail.as_flattened_mut());
    }
}
