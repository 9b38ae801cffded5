//! Inclusion proofs over leaves that are kept elsewhere.

use lattice_wire::merkle::{Frontier, Hash, Tree, leaf_hash};

/// A power of two, so that each block is a subtree.
const BLOCK: usize = 256;

/// The RFC 9162 tree over items of 32 bytes, down to blocks. It takes a quarter of a byte an item.
#[derive(Default)]
pub(super) struct SparseTree {
    blocks: Tree,
    len: usize,
}

impl SparseTree {
    pub(super) fn new(len: usize, item: impl Fn(usize) -> Hash) -> Self {
        let root = |first| Frontier::from_iter(leaves(first, len, &item)).root();
        Self { blocks: (0..len).step_by(BLOCK).map(root).collect(), len }
    }

    /// `item` must give what it gave to [`SparseTree::new`].
    pub(super) fn proof(&self, index: usize, item: impl Fn(usize) -> Hash) -> Option<Vec<Hash>> {
        let block = Tree::from_iter(leaves(index - index % BLOCK, self.len, item));
        let mut proof = block.inclusion_proof((index % BLOCK) as u64, block.len())?;
        proof.extend(self.blocks.inclusion_proof((index / BLOCK) as u64, self.blocks.len())?);
        Some(proof)
    }
}

fn leaves(first: usize, len: usize, item: impl Fn(usize) -> Hash) -> impl Iterator<Item = Hash> {
    (first..len.min(first + BLOCK)).map(move |at| leaf_hash(&item(at)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn its_proofs_are_those_of_the_whole_tree() {
        let item = |at: usize| leaf_hash(&at.to_le_bytes());
        for len in [0, 1, 255, 256, 257, 768, 1100] {
            let whole = Tree::from_iter((0..len).map(|at| leaf_hash(&item(at))));
            let sparse = SparseTree::new(len, item);
            for at in [0, 1, 254, 255, 256, 511, 767, 768, 1024, 1099, 1100] {
                assert_eq!(sparse.proof(at, item), whole.inclusion_proof(at as u64, len as u64));
            }
        }
    }
}
