//! Every variant gives the plain union, at the cost that its plan states.

use mpsu::{Plan, Recipients};

use super::*;

fn assert_costs_as_planned(settings: &Settings, outcome: &LocalOutcome) {
    let total = outcome.total();
    let plan = Plan::new(settings, &total.bounds).unwrap();
    // The plan leaves out only the handshakes and the public keys.
    let handshakes = 256 * total.bounds.len().pow(2) as u64 + 1024;
    for (phase, planned) in
        [(total.offline, plan.offline_bytes()), (total.online, plan.online_bytes())]
    {
        assert_eq!(phase.sent, phase.received);
        assert!((planned..planned + handshakes).contains(&phase.sent), "{phase:?} for {planned}");
    }
}

fn check(settings: Settings, sets: &[Set]) {
    assert_costs_as_planned(&settings.clone(), &unite(settings, sets, &Local::in_memory()));
}

fn check_every_variant(max_length: usize, sets: &[Set]) {
    for variant in variants() {
        let settings = Settings::new("test", max_length).bounds(Bounds::NextPowerOfTwo);
        check(settings.variant(variant), sets);
    }
}

/// Item `n` belongs to the parties whose bits are set in `n`, or in a multiple of it.
fn assorted_owners(parties: u64) -> Vec<Set> {
    let owned = |party: u64| (0..48u64).filter(move |item| (item * 0x141) >> party & 1 == 1);
    (0..parties).map(|party| Set::new(owned(party).map(u64::to_le_bytes)).unwrap()).collect()
}

#[test]
fn two_to_five_parties_get_the_union() {
    (2..=5).for_each(|parties| check_every_variant(8, &assorted_owners(parties)));
}

#[test]
fn ten_parties_get_the_union() {
    let sets: Vec<_> = (0..10).map(|party| numbers(party % 7..party % 7 + 2)).collect();
    check(Settings::new("test", 8), &sets);
}

#[test]
#[ignore = "slow: run by cargo xtask test-slow"]
fn six_to_ten_parties_get_the_union() {
    (6..=10).for_each(|parties| check_every_variant(8, &assorted_owners(parties)));
}

#[test]
fn sets_may_be_empty_equal_disjoint_or_very_unequal() {
    for ranges in [
        [0..0, 0..0, 0..0],
        [0..0, 0..1, 0..2],
        [0..9, 0..9, 0..9],
        [0..9, 10..19, 20..29],
        [0..300, 0..0, 299..301],
    ] {
        check_every_variant(8, &ranges.map(numbers));
    }
}

#[test]
fn unequal_sets_are_padded_to_an_agreed_bound() {
    for sizes in [[0, 0, 0], [0, 1, 2], [1, 100, 1000]] {
        let settings = Settings::new("test", 8).bounds(Bounds::Same(1000));
        check(settings, &sizes.map(|size| numbers(size / 2..size / 2 + size)));
    }
}

#[test]
fn repeated_items_count_once() {
    let repeats = Set::new(std::iter::repeat_n("a", 1000).chain(["b"])).unwrap();
    let others = Set::new(["b", "c"]).unwrap();
    let settings = Settings::new("text", 1).bounds(Bounds::Same(2));
    let outcome = unite(settings, &[others.clone(), repeats, others], &Local::in_memory());
    assert!(outcome.union.iter().eq([b"a", b"b", b"c"]));
}

#[test]
fn items_of_zeros_and_of_every_edge_length_come_through() {
    for max_length in [1, 15, 16, 29, 30, 255] {
        let items = |byte: u8| [1, max_length / 2 + 1, max_length].map(|len| vec![byte; len]);
        let sets = [items(1), items(0), items(255)].map(|own| own.into_iter().chain(items(7)));
        check_every_variant(max_length, &sets.map(|set| Set::new(set).unwrap()));
    }
}

#[test]
fn sets_on_both_sides_of_a_shard_boundary_get_the_union() {
    for size in [1 << 14, (1 << 14) + 1] {
        let settings = Settings::new("test", 8).bounds(Bounds::Same(size as usize));
        check(settings, &overlapping(2, size));
    }
}

#[test]
fn every_variant_runs_on_several_shards() {
    for variant in variants() {
        let bounds = Bounds::Each(vec![(1 << 14) + 1, 40, 3]);
        let sets = [numbers(20..20 + (1 << 14) + 1), numbers(0..40), numbers(18..21)];
        check(Settings::new("test", 8).variant(variant).bounds(bounds), &sets);
    }
}

#[test]
fn a_budget_of_nothing_runs_one_shard_at_a_time() {
    let sets = [numbers(5..40_000), numbers(0..10), numbers(39_990..40_010)];
    let seen = std::sync::Arc::new(std::sync::Mutex::new(Vec::new()));
    let log = seen.clone();
    let party = Party::new(Settings::new("test", 8).bounds(Bounds::NextPowerOfTwo)).budget(0);
    let party =
        party.on_progress(move |at| log.lock().unwrap().push((at.preparing, at.done, at.total)));
    assert_is_union(
        &block_on(mpsu::local(&party, &sets, &Local::in_memory())).unwrap().union,
        &sets,
    );
    assert_eq!(*seen.lock().unwrap(), (0..=4).map(|done| (false, done, 4)).collect::<Vec<_>>());
}

