//! δ against the number of changed ballots, as inline SVG.
//!
//! δ falls by much the same factor with each change. On a linear axis a small election's would lie
//! on the floor from its first ballot on, so the axis is logarithmic.

use indicatif::HumanCount;
use maud::{Markup, html};
use tripwire_mixnet::sizing;

use crate::mix::figures::{AtMost, Counted, LEAST_CHANCE, Risk};

// The drawing is about as wide as a phone, so that its text is still legible on one.
const WIDTH: f64 = 340.0;
const HEIGHT: f64 = 250.0;
const RIGHT: f64 = 316.0;
const TOP: f64 = 32.0;
const BOTTOM: f64 = 206.0;
const CHARACTER_WIDTH: f64 = 8.5;

/// The curve runs on until δ is this fraction of the risk.
const TAIL: f64 = 0.01;
const MOST_TICKS: u64 = 4;
const MOST_SAMPLES: u64 = 120;
/// Up to this many values each get a dot.
const MOST_DOTS: usize = 25;

/// There is at least one ballot. `risk` is the chance that the election allows.
pub(super) fn plot(ballots: u64, tripwires: u64, risk: f64) -> Markup {
    let delta = |changed| sizing::delta(ballots, tripwires, changed).max(LEAST_CHANCE);
    let changes = |chance| sizing::changes(ballots, tripwires, chance);
    // A few points are drawn even if the first is in the tail, but none below the least chance.
    let most = changes(LEAST_CHANCE).map_or(ballots, |below| (below - 1).max(1));
    let marked = changes(risk);
    let last = changes(risk * TAIL).unwrap_or(ballots).max(MOST_TICKS).min(most);
    let last = last.max(marked.unwrap_or(1));
    let tick = round_step(last);
    let end = last.next_multiple_of(tick);
    let decades = (-delta(last).log10() - 1e-9).ceil().max(1.0);
    // The axis ends on a grid line, and never below the least chance.
    let stride = match decades as i32 {
        ..=6 => 1.0,
        7 | 8 => 2.0,
        _ => 3.0,
    };
    let decades = (decades / stride).ceil() * stride;

    let levels = match decades as i32 {
        1 => vec![1.0, 0.5, 0.2, 0.1],
        decades => {
            let powers = (0..=decades).step_by(stride as usize);
            powers.map(|power| 0.1_f64.powi(power)).collect()
        }
    };
    let longest = levels.iter().map(|&level| AtMost(level).to_string().len()).max().unwrap_or(0);
    let left = 10.0 + CHARACTER_WIDTH * longest as f64;
    let to_tenths = |position: f64| (10.0 * position).round() / 10.0;
    let x = |changed: u64| to_tenths(left + (RIGHT - left) * changed as f64 / end as f64);
    let y = |chance: f64| to_tenths(TOP - (BOTTOM - TOP) * chance.log10() / decades);

    let mut samples: Vec<_> = (0..=MOST_SAMPLES).map(|it| last * it / MOST_SAMPLES).collect();
    samples.dedup();
    let points: Vec<_> = samples.iter().map(|&at| (x(at), y(delta(at)))).collect();
    html! { svg viewBox={ "0 0 " (WIDTH) " " (HEIGHT) } role="img" aria-label={
        "The chance of passing falls as more ballots are changed, to at most "
        (AtMost(delta(last))) " for " (Counted(last, "ballot")) "."
    } {
        text.title x="0" y="14" { "δ: chance of passing, at most" }
        @for &level in &levels {
            path.grid d=(format!("M{left} {}H{RIGHT}", y(level))) {}
            text.y x=(left - 7.0) y=(y(level)) dy="4" { (AtMost(level)) }
        }
        @for changed in (0..=end).step_by(tick as usize) {
            path.grid d=(format!("M{} {BOTTOM}v5", x(changed))) {}
            text.x x=(x(changed)) y=(BOTTOM) dy="20" { (HumanCount(changed)) }
        }
        text.x.title x=(left.midpoint(RIGHT)) y=(HEIGHT) dy="-5" { "Ballots changed" }
        @if y(risk) <= BOTTOM {
            // The label goes on the side where the curve is further from the line.
            @let is_early = marked.is_some_and(|changed| 2 * changed <= end);
            @let (at, anchor) = if is_early { (RIGHT, "end") } else { (left + 4.0, "start") };
            path.allowed d=(format!("M{left} {}H{RIGHT}", y(risk))) {}
            text.allowed x=(at) y=(y(risk)) dy="-6" text-anchor=(anchor) { "Allowed: " (Risk(risk)) }
        }
        polyline points={ @for (x, y) in &points { (x) "," (y) " " } } {}
        @if points.len() <= MOST_DOTS {
            @for (x, y) in &points[1..] { circle cx=(x) cy=(y) r="3" {} }
        }
        @if let Some(changed) = marked { circle cx=(x(changed)) cy=(y(delta(changed))) r="5" {} }
    } }
}

/// The least of 1, 2, 5, 10, 20 and so on that covers `reach` in few enough ticks.
fn round_step(reach: u64) -> u64 {
    let least = reach.div_ceil(MOST_TICKS);
    let unit = 10_u64.pow(least.ilog10());
    [unit, 2 * unit, 5 * unit].into_iter().find(|&step| step >= least).unwrap_or(10 * unit)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_curve_crosses_most_of_the_drawing_at_any_size() {
        for (ballots, tripwires, risk) in [
            (1, 100, 0.01),
            (4, 110, 0.01),
            (4, 25_733, 0.01),
            (6, 1, 0.01),
            (300, 451, 0.01),
            (300, 451, 1e-6),
            (44_000, 2072, 0.01),
            (44_000, 25_733, 0.01),
            (44_000, 100, 0.5),
        ] {
            let svg = plot(ballots, tripwires, risk).0;
            let points = svg.split("points=\"").nth(1).unwrap().split('"').next().unwrap();
            let heights = points.split_whitespace().map(|point| point.split_once(',').unwrap().1);
            let heights = Vec::from_iter(heights.map(|y| y.parse::<f64>().unwrap()));
            let fall = |index: usize| (heights[index] - TOP) / (BOTTOM - TOP);
            let last = heights.len() - 1;
            assert!(heights.is_sorted_by(|earlier, later| earlier < later), "{points}");
            assert!((0.6..=1.0).contains(&fall(last)), "{points}");
            assert!(last == 1 || (0.2..0.6).contains(&fall(last / 2)), "{points}");
        }
    }
}
