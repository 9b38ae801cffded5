//! Does the time depend on the secret? Calls on one fixed secret and on random ones are shuffled
//! together, and Welch's test compares their means.

use std::hint::black_box;

use swoosh::rand_core::Rng;
use swoosh::{ParameterSet, PeerKey, SecretKey, system_rng};

use super::Report;
use crate::swoosh::Pair;
use crate::welch::{THRESHOLD, largest_t, time};

const POOL: usize = 32;

pub(super) fn run(samples: usize, report: &Report) {
    let keygen = largest_t(samples, |is_fixed| {
        let mut seed = [0; 32];
        system_rng().fill_bytes(&mut seed);
        let seed = seed.map(|byte| byte * u8::from(!is_fixed));
        time(|| SecretKey::from_seed_in(ParameterSet::default(), black_box(&seed)))
    });

    // The role is public and picks other memory, so every key here is left of the peer.
    let mut keys: Vec<SecretKey> = (0..POOL + 2).map(|_| Pair::keygen()).collect();
    keys.sort_by_key(|key| *key.public_key().fingerprint());
    let peer = PeerKey::assume_honest(keys[POOL + 1].public_key().clone());
    let pools = [&keys[..POOL], &vec![keys[POOL].clone(); POOL]];
    let exchange = |key: &SecretKey| key.derive(b"", &peer, b"").expect("the sets are equal");
    let fixed_result = exchange(&keys[POOL]);
    let derive = |plants_leak: bool| {
        largest_t(samples, |is_fixed| {
            // A fresh copy and an untimed call give both classes the same addresses and caches.
            let key = pools[usize::from(is_fixed)][system_rng().next_u32() as usize % POOL].clone();
            black_box(exchange(&key));
            time(|| {
                let shared = exchange(&key);
                if plants_leak {
                    let difference = shared.as_bytes()[0] ^ fixed_result.as_bytes()[0];
                    (0..4 * u32::from(difference)).for_each(|step| _ = black_box(step));
                }
                shared
            })
        })
    };

    let tests = [
        ("keygen", keygen),
        ("derive", derive(false)),
        ("derive, with a planted leak", derive(true)),
    ];
    let rows = tests.map(|(name, t)| {
        let verdict = if t > THRESHOLD { "DIFFERS" } else { "no difference found" };
        vec![name.to_owned(), samples.to_string(), format!("{t:.1}"), verdict.to_owned()]
    });
    report.table(
        "Timing of a fixed secret against random secrets",
        &["Operation", "Timings", "Largest t", "Verdict"],
        &rows,
        &format!(
            "Welch's t above {THRESHOLD} suggests a leak. The last row adds a secret-dependent loop \
             of about 500\nsteps. If it shows no difference, this machine is too noisy for so few \
             timings."
        ),
    );
}
