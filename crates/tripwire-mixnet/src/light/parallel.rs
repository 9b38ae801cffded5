//! Several small requests at once.

use crate::Error;

/// Without threads every request is tried, so that the transport learns of them all in one go.
#[cfg(target_family = "wasm")]
pub(crate) fn in_parallel<I, T>(
    items: &[I],
    request: impl Fn(&I) -> Result<T, Error>,
) -> Result<Vec<T>, Error> {
    Vec::from_iter(items.iter().map(request)).into_iter().collect()
}

/// Makes a request for each item, several at once. These threads mostly wait, so they are not rayon's.
#[cfg(not(target_family = "wasm"))]
pub(crate) fn in_parallel<I: Sync, T: Send>(
    items: &[I],
    request: impl Fn(&I) -> Result<T, Error> + Sync,
) -> Result<Vec<T>, Error> {
    use std::sync::atomic::{AtomicUsize, Ordering};
    use std::thread;

    const REQUESTS: usize = 8;
    let next = AtomicUsize::new(0);
    let work = || {
        let mut done = Vec::new();
        loop {
            let at = next.fetch_add(1, Ordering::Relaxed);
            let Some(item) = items.get(at) else { return done };
            let answer = request(item);
            if answer.is_err() {
                next.store(items.len(), Ordering::Relaxed);
            }
            done.push((at, answer));
        }
    };
    let mut answers = thread::scope(|scope| {
        // If no thread can be had, this one does it all.
        let spawn = |_| thread::Builder::new().spawn_scoped(scope, work).ok();
        let others: Vec<_> = (1..REQUESTS.min(items.len())).filter_map(spawn).collect();
        let mut answers = work();
        for other in others {
            answers.extend(other.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        }
        answers
    });
    answers.sort_by_key(|&(at, _)| at);
    answers.into_iter().map(|(_, answer)| answer).collect()
}
