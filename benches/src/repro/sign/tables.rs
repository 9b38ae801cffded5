//! The thesis's tables and figures, with ours beside them.

use std::collections::{BTreeSet, HashMap};

use gks23::{Budget, PartyId, RingSize, Setup, Step};

use super::counts::{self, Counts, Operations};
use super::thesis::{self, HARDWARE};
use super::trial::{Run, Setting, Trial, mean};
use super::{SETS, USUAL, by_parties, by_threshold, usual, year};
use crate::repro::units::{against, size, time};
use crate::repro::{Plot, Report};

const METHOD: &str = "Ours are CPU time on one core, for all parties together as in the thesis, \
    with encoding, hashing and every proof.";
const ONE_KEY: &str = "But for 3 of 5, each of our sizes has one key, and proofs retry at random.";
const COUNTS: &str = "Counts are of operations on two ring elements, by all parties. Ours are \
    **computed by formula, not measured**, with one attempt at each proof, and in brackets are those \
    outside the proofs.";

/// The two things that are timed, in the order of the thesis's arrays.
pub(super) const JOBS: [&str; 2] = ["Key generation", "Signing"];

pub(super) struct Tables<'a> {
    pub(super) trials: HashMap<Setting, Trial>,
    pub(super) report: &'a Report,
}

fn seconds(runs: &[Run]) -> f64 {
    mean(runs, |run| run.seconds)
}

/// The products and the sums of all who take part in one of the [`JOBS`].
fn operations((parameters, _): Setting, job: usize, part: fn(Counts) -> Operations) -> Operations {
    let workers = [parameters.parties(), parameters.threshold()][job];
    part(counts::of_one_party(parameters)[job]).map(|count| count * u64::from(workers))
}

/// The same, each with the count outside the proofs in brackets.
fn counted(setting: Setting, job: usize) -> [String; 2] {
    let total = operations(setting, job, |counts| counts.total);
    let outside = operations(setting, job, |counts| counts.outside_proofs);
    [0, 1].map(|kind| format!("{} ({})", total[kind], outside[kind]))
}

/// What the first party sends in the steps that `keep` accepts. A broadcast counts once.
pub(super) fn sent(run: &Run, keep: impl Fn(Step) -> bool) -> u64 {
    let first = PartyId::from_number(1).expect("not zero");
    let own = run.report.bytes.iter().filter(|&(&(party, step), _)| party == first && keep(step));
    own.map(|(_, &bytes)| bytes as u64).sum()
}

