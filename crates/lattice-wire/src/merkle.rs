//! The Merkle trees of RFC 9162, over SHA-256.
//!
//! [`Frontier`] gives the root of a stream in logarithmic memory. [`Tree`] keeps every node, and so
//! can also prove that a leaf is in the log and that the log has only grown.
//!
//! ```
//! use lattice_wire::merkle::{Tree, leaf_hash, verify_inclusion};
//!
//! let tree: Tree = [b"a", b"b", b"c"].iter().map(|item| leaf_hash(*item)).collect();
//! let proof = tree.inclusion_proof(1, 3).unwrap();
//! assert!(verify_inclusion(&leaf_hash(b"b"), 1, 3, &proof, &tree.root()));
//! ```

use std::ops::Range;

use sha2::{Digest, Sha256};

/// A leaf hash, an inner node or a root.
pub type Hash = [u8; 32];

/// `SHA-256(0x00 || item)`
pub fn leaf_hash(item: &[u8]) -> Hash {
    Sha256::new().chain_update([0]).chain_update(item).finalize().into()
}

fn node_hash(left: &Hash, right: &Hash) -> Hash {
    Sha256::new().chain_update([1]).chain_update(left).chain_update(right).finalize().into()
}

fn empty_root() -> Hash {
    Sha256::digest([]).into()
}

/// The root over these leaf hashes.
pub fn root(leaves: &[Hash]) -> Hash {
    leaves.iter().copied().collect::<Frontier>().root()
}

/// The right edge of a growing tree: all that its root depends on.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Frontier {
    /// The roots of the complete subtrees, largest first: one for each set bit of `len`.
    peaks: Vec<Hash>,
    len: u64,
}

impl Frontier {
    /// An empty tree.
    pub fn new() -> Self {
        Self::default()
    }

    /// The tree of the leaves before `index`, from that leaf's inclusion proof in a tree of `size`.
    /// It is only as good as the proof: check that, or compare this tree's root with a known one.
    pub fn before(index: u64, size: u64, proof: &[Hash]) -> Option<Self> {
        let spans = (index < size).then(|| siblings(index..index + 1, size))?;
        let left = spans.iter().zip(proof).filter(|(span, _)| span.start < index);
        let peaks = left.rev().map(|(_, peak)| *peak).collect();
        (spans.len() == proof.len()).then_some(Self { peaks, len: index })
    }

    /// Appends a leaf hash.
    pub fn push(&mut self, leaf: Hash) {
        let kept = self.peaks.len() - self.len.trailing_ones() as usize;
        let peak = self.peaks.drain(kept..).rfold(leaf, |right, left| node_hash(&left, &right));
        self.peaks.push(peak);
        self.len += 1;
    }

    /// The number of leaves.
    pub fn len(&self) -> u64 {
        self.len
    }

    /// Whether there is no leaf.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The root over all leaves so far.
    pub fn root(&self) -> Hash {
        let peaks = self.peaks.iter().rev().copied();
        peaks.reduce(|right, left| node_hash(&left, &right)).unwrap_or_else(empty_root)
    }
}

impl FromIterator<Hash> for Frontier {
    fn from_iter<I: IntoIterator<Item = Hash>>(leaves: I) -> Self {
        let mut frontier = Self::new();
        leaves.into_iter().for_each(|leaf| frontier.push(leaf));
        frontier
    }
}

/// An append-only tree that answers for each of its past sizes. It takes 64 bytes a leaf.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[doc(alias = "Merkle tree")]
pub struct Tree {
    /// `levels[h][i]` is the root of the `i`-th complete subtree of height `h`.
    levels: Vec<Vec<Hash>>,
}

impl Tree {
    /// An empty tree.
    pub fn new() -> Self {
        Self::default()
    }

    /// Appends a leaf hash.
    pub fn push(&mut self, leaf: Hash) {
        let mut node = leaf;
        for level in &mut self.levels {
            level.push(node);
            match level.as_chunks() {
                ([.., [left, right]], []) => node = node_hash(left, right),
                _ => return,
            }
        }
        self.levels.push(vec![node]);
    }

    /// The number of leaves.
    pub fn len(&self) -> u64 {
        self.levels.first().map_or(0, |leaves| leaves.len() as u64)
    }

    /// Whether there is no leaf.
    pub fn is_empty(&self) -> bool {
        self.levels.is_empty()
    }

    /// The root over all leaves.
    pub fn root(&self) -> Hash {
        self.subtree(0..self.len())
    }

