//! The KEM, and one layer by its height and by its number of ballots.

use lattice_core::encryption::lwe1024::{self, BATCH, CIPHERTEXT_LEN};
use lattice_core::rand_core::Rng;
use tripwire_mixnet::Suite;

use super::{Options, timed};
use crate::mix::{self, MESSAGE_LEN, Step};
use crate::repro::units::{basis, size, time};
use crate::repro::{Plot, Report};
use crate::timing::least_ns;

const THEIR_HARDWARE: &str = "The paper used one core of an Intel i7-8565U at 4.1 GHz, which has AVX2, so \
    part of any gain is hardware.";

/// The paper's table 1: layers beneath, bytes, and microseconds to encrypt and to decrypt.
const TABLE_1: [(usize, u64, f64, f64); 8] = [
    (0, 2_144, 201.0, 133.0),
    (1, 4_256, 201.0, 134.0),
    (10, 23_264, 209.0, 141.0),
    (30, 65_504, 214.0, 154.0),
    (100, 213_344, 254.0, 194.0),
    (300, 635_744, 368.0, 308.0),
    (1_000, 2_114_144, 792.0, 753.0),
    (1_000_000, 2_112_002_144, 641_000.0, 607_000.0),
];
/// Ballots in one layer, and the paper's seconds to decrypt them.
const LAYER_TIMES: [(u32, f64); 2] = [(7_500, 1.02), (1_000_000, 132.22)];

pub(super) fn run(options: &Options, report: &Report) -> anyhow::Result<()> {
    rayon::ThreadPoolBuilder::new().num_threads(1).build()?.install(|| {
        kem(report);
        heights(options, report)?;
        whole_layers(options, report)
    })
}

fn kem(report: &Report) {
    let rng = &mut lattice_core::system_rng();
    let keygen = least_ns(|| lwe1024::SecretKey::generate(rng));
    let secret = lwe1024::SecretKey::generate(rng);
    let mut messages = [[0; 32]; BATCH];
    rng.fill_bytes(messages.as_flattened_mut());
    let [(seal_one, open_one), (seal_many, open_many)] = [1, BATCH].map(|count| {
        let (mut made, mut keys) = (vec![[0; CIPHERTEXT_LEN]; count], vec![[0; 32]; count]);
        let public = secret.public_key();
        let seal = least_ns(|| public.encapsulate_batch(&messages[..count], &mut made, &mut keys));
        let batch: Vec<_> = made.iter().collect();
        let open = least_ns(|| secret.decapsulate_batch(&batch));
        (time(seal / 1e9 / count as f64), time(open / 1e9 / count as f64))
    });
    let rows = [
        ["Public key", "93 kB", &size(lwe1024::PUBLIC_KEY_LEN as u64), ""],
        ["KEM ciphertext", "2.1 kB", &size(CIPHERTEXT_LEN as u64), ""],
        ["Key generation", "36 ms", &time(keygen / 1e9), ""],
        ["Encryption", "201 µs", &seal_one, &seal_many],
        ["Decryption", "133 µs", &open_one, &open_many],
    ];
    report.table(
        "The KEM (sections 6.3 and 6.4)",
        &["", "Paper", "lwe1024", "lwe1024, each of a batch"],
        &rows.map(|row| row.map(str::to_owned).to_vec()),
        &format!(
            "{THEIR_HARDWARE} Ours are least times on one core, with expanded keys and no DEM, and \
             decryption includes re-encryption. The paper gives key generation as both 36 µs and \
             0.036 s; we take the second."
        ),
    );
}

