//! Work on several pieces at once.

use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread::{self, Scope};

use super::{LANES, STAGGER, local};
use crate::{Cause, Error, NetworkFault, Piece};

/// Jobs on threads of their own, up to a number that grows to `most`.
pub(super) struct Lanes<'scope, 'env, T> {
    scope: &'scope Scope<'scope, 'env>,
    sender: Sender<thread::Result<T>>,
    results: Receiver<thread::Result<T>>,
    busy: usize,
    open: usize,
    most: usize,
}

impl<'scope, 'env, T: Send + 'scope> Lanes<'scope, 'env, T> {
    pub(super) fn new(scope: &'scope Scope<'scope, 'env>, most: usize) -> Self {
        let (sender, results) = mpsc::channel();
        Self { scope, sender, results, busy: 0, open: 1, most }
    }

    pub(super) fn has_room(&self) -> bool {
        self.busy < self.open.min(self.most)
    }

    pub(super) fn start(&mut self, job: impl FnOnce() -> T + Send + 'scope) -> Result<(), Error> {
        let sender = self.sender.clone();
        let run = move || drop(sender.send(catch_unwind(AssertUnwindSafe(job))));
        thread::Builder::new().spawn_scoped(self.scope, run).map_err(local)?;
        self.busy += 1;
        Ok(())
    }

    /// Waits for a busy lane's result, or gives `None` when another lane opens first.
    pub(super) fn wait(&mut self) -> Option<T> {
        let result = if self.open < self.most {
            self.open += 1;
            self.results.recv_timeout(STAGGER).ok()?
        } else {
            self.results.recv().expect("`self` holds a sender")
        };
        self.busy -= 1;
        Some(result.unwrap_or_else(|panic| resume_unwind(panic)))
    }
}

/// Does `work` for each piece, and shows the results to `done` on this thread as they come.
///
/// An error ends it, but for two. After a piece that is missing the others still come, since
/// another source may have that one. After a timeout the rest go one by one, each with the whole
/// link to itself.
pub(crate) fn in_lanes<T: Send>(
    pieces: impl IntoIterator<Item = Piece>,
    work: impl Fn(Piece) -> Result<T, Error> + Sync,
    mut done: impl FnMut(Piece, T),
) -> Result<(), Error> {
    let (mut left, mut missing, work) = (VecDeque::from_iter(pieces), None, &work);
    let mut settle = |piece, outcome: Result<T, Error>| match outcome {
        Err(error) if error.cause() == Some(&Cause::Missing) => {
            missing.get_or_insert(error);
            Ok(())
        }
        outcome => outcome.map(|value| done(piece, value)),
    };
    thread::scope(|scope| {
        let (mut lanes, mut is_parallel) = (Lanes::new(scope, LANES), left.len() > 1);
        loop {
            while is_parallel
                && lanes.has_room()
                && let Some(piece) = left.pop_front()
            {
                lanes.start(move || (piece, work(piece)))?;
            }
            if lanes.busy == 0 {
                return Ok::<_, Error>(());
            }
            match lanes.wait() {
                Some((piece, Err(error))) if is_timeout(&error) => {
                    is_parallel = false;
                    left.push_front(piece);
                }
                Some((piece, outcome)) => settle(piece, outcome)?,
                None => {}
            }
        }
    })?;
    left.into_iter().try_for_each(|piece| settle(piece, work(piece)))?;
    missing.map_or(Ok(()), Err)
}

fn is_timeout(error: &Error) -> bool {
    matches!(error, Error::Network { fault: NetworkFault::Silent(_), .. })
        || error.cause() == Some(&Cause::TooSlow)
}
