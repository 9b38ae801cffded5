//! Work on several pieces at once.

use std::collections::VecDeque;
use std::sync::{Mutex, PoisonError, mpsc};
use std::thread;

use super::{LANES, local};
use crate::{Cause, Error, NetworkFault, Piece};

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
    let mut left = VecDeque::from_iter(pieces);
    let (mut missing, mut failure) = (None, None);
    let mut settle = |piece, outcome: Result<T, Error>| {
        match outcome {
            Ok(value) => done(piece, value),
            Err(error) if error.cause() == Some(&Cause::Missing) => {
                missing.get_or_insert(error);
            }
            Err(error) => return Err(error),
        }
        Ok(())
    };
    if left.len() > 1 {
        let lanes = LANES.min(left.len());
        let (queue, mut later) = (Mutex::new(left), VecDeque::new());
        let queue = || queue.lock().unwrap_or_else(PoisonError::into_inner);
        let next = || queue().pop_front();
        thread::scope(|scope| {
            let (sender, outcomes) = mpsc::channel();
            for _ in 0..lanes {
                let (sender, work) = (sender.clone(), &work);
                let lane = move || {
                    while let Some(piece) = next() {
                        let outcome = work(piece);
                        let ends =
                            matches!(&outcome, Err(it) if it.cause() != Some(&Cause::Missing));
                        if sender.send((piece, outcome)).is_err() || ends {
                            break;
                        }
                    }
                };
                thread::Builder::new().spawn_scoped(scope, lane).map_err(local)?;
            }
            drop(sender);
            for (piece, outcome) in outcomes {
                let Err(error) = settle(piece, outcome) else { continue };
                later.push_back(piece);
                later.append(&mut queue());
                if !is_timeout(&error) {
                    failure.get_or_insert(error);
                }
            }
            failure.map_or(Ok(()), Err)
        })?;
        left = later;
    }
    left.into_iter().try_for_each(|piece| settle(piece, work(piece)))?;
    missing.map_or(Ok(()), Err)
}

fn is_timeout(error: &Error) -> bool {
    matches!(error, Error::Network { fault: NetworkFault::Silent(_), .. })
        || error.cause() == Some(&Cause::TooSlow)
}
