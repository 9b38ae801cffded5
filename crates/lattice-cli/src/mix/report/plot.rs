//! δ against the number of changed ballots, as inline SVG on linear axes.

use indicatif::HumanCount;
use maud::{Markup, html};
use tripwire_mixnet::sizing;

use crate::mix::figures::{AtMost, Counted};

// The drawing is about as wide as a phone, so that its text is still legible on one.
const WIDTH: f64 = 400.0;
const HEIGHT: f64 = 260.0;
const LEFT: f64 = 48.0;
const RIGHT: f64 = 368.0;
const TOP: f64 = 32.0;
const BOTTOM: f64 = 214.0;
const LABEL_WIDTH: f64 = 190.0;

/// The axis runs on until δ is this small.
const TAIL: f64 = 0.002;
const MOST_TICKS: u64 = 5;
const MOST_SAMPLES: u64 = 120;
/// Up to this many values each get a dot.
const MOST_DOTS: usize = 25;

/// There is at least one ballot. `marked` is a number of changes to point out.
pub(super) fn plot(ballots: u64, tripwires: u64, marked: Option<u64>) -> Markup {
    let delta = |changed| sizing::delta(ballots, tripwires, changed);
    let reach = sizing::changes(ballots, tripwires, TAIL).unwrap_or(ballots).max(MOST_TICKS);
    let tick = round_step(reach);
    let end = reach.next_multiple_of(tick);
    let to_tenths = |position: f64| (10.0 * position).round() / 10.0;
    let x = |changed: u64| to_tenths(LEFT + (RIGHT - LEFT) * changed as f64 / end as f64);
    let y = |chance: f64| to_tenths(BOTTOM - (BOTTOM - TOP) * chance);

    let last = end.min(ballots);
    let mut samples: Vec<_> =
        (0..=MOST_SAMPLES).map(|sample| 1 + (last - 1) * sample / MOST_SAMPLES).collect();
    samples.dedup();
    let points: Vec<_> = samples.iter().map(|&at| (x(at), y(delta(at)))).collect();
    html! { svg viewBox={ "0 0 " (WIDTH) " " (HEIGHT) } role="img" aria-label={
        "The chance of passing is at most " (AtMost(delta(1))) " for 1 changed ballot, and at most "
        (AtMost(delta(last))) " for " (HumanCount(last)) "."
    } {
        text.title x="0" y="14" { "δ: chance of passing, at most" }
        @for percent in (0..=100_u8).step_by(25) {
            @let y = y(f64::from(percent) / 100.0);
            path.grid d=(format!("M{LEFT} {y}H{RIGHT}")) {}
            text.y x=(LEFT - 7.0) y=(y) dy="4" { (percent) "%" }
        }
        @for changed in (0..=end).step_by(tick as usize) {
            path.grid d=(format!("M{} {BOTTOM}v5", x(changed))) {}
            text.x x=(x(changed)) y=(BOTTOM) dy="20" { (HumanCount(changed)) }
        }
        text.x.title x=(LEFT.midpoint(RIGHT)) y=(HEIGHT) dy="-5" { "Ballots changed" }
        polyline points={ @for (x, y) in &points { (x) "," (y) " " } } {}
        @if points.len() <= MOST_DOTS { @for (x, y) in &points { circle cx=(x) cy=(y) r="3" {} } }
        @if let Some(changed) = marked {
            @let (x, y) = (x(changed), y(delta(changed)));
            // The label goes on the side away from the curve, unless it would cross the edge.
            @let anchor = if x > WIDTH - LABEL_WIDTH { "end" } else { "start" };
            path.pointer d=(format!("M{x} {y}v-54")) {}
            circle cx=(x) cy=(y) r="4.5" {}
            text.title x=(x) y=(y) dy="-60" text-anchor=(anchor) {
                (Counted(changed, "ballot")) ": " (AtMost(delta(changed)))
            }
        }
    } }
}

/// The least of 1, 2, 5, 10, 20 and so on that covers `reach` in few enough ticks.
fn round_step(reach: u64) -> u64 {
    let least = reach.div_ceil(MOST_TICKS);
    let unit = 10_u64.pow(least.ilog10());
    [unit, 2 * unit, 5 * unit].into_iter().find(|&step| step >= least).unwrap_or(10 * unit)
}
