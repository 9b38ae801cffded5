//! `cargo xtask repro swoosh`

mod leakage;

use std::hint::black_box;
use std::time::Instant;

use ml_kem::kem::{Decapsulate, Encapsulate, Kem};
use ml_kem::{KeyExport, MlKem768};
use swoosh::reference::{self, Left, Matrix, Right};
use swoosh::system_rng;

use super::{Plot, Report};
use crate::swoosh::{Pair, x25519_exchange};
use crate::timing::least_ns;

/// Source, key generation and derivation, in cycles.
const PUBLISHED: [(&str, f64, f64); 2] =
    [("paper, second-hand", 146.9e6, 10.6e6), ("artifact appendix", 89_441_519.0, 6_212_299.0)];
/// As the authors' code stores a key.
const PUBLISHED_KEY_LEN: usize = 221_184;
const CLAIMS: &str = "The appendix gives no cycles for its peers. It claims that Swoosh derives 48 times \
    as fast as CTIDH and makes keys about 3 times as fast, and that it is several orders of magnitude \
    slower than Kyber-768 and mceliece348864. We run neither CTIDH nor McEliece.";

#[derive(Debug, clap::Args)]
pub(super) struct Options {
    /// Timings in each fixed-against-random test [default: 16000, or 100000 with --full]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(100..=10_000_000))]
    samples: Option<u32>,
}

/// One row of the table. Times are in nanoseconds.
struct Scheme {
    name: String,
    keygen: f64,
    derive: f64,
    public_key_len: usize,
    /// What each pair must send besides.
    message_len: usize,
}

pub(super) fn run(options: &Options, report: &Report) -> anyhow::Result<()> {
    let start = Instant::now();
    Pair::keygen();
    let first_key = start.elapsed();

    let gigahertz = clock_gigahertz();
    let pair = Pair::default();
    let ours = Scheme {
        name: "Swoosh, set 1, bare keys".into(),
        keygen: least_ns(Pair::keygen),
        derive: least_ns(|| pair.derive_new()),
        public_key_len: pair.bare.len(),
        message_len: 0,
    };
    let prepared = Scheme {
        name: "Swoosh, set 1, prepared peer".into(),
        derive: least_ns(|| pair.derive_prepared()),
        ..ours
    };
    let proven = Scheme {
        name: "Swoosh, set 1, proven keys".into(),
        keygen: ours.keygen + least_ns(|| pair.prove()),
        derive: ours.derive + least_ns(|| pair.verify()),
        public_key_len: pair.proven.len(),
        message_len: 0,
    };
    let measured = [reference_profile(), ours, prepared, proven, x25519(), ml_kem()];

    let cycles = |count: f64| format!("{:.3}", count / 1e6);
    let published = PUBLISHED.map(|(source, keygen, derive)| {
        let (name, size) = (format!("Swoosh, {source}"), PUBLISHED_KEY_LEN.to_string());
        vec![name, cycles(keygen), cycles(derive), "".into(), "".into(), size]
    });
    let ours = measured.iter().map(|Scheme { name, keygen, derive, public_key_len, .. }| {
        let [keygen_us, derive_us] = [keygen, derive].map(|time| format!("{:.1}", time / 1e3));
        let [keygen, derive] = [keygen, derive].map(|time| cycles(time * gigahertz));
        vec![name.clone(), keygen, derive, keygen_us, derive_us, public_key_len.to_string()]
    });
    report.table(
        "Swoosh: cycles and sizes",
        &["Scheme", "Keygen, M cycles", "Derive, M cycles", "Keygen, µs", "Derive, µs", "Public key, B"],
        &published.into_iter().chain(ours).collect::<Vec<_>>(),
        &format!(
            "The first two rows are the authors', who used one core of a Core i7-6500U (Skylake) \
             without TurboBoost or Hyper-threading. We have the paper's figures only as reported. \
             The appendix gives the medians of a sample run of a debug build. The other rows are \
             least times here, and their cycles are those times at an estimated {gigahertz:.2} GHz. \
             A key of set 1 holds both roles, and the others one; its derivation also \
             decodes and checks the peer's key, and binds both names. Only the row of proven keys \
             is actively secure: it adds proving to key generation, and verifying to derivation. \
             The first key of this process \
             took {first_key:.1?}, as it also expands the matrix. ML-KEM is interactive: its derive \
             is an encapsulation and a decapsulation, with a message between them.\n\n{CLAIMS}"
        ),
    );

    plot_cycles(&measured, gigahertz, report)?;
    plot_sizes(&measured, report)?;

    let samples = options.samples.unwrap_or(if report.full() { 100_000 } else { 16_000 });
    leakage::run(samples as usize, report);
    Ok(())
}

