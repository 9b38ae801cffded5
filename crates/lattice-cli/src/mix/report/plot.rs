//! δ against the number of changed ballots, as inline SVG on linear axes.

use std::fmt::{self, Display, Formatter};

use indicatif::HumanCount;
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

pub(super) struct Plot {
    /// At least one.
    pub(super) ballots: u64,
    pub(super) tripwires: u64,
    /// A number of changes to point out.
    pub(super) marked: Option<u64>,
}

impl Display for Plot {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Self { ballots, tripwires, marked } = *self;
        let delta = |changed| sizing::delta(ballots, tripwires, changed);
        let reach = sizing::changes(ballots, tripwires, TAIL).unwrap_or(ballots).max(MOST_TICKS);
        let tick = round_step(reach);
        let end = reach.next_multiple_of(tick);
        let x = |changed: u64| LEFT + (RIGHT - LEFT) * changed as f64 / end as f64;
        let y = |chance: f64| BOTTOM - (BOTTOM - TOP) * chance;

        let last = end.min(ballots);
        writeln!(
            f,
            "<svg viewBox='0 0 {WIDTH} {HEIGHT}' role='img' aria-label='The chance of passing is \
             at most {} for 1 changed ballot, and at most {} for {}.'>\n\
             <text x='0' y='14' class='title'>δ: chance of passing, at most</text>",
            AtMost(delta(1)),
            AtMost(delta(last)),
            HumanCount(last),
        )?;
        for percent in (0..=100).step_by(25) {
            let y = y(f64::from(percent) / 100.0);
            writeln!(
                f,
                "<path class='grid' d='M{LEFT} {y}H{RIGHT}'/>\
                 <text class='y' x='{}' y='{y}' dy='4'>{percent}%</text>",
                LEFT - 7.0
            )?;
        }
        for changed in (0..=end).step_by(tick as usize) {
            let (x, label) = (x(changed), HumanCount(changed));
            writeln!(
                f,
                "<path class='grid' d='M{x:.1} {BOTTOM}v5'/>\
                 <text class='x' x='{x:.1}' y='{BOTTOM}' dy='20'>{label}</text>"
            )?;
        }
        let middle = LEFT.midpoint(RIGHT);
        writeln!(
            f,
            "<text class='x title' x='{middle}' y='{HEIGHT}' dy='-5'>Ballots changed</text>"
        )?;

        let mut samples: Vec<_> =
            (0..=MOST_SAMPLES).map(|sample| 1 + (last - 1) * sample / MOST_SAMPLES).collect();
        samples.dedup();
        let points: Vec<_> = samples.iter().map(|&at| (x(at), y(delta(at)))).collect();
        write!(f, "<polyline points='")?;
        points.iter().try_for_each(|(x, y)| write!(f, "{x:.1},{y:.1} "))?;
        writeln!(f, "'/>")?;
        if points.len() <= MOST_DOTS {
            points
                .iter()
                .try_for_each(|(x, y)| writeln!(f, "<circle cx='{x:.1}' cy='{y:.1}' r='3'/>"))?;
        }
        if let Some(changed) = marked {
            let (x, y) = (x(changed), y(delta(changed)));
            // The label goes on the side away from the curve, unless it would cross the edge.
            let anchor = if x > WIDTH - LABEL_WIDTH { "end" } else { "start" };
            writeln!(
                f,
                "<path class='pointer' d='M{x:.1} {y:.1}v-54'/>\
                 <circle cx='{x:.1}' cy='{y:.1}' r='4.5'/>\
                 <text class='title' x='{x:.1}' y='{y:.1}' dy='-60' text-anchor='{anchor}'>{}: {}</text>",
                Counted(changed, "ballot"),
                AtMost(delta(changed)),
            )?;
        }
        write!(f, "</svg>")
    }
}

/// The least of 1, 2, 5, 10, 20 and so on that covers `reach` in few enough ticks.
fn round_step(reach: u64) -> u64 {
    let least = reach.div_ceil(MOST_TICKS);
    let unit = 10_u64.pow(least.ilog10());
    [unit, 2 * unit, 5 * unit].into_iter().find(|&step| step >= least).unwrap_or(10 * unit)
}
