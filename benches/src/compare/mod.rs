//! Our operations against a peer's, timed in turns in one process.

mod core;
mod elect;
mod mix;
mod net;
mod proof;
mod sign;
mod swoosh;
mod union;

use std::fmt;

use lattice_core::Backend;
use serde::Serialize;

use crate::timing::allowance;

/// The peer of a row that measures how well we keep to a chosen figure.
const SETTING: &str = "setting";

/// A set of comparisons.
#[derive(Clone, Copy, Debug, clap::ValueEnum)]
pub enum Group {
    /// The NTT against `tfhe-ntt`
    Core,
    /// The proof system against `jali`, and its growth against `N log N`
    Proof,
    /// Swoosh against one X25519 exchange
    Swoosh,
    /// The `lwe1024` KEM against ML-KEM and FrodoKEM
    Mix,
    /// One link against `tokio-rustls`, and shaped links against their settings
    Net,
    /// GKS23 against one ML-DSA-65 signature, and against FROST
    Sign,
    /// One mixer's message in Qelect against one transform of `tfhe-ntt`
    Elect,
    /// The union's `sk` against `sk-paper`, and a million silent OTs against as many AES blocks
    Union,
}

impl Group {
    /// The settings, and the work that each side does.
    pub fn method(self) -> &'static str {
        match self {
            Self::Core => core::METHOD,
            Self::Proof => proof::METHOD,
            Self::Swoosh => swoosh::METHOD,
            Self::Mix => mix::METHOD,
            Self::Net => net::METHOD,
            Self::Sign => sign::METHOD,
            Self::Elect => elect::METHOD,
            Self::Union => union::METHOD,
        }
    }

    /// Measures each case and hands over its row.
    pub fn run(self, report: &mut dyn FnMut(Row)) -> anyhow::Result<()> {
        match self {
            Self::Core => core::run(report),
            Self::Proof => return proof::run(report),
            Self::Swoosh => swoosh::run(report),
            Self::Mix => mix::run(report),
            Self::Net => return net::run(report),
            Self::Sign => return sign::run(report),
            Self::Elect => return elect::run(report),
            Self::Union => return union::run(report),
        }
        Ok(())
    }
}

/// One measured case.
#[derive(Debug, Serialize)]
pub struct Row {
    case: String,
    backend: &'static str,
    ours_ns: f64,
    peer: &'static str,
    peer_ns: f64,
    /// The most that `ours_ns / peer_ns` should be on this back end.
    #[serde(skip_serializing_if = "Option::is_none")]
    target_ratio: Option<f64>,
    /// The least that it should be, where the peer is a setting to be matched.
    #[serde(skip_serializing_if = "Option::is_none")]
    least_ratio: Option<f64>,
    #[serde(flatten)]
    rate: Option<Rate>,
    #[serde(flatten)]
    sizes: Option<Sizes>,
}

/// What each side produces.
#[derive(Debug, Serialize)]
struct Sizes {
    ours_bytes: usize,
    peer_bytes: usize,
}

/// Our operations in a second, and the least that they should be on this back end.
#[derive(Debug, Serialize)]
struct Rate {
    per_second: f64,
    target_per_second: f64,
}

impl Row {
    fn new(case: impl Into<String>, peer: &'static str, (ours_ns, peer_ns): (f64, f64)) -> Self {
        let tenths = |time: f64| (time * 10.0).round() / 10.0;
        Self {
            case: case.into(),
            backend: Backend::active().name(),
            ours_ns: tenths(ours_ns),
            peer,
            peer_ns: tenths(peer_ns),
            target_ratio: None,
            least_ratio: None,
            rate: None,
            sizes: None,
        }
    }

    /// The name of the case.
    pub fn case(&self) -> &str {
        &self.case
    }

    /// Whether it meets its target, if it has one on this back end.
    pub fn meets_target(&self) -> Option<bool> {
        let ratio = self.ours_ns / self.peer_ns;
        let by_ratio =
            self.target_ratio.map(|most| (self.least_ratio.unwrap_or(0.0)..=most).contains(&ratio));
        by_ratio.or(self.rate.as_ref().map(|rate| rate.per_second >= rate.target_per_second))
    }

    /// Sets the most that our time may be, as a multiple of the peer's.
    fn target(self, avx512: f64, avx2: f64) -> Self {
        let target_ratio = match self.backend {
            "avx512" => Some(avx512),
            "avx2" => Some(avx2),
            _ => None,
        };
        Self { target_ratio, ..self }
    }

    /// The same for every back end.
    fn at_most(self, ratio: f64) -> Self {
        Self { target_ratio: Some(ratio), ..self }
    }

    /// Says how many operations our time covers, and how many a second should with AVX-512.
    fn rate(self, operations: f64, target: f64) -> Self {
        let per_second = (operations * 1e9 / self.ours_ns).round();
        Self { rate: Some(Rate { per_second, target_per_second: target / allowance() }), ..self }
    }

    fn bytes(self, ours_bytes: usize, peer_bytes: usize) -> Self {
        Self { sizes: Some(Sizes { ours_bytes, peer_bytes }), ..self }
    }

    /// Sets how far our time may be from the peer's either way, as a fraction of it.
    fn within(self, tolerance: f64) -> Self {
        Self { least_ratio: Some(1.0 - tolerance), ..self.at_most(1.0 + tolerance) }
    }
}

impl fmt::Display for Row {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { case, backend, ours_ns, peer, peer_ns, target_ratio, least_ratio, rate, sizes } =
            self;
        let ratio = ours_ns / peer_ns;
        write!(f, "{case:<22} {backend:<8} {:>10.2} µs", ours_ns / 1e3)?;
        write!(f, "   {peer:<16} {:>10.2} µs   ratio {ratio:>7.3}", peer_ns / 1e3)?;
        let verdict = if self.meets_target() == Some(true) { "meets" } else { "MISSES" };
        if let (Some(least), Some(most)) = (least_ratio, target_ratio) {
            return write!(f, "   {verdict} {least:.3} to {most:.3}");
        }
        if ratio < 1.0 && *peer != SETTING {
            write!(f, " ({:.2}× as fast)", ratio.recip())?;
        }
        if let Some(Sizes { ours_bytes, peer_bytes }) = sizes {
            write!(f, "   {ours_bytes} bytes against {peer_bytes}")?;
        }
        if let Some(Rate { per_second, target_per_second }) = rate {
            let [ours, target] = [per_second, target_per_second].map(|rate| rate / 1e6);
            write!(f, "   {ours:.1} million a second, {verdict} {target:.1}")?;
        }
        target_ratio.map_or(Ok(()), |target| write!(f, "   {verdict} {target:.3}"))
    }
}

#[test]
fn every_kind_of_target_can_be_missed() {
    let row = |ours| Row::new("case", "peer", (ours, 100.0));
    assert_eq!(row(1e9).meets_target(), None);
    let verdicts = |rows: &[Row]| Vec::from_iter(rows.iter().filter_map(Row::meets_target));
    assert_eq!(verdicts(&[200.0, 201.0].map(|ours| row(ours).at_most(2.0))), [true, false]);
    let shaped = [89.0, 100.0, 111.0, f64::NAN].map(|ours| row(ours).within(0.1));
    assert_eq!(verdicts(&shaped), [false, true, false, false]);
    assert_eq!(verdicts(&[0.5e9, 2e9].map(|ours| row(ours).rate(1e3, 1e3))), [true, false]);
}
