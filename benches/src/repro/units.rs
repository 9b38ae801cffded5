//! Figures as the tables print them.

pub(super) fn basis(measured: u32, wanted: u32, unit: &str) -> String {
    if measured == wanted {
        "measured".to_owned()
    } else {
        format!("extrapolated from {measured} {unit}")
    }
}

pub(super) fn time(seconds: f64) -> String {
    in_units(seconds * 1e6, &["µs", "ms", "s"])
}

pub(super) fn size(bytes: u64) -> String {
    in_units(bytes as f64 / 1e3, &["kB", "MB", "GB"])
}

/// Three digits, in units that grow by a factor of 1,000.
fn in_units(value: f64, units: &[&str]) -> String {
    match units {
        [_, larger @ ..] if value >= 1e3 && !larger.is_empty() => in_units(value / 1e3, larger),
        _ => {
            let decimals = usize::from(value < 100.0) + usize::from(value < 10.0);
            format!("{value:.decimals$} {}", units[0])
        }
    }
}

/// A figure beside the most that it should be.
pub(super) fn against(value: f64, target: f64, print: impl Fn(f64) -> String) -> String {
    let verdict = if value <= target { "meets" } else { "MISSES" };
    format!("{} ({verdict} {})", print(value), print(target))
}