fn plot_cycles(measured: &[Scheme], gigahertz: f64, report: &Report) -> anyhow::Result<()> {
    let published =
        PUBLISHED.map(|(source, keygen, derive)| (format!("Swoosh, {source}"), keygen, derive));
    let cycles = |row: &Scheme| (row.name.clone(), row.keygen * gigahertz, row.derive * gigahertz);
    let rows = published.into_iter().chain(measured.iter().map(cycles));
    let series = rows.map(|(name, keygen, derive)| {
        let counts = [1.0, 3.0, 10.0, 30.0, 100.0, 300.0, 1000.0];
        (name, counts.map(|count| (count, (keygen + count * derive) / 1e6)).into())
    });
    let title = "One key pair and its shared keys, computed from the table";
    let (x_label, y_label) = ("shared keys", "million cycles");
    report.plot("swoosh-cycles", Plot { title, x_label, y_label, series: series.collect() })
}

fn plot_sizes(measured: &[Scheme], report: &Report) -> anyhow::Result<()> {
    let mut rows = vec![("Swoosh, published".to_owned(), PUBLISHED_KEY_LEN, 0)];
    rows.extend(measured.iter().map(|row| (row.name.clone(), row.public_key_len, row.message_len)));
    // Preparing a peer changes no size.
    rows.dedup_by_key(|&mut (_, key_len, _)| key_len);
    let series = rows.into_iter().map(|(name, key_len, message_len)| {
        let bytes = |n: f64| n * key_len as f64 + n * (n - 1.0) / 2.0 * message_len as f64;
        (name, [2.0, 10.0, 100.0, 1e3, 1e4].map(|parties| (parties, bytes(parties) / 1e6)).into())
    });
    let title = "What a group publishes so that each pair shares a key";
    let (x_label, y_label) = ("parties", "MB of public keys and ciphertexts");
    report.plot("swoosh-sizes", Plot { title, x_label, y_label, series: series.collect() })
}

/// The core's clock, from a chain of operations that each take one cycle and wait for the last.
fn clock_gigahertz() -> f64 {
    const STEPS: u32 = 100_000;
    let chain = || {
        let addend = black_box(3);
        (0..STEPS).fold(black_box(1u64), |x, _| x.wrapping_add(addend).rotate_left(7))
    };
    f64::from(2 * STEPS) / least_ns(chain)
}

fn reference_profile() -> Scheme {
    let matrix = Matrix::from_seed(&[0; 32]);
    let keygen = || reference::SecretKey::<Left>::generate(&matrix, &mut system_rng());
    let (ours, theirs) =
        (keygen(), reference::SecretKey::<Right>::generate(&matrix, &mut system_rng()));
    let peer = reference::PeerKey::assume_honest(theirs.public_key().clone());
    Scheme {
        name: "Swoosh, reference profile".into(),
        keygen: least_ns(keygen),
        derive: least_ns(|| ours.derive(black_box(&peer))),
        public_key_len: ours.public_key().as_raw().len(),
        message_len: 0,
    }
}

fn x25519() -> Scheme {
    let keygen = || {
        x25519_dalek::PublicKey::from(&x25519_dalek::StaticSecret::random_from_rng(
            &mut system_rng(),
        ))
    };
    Scheme {
        name: "X25519 (x25519-dalek)".into(),
        keygen: least_ns(keygen),
        derive: least_ns(x25519_exchange()),
        public_key_len: keygen().as_bytes().len(),
        message_len: 0,
    }
}

fn ml_kem() -> Scheme {
    let keygen = || MlKem768::generate_keypair_from_rng(&mut system_rng());
    let (secret, public) = keygen();
    Scheme {
        name: "ML-KEM-768 (ml-kem)".into(),
        keygen: least_ns(keygen),
        derive: least_ns(|| secret.decapsulate(&public.encapsulate_with_rng(&mut system_rng()).0)),
        public_key_len: public.to_bytes().len(),
        message_len: public.encapsulate_with_rng(&mut system_rng()).0.len(),
    }
}
