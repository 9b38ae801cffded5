//! The Merkle tree over the salted columns. It stops at a cap of 64 nodes, which shortens each path.
//!
//! Leaves and nodes take the same hash, which is batched. Their inputs differ in length, and every
//! path has the same depth.

use lattice_core::Backend;
use lattice_core::hash::leaf_hashes;
use lattice_wire::merkle::{Hash, leaf_hash};

use crate::params::{PATH_LEN, SALT_LEN};

/// A leaf in memory is its salt and then its column's entries, as little-endian words.
pub(crate) const SALT_WORDS: usize = SALT_LEN >> 3;

/// Hashes `count` items of `len` bytes, which lie end to end.
pub(crate) fn hash_each(backend: Backend, items: &[u8], count: usize, len: usize) -> Vec<Hash> {
    leaf_hashes(backend, &Vec::from_iter((0..count).map(|index| &items[index * len..][..len])))
}

/// Every level, from the leaves to the cap.
pub(crate) struct Tree(Vec<Vec<Hash>>);

impl Tree {
    pub(crate) fn new(backend: Backend, leaves: Vec<Hash>) -> Self {
        let mut levels = vec![leaves];
        for height in 0..PATH_LEN {
            let nodes = &levels[height];
            levels.push(hash_each(backend, nodes.as_flattened(), nodes.len() >> 1, 64));
        }
        Self(levels)
    }

    pub(crate) fn cap(&self) -> &[Hash] {
        &self.0[PATH_LEN]
    }

    /// The siblings of a leaf, lowest first.
    pub(crate) fn path(&self, column: usize) -> [Hash; PATH_LEN] {
        std::array::from_fn(|height| self.0[height][column >> height ^ 1])
    }
}

/// Whether the path leads from this leaf to its node of the cap.
pub(crate) fn leads_to(cap: &[Hash], column: usize, leaf: Hash, path: &[Hash]) -> bool {
    let top = path.iter().enumerate().fold(leaf, |node, (height, &sibling)| {
        let pair = if column >> height & 1 == 0 { [node, sibling] } else { [sibling, node] };
        leaf_hash(pair.as_flattened())
    });
    top == cap[column >> PATH_LEN]
}
