//! Tests that look inside a party, or weaken it.

mod blocks;
mod cheats;
mod coalition;
mod leaks;
mod mishaps;
mod probe;
mod tables;
mod transcripts;

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::join_all;
use lattice_net::{Network, tokio};
pub(crate) use probe::Probe;
use probe::{Mishap, View};
use proptest::test_runner::{Config, RngSeed};

use crate::deliver::conclude;
use crate::session::{Session, lock};
use crate::{Bounds, Error, Outcome, Party, Set, Settings, Variant};

pub(crate) fn quick(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(6), failure_persistence: None, ..Config::default() }
}

fn variants() -> impl Iterator<Item = Variant> {
    Variant::ALL.iter().copied().filter(|&variant| variant != Variant::Pk || cfg!(feature = "pk"))
}

/// Bounds that follow the sets keep these runs small.
fn announced() -> Settings {
    Settings::new("test", 16).bounds(Bounds::NextPowerOfTwo)
}

/// An item of 16 bytes that looks random, so that it turns up nowhere by chance.
fn item(number: usize) -> [u8; 16] {
    crate::bits::padded(blake3::hash(&number.to_le_bytes()).as_bytes())
}

fn items(numbers: impl IntoIterator<Item = usize>) -> Set {
    Set::new(numbers.into_iter().map(item)).unwrap()
}

/// Runs one party for each set, with the probe for its position. A party that dies has no result.
fn observe(
    settings: &Settings,
    sets: &[Set],
    probe: impl Fn(usize) -> Probe,
) -> Vec<(Option<Result<Outcome, Error>>, View)> {
    let probes: Vec<_> = (0..sets.len()).map(probe).map(Arc::new).collect();
    let stalls = probes.iter().any(|probe| matches!(probe.mishap, Some((_, Mishap::Stall))));
    // Any other test that waited for its timeout would wait for an hour.
    let timeout = Duration::from_secs(if stalls { 1 } else { 3600 });
    let party = Party::new(settings.clone());
    let run = async |(network, (set, probe)): (Network, (&Set, &Arc<Probe>))| {
        let mut session = Session::new(network);
        session.probe = probe.clone();
        let result = tokio::select! {
            result = party.union(&session, set, None) => result,
            () = probe.death.notified() => return (None, View::default()),
        };
        (Some(conclude(session, set, result).await), std::mem::take(&mut *lock(&probe.view)))
    };
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    runtime.block_on(async {
        let networks = Network::in_memory(sets.len() as u16, &crate::options().timeout(timeout));
        join_all(networks.unwrap().into_iter().zip(sets.iter().zip(&probes)).map(run)).await
    })
}

/// The leader's union and everyone's views, of a run that must succeed.
fn views(settings: &Settings, sets: &[Set], probe: impl Fn(usize) -> Probe) -> (Set, Vec<View>) {
    let (results, views): (Vec<_>, _) = observe(settings, sets, probe).into_iter().unzip();
    let outcomes: Vec<_> = results.into_iter().map(|result| result.unwrap().unwrap()).collect();
    (outcomes[0].union.clone().unwrap(), views)
}
