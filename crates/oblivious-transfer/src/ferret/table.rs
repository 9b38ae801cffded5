//! The memory for a round's secrets.

use std::ops::{Deref, DerefMut};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

use lattice_core::{SecretVec, wipe};
use memmap2::MmapMut;

use crate::kernel::Quad;

/// The wiped pages of a finished round. New ones would have to be cleared by the system, and under
/// a hypervisor mapped by the host as well.
type Spare = Mutex<Option<MmapMut>>;

/// All tables of a process share one spare, which goes with the last of them.
static SPARE: Mutex<Weak<Spare>> = Mutex::new(Weak::new());

/// Megabytes of secrets that are read in random order, on huge pages where the system has them.
pub(super) struct SecretTable {
    pages: Pages,
    spare: Arc<Spare>,
}

enum Pages {
    Mapped(MmapMut),
    Heap(SecretVec<Quad>),
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl SecretTable {
    pub(super) fn zeroed(quads: usize) -> Self {
        let mut shared = lock(&SPARE);
        let spare = shared.upgrade().unwrap_or_default();
        *shared = Arc::downgrade(&spare);
        let len = quads * size_of::<Quad>();
        let reused = lock(&spare).take().filter(|map| map.len() == len);
        let pages = match reused.map_or_else(|| MmapMut::map_anon(len), Ok) {
            Ok(map) => {
                // A refusal costs only speed.
                #[cfg(target_os = "linux")]
                let _ = map.advise(memmap2::Advice::HugePage);
                Pages::Mapped(map)
            }
            Err(_) => Pages::Heap(SecretVec::zeroed(quads)),
        };
        Self { pages, spare }
    }
}

impl Deref for SecretTable {
    type Target = [Quad];

    fn deref(&self) -> &[Quad] {
        match &self.pages {
            Pages::Mapped(map) => bytemuck::cast_slice(map),
            Pages::Heap(quads) => quads,
        }
    }
}

impl DerefMut for SecretTable {
    fn deref_mut(&mut self) -> &mut [Quad] {
        match &mut self.pages {
            Pages::Mapped(map) => bytemuck::cast_slice_mut(map),
            Pages::Heap(quads) => quads,
        }
    }
}

impl Drop for SecretTable {
    fn drop(&mut self) {
        wipe(self);
        let pages = std::mem::replace(&mut self.pages, Pages::Heap(SecretVec::zeroed(0)));
        if let Pages::Mapped(map) = pages {
            *lock(&self.spare) = Some(map);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_table_is_zero_and_of_its_own_length_whatever_came_before() {
        let _keeps_the_spare = SecretTable::zeroed(1);
        for quads in [64, 64, 128, 64] {
            let mut table = SecretTable::zeroed(quads);
            let bytes: &mut [u8] = bytemuck::cast_slice_mut(&mut table);
            assert_eq!(bytes, vec![0; 64 * quads]);
            bytes.fill(0xff);
        }
    }
}
