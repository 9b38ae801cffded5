//! The appendix's first experiment: one party's time and traffic, by the size of the committee.

use qelect::{Committee, Store};

use super::signer;
use crate::elect::{Held, Times};
use crate::repro::process::{self, peak_against_limit};
use crate::repro::units::{against, basis, size, time};
use crate::repro::{Plot, Report};
use crate::timing::on_one_core;

const SIZES: [u16; 7] = [32, 64, 128, 256, 512, 1024, 2048];
/// The sizes that the appendix prints, with the seconds online and the bytes of all broadcasts.
const PUBLISHED: [(u16, f64, f64); 2] = [(32, 2.429615, 67e6), (2048, 6.745102, 4295e6)];

const REPLAYS: u32 = 5;
const PREPROCESSING_LIMIT: f64 = 5e-3;
const MIXER_LIMIT: f64 = 1.2e6;

/// What the largest election shows beside its row.
const SHARED_WORK: &str = "To fit one machine, only a threshold of the parties deal and hold the \
    key. Each of them makes its whole dealing, but the shares are added up without being sent, and \
    their proofs, complaints and the confirmation are skipped. Every party makes its own ticket and \
    tries to recognise the result, every mixer that counts makes its own message (the others' are \
    skipped), and every signer its own share. The layout, the circuit, the sum of the shares, the \
    check of the claim and the audit are computed once for all. The signer that is timed then does \
    all of that again by itself, and must send the same bytes and find the same leader.";

/// One party that mixes and signs. Traffic is in bytes.
#[derive(Clone, Copy)]
struct Line {
    committee: Committee,
    /// The size that was run.
    measured: u16,
    times: Times,
    sent: f64,
    read: f64,
    /// Of all parties, with each counted once.
    broadcast: f64,
}

impl Line {
    fn measure(election: &mut Held) -> anyhow::Result<(Self, Vec<qelect::Step>)> {
        let first = on_one_core(|| election.replay())?;
        let mut times = first.times;
        for _ in 1..REPLAYS {
            times.keep_least(on_one_core(|| election.time())?);
        }
        let committee = election.committee();
        let (sent, read) = (election.traffic.sent as f64, election.traffic.received as f64);
        let mixing = election.messages.message(first.steps[0], election.signer)?;
        let unread = f64::from(committee.invited() - committee.mixers());
        let broadcast = sent + read + unread * mixing.unwrap_or_default().len() as f64;
        let line = Self { committee, measured: committee.parties(), times, sent, read, broadcast };
        Ok((line, first.steps))
    }

    /// Takes everything but a party's own message to grow with the number of mixers.
    fn extrapolated_to(self, parties: u16) -> anyhow::Result<Self> {
        let committee = Committee::new(parties)?;
        let ratio = |count: fn(&Committee) -> u16| {
            f64::from(count(&committee)) / f64::from(count(&self.committee))
        };
        let (by_mixers, Times { preprocessing, online, circuit, .. }) =
            (ratio(Committee::mixers), self.times);
        // The audit remakes each mixer's table from every ticket, so it is not linear.
        let (online, circuit, audit) = (online * by_mixers, circuit * by_mixers, f64::NAN);
        Ok(Self {
            committee,
            times: Times { preprocessing, online, circuit, audit },
            read: self.read * by_mixers,
            broadcast: self.broadcast * ratio(Committee::parties),
            ..self
        })
    }

    fn row(&self) -> Vec<String> {
        let parties = self.committee.parties();
        let published = PUBLISHED.into_iter().find(|published| published.0 == parties);
        vec![
            parties.to_string(),
            self.committee.mixers().to_string(),
            published.map_or(String::new(), |(_, seconds, _)| time(seconds)),
            time(self.times.online),
            if self.measured == parties { time(self.times.audit) } else { String::new() },
            published.map_or(String::new(), |(.., bytes)| size(bytes as u64)),
            size(self.broadcast as u64),
            size(self.read as u64),
            basis(self.measured.into(), parties.into(), "parties"),
        ]
    }
}