#[test]
fn a_run_without_silent_ot_gets_the_union() {
    let (settings, sets) = (Settings::new("test", 8), overlapping(2, 2048));
    let silent = Plan::new(&settings, &[2048; 2]).unwrap();
    let settings = settings.silent_ot(false);
    assert!(Plan::new(&settings, &[2048; 2]).unwrap().offline_bytes() > silent.offline_bytes());
    check(settings, &sets);
}

#[test]
fn every_variant_runs_prepared_over_shaped_tls() {
    for variant in variants() {
        let scratch = tempfile::tempdir().unwrap();
        let how =
            Local::over_tls().shape(mpsu::lattice_net::Shape::LAN).prepared_in(scratch.path());
        let settings = Settings::new("test", 8).variant(variant);
        let outcome = unite(settings.clone(), &overlapping(3, 20), &how);
        assert_costs_as_planned(&settings, &outcome);
        for report in outcome.reports {
            assert_eq!(
                report.offline.elapsed.unwrap() + report.online.elapsed.unwrap(),
                report.elapsed
            );
        }
    }
}

#[test]
fn the_union_goes_to_the_leader_alone_or_to_everyone() {
    let sets = overlapping(3, 10);
    for recipients in [Recipients::Leader, Recipients::Everyone] {
        let party =
            Party::new(Settings::new("test", 8).bounds(Bounds::Same(10)).recipients(recipients));
        let outcomes = block_on(async {
            let networks = Network::in_memory(3, &mpsu::options()).unwrap();
            let runs =
                networks.into_iter().zip(&sets).map(|(network, set)| party.run(network, set));
            futures_util::future::try_join_all(runs).await.unwrap()
        });
        for (position, outcome) in outcomes.iter().enumerate() {
            assert_eq!(
                outcome.union.is_some(),
                position == 0 || recipients == Recipients::Everyone
            );
            outcome.union.iter().for_each(|union| assert_is_union(union, &sets));
        }
    }
}

#[test]
#[ignore = "slow: run by cargo xtask test-slow"]
fn a_largest_set_among_small_ones_runs_prepared_on_silent_voles() {
    let scratch = tempfile::tempdir().unwrap();
    let bounds = vec![1 << 17, 100, 100, 100, 1 << 20, 100];
    let sets: Vec<_> =
        bounds.iter().zip(0..).map(|(&size, at)| numbers(40 * at..40 * at + size as u64)).collect();
    let settings = Settings::new("test", 8).bounds(Bounds::Each(bounds));
    let outcome = unite(settings.clone(), &sets, &Local::over_tls().prepared_in(scratch.path()));
    assert_costs_as_planned(&settings, &outcome);
}

#[test]
fn plans_agree_with_costs_worked_out_by_hand() {
    // Megabytes on all links for 8-byte items, offline and online.
    for (parties, size, offline, online) in [
        (3, 1 << 16, 67.0, 19.0),
        (3, 1 << 20, 1004.0, 352.0),
        (10, 1 << 16, 2425.0, 304.0),
        (10, 1 << 20, 38_500.0, 5990.0),
    ] {
        let plan = Plan::new(&Settings::new("test", 8), &vec![size; parties]).unwrap();
        // Those figures count every bit of the equality tests' corrections, and we send two fewer.
        let saved = (parties * (parties - 1) / 2 * size) as f64 * 1.33 * 63.0 / 4.0 / 1e6;
        for (planned, expected) in
            [(plan.offline_bytes(), offline - saved), (plan.online_bytes(), online)]
        {
            let ratio = planned as f64 / 1e6 / expected;
            assert!((0.95..1.05).contains(&ratio), "{planned} bytes for {parties} × {size}");
        }
    }
}

#[test]
fn a_whole_run_fits_a_small_stack() {
    let run = || {
        for variant in variants() {
            let scratch = tempfile::tempdir().unwrap();
            let how = Local::over_tls().prepared_in(scratch.path());
            unite(Settings::new("test", 8).variant(variant), &[numbers(0..1), numbers(1..2)], &how);
        }
    };
    std::thread::Builder::new().stack_size(256 << 10).spawn(run).unwrap().join().unwrap();
}

/// Three published hosts files, from the folder that `LATTICE_BLOCKLIST_DATA` names.
#[test]
#[ignore = "slow: run by cargo xtask test-slow"]
fn real_data_blocklists_give_their_union() {
    let folder = std::env::var_os("LATTICE_BLOCKLIST_DATA")
        .expect("LATTICE_BLOCKLIST_DATA must name the blocklists' folder");
    let sets = ["adaway-hosts.txt", "hostsvn-hosts-group.txt", "tiuxo-ads.txt"].map(|name| {
        let text = std::fs::read_to_string(std::path::Path::new(&folder).join(name))
            .unwrap()
            .to_lowercase();
        let names =
            text.lines().filter_map(|line| line.split('#').next()?.split_whitespace().next_back());
        Set::new(names.filter(|&name| name != "localhost")).unwrap()
    });
    for variant in variants() {
        let outcome =
            unite(Settings::new("domain", 89).variant(variant), &sets, &Local::over_tls());
        assert_eq!(outcome.union.len(), 16_481);
    }
}
