//! Joins and exits.

use super::support::*;
use super::tally::Command;
use crate::simulation::members;
use crate::{Event, Members, Memory};

pub(super) fn change(net: &mut Net, proposer: usize, new: &Members) {
    net.command(proposer, Command::Propose(new.clone()));
    assert!(net.run_until(AGES, |net| replica(net, proposer).members() == new));
}

/// Four, then five, and then the last four of those.
pub(super) fn after_a_join_and_an_exit() -> Net {
    let mut net = running(1, 4);
    net.add(program(4, first(4), |config| config.guests = Some(first(5))));
    change(&mut net, 1, &first(5));
    advance(&mut net, 0..5, 3);
    change(&mut net, 1, &members(1..5));
    advance(&mut net, 1..5, 3);
    net
}

#[test]
fn a_joiner_votes_and_a_leaver_learns_that_it_has_left() {
    let mut net = after_a_join_and_an_exit();
    assert_eq!(*replica(&net, 0).members(), members(1..5));
    // Without the joiner, the other two are no quorum.
    [0, 1].into_iter().for_each(|process| net.kill(process));
    advance(&mut net, 2..5, 3);
    assert_agreement(&net, 0..5);
}

#[test]
fn an_empty_directory_follows_the_handovers_from_any_roster() {
    for roster in [first(4), first(5), members(1..5)] {
        let mut net = after_a_join_and_an_exit();
        advance(&mut net, 1..5, 10);
        [0, 2].into_iter().for_each(|process| net.kill(process));
        let wiped = net.add_with(Memory::new(), program(2, roster, |_| {}));
        advance(&mut net, [1, 3, 4, wiped], 2);
        assert_eq!(replica(&net, wiped).handovers().len(), 3);
        assert_eq!(*replica(&net, wiped).members(), members(1..5));
    }
}

#[test]
fn a_guest_follows_the_log_but_cannot_write_to_it() {
    let mut net = Net::new(2);
    for index in 0..5 {
        net.add(program(index, first(4), |config| config.guests = Some(first(5))));
    }
    advance(&mut net, 0..5, 5);
    let body = super::tally::entry(0, b"");
    net.node_mut(4).unwrap().replica.submit_unchecked(body);
    net.command(4, Command::Send(keys(0).id(), "hello".into()));
    advance(&mut net, 0..5, 5);
    assert_eq!(replica(&net, 0).state().count(keys(4).id()), 0);
    assert!(net.events(0).contains(&Event::Message { from: keys(4).id(), bytes: "hello".into() }));
}

#[test]
fn a_peer_that_is_dropped_and_named_again_at_once_is_still_heard() {
    let mut net = Net::new(4);
    for index in 0..5 {
        net.add(program(index, first(4), |config| config.guests = Some(first(5))));
    }
    advance(&mut net, 0..5, 1);
    let host = &mut net.node_mut(0).unwrap().replica;
    [None, Some(first(5))].into_iter().for_each(|guests| host.set_guests(guests));
    net.run_for(SECOND);
    assert!(replica(&net, 0).is_linked(keys(4).id()));
    net.node_mut(0).unwrap().replica.set_guests(None);
    net.run_for(SECOND);
    assert!(net.events(0).contains(&Event::Unlinked(keys(4).id())));
}

#[test]
fn quorums_are_above_two_thirds() {
    let figures = [1, 2, 3, 4, 5, 7, 8].map(|count| (first(count).quorum(), first(count).faults()));
    assert_eq!(figures, [(1, 0), (2, 0), (3, 0), (3, 1), (4, 1), (5, 2), (6, 2)]);
    advance(&mut network(3, 1), [0], 20);
}
