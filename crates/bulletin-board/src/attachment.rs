//! A record's file, and the pieces in which it travels and is stored.

use std::fmt;
use std::ops::Range;

use sha2::{Digest, Sha256};

use crate::merkle::{self, Hash, leaf_hash, verify_inclusion};

/// The longest item of a file.
pub const MAX_ITEM_LEN: usize = 2 << 20;
/// The longest piece of a file, and the most bytes of one that a call reads.
pub const FILE_PIECE_LEN: usize = 4 << 20;

pub(crate) const HASH_LEN: u64 = size_of::<Hash>() as u64;
/// A power of two, so that each piece of digests is a subtree with a proof of its own.
const DIGESTS_PER_PIECE: u64 = 1 << 16;
/// Of each part. It bounds a list of pieces, and a file to 4 TiB.
pub(crate) const MAX_PIECES: u64 = 1 << 20;

/// The file that goes with a record: items of one length, end to end.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Attachment {
    /// Its name on the board.
    pub name: String,
    /// The number of items, which may be 0.
    pub count: u64,
    /// The bytes of each, from 1 to [`MAX_ITEM_LEN`].
    pub item_len: usize,
    /// The RFC 9162 root over the items.
    pub root: Hash,
}

/// A file with its place in the log. From a board it is only the board's word.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LoggedFile {
    /// The position of its record.
    pub position: u64,
    /// What that record promises.
    pub file: Attachment,
}

/// The two things that a board keeps of a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Part {
    /// The digest file: the leaf hash of each item.
    Digests,
    /// The file itself.
    Items,
}

/// What is sent, checked and stored at once. A piece of digests ends in its proof under the root.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Piece {
    /// What it is a piece of.
    pub part: Part,
    /// Its place there, from 0.
    pub index: u64,
}

impl Attachment {
    /// Describes the items that lie end to end in `bytes`.
    ///
    /// # Panics
    /// Unless `item_len` is positive and divides the length of `bytes`.
    pub fn of(name: &str, bytes: &[u8], item_len: usize) -> Self {
        assert!(item_len > 0 && bytes.len().is_multiple_of(item_len), "an item is cut short");
        let tree: merkle::Frontier = bytes.chunks(item_len).map(leaf_hash).collect();
        Self { name: name.to_owned(), count: tree.len(), item_len, root: tree.root() }
    }

    /// The file's length in bytes.
    pub fn byte_len(&self) -> u64 {
        self.len_of(Part::Items)
    }

    /// Whether a board can keep such a file.
    pub fn is_well_formed(&self) -> bool {
        is_name(&self.name)
            && (1..=MAX_ITEM_LEN).contains(&self.item_len)
            && self.piece_count(Part::Digests).max(self.piece_count(Part::Items)) <= MAX_PIECES
            && (self.count > 0 || self.root == merkle::root(&[]))
    }

    /// All pieces of one part, in order.
    pub fn pieces(&self, part: Part) -> impl Iterator<Item = Piece> + use<> {
        (0..self.piece_count(part)).map(move |index| Piece { part, index })
    }

    /// The length of a piece as it is sent and stored, if the file has such a piece.
    pub fn piece_len(&self, piece: Piece) -> Option<u64> {
        let pieces = self.piece_count(piece.part);
        (piece.index < pieces).then(|| {
            let proof = if piece.part == Part::Digests { depth(piece.index, pieces) } else { 0 };
            let Range { start, end } = self.bytes_of(piece);
            end - start + proof * HASH_LEN
        })
    }

    /// Where a store keeps the pieces. Rival files of one name get different folders.
    pub fn folder(&self) -> String {
        format!("{}.v2-{}", self.name, hex::encode(self.id()))
    }

    pub(crate) fn id(&self) -> Hash {
        let numbers = [self.count, self.item_len as u64].map(u64::to_le_bytes);
        let hash = Sha256::new_with_prefix(numbers.as_flattened()).chain_update(self.root);
        hash.chain_update(&self.name).finalize().into()
    }

