use std::ops::{Deref, DerefMut};

const LINE_BYTES: usize = 64;
const LINE_WORDS: usize = 8;

/// Words that start on a cache line, so that no vector straddles two. They are wiped on drop.
#[expect(missing_debug_implementations, reason = "it may hold secrets")]
pub struct AlignedWords {
    padded: crate::SecretVec<u64>,
    start: usize,
}

impl AlignedWords {
    /// `len` zeros.
    pub fn zeroed(len: usize) -> Self {
        let mut padded = vec![0; len + LINE_WORDS - 1];
        let start = first_line(&padded);
        padded.truncate(start + len);
        Self { padded: padded.into(), start }
    }
}

fn first_line(words: &[u64]) -> usize {
    words.as_ptr().align_offset(LINE_BYTES).min(LINE_WORDS - 1)
}

impl Clone for AlignedWords {
    fn clone(&self) -> Self {
        let mut padded: Vec<u64> = Vec::with_capacity(self.len() + LINE_WORDS - 1);
        let start = first_line(&padded);
        padded.resize(start, 0);
        padded.extend_from_slice(self);
        Self { padded: padded.into(), start }
    }
}

impl Deref for AlignedWords {
    type Target = [u64];

    #[inline]
    fn deref(&self) -> &[u64] {
        &self.padded[self.start..]
    }
}

impl DerefMut for AlignedWords {
    #[inline]
    fn deref_mut(&mut self) -> &mut [u64] {
        &mut self.padded[self.start..]
    }
}
