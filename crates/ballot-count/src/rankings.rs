//! Merges equal rankings.

use std::collections::BTreeMap;

use stv_rs::types::Ballot;

/// Joins a candidate to the one before it. Nobody has this number.
const TIE: u8 = u8::MAX;

/// The distinct rankings of at most 255 candidates, and how often each was cast.
#[derive(Clone, Debug)]
pub(crate) struct Rankings {
    /// Sorted, so that the steps of a count do not depend on the order of arrival. Those with ties
    /// come apart and last, because their fractions slow every sum that they have joined.
    strict: BTreeMap<Box<[u8]>, u64>,
    tied: BTreeMap<Box<[u8]>, u64>,
    /// How many more fit, or `None` once one did not.
    room: Option<usize>,
}

impl Rankings {
    pub(crate) fn new(room: usize) -> Self {
        Self { strict: BTreeMap::new(), tied: BTreeMap::new(), room: Some(room) }
    }

    pub(crate) fn add(&mut self, ranks: impl Iterator<Item = u16>, times: u64) {
        let Some(room) = self.room.filter(|_| times > 0) else { return };
        let mut order: Vec<(u16, u8)> = ranks.zip(0..TIE).filter(|&(rank, _)| rank != 0).collect();
        order.sort_unstable();
        let mut key = Vec::with_capacity(order.len());
        for (i, &(rank, candidate)) in order.iter().enumerate() {
            if i > 0 && order[i - 1].0 == rank {
                key.push(TIE);
            }
            key.push(candidate);
        }
        let map = if key.len() == order.len() { &mut self.strict } else { &mut self.tied };
        if let Some(count) = map.get_mut(&key[..]) {
            *count = count.saturating_add(times);
        } else if room > 0 {
            map.insert(key.into(), times);
            self.room = Some(room - 1);
        } else {
            *self = Self { room: None, ..Self::new(0) };
        }
    }

    pub(crate) fn overflowed(&self) -> bool {
        self.room.is_none()
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.strict.is_empty() && self.tied.is_empty()
    }

    pub(crate) fn has_ties(&self) -> bool {
        !self.tied.is_empty()
    }

    /// Frees each ranking as it goes. The counts must be within `MAX_BALLOTS`.
    pub(crate) fn into_ballots(self) -> Vec<Ballot> {
        let ballot = |(key, count): (Box<[u8]>, u64)| {
            let groups = key.chunk_by(|&a, &b| a == TIE || b == TIE);
            let groups = groups.map(|group| group.iter().step_by(2).map(|&c| usize::from(c)));
            Ballot::new(count as usize, groups)
        };
        self.strict.into_iter().chain(self.tied).map(ballot).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_new_ranking_takes_room() {
        let mut rankings = Rankings::new(2);
        for ranks in [[1, 2, 0], [3, 9, 0], [2, 1, 2], [7, 4, 7]] {
            rankings.add(ranks.into_iter(), 2);
        }
        rankings.add([0, 0, 1].into_iter(), 0);
        let merged = [Ballot::new(4, [[0], [1]]), Ballot::new(4, [vec![1], vec![0, 2]])];
        assert_eq!(rankings.clone().into_ballots(), merged);

        rankings.add([0, 0, 1].into_iter(), 1);
        rankings.add([1, 2, 0].into_iter(), 1);
        assert!(rankings.overflowed() && rankings.is_empty());
    }
}
