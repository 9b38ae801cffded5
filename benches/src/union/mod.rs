//! Unions of 64-bit items whose result is checked, and a pair that makes correlated OTs.

pub(crate) mod cots;

use std::fmt;

use anyhow::ensure;
use mpsu::{Bounds, Local, LocalOutcome, Party, Plan, Set, Settings, Variant};
use serde::{Deserialize, Serialize};

/// Multiplying by this scatters the numbers of the items, and by its inverse brings them back.
const SCATTER: u64 = 0x9e37_79b9_7f4a_7c15;
const GATHER: u64 = 0xf1de_83e1_9937_733d;
const _: () = assert!(SCATTER.wrapping_mul(GATHER) == 1);

/// Full and disjoint sets, which give the leader the most to sort and to hold. No other cost
/// depends on the items.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Case {
    /// The protocol.
    pub variant: Variant,
    /// From 2 to 10.
    pub parties: usize,
    /// The logarithm of each set's size.
    pub log_size: u32,
}

impl Case {
    /// For so many parties with `2^log_size` items each.
    pub const fn new(variant: Variant, parties: usize, log_size: u32) -> Self {
        Self { variant, parties, log_size }
    }

    fn settings(self) -> Settings {
        Settings::new("number", 8).variant(self.variant).bounds(Bounds::Same(1 << self.log_size))
    }

    /// Any of its parties.
    pub fn party(self) -> Party {
        Party::new(self.settings())
    }

    /// The set of the party at this position.
    pub fn set(self, position: usize) -> anyhow::Result<Set> {
        let [start, end] = [position, position + 1].map(|at| (at as u64) << self.log_size);
        Ok(Set::new((start..end).map(|number| number.wrapping_mul(SCATTER).to_be_bytes()))?)
    }

    /// What all parties' prepared batches take on disk.
    pub(crate) fn stored_bytes(self) -> anyhow::Result<u64> {
        let plan = Plan::new(&self.settings(), &vec![1 << self.log_size; self.parties])?;
        Ok((0..self.parties).map(|position| plan.stored_bytes(position)).sum())
    }

    /// Fails unless this is the union. It makes no second copy, which would count as memory.
    pub fn check(self, union: &Set) -> anyhow::Result<()> {
        let count = self.parties << self.log_size;
        let number =
            |item: &[u8]| Some(u64::from_be_bytes(item.try_into().ok()?).wrapping_mul(GATHER));
        let is_held = |item| number(item).is_some_and(|number| number < count as u64);
        ensure!(union.len() == count, "{self}: the union has {} items of {count}", union.len());
        ensure!(union.iter().all(is_held), "{self}: the union has an item that nobody holds");
        Ok(())
    }

    /// Runs copies of `party` in this process, and checks their union.
    pub async fn run(self, party: &Party, how: &Local) -> anyhow::Result<LocalOutcome> {
        let sets = (0..self.parties).map(|at| self.set(at)).collect::<anyhow::Result<Vec<_>>>()?;
        let outcome = mpsu::local(party, &sets, how).await?;
        self.check(&outcome.union).map(|()| outcome)
    }
}

impl fmt::Display for Case {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}, {} × 2^{}", self.variant, self.parties, self.log_size)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_union_passes_the_check() {
        let case = Case::new(Variant::Sk, 3, 4);
        let check = |positions: &[usize]| {
            let sets = Vec::from_iter(positions.iter().map(|&at| case.set(at).unwrap()));
            case.check(&Set::new(sets.iter().flat_map(Set::iter)).unwrap()).is_ok()
        };
        assert!(check(&[0, 1, 2]));
        assert!(!check(&[0, 1]) && !check(&[0, 1, 3]) && !check(&[0, 1, 2, 3]));
    }
}