/// Measures the appendix's sizes below `largest`, and that one.
pub(super) fn run(largest: u16, report: &Report) -> anyhow::Result<()> {
    let scratch = process::scratch(report, signer::disk_needed(largest))?;
    let hold = |parties| {
        eprintln!("Making a key and electing among {parties} parties.");
        Held::new(parties)
    };
    let mut lines = Vec::new();
    for parties in SIZES.into_iter().filter(|&parties| parties < largest) {
        lines.push(Line::measure(&mut hold(parties)?)?.0);
    }
    let mut election = hold(largest)?;
    let (last, steps) = Line::measure(&mut election)?;
    lines.push(last);
    for parties in SIZES.into_iter().filter(|&parties| parties > largest) {
        lines.push(last.extrapolated_to(parties)?);
    }
    print_sizes(&lines, report);
    plot(&lines, report)?;

    let (from_files, peak) = signer::run(&mut election, &steps, scratch.path())?;
    let rows = [
        ("Parties that recognised the result", format!("1 of {largest}: {}", election.leader)),
        ("Preprocessing", against(last.times.preprocessing, PREPROCESSING_LIMIT, time)),
        ("Sent by a mixer and signer", against(last.sent, MIXER_LIMIT, |bytes| size(bytes as u64))),
        ("Online, with the messages in memory", time(last.times.online)),
        ("Online, with the messages in files", time(from_files.online)),
        ("Peak memory, with the messages in files", peak_against_limit(peak)),
    ];
    report.table(
        &format!("One signer among {largest} parties"),
        &["", "Ours"],
        &rows.map(|(name, figure)| vec![name.to_owned(), figure]),
        &format!(
            "With files the signer is a process of its own, on one thread, and its peak includes \
             the audit. The appendix prints 20.4 s of preprocessing at 32 parties and 191.5 s at \
             2048. Its program never resets that counter, so the six larger sizes take it a mean \
             of 28.5 s.\n\n{SHARED_WORK}"
        ),
    );
    Ok(())
}

fn print_sizes(lines: &[Line], report: &Report) {
    report.table(
        "One party's election, by the size of the committee (experiment E1)",
        &[
            "Parties",
            "Mixers",
            "Appendix: online",
            "Ours",
            "Our audit",
            "Appendix: all broadcasts",
            "Ours",
            "Read by a signer",
            "Basis",
        ],
        &Vec::from_iter(lines.iter().map(Line::row)),
        &format!(
            "The appendix names an AWS c6i.2xlarge with 8 vCPUs, and no number of threads. It prints \
             two sizes, and claims under 10 s at 2048. Its program has \
             a single key, and no threshold decryption or claim. Ours is the least CPU time of \
             {REPLAYS} runs on one core, for a party that mixes and signs at the default threshold: \
             from the layout to the verified claim, with nothing amortised, and without signatures \
             or a network. All parties broadcast, but a signer reads only the mixers that count. \
             The others' messages are not made, and are added at the same length."
        ),
    );
}

fn plot(lines: &[Line], report: &Report) -> anyhow::Result<()> {
    let series = |ours: fn(&Line) -> f64, theirs: fn((u16, f64, f64)) -> f64| {
        let point = |line: &Line| (f64::from(line.committee.parties()), ours(line));
        let measured =
            lines.iter().filter(|line| line.measured == line.committee.parties()).count();
        let published = PUBLISHED.map(|published| (published.0.into(), theirs(published)));
        let mut series = vec![
            ("appendix".to_owned(), published.into()),
            ("ours".to_owned(), lines[..measured].iter().map(point).collect()),
        ];
        if measured < lines.len() {
            let beyond = lines[measured - 1..].iter().map(point);
            series.push(("ours, extrapolated".to_owned(), beyond.collect()));
        }
        series
    };
    let (title, x_label) = ("Online time of one party", "parties");
    let seconds = series(|line| line.times.online, |published| published.1);
    report.plot("elect-time", Plot { title, x_label, y_label: "seconds", series: seconds })?;
    let series = series(|line| line.broadcast / 1e6, |published| published.2 / 1e6);
    report.plot("elect-traffic", Plot { title: "All broadcasts", x_label, y_label: "MB", series })
}
