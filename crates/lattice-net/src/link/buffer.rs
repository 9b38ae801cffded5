//! Buffers that are used again. An allocator gives such memory back to the system after each burst,
//! and faulting it in afresh costs as much as decrypting into it.

use std::sync::Mutex;

use bytes::Bytes;

use crate::lock;

pub(crate) const BUFFER_LEN: usize = 64 << 10;
/// For the whole process, so an idle link holds none.
const MAX_SPARE: usize = 64;

static SPARE: Mutex<Vec<Vec<u8>>> = Mutex::new(Vec::new());

/// A buffer that starts empty.
pub(crate) struct PooledBuffer(pub(crate) Vec<u8>);

impl PooledBuffer {
    /// With room for `len` bytes, and for at most twice as many.
    pub(crate) fn new(len: usize) -> Self {
        if (BUFFER_LEN / 2..=BUFFER_LEN).contains(&len) {
            let spare = lock(&SPARE).pop();
            Self(spare.unwrap_or_else(|| Vec::with_capacity(BUFFER_LEN)))
        } else {
            Self(Vec::with_capacity(len))
        }
    }

    pub(crate) fn freeze(mut self) -> Bytes {
        if self.is_reusable() {
            Bytes::from_owner(self)
        } else {
            std::mem::take(&mut self.0).into()
        }
    }

    fn is_reusable(&self) -> bool {
        self.0.capacity() == BUFFER_LEN
    }
}

impl Drop for PooledBuffer {
    fn drop(&mut self) {
        if self.is_reusable() {
            self.0.clear();
            let mut spare = lock(&SPARE);
            if spare.len() < MAX_SPARE {
                spare.push(std::mem::take(&mut self.0));
            }
        }
    }
}

impl AsRef<[u8]> for PooledBuffer {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}
