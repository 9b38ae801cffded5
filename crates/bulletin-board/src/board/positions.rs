//! Where each ID is in the log, in 16 bytes an entry.

use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};

use crate::Hash;

/// It keeps 96 bits of a hash under a secret key, so nobody can aim at a collision. Among ten
/// million IDs, one happens with a chance below 10^-15.
#[derive(Default)]
pub(super) struct Positions {
    secret: RandomState,
    table: HashMap<[u32; 3], u32>,
}

impl Positions {
    /// The most records of a log.
    pub(super) const LIMIT: u64 = u32::MAX as u64;

    pub(super) fn get(&self, id: &Hash) -> Option<u64> {
        self.table.get(&self.shorten(id)).map(|&position| position.into())
    }

    pub(super) fn insert(&mut self, id: &Hash, position: u64) {
        self.table.insert(self.shorten(id), position as u32);
    }

    fn shorten(&self, id: &Hash) -> [u32; 3] {
        let [first, second] = [0u8, 1].map(|half| self.secret.hash_one((half, id)));
        [first as u32, (first >> 32) as u32, second as u32]
    }
}
