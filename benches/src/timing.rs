//! Timing on a noisy machine: many short turns, of which the fastest counts, or CPU time.

use std::hint::black_box;
use std::panic::resume_unwind;
use std::thread;
use std::time::{Duration, Instant};

use lattice_core::Backend;
use rustix::time::{ClockId, clock_gettime};

/// Short enough that many turns fall between two interruptions.
const TURN: Duration = Duration::from_micros(500);
const MIN_TURNS: u32 = 5;
/// Long enough that refilling the caches is a small part of it.
const LONG_TURN: Duration = Duration::from_millis(25);

/// How many times as long as with AVX-512 a target by the clock may take on this back end.
pub(crate) fn allowance() -> f64 {
    if Backend::active().name() == "avx512" { 1.0 } else { 1.6 }
}

/// One operation, and the best time seen for it.
struct Contestant<F> {
    work: F,
    calls_per_turn: u32,
    best_ns: f64,
}

impl<T, F: FnMut() -> T> Contestant<F> {
    fn warmed_up(work: F) -> Self {
        let mut contestant = Self { work, calls_per_turn: 1, best_ns: f64::INFINITY };
        for _ in 0..3 {
            contestant.turn();
        }
        let calls = TURN.as_nanos() as f64 / contestant.best_ns.max(1.0);
        Self { calls_per_turn: calls.ceil() as u32, best_ns: f64::INFINITY, ..contestant }
    }

    fn turn(&mut self) {
        let start = Instant::now();
        for _ in 0..self.calls_per_turn {
            black_box((self.work)());
        }
        let each = start.elapsed().as_nanos() as f64 / f64::from(self.calls_per_turn);
        self.best_ns = self.best_ns.min(each);
    }
}

fn repeat_for(budget: Duration, mut turn: impl FnMut()) {
    let start = Instant::now();
    let mut turns = 0;
    while turns < MIN_TURNS || start.elapsed() < budget {
        turn();
        turns += 1;
    }
}

/// The least time of one call, in nanoseconds.
pub(crate) fn least_ns<T>(work: impl FnMut() -> T) -> f64 {
    let mut contestant = Contestant::warmed_up(work);
    repeat_for(Duration::from_millis(500), || contestant.turn());
    contestant.best_ns
}

/// The least time of one call of each, in nanoseconds. They take turns, so both meet the same noise.
pub(crate) fn least_ns_in_turns<A, B>(
    ours: impl FnMut() -> A,
    peer: impl FnMut() -> B,
) -> (f64, f64) {
    let (mut ours, mut peer) = (Contestant::warmed_up(ours), Contestant::warmed_up(peer));
    repeat_for(Duration::from_millis(1500), || {
        ours.turn();
        peer.turn();
    });
    (ours.best_ns, peer.best_ns)
}

/// The least time of one call of `peer`, in nanoseconds, in turns with work that times itself.
pub(crate) fn least_ns_between<T>(
    turns: u32,
    mut ours: impl FnMut() -> anyhow::Result<()>,
    peer: impl FnMut() -> T,
) -> anyhow::Result<f64> {
    let mut peer = Contestant::warmed_up(peer);
    for _ in 0..turns {
        ours()?;
        repeat_for(LONG_TURN, || peer.turn());
    }
    Ok(peer.best_ns)
}

fn seconds_on(clock: ClockId) -> f64 {
    let now = clock_gettime(clock);
    now.tv_sec as f64 + now.tv_nsec as f64 / 1e9
}

/// The CPU time of all threads so far, the kernel's included.
pub(crate) fn process_seconds() -> f64 {
    seconds_on(ClockId::ProcessCPUTime)
}

/// The result, and the CPU time that this thread spent on it.
pub(crate) fn cpu_seconds<T>(work: impl FnOnce() -> T) -> (T, f64) {
    let start = seconds_on(ClockId::ThreadCPUTime);
    (work(), seconds_on(ClockId::ThreadCPUTime) - start)
}

/// Keeps rayon's work on the thread that runs `work`, where [`cpu_seconds`] sees it.
pub(crate) fn on_one_core<T: Send>(
    work: impl FnOnce() -> anyhow::Result<T> + Send,
) -> anyhow::Result<T> {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(1).build()?;
    // A worker of another pool would take up more jobs while it waited in `install` itself.
    let result = thread::scope(|scope| scope.spawn(|| pool.install(work)).join());
    result.unwrap_or_else(|panic| resume_unwind(panic))
}

/// The mean CPU time of one call of each, in nanoseconds. This is for work that retries at random,
/// whose least time would only be its luckiest.
pub(crate) fn mean_ns_in_turns<const N: usize>(
    turns: u32,
    mut works: [&mut dyn FnMut() -> anyhow::Result<()>; N],
) -> anyhow::Result<[f64; N]> {
    let mut totals = [(0.0, 0); N];
    for _ in 0..turns {
        for (work, (seconds, calls)) in works.iter_mut().zip(&mut totals) {
            let (start, first) = (Instant::now(), *calls);
            let (result, spent) = cpu_seconds(|| {
                while *calls == first || start.elapsed() < LONG_TURN {
                    work()?;
                    *calls += 1;
                }
                anyhow::Ok(())
            });
            result?;
            *seconds += spent;
        }
    }
    Ok(totals.map(|(seconds, calls)| seconds * 1e9 / f64::from(calls)))
}
