//! Keys and signatures made under one setting, and what they cost.

use std::collections::HashMap;
use std::time::Instant;

use gks23::local::Report;
use gks23::{Message, Parameters, Setup, Step};
use rayon::prelude::*;

use crate::sign::Signers;
use crate::timing::{cpu_seconds, on_one_core};

pub(super) type Setting = (Parameters, Setup);

/// The signatures made with each key, if its budget allows so many.
const SIGNATURES: u64 = 4;
const VERIFICATIONS: u32 = 20;

/// One key generation or signing, by all who take part.
pub(super) struct Run {
    /// CPU time.
    pub(super) seconds: f64,
    /// That over the time by the wall clock, which is what the report's steps are timed by.
    running: f64,
    pub(super) report: Report,
}

impl Run {
    fn of<T>(work: impl FnOnce(&mut Report) -> anyhow::Result<T>) -> anyhow::Result<(T, Self)> {
        let (mut report, start) = (Report::default(), Instant::now());
        let (result, seconds) = cpu_seconds(|| work(&mut report));
        Ok((result?, Self { seconds, running: seconds / start.elapsed().as_secs_f64(), report }))
    }

    /// All parties' CPU time in the steps that `keep` accepts: to make messages, and to check them.
    pub(super) fn seconds_in(&self, keep: impl Fn(Step) -> bool) -> [f64; 2] {
        [&self.report.making, &self.report.checking].map(|times| {
            let kept = times.iter().filter(|((_, step), _)| keep(*step));
            kept.map(|(_, time)| time.as_secs_f64() * self.running).sum()
        })
    }
}

pub(super) fn mean(runs: &[Run], value: impl Fn(&Run) -> f64) -> f64 {
    runs.iter().map(value).sum::<f64>() / runs.len() as f64
}

/// All runs under one setting.
pub(super) struct Trial {
    pub(super) keygens: Vec<Run>,
    pub(super) signings: Vec<Run>,
    /// The least time.
    pub(super) verify_seconds: f64,
    pub(super) longest_signature: usize,
    pub(super) public_key_len: usize,
}

impl Trial {
    fn of_one_key((parameters, setup): Setting) -> anyhow::Result<Self> {
        let (mut signers, keygen) = Run::of(|report| Signers::generate(parameters, setup, report))?;
        let key = signers.public_key().clone();
        let (mut signings, mut longest_signature, mut verify_seconds) = (vec![], 0, f64::INFINITY);
        for _ in 0..SIGNATURES.min(parameters.budget().signatures()) {
            let (signed, signing) = Run::of(|report| signers.sign(report))?;
            for _ in 0..VERIFICATIONS {
                let (verdict, seconds) = cpu_seconds(|| signed.verify(&key));
                verdict?;
                verify_seconds = seconds.min(verify_seconds);
            }
            longest_signature = signed.signature.len().max(longest_signature);
            signings.push(signing);
        }
        let (keygens, public_key_len) = (vec![keygen], key.to_bytes().len());
        Ok(Self { keygens, signings, verify_seconds, longest_signature, public_key_len })
    }

    fn join(mut self, other: Self) -> Self {
        self.keygens.extend(other.keygens);
        self.signings.extend(other.signings);
        self.verify_seconds = self.verify_seconds.min(other.verify_seconds);
        self.longest_signature = self.longest_signature.max(other.longest_signature);
        self
    }
}

/// Makes so many keys under each setting, a key to a thread. A setting that is listed twice gets
/// the larger number.
pub(super) fn run_all(
    wanted: impl IntoIterator<Item = (Setting, u32)>,
) -> anyhow::Result<HashMap<Setting, Trial>> {
    let mut keys = HashMap::new();
    for (setting, count) in wanted {
        keys.entry(setting).and_modify(|most: &mut u32| *most = count.max(*most)).or_insert(count);
    }
    let jobs = keys.iter().flat_map(|(&setting, &count)| (0..count).map(move |_| setting));
    let jobs = Vec::from_iter(jobs);
    eprintln!("Making {} keys under {} settings.", jobs.len(), keys.len());
    let done: Vec<_> = jobs
        .into_par_iter()
        .map(|setting| Ok((setting, on_one_core(|| Trial::of_one_key(setting))?)))
        .collect::<anyhow::Result<_>>()?;

    let mut trials = HashMap::new();
    for (setting, trial) in done {
        let earlier: Option<Trial> = trials.remove(&setting);
        trials.insert(setting, earlier.into_iter().fold(trial, Trial::join));
    }
    Ok(trials)
}
