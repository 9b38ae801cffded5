//! The memory that the bodies of all requests share.
//!
//! A body that needs more than is left takes it from the oldest that is still arriving, and from a
//! large one before any small one. So stalled clients keep nobody waiting, and a flood of large
//! bodies pushes out no ballot. A protected body gives way only to another such, and last of all, so
//! that stalled copies of one cannot keep the memory.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use super::lock;
use crate::{Cause, Refusal};

/// A body of up to this length is small, and gets all its room at once.
const SMALL_LEN: usize = 64 << 10;

#[derive(Clone)]
pub(super) struct Bodies(Arc<Mutex<Pool>>);

struct Pool {
    free: usize,
    /// In the order in which their requests began.
    arriving: BTreeMap<u64, Buffer>,
    tickets: u64,
}

#[derive(Default)]
struct Buffer {
    bytes: Vec<u8>,
    room: usize,
    is_protected: bool,
}

/// One body's part of the memory, which goes back when this is dropped.
pub(super) struct BodyBuffer {
    bodies: Bodies,
    ticket: u64,
    /// The most that the body can have.
    longest: usize,
    /// The room of a body that has arrived, which nobody can take.
    kept: usize,
}

impl Bodies {
    pub(super) fn new(free: usize) -> Self {
        Self(Arc::new(Mutex::new(Pool { free, arriving: BTreeMap::new(), tickets: 0 })))
    }

    pub(super) fn begin(&self, longest: usize) -> BodyBuffer {
        let mut pool = lock(&self.0);
        pool.tickets += 1;
        let ticket = pool.tickets;
        pool.arriving.insert(ticket, Buffer::default());
        BodyBuffer { bodies: self.clone(), ticket, longest, kept: 0 }
    }
}

impl Pool {
    fn take(&mut self, needed: usize, taker: u64) -> Option<()> {
        let is_protected = self.arriving.get(&taker)?.is_protected;
        while self.free < needed {
            let others = self.arriving.iter().filter(|&(&at, it)| at != taker && it.room > 0);
            let others = others.filter(|(_, it)| is_protected || !it.is_protected);
            let (&victim, _) =
                others.min_by_key(|(_, it)| (it.is_protected, it.room <= SMALL_LEN))?;
            self.discard(victim);
        }
        self.free -= needed;
        Some(())
    }

    fn discard(&mut self, ticket: u64) {
        self.free += self.arriving.remove(&ticket).map_or(0, |buffer| buffer.room);
    }
}

impl BodyBuffer {
    pub(super) fn extend(&self, chunk: &[u8]) -> Result<(), Refusal> {
        let mut pool = lock(&self.bodies.0);
        let Buffer { bytes, room, .. } = pool.arriving.get(&self.ticket).ok_or_else(no_room)?;
        let (length, mut room) = (bytes.len() + chunk.len(), *room);
        if length > room {
            let wanted = (2 * room).max(SMALL_LEN).min(self.longest).max(length);
            pool.take(wanted - room, self.ticket).ok_or_else(no_room)?;
            room = wanted;
        }
        let buffer = pool.arriving.get_mut(&self.ticket).expect("no body takes its own room");
        buffer.room = room;
        buffer.bytes.reserve_exact(room - buffer.bytes.len());
        buffer.bytes.extend_from_slice(chunk);
        Ok(())
    }

    /// Shows what has arrived. Other bodies wait meanwhile.
    pub(super) fn look<T>(
        &self,
        see: impl FnOnce(&[u8]) -> Result<T, Refusal>,
    ) -> Result<T, Refusal> {
        see(&lock(&self.bodies.0).arriving.get(&self.ticket).ok_or_else(no_room)?.bytes)
    }

    pub(super) fn is_whole(&self) -> Result<bool, Refusal> {
        self.look(|bytes| Ok(bytes.len() == self.longest))
    }

    /// Keeps strangers' bodies from taking its room.
    pub(super) fn protect(&self) {
        if let Some(buffer) = lock(&self.bodies.0).arriving.get_mut(&self.ticket) {
            buffer.is_protected = true;
        }
    }

    /// The whole body. This value must last as long as it does.
    pub(super) fn finish(&mut self) -> Result<Vec<u8>, Refusal> {
        let buffer = lock(&self.bodies.0).arriving.remove(&self.ticket).ok_or_else(no_room)?;
        self.kept = buffer.room;
        Ok(buffer.bytes)
    }
}

impl Drop for BodyBuffer {
    fn drop(&mut self) {
        let mut pool = lock(&self.bodies.0);
        pool.discard(self.ticket);
        pool.free += self.kept;
    }
}

fn no_room() -> Refusal {
    Cause::Busy.because("the board has no room for this request now; send it again")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn holding(bodies: &Bodies, length: usize) -> BodyBuffer {
        let held = bodies.begin(length);
        held.extend(&vec![7; length]).unwrap();
        held
    }

    #[test]
    fn the_oldest_large_body_gives_way_and_a_small_one_only_after_all_of_those() {
        let bodies = Bodies::new(5 * SMALL_LEN);
        let [mut small, mut old, mut young] = [1, 2, 2].map(|n| holding(&bodies, n * SMALL_LEN));
        let mut newest = holding(&bodies, 2 * SMALL_LEN);
        assert_eq!(old.finish().unwrap_err().cause, Cause::Busy);
        assert!(old.extend(b"more").is_err());
        assert!(young.finish().is_ok() && newest.finish().is_ok());
        let _last = holding(&bodies, 1);
        assert!(small.finish().is_err());
    }

    #[test]
    fn a_protected_body_gives_way_only_to_another_and_last() {
        let bodies = Bodies::new(5 * SMALL_LEN);
        let protected = || {
            let held = bodies.begin(2 * SMALL_LEN);
            held.protect();
            held.extend(&vec![7; 2 * SMALL_LEN]).unwrap();
            held
        };
        let (old, young) = (protected(), protected());
        assert!(bodies.begin(2 * SMALL_LEN).extend(&vec![7; 2 * SMALL_LEN]).is_err());
        let small = holding(&bodies, SMALL_LEN);
        assert!(old.is_whole().unwrap());
        let _newest = protected();
        assert!(small.is_whole().is_err() && old.is_whole().is_err() && young.is_whole().unwrap());
    }

    #[test]
    fn a_body_that_has_arrived_keeps_its_room_until_its_work_ends() {
        let bodies = Bodies::new(100);
        let mut first = holding(&bodies, 100);
        assert_eq!(first.finish().unwrap(), [7; 100]);
        assert!(bodies.begin(1).extend(b"a").is_err());
        drop(first);
        drop(holding(&bodies, 100));
        assert_eq!(lock(&bodies.0).free, 100);
    }
}
