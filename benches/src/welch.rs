//! Welch's test of whether a call takes as long on a fixed secret as on random ones.

use std::hint::black_box;
use std::time::Instant;

use lattice_core::rand_core::Rng;
use lattice_core::system_rng;

/// The customary bound on `|t|`.
pub const THRESHOLD: f64 = 4.5;
/// Interruptions only add time, so slower calls are dropped before testing, at each of these shares.
const KEPT_SHARES: [f64; 3] = [0.25, 0.5, 0.9];

/// Nanoseconds, without the time to drop the result.
pub fn time<T>(work: impl FnOnce() -> T) -> f64 {
    let start = Instant::now();
    let _result = black_box(work());
    start.elapsed().as_nanos() as f64
}

/// `measure` times one call, with the fixed secret or with a random one.
pub fn largest_t(samples: usize, mut measure: impl FnMut(bool) -> f64) -> f64 {
    let classes = (0..samples).map(|_| system_rng().next_u32() & 1 == 1);
    let mut timings: Vec<_> = classes.map(|is_fixed| (is_fixed, measure(is_fixed))).collect();
    timings.sort_by(|a, b| a.1.total_cmp(&b.1));
    let kept = KEPT_SHARES.map(|share| &timings[..(samples as f64 * share) as usize]);
    kept.map(welch).into_iter().fold(0.0, f64::max)
}

/// `|t|`, which is infinite if one class has all but vanished from the timings.
fn welch(timings: &[(bool, f64)]) -> f64 {
    let [(fixed_mean, fixed_error), (random_mean, random_error)] = [true, false].map(|class| {
        let times = || timings.iter().filter(|timing| timing.0 == class).map(|timing| timing.1);
        let count = times().count() as f64;
        let mean = times().sum::<f64>() / count;
        let variance = times().map(|time| (time - mean).powi(2)).sum::<f64>() / (count - 1.0);
        (mean, variance / count)
    });
    // A coarse clock can make all timings equal, and then there is no variance to divide by.
    if fixed_mean == random_mean {
        return 0.0;
    }
    let t = (fixed_mean - random_mean).abs() / (fixed_error + random_error).sqrt();
    if t.is_nan() { f64::INFINITY } else { t }
}
