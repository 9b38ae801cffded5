//! Starting with an old, an empty or a foreign directory.

use super::support::*;
use super::tally::Command;
use crate::{Error, Event, Memory, Storage};

#[test]
fn at_three_the_restored_wait_for_the_newest() {
    for (seed, wiped) in [(0, [false, false]), (1, [true, false]), (2, [true, true])] {
        let mut net = running(seed, 3);
        let (chain, backups) = (replica(&net, 0).chain(), [0, 1].map(|it| net.storage(it).copy()));
        advance(&mut net, 0..3, 15);
        let newest = height(&net, 2);
        net.kill(2);
        for (process, backup) in backups.into_iter().enumerate() {
            net.set_storage(process, if wiped[process] { Memory::new() } else { backup });
            net.start(process);
        }
        net.run_for(AGES);
        assert!((0..2).all(|it| !replica(&net, it).is_caught_up() && height(&net, it) < newest));

        net.start(2);
        advance(&mut net, 0..3, 2);
        assert!((0..3).all(|it| replica(&net, it).chain() == chain && height(&net, it) > newest));
        assert_agreement(&net, 0..3);
    }
}

#[test]
fn at_four_one_may_be_restored_while_another_is_down() {
    for is_wiped in [false, true] {
        let mut net = running(3, 4);
        let backup = net.storage(0).copy();
        advance(&mut net, 0..4, 15);
        net.kill(3);
        net.set_storage(0, if is_wiped { Memory::new() } else { backup });
        net.start(0);
        advance(&mut net, 0..3, 3);
        net.start(3);
        advance(&mut net, 0..4, 1);
        assert_agreement(&net, 0..4);
    }
}

#[test]
fn an_empty_directory_sits_out_a_height_even_across_a_restart() {
    let mut net = running(4, 3);
    net.set_storage(0, Memory::new());
    net.start(0);
    assert!(net.run_until(AGES, |net| replica(net, 0).is_caught_up()));
    net.run_for(PATIENCE / 2);
    let stuck = height(&net, 1);
    net.kill(0);
    net.start(0);
    net.run_for(PATIENCE - SECOND);
    assert_eq!(height(&net, 1), stuck);
    assert!(net.run_until(PATIENCE, |net| height(net, 1) > stuck));
}

#[test]
fn one_holder_of_history_keeps_three_empty_directories_from_founding() {
    let mut net = running(5, 4);
    let chain = replica(&net, 3).chain();
    (0..3).for_each(|process| net.set_storage(process, Memory::new()));
    (0..3).for_each(|process| net.start(process));
    advance(&mut net, 0..4, 2);
    assert!((0..4).all(|process| replica(&net, process).chain() == chain));
}

#[test]
fn a_quorum_founds_the_log_and_a_latecomer_joins_it() {
    let mut net = network(6, 4);
    net.kill(3);
    advance(&mut net, 0..3, 60);
    net.start(3);
    advance(&mut net, 0..4, 2);
    assert!(has_event(&net, 3, |event| matches!(event, Event::Restored { height } if *height > 5)));
    assert_agreement(&net, 0..4);
}

#[test]
fn founders_name_the_setting_in_which_they_differ() {
    let mut net = Net::new(7);
    for (index, threshold) in ["2", "2", "3\u{1b}[2J"].into_iter().enumerate() {
        net.add(program(index, first(3), move |config| {
            config.founding.insert("threshold".into(), threshold.into());
        }));
    }
    net.run_for(AGES);
    let (name, ours, theirs) = ("threshold".into(), "2".into(), r"3\u{1b}[2J".into());
    assert!(net.events(0).contains(&Event::Mismatch { peer: keys(2).id(), name, ours, theirs }));
    assert!((0..3).all(|process| !replica(&net, process).is_caught_up()));
}

#[test]
fn founders_that_were_locked_on_a_block_can_start_again_with_other_settings() {
    for millis in (20..200).step_by(5) {
        let mut net = network(11, 3);
        net.run_until(SECOND * millis / 1000, |net| (0..3).any(|process| height(net, process) > 0));
        for index in 0..3 {
            net.kill(index);
            let program = program(index, first(3), |config| {
                _ = config.founding.insert("a".into(), "b".into())
            });
            net.add_with(net.storage(index).copy(), program);
        }
        advance(&mut net, 3..6, 1);
    }
}

#[test]
fn a_directory_of_an_earlier_log_neither_votes_nor_is_overwritten() {
    let earlier = running(8, 4);
    let mut net = running(9, 4);
    net.set_storage(0, earlier.storage(0).copy());
    net.start(0);
    advance(&mut net, 1..4, 15);
    assert!(!replica(&net, 0).is_caught_up());
    assert_eq!(replica(&net, 0).chain(), replica(&earlier, 0).chain());
    assert!(has_event(&net, 0, |it| matches!(it, Event::Mismatch { name, .. } if name == "chain")));
}

#[test]
fn a_fork_is_saved_and_stops_the_replica_for_good() {
    // The newest is found out by its next block, and the oldest by its hash.
    for entries in [2, 4] {
        let mut net = Net::new(10);
        net.allow_forks();
        for index in 0..4 {
            net.add(program(index, first(4), |config| config.snapshot_interval = 256));
        }
        advance(&mut net, 0..4, 2);
        (0..4).for_each(|process| net.command(process, Command::Pace(None)));
        net.run_for(5 * SECOND);
        let backups = [0, 1, 2].map(|process| net.storage(process).copy());
        (0..4).for_each(|process| net.command(process, Command::Pace(Some(SECOND / 2))));
        advance(&mut net, 0..4, 3);
        net.kill(3);
        backups
            .into_iter()
            .enumerate()
            .for_each(|(process, backup)| net.set_storage(process, backup));
        (0..3).for_each(|process| net.start(process));
        advance(&mut net, 0..3, 3 * entries - 5);

        net.start(3);
        let forked =
            |net: &Net| (0..4).find(|&it| matches!(net.error(it), Some(Error::Fork { .. })));
        assert!(net.run_until(AGES, |net| forked(net).is_some()));
        let process = forked(&net).unwrap();
        assert!(net.storage(process).list("log").unwrap().iter().any(|it| it.starts_with("fork-")));
        net.start(process);
        assert!(matches!(net.error(process), Some(Error::Fork { .. })));
    }
}