    pub(crate) fn len_of(&self, part: Part) -> u64 {
        self.count.saturating_mul(self.unit(part))
    }

    pub(crate) fn piece_count(&self, part: Part) -> u64 {
        self.count.div_ceil(self.per_piece(part))
    }

    /// The numbers of the items that a piece holds, or holds the digests of.
    pub(crate) fn items_of(&self, Piece { part, index }: Piece) -> Range<u64> {
        let at = |index: u64| index.saturating_mul(self.per_piece(part)).min(self.count);
        at(index)..at(index.saturating_add(1))
    }

    /// Where a piece lies in its part.
    pub(crate) fn bytes_of(&self, piece: Piece) -> Range<u64> {
        let (items, unit) = (self.items_of(piece), self.unit(piece.part));
        items.start.saturating_mul(unit)..items.end.saturating_mul(unit)
    }

    /// Where the digests of a piece's items lie in the digest file.
    pub(crate) fn digests_of(&self, piece: Piece) -> Range<u64> {
        let items = self.items_of(piece);
        items.start * HASH_LEN..items.end * HASH_LEN
    }

    /// The pieces that hold these bytes of a part.
    #[cfg(feature = "store")]
    pub(crate) fn pieces_over(
        &self,
        part: Part,
        bytes: Range<u64>,
    ) -> impl Iterator<Item = Piece> + use<> {
        let step = self.per_piece(part) * self.unit(part);
        (bytes.start / step..bytes.end.div_ceil(step)).map(move |index| Piece { part, index })
    }

    /// The digest file of these items.
    pub(crate) fn digest(&self, items: &[u8]) -> Vec<u8> {
        items.chunks(self.item_len).map(leaf_hash).collect::<Vec<_>>().into_flattened()
    }

    /// Whether these bytes are that piece of digests, by the proof in which they end.
    #[cfg_attr(not(feature = "store"), allow(dead_code, reason = "only a store takes pieces"))]
    pub(crate) fn proves(&self, piece: Piece, bytes: &[u8]) -> bool {
        self.piece_len(piece) == Some(bytes.len() as u64) && {
            let items = self.items_of(piece);
            let (digests, proof) = bytes.as_chunks().0.split_at((items.end - items.start) as usize);
            let pieces = self.piece_count(Part::Digests);
            verify_inclusion(&merkle::root(digests), piece.index, pieces, proof, &self.root)
        }
    }

    fn unit(&self, part: Part) -> u64 {
        if part == Part::Digests { HASH_LEN } else { self.item_len.max(1) as u64 }
    }

    /// Items shorter than a digest count as one, so that the digests of a piece fit in as much.
    fn per_piece(&self, part: Part) -> u64 {
        match part {
            Part::Digests => DIGESTS_PER_PIECE,
            Part::Items => (FILE_PIECE_LEN as u64 / self.unit(part).max(HASH_LEN)).max(1),
        }
    }
}

/// The length of an RFC 9162 inclusion proof.
fn depth(index: u64, size: u64) -> u64 {
    if size <= 1 {
        return 0;
    }
    let left = 1 << (size - 1).ilog2();
    1 + if index < left { depth(index, left) } else { depth(index - left, size - left) }
}

/// Whether this is safe in a path and in a URL.
pub(crate) fn is_name(name: &str) -> bool {
    (1..=64).contains(&name.len())
        && name.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-'))
}

impl Piece {
    /// Reads what [`Display`](fmt::Display) writes, such as `items-7`, and no other spelling.
    pub fn parse(text: &str) -> Option<Self> {
        let (word, index) = text.split_once('-')?;
        let part = if word == "digests" { Part::Digests } else { Part::Items };
        Some(Self { part, index: index.parse().ok()? }).filter(|piece| piece.to_string() == text)
    }
}

impl fmt::Display for Piece {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let word = if self.part == Part::Digests { "digests" } else { "items" };
        write!(f, "{word}-{}", self.index)
    }
}
