//! `lattice mix`, run as its users run it.

mod amendments;
#[cfg(target_os = "linux")]
mod attended;
mod ballots;
mod booth;
mod cheats;
pub(crate) mod count;
#[cfg(unix)]
mod crashes;
mod credentials;
#[cfg(target_os = "linux")]
mod demo;
mod description;
mod election;
mod golden;
#[cfg(target_os = "linux")]
mod limits;
mod local;
#[cfg(target_os = "linux")]
mod mishaps;
mod officials;
mod proxies;
mod questions;
mod real;
mod revoting;
#[cfg(unix)]
mod tutorial;
mod verdicts;
mod voter_lists;
mod voters;

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::SeedableRng;
use tripwire_mixnet::archive::Directory;
use tripwire_mixnet::{LocalElection, Parties, Progress, Terms};

use crate::harness::Scratch;

/// Equal terms and parties give the same keys and the same fingerprint.
pub(crate) fn start_election(
    dir: &Scratch,
    name: &str,
    terms: &Terms,
    parties: Parties,
) -> LocalElection<Directory> {
    let (store, mut rng) =
        (Directory::create(dir.path(name)).unwrap(), ChaCha8Rng::seed_from_u64(1));
    LocalElection::start(store, terms.clone(), parties, &Progress::default(), &mut rng).unwrap()
}

fn real_ballots(name: &str) -> std::path::PathBuf {
    let folder = std::env::var_os("LATTICE_BALLOT_DATA");
    std::path::Path::new(&folder.expect("LATTICE_BALLOT_DATA must name the real ballots"))
        .join(name)
}
