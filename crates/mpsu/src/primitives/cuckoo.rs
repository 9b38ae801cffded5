//! Cuckoo hashing with three choices and no stash.

use lattice_core::SecretVec;

use crate::{Error, HashTable};

/// What an empty bin holds. No shard has this many items.
pub(crate) const EMPTY: u16 = u16::MAX;

/// The item in each bin. The search is breadth-first, so it fails only if no placement exists.
pub(crate) fn place(choices: &[[u16; 3]], bins: usize) -> Result<SecretVec<u16>, Error> {
    let mut table: SecretVec<u16> = std::iter::repeat_n(EMPTY, bins).collect();
    // For each bin, the last item whose search reached it, and the bin that it came from.
    let mut reached: SecretVec<[u16; 2]> = std::iter::repeat_n([EMPTY; 2], bins).collect();
    let mut queue = SecretVec::<u16>::zeroed(bins);
    for item in 0..choices.len() as u16 {
        let (mut mover, mut from, mut head, mut tail) = (item, EMPTY, 0, 0);
        let mut free = loop {
            let options = choices[usize::from(mover)];
            if let Some(&bin) = options.iter().find(|&&bin| table[usize::from(bin)] == EMPTY) {
                break bin;
            }
            for bin in options {
                if reached[usize::from(bin)][0] != item {
                    reached[usize::from(bin)] = [item, from];
                    queue[tail] = bin;
                    tail += 1;
                }
            }
            from = *queue[..tail].get(head).ok_or(Error::Unlucky(HashTable::Cuckoo))?;
            mover = table[usize::from(from)];
            head += 1;
        };
        while from != EMPTY {
            table[usize::from(free)] = table[usize::from(from)];
            (free, from) = (from, reached[usize::from(from)][1]);
        }
        table[usize::from(free)] = item;
    }
    Ok(table)
}
