//! Tests that look inside a party, or weaken it.

mod cheats;
mod coalition;
mod leaks;
mod mishaps;
mod primitives;
mod tables;
mod tap;
mod transcripts;

use std::sync::Arc;
use std::time::Duration;

use futures_util::{StreamExt, future::join_all};
use lattice_core::system_rng;
use lattice_net::{Network, tokio};
use proptest::test_runner::{Config, RngSeed};

use self::tap::*;
use crate::endpoint::{Endpoint, PhaseName, lock};
use crate::online::hashing::{HashedItem, choices, digest};
use crate::online::{self, Online};
use crate::party::handshake::{Purpose, agree};
use crate::primitives::bits::{bit, padded, xor, xor_chosen_into, xor_into};
use crate::primitives::hash::words;
use crate::{Bounds, Error, Party, Plan, Report, Set, Settings, UnionOutcome, Variant, offline};

type Ending = Result<UnionOutcome, Error>;
/// A party that dies has no ending.
type Observed = (Option<Ending>, View);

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
    padded(blake3::hash(&number.to_le_bytes()).as_bytes())
}

fn items(numbers: impl IntoIterator<Item = usize>) -> Set {
    Set::new(numbers.into_iter().map(item)).unwrap()
}

/// An item's hash by the `blake3` crate.
pub(crate) fn hashed(key: &[u8; 32], item: &[u8]) -> HashedItem {
    let [a, b, c, _, d, e, f, _] = words(blake3::keyed_hash(key, item).as_bytes());
    [a, b, c, d, e, f, 0]
}

/// Takes a party through the steps of a run of one shard. Its peers may be ordinary parties.
async fn step(settings: &Settings, endpoint: &Endpoint, set: &Set, tap: &Tap) -> Ending {
    let hello = endpoint.open("hello", PhaseName::Online)?;
    let bound = settings.bound_for(hello.me, Some(set.len()))?;
    let (mut plan, salt) = agree(&hello, settings, Purpose::Union(None), bound).await?;
    Arc::make_mut(&mut plan).label_bits = tap.label_bits.unwrap_or(plan.label_bits);
    let steps = async {
        let mut shards = offline::shards(endpoint, &plan).await?;
        let online = Online::start(&hello, &plan, salt, set).await?;
        let comm = &online.place(0, shards.next().await.unwrap()?.await?).await?;
        lock(&tap.view).shard = Some(comm.shard.clone());
        let matches = online::sspmt::run(comm).await?;
        let entered = online::erase(comm, matches.clone()).await?;
        let opened = online::shuffle(comm, entered.clone()).await?;
        let view = &mut *lock(&tap.view);
        (view.salt, view.matches, view.entered, view.opened) =
            (salt, matches, entered, opened.to_vec());
        Ok(Set::merge(&[comm.shard.items_in(opened).ok_or(Error::BadRow)?, set.clone()]))
    };
    Ok(UnionOutcome { union: Some(endpoint.watched(steps).await?), report: Report::default() })
}

/// Runs one party for each set, with the tap for its position.
fn observe(settings: &Settings, sets: &[Set], tap: impl Fn(usize) -> Tap) -> Vec<Observed> {
    let taps: Vec<_> = (0..sets.len()).map(tap).map(Arc::new).collect();
    let stalls = taps.iter().any(|tap| matches!(tap.mishap, Some((_, Mishap::Stall))));
    // Any other test that waited for its timeout would wait for an hour.
    let timeout = Duration::from_secs(if stalls { 1 } else { 3600 });
    let party = Party::new(settings.clone());
    let run = async |(network, (set, tap)): (Network, (&Set, &Arc<Tap>))| {
        let endpoint = tap.endpoint(&party, network);
        let run = async {
            if !tap.is_stepped {
                return party.run_on(endpoint, set, None).await;
            }
            let result = step(settings, &endpoint, set, tap).await;
            endpoint.leave(result).await
        };
        let result = tokio::select! {
            result = run => Some(result),
            () = tap.death.notified() => None,
        };
        (result, std::mem::take(&mut *lock(&tap.view)))
    };
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    runtime.block_on(async {
        let networks = Network::in_memory(sets.len() as u16, &crate::options().timeout(timeout));
        join_all(networks.unwrap().into_iter().zip(sets.iter().zip(&taps)).map(run)).await
    })
}

/// The leader's union and everyone's views, of a run that must succeed.
fn views(settings: &Settings, sets: &[Set], tap: impl Fn(usize) -> Tap) -> (Set, Vec<View>) {
    let (results, views): (Vec<_>, _) = observe(settings, sets, tap).into_iter().unzip();
    let outcomes: Vec<_> = results.into_iter().map(|result| result.unwrap().unwrap()).collect();
    (outcomes[0].union.clone().unwrap(), views)
}

fn messages_of(party: usize, settings: &Settings, sets: &[Set]) -> usize {
    views(settings, sets, |_| Tap::default()).1[party].sent.len()
}

fn suffer(
    settings: &Settings,
    sets: &[Set],
    culprit: usize,
    mishap: (usize, Mishap),
) -> Vec<Observed> {
    let is_stepped = matches!(mishap.1, Mishap::Forge(_));
    let tap = || Tap { is_stepped, mishap: Some(mishap), ..Tap::default() };
    observe(settings, sets, |party| if party == culprit { tap() } else { Tap::default() })
}