    /// The root when the tree had `size` leaves, if it has had that many.
    pub fn root_at(&self, size: u64) -> Option<Hash> {
        (size <= self.len()).then(|| self.subtree(0..size))
    }

    /// Proves that leaf `index` is under the root at `size`. Needs `index < size <= len`.
    pub fn inclusion_proof(&self, index: u64, size: u64) -> Option<Vec<Hash>> {
        (index < size && size <= self.len()).then(|| {
            siblings(index..index + 1, size).into_iter().map(|span| self.subtree(span)).collect()
        })
    }

    /// Proves that the root at `new` extends the root at `old`. Needs `old <= new <= len`.
    pub fn consistency_proof(&self, old: u64, new: u64) -> Option<Vec<Hash>> {
        if old > new || new > self.len() {
            return None;
        }
        if old == 0 || old == new {
            return Some(Vec::new());
        }
        let peak = last_peak(old);
        // When the old tree is a single complete subtree, the verifier holds that node already.
        let start = (peak.start > 0).then(|| peak.clone());
        Some(start.into_iter().chain(siblings(peak, new)).map(|span| self.subtree(span)).collect())
    }

    fn subtree(&self, span: Range<u64>) -> Hash {
        match span.end - span.start {
            0 => empty_root(),
            width if width.is_power_of_two() => {
                self.levels[width.ilog2() as usize][(span.start / width) as usize]
            }
            _ => {
                let (left, right) = halves(span);
                node_hash(&self.subtree(left), &self.subtree(right))
            }
        }
    }
}

impl FromIterator<Hash> for Tree {
    fn from_iter<I: IntoIterator<Item = Hash>>(leaves: I) -> Self {
        let mut tree = Self::new();
        leaves.into_iter().for_each(|leaf| tree.push(leaf));
        tree
    }
}

/// Splits two or more leaves so that the left part is the largest power of two below their number.
fn halves(span: Range<u64>) -> (Range<u64>, Range<u64>) {
    let middle = span.start + (1 << (span.end - span.start - 1).ilog2());
    (span.start..middle, middle..span.end)
}

/// The smallest complete subtree of a tree of `size > 0` leaves.
fn last_peak(size: u64) -> Range<u64> {
    size & (size - 1)..size
}

/// The siblings on the way from a complete subtree up to the root of a tree of `size` leaves.
fn siblings(node: Range<u64>, size: u64) -> Vec<Range<u64>> {
    let mut found = Vec::new();
    let mut span = 0..size;
    while span != node {
        let (left, right) = halves(span);
        let (towards, sibling) = if node.start < left.end { (left, right) } else { (right, left) };
        found.push(sibling);
        span = towards;
    }
    found.reverse();
    found
}

/// Hashes up from `node`. Gives the root over the leaves up to the node's end, and the whole root.
fn climb(node: Range<u64>, hash: Hash, size: u64, path: &[Hash]) -> Option<(Hash, Hash)> {
    let spans = siblings(node.clone(), size);
    (spans.len() == path.len()).then(|| {
        spans.iter().zip(path).fold((hash, hash), |(prefix, whole), (span, sibling)| {
            if span.start < node.start {
                (node_hash(sibling, &prefix), node_hash(sibling, &whole))
            } else {
                (prefix, node_hash(&whole, sibling))
            }
        })
    })
}

/// Whether `proof` shows `leaf` at `index` in the tree of `size` leaves with this root.
#[must_use]
pub fn verify_inclusion(leaf: &Hash, index: u64, size: u64, proof: &[Hash], root: &Hash) -> bool {
    index < size
        && climb(index..index + 1, *leaf, size, proof).is_some_and(|(_, whole)| whole == *root)
}

/// Whether `proof` shows that the new tree begins with the old one.
#[must_use]
pub fn verify_consistency(
    old_size: u64,
    old_root: &Hash,
    new_size: u64,
    new_root: &Hash,
    proof: &[Hash],
) -> bool {
    if old_size > new_size || (old_size == 0 && *old_root != empty_root()) {
        return false;
    }
    if old_size == new_size {
        return proof.is_empty() && old_root == new_root;
    }
    if old_size == 0 {
        return proof.is_empty();
    }
    let start =
        if old_size.is_power_of_two() { Some((old_root, proof)) } else { proof.split_first() };
    start.and_then(|(peak, path)| climb(last_peak(old_size), *peak, new_size, path))
        == Some((*old_root, *new_root))
}