impl Tables<'_> {
    /// The runs of each of the [`JOBS`].
    pub(super) fn runs(&self, setting: Setting) -> [&[Run]; 2] {
        let trial = &self.trials[&setting];
        [&trial.keygens, &trial.signings]
    }

    pub(super) fn spread(&self) {
        let row =
            |job: &str, source: String, runs: usize, [least, mean, most, variance]: [f64; 4]| {
                let (runs, variance) = (runs.to_string(), format!("{variance:.2e}"));
                vec![job.to_owned(), source, runs, time(least), time(mean), time(most), variance]
            };
        let mut rows = Vec::new();
        for (job, theirs) in [thesis::KEYGEN_SPREAD, thesis::SIGN_SPREAD].into_iter().enumerate() {
            rows.push(row(JOBS[job], "thesis".to_owned(), 100, theirs));
            for &setup in Setup::ALL {
                let runs = self.runs(year(USUAL, setup))[job];
                let (times, average) = (runs.iter().map(|run| run.seconds), seconds(runs));
                let squares: f64 = times.clone().map(|time| (time - average).powi(2)).sum();
                let least = times.clone().fold(f64::INFINITY, f64::min);
                let spread =
                    [least, average, times.fold(0.0, f64::max), squares / (runs.len() - 1) as f64];
                rows.push(row(JOBS[job], format!("ours, {setup}"), runs.len(), spread));
            }
        }
        self.report.table(
            "The spread of times at 3 of 5, 365 signatures (table 4.4)",
            &["", "Source", "Runs", "Least", "Mean", "Greatest", "Variance, s²"],
            &rows,
            &format!("{HARDWARE} {METHOD} They vary because our proofs retry at random."),
        );
    }

    pub(super) fn grid(&self) {
        for (job, number) in ["4.5", "4.6"].into_iter().enumerate() {
            let mut rows = Vec::new();
            for ((threshold, parties), published) in thesis::GRID {
                for &setup in Setup::ALL {
                    let setting = year((threshold, parties), setup);
                    let (runs, [products, sums]) = (self.runs(setting)[job], counted(setting, job));
                    rows.push(vec![
                        format!("{threshold} of {parties}"),
                        setup.to_string(),
                        time(published[job].seconds),
                        time(seconds(runs)),
                        published[job].products.to_string(),
                        products,
                        published[job].sums.to_string(),
                        sums,
                    ]);
                }
            }
            let head = [
                "Size",
                "Set-up",
                "Thesis: time",
                "Ours",
                "Thesis: products",
                "Ours, computed",
                "Thesis: sums",
                "Ours, computed",
            ];
            self.report.table(
                &format!("{} by size, 365 signatures (table {number})", JOBS[job]),
                &head,
                &rows,
                &format!(
                    "{HARDWARE} {METHOD} {ONE_KEY} {COUNTS} The thesis gives one figure for both set-ups, and at 3 of 5 \
                     over twice that of its table 4.4."
                ),
            );
        }
    }

    pub(super) fn growth(&self) -> anyhow::Result<()> {
        let sizes = Vec::from_iter(by_parties());
        let published = ("key generation, thesis".to_owned(), thesis::KEYGEN_BY_PARTIES.into());
        let figure = ("sign-parties", "Growth with n at t = 3 (figure 4.1)", "parties");
        self.curves(figure, &sizes, |(_, parties)| parties, Some(published))?;
        let sizes = Vec::from_iter(by_threshold());
        let figure = ("sign-threshold", "Growth with t at n = 7 (figure 4.2)", "threshold");
        self.curves(figure, &sizes, |(threshold, _)| threshold, None)
    }

    fn curves(
        &self,
        (name, title, x_label): (&str, &str, &str),
        sizes: &[(u16, u16)],
        x: fn((u16, u16)) -> u16,
        published: Option<(String, Vec<(f64, f64)>)>,
    ) -> anyhow::Result<()> {
        let (mut rows, mut times, mut products) = (vec![], Vec::from_iter(published), vec![]);
        for &setup in Setup::ALL {
            for &(threshold, parties) in sizes {
                let mut row = vec![format!("{threshold} of {parties}"), setup.to_string()];
                let setting = year((threshold, parties), setup);
                for (job, workers) in [parties, threshold].into_iter().enumerate() {
                    let seconds = seconds(self.runs(setting)[job]);
                    row.extend([time(seconds), time(seconds / f64::from(workers))]);
                    row.extend(counted(setting, job));
                }
                rows.push(row);
            }
            for (job, label) in JOBS.into_iter().enumerate() {
                let curve = |y: &dyn Fn(Setting) -> f64| {
                    let at = |&size| (x(size).into(), y(year(size, setup)));
                    (format!("{}, {setup}", label.to_lowercase()), sizes.iter().map(at).collect())
                };
                times.push(curve(&|setting| seconds(self.runs(setting)[job])));
                products.push(curve(&|setting| operations(setting, job, |of| of.total)[0] as f64));
            }
        }
        let each = ["Per party", "Products, computed", "Sums, computed"];
        self.report.table(
            title,
            &[&["Size", "Set-up", JOBS[0]][..], &each, &[JOBS[1]], &each].concat(),
            &rows,
            &format!(
                "{HARDWARE} {METHOD} {ONE_KEY} {COUNTS} \
                 The thesis only plots these, but gives 300.5 s for a \
                 key at 3 of 9. Its time grows with the number of subsets, all of which it checks."
            ),
        );
        let y_label = "seconds, all parties";
        self.report.plot(name, Plot { title, x_label, y_label, series: times })?;
        let (name, y_label) = (format!("{name}-products"), "computed ring products, all parties");
        self.report.plot(&name, Plot { title, x_label, y_label, series: products })
    }

    pub(super) fn steps(&self) {
        for &setup in Setup::ALL {
            let mut rows = Vec::new();
            for (job, runs) in self.runs(year(USUAL, setup)).into_iter().enumerate() {
                let row = |name: &str, keep: &dyn Fn(Step) -> bool| {
                    let workers = f64::from([USUAL.1, USUAL.0][job]);
                    let [making, checking] =
                        [0, 1].map(|part| mean(runs, |run| run.seconds_in(keep)[part]) / workers);
                    let cell = |seconds| if seconds == 0.0 { String::new() } else { time(seconds) };
                    let exchanges = runs[0].report.exchanges.iter().filter(|&&step| keep(step));
                    vec![
                        name.to_owned(),
                        cell(making),
                        cell(checking),
                        cell(making + checking),
                        sent(&runs[0], keep).to_string(),
                        exchanges.count().to_string(),
                    ]
                };
                let report = &runs[0].report;
                let steps = report.making.keys().chain(report.bytes.keys()).map(|&(_, step)| step);
                for step in BTreeSet::from_iter(steps) {
                    rows.push(row(step.name(), &|other| other == step));
                }
                rows.push(row(&format!("**{}**", JOBS[job]), &|_| true));

                let mut theirs = vec![format!("{}, thesis", JOBS[job])];
                theirs.resize(3, String::new());
                let all_parties = [thesis::KEYGEN_SPREAD, thesis::SIGN_SPREAD][job][1];
                theirs.push(time(all_parties / f64::from([USUAL.1, USUAL.0][job])));
                let (bytes, exchanges) = thesis::traffic(USUAL.1, setup)[job];
                theirs.extend([bytes.to_string(), exchanges.to_string()]);
                rows.push(theirs);
            }
            self.report.table(
                &format!("One party's steps at 3 of 5, 365 signatures, {setup} (tables 4.1 and 4.2)"),
                &["Step", "Making, with proofs", "Checking the others'", "Time", "Bytes sent", "Exchanges"],
                &rows,
                &format!(
                    "A broadcast counts once, and the private openings travel with the dealing. \
                     **We send far more than the thesis**, mostly as proofs of shortness. Our \
                     steps are timed by the wall clock, and scaled to the run's CPU time. {HARDWARE} {}",
                    thesis::STEPS
                ),
            );
        }
    }

    pub(super) fn sets(&self) {
        let published = thesis::SIZES.map(|(source, key, signature)| {
            let mut row = vec![source.to_owned(), size(key), size(signature)];
            row.resize(8, String::new());
            row
        });
        let ours = SETS.map(|set @ (budget, ring)| {
            let trial = &self.trials[&usual(set)];
            let length = trial.longest_signature as f64;
            let print = |bytes: f64| size(bytes as u64);
            vec![
                format!("Ours, budget {budget}, {ring} ring"),
                size(trial.public_key_len as u64),
                match budget {
                    Budget::Year if ring == RingSize::Small => against(length, 7e3, print),
                    Budget::Max => against(length, 27e3, print),
                    _ => print(length),
                },
                time(seconds(&trial.keygens) / f64::from(USUAL.1)),
                size(sent(&trial.keygens[0], |_| true)),
                time(seconds(&trial.signings) / f64::from(USUAL.0)),
                size(sent(&trial.signings[0], |_| true)),
                time(trial.verify_seconds),
            ]
        });
        self.report.table(
            "Budgets and rings at 3 of 5, for one party (table 4.3)",
            &["", "Public key", "Signature", JOBS[0], "Sent", JOBS[1], "Sent", "Verifying"],
            &[&published[..], &ours].concat(),
            "Our signatures are the longest that were made, and verifying is the least time, with \
             decoding. In the thesis a key for one signature comes a second sooner than one for \
             365, and twice the ring's degree takes twice the time.",
        );
    }
}