/// Microseconds to seal one layer of this height, and to pass one item through its step.
fn measure_height(suite: Suite, height: usize, item_len: usize) -> anyhow::Result<[f64; 2]> {
    // The layers of this onion have the wanted height on average, and cost is linear in height.
    let layers = 2 * height + 1;
    let route = mix::route(std::iter::repeat_n(&mix::key(suite), layers), MESSAGE_LEN)?;
    let count = ((256 << 20) / (layers * item_len)).clamp(1, BATCH);
    let (secrets, messages) = (mix::secrets(count), vec![0; count * MESSAGE_LEN]);
    let seal = least_ns(|| route.seal_many(&secrets, &messages).expect("the lengths agree"));

    let items = ((32 << 20) / item_len).clamp(1, 10 * BATCH);
    let step = Step::new(suite, height, items)?;
    Ok([seal / (count * layers) as f64, least_ns(|| step.run()) / items as f64].map(|ns| ns / 1e3))
}

fn heights(options: &Options, report: &Report) -> anyhow::Result<()> {
    let max_height = if report.full() { 1000 } else { options.max_height.into() };
    let overhead = (Step::new(options.suite, 0, 1)?.item_len() - MESSAGE_LEN) as u64;
    let mut measured: Vec<(usize, [f64; 2])> = Vec::new();
    let mut rows = Vec::new();
    let mut series = ["Paper, encrypt", "Paper, decrypt", "Ours, encrypt", "Ours, whole step"]
        .map(|name| (name.to_owned(), Vec::new()));
    for (height, their_len, their_seal, their_open) in TABLE_1 {
        let item_len = MESSAGE_LEN as u64 + (height as u64 + 1) * overhead;
        let (ours, basis) = match measured[..] {
            [(_, lowest), .., (top, highest)] if height > max_height => {
                let at = |i: usize| {
                    lowest[i] + (highest[i] - lowest[i]).max(0.0) * height as f64 / top as f64
                };
                ([at(0), at(1)], "extrapolated")
            }
            _ => {
                let ours = measure_height(options.suite, height, item_len as usize)?;
                measured.push((height, ours));
                (ours, "measured")
            }
        };
        let times = [their_seal, their_open, ours[0], ours[1]];
        if height <= max_height {
            for ((_, points), micros) in series.iter_mut().zip(times) {
                points.push((height as f64 + 1.0, micros));
            }
        }
        let [their_seal, their_open, seal, step] = times.map(|micros| time(micros / 1e6));
        let (height, basis) = (height.to_string(), basis.to_owned());
        rows.push(vec![
            height,
            size(their_len),
            size(item_len),
            their_seal,
            seal,
            their_open,
            step,
            basis,
        ]);
    }
    report.table(
        &format!("One layer by height, {} (table 1)", options.suite),
        &[
            "Layers beneath",
            "Paper: size",
            "Ours",
            "Paper: encrypt",
            "Ours",
            "Paper: decrypt",
            "Ours: whole step",
            "Basis",
        ],
        &rows,
        &format!(
            "{THEIR_HARDWARE} Ours are least times an item on one core, in memory and in batches. \
             Encryption is the mean over the layers of an onion of twice the height. A step does \
             more than the paper's decryption: it hashes input and output, sorts, and runs the DEM \
             twice. On tall onions the hashing is most of its time."
        ),
    );
    let (title, x_label, y_label) =
        ("One layer of one item", "Layers, this one included", "Microseconds");
    report.plot("mix-heights", Plot { title, x_label, y_label, series: series.into() })
}

fn whole_layers(options: &Options, report: &Report) -> anyhow::Result<()> {
    let mut rows = Vec::new();
    for (ballots, theirs) in LAYER_TIMES {
        let most = options.ballots.unwrap_or(100_000);
        let count = if report.full() { ballots } else { ballots.min(most) };
        let step = Step::new(options.suite, 0, count as usize)?;
        let (_, seconds) = timed(|| step.run());
        let ours = time(seconds * f64::from(ballots) / f64::from(count));
        rows.push(vec![ballots.to_string(), time(theirs), ours, basis(count, ballots, "ballots")]);
    }
    report.table(
        &format!("A whole layer of height 0, {} (section 6.3)", options.suite),
        &["Ballots", "Paper: decrypt", "Ours: whole step", "Basis"],
        &rows,
        &format!("{THEIR_HARDWARE} Ours is one run on one core, in memory."),
    );
    Ok(())
}
