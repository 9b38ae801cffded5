//! How often a cheating server escapes in real elections, against the formula for δ.

use std::ops::RangeInclusive;

use lattice_wire::merkle::leaf_hash;
use rand_chacha::rand_core::Rng;
use rayon::prelude::*;

use super::mixers::wire_digests;
use super::scene::*;
use crate::RecordType::List;
use crate::audit::Fault;
use crate::onion::{LayerKey, SecretKey};
use crate::sizing::delta;
use crate::*;

const VOTERS: u32 = 30;

/// Which of its inputs the server picks.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Strategy {
    Blind,
    First,
    Last,
    /// There are two auditors, and it knows the wires of the first.
    KnowsAllButOne,
    KnowsAll,
}

/// The server drops its victims in even elections, and replaces them in odd ones. Each pair of
/// elections is of another version than the last.
fn escapes(strategy: Strategy, tripwires: u32, changed: usize, seed: u64) -> bool {
    let (auditors, knows) = match strategy {
        Strategy::KnowsAllButOne => (2, true),
        _ => (1, strategy == Strategy::KnowsAll),
    };
    let parties = Parties { auditors, servers: 1, voters: VOTERS };
    let terms = both_versions()[(seed / 2 % 2) as usize].clone();
    let mut scene = Scene::new(Terms { tripwires, ..terms }, parties, seed).until(List, SERVER_1);
    let known = if knows { wire_digests(&mut scene, AUDITOR_1).remove(0) } else { Vec::new() };

    let (log, layer) = (&scene.board.log, auditors as u16 + 1);
    let key = SecretKey::from_secret(Suite::MlKem768, &scene.server_secrets[0][1]);
    let key = LayerKey::new(log.fingerprint().unwrap(), layer, vec![key]).unwrap();
    let mut input = scene.file(List, Party::auditor(auditors as u32 - 1)).to_vec();
    let mut inputs: Vec<_> = input.chunks_mut(log.shape().item_len(auditors)).collect();
    let mut targets: Vec<_> =
        (0..inputs.len()).filter(|&at| !known.contains(&leaf_hash(inputs[at]))).collect();
    let mut outputs = Vec::new();
    key.open(&mut inputs, |_| [], |_, _, output| outputs.push(output.to_vec()));

    match strategy {
        Strategy::First => {}
        Strategy::Last => targets.reverse(),
        _ => targets.sort_by_cached_key(|_| scene.rng.next_u64()),
    }
    let drops = seed.is_multiple_of(2);
    for &at in &targets[..changed] {
        outputs[at] = if drops { Vec::new() } else { scene.wrap(layer + 1..=layer + 1, b"nay") };
    }
    outputs.retain(|output| !output.is_empty());
    scene.cheat_list(SERVER_1, outputs, if drops { changed as u64 } else { 0 });

    let finished = scene.play_on().is_ok();
    match scene.verdict() {
        Verdict::Accept(_) => {}
        verdict => assert_blames(verdict, SERVER_1, 6, Fault::WireLost),
    }
    assert_eq!(finished, scene.board.log.sole(RecordType::Result).is_some());
    finished
}

/// The counts that a binomial variable leaves at most once in a million times.
fn plausible(elections: u32, chance: f64) -> RangeInclusive<usize> {
    let n = f64::from(elections);
    let mut log_mass = n * (1.0 - chance).ln();
    let mut below = 0.0;
    let cumulative: Vec<f64> = (0..=elections)
        .map(f64::from)
        .map(|k| {
            below += log_mass.exp();
            log_mass += ((n - k) / (k + 1.0) * chance / (1.0 - chance)).ln();
            below
        })
        .collect();
    let quantile = |level: f64| cumulative.partition_point(|&sum| sum < level);
    quantile(0.5e-6)..=quantile(1.0 - 0.5e-6)
}

fn check_rate(strategy: Strategy, tripwires: u32, changed: usize, elections: u32) {
    let run = (strategy as u64) << 48 | u64::from(tripwires) << 40 | (changed as u64) << 32;
    let seeds = (0..elections).into_par_iter().map(|number| run | u64::from(number));
    let accepted = seeds.filter(|&seed| escapes(strategy, tripwires, changed, seed)).count();
    let range = plausible(elections, delta(VOTERS.into(), tripwires.into(), changed as u64));
    println!("{strategy:?}, T = {tripwires}, c = {changed}: {accepted} accepted, in {range:?}");
    assert!(range.contains(&accepted));
}

/// `T`, `c`, δ, and the plausible number of acceptances in 2,000 elections.
const TABLE: [(u32, usize, f64, RangeInclusive<usize>); 4] = [
    (10, 1, 0.7500, 1403..=1593),
    (10, 3, 0.4109, 715..=930),
    (10, 8, 0.0761, 98..=213),
    (30, 3, 0.1186, 170..=311),
];

#[test]
fn the_formula_gives_the_tabulated_chances_and_ranges() {
    for (tripwires, changed, expected, range) in TABLE {
        let chance = delta(VOTERS.into(), tripwires.into(), changed as u64);
        assert!((chance - expected).abs() < 5e-5, "{chance}");
        assert_eq!(plausible(2000, chance), range);
    }
}

#[test]
fn a_few_elections_match_the_formula() {
    check_rate(Strategy::Blind, 10, 3, 60);
    // Were the wires to stay at one end of the input, these would always or never escape.
    check_rate(Strategy::First, 10, 3, 30);
    check_rate(Strategy::Last, 10, 2, 30);
    check_rate(Strategy::KnowsAllButOne, 10, 8, 12);
}

#[test]
fn a_server_that_knows_every_wire_is_never_caught() {
    assert!((0..4).all(|seed| escapes(Strategy::KnowsAll, 30, 20, seed)));
}

fn check_table(strategy: Strategy) {
    TABLE.iter().for_each(|row| check_rate(strategy, row.0, row.1, 2000));
}

#[test]
#[ignore = "slow: run by cargo xtask test-slow"]
fn the_table_holds_for_a_blind_server() {
    check_table(Strategy::Blind);
}

#[test]
#[ignore = "slow: run by cargo xtask test-slow"]
fn the_table_holds_for_a_server_that_picks_by_position() {
    check_table(Strategy::First);
    check_table(Strategy::Last);
}

#[test]
#[ignore = "slow: run by cargo xtask test-slow"]
fn the_table_holds_for_a_server_that_knows_all_auditors_but_one() {
    check_table(Strategy::KnowsAllButOne);
}
