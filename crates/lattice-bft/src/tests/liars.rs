//! A member that lies about its history, or serves what it should not.

use lattice_net::{LinkEvent, TrafficClass};

use super::members::change;
use super::support::*;
use super::tally::{Tally, entry};
use crate::block::{DecidedBlock, Snapshot};
use crate::codec::Codec;
use crate::message::{Packet, Progress};
use crate::simulation::{members, verifier};
use crate::{Application, ChainId, Event, LightClient, Memory, Message, Storage, Transaction};

/// Makes a process hear this from a member, which need not be running.
pub(super) fn say(net: &mut Net, process: usize, liar: usize, packet: &Packet) {
    net.tell(
        process,
        keys(liar).id(),
        LinkEvent::Message(TrafficClass::Control, packet.encode().into()),
    );
}

fn claim(net: &mut Net, liar: usize, chain: Option<ChainId>, height: u64) {
    net.tell(0, keys(liar).id(), LinkEvent::Up);
    say(net, 0, liar, &Packet::History(Progress { chain, height, ..Progress::default() }, None));
}

/// Has process 0, which must be cut off, ask the liar for blocks.
pub(super) fn await_fetch(net: &mut Net, liar: usize) {
    net.run_for(AGES);
    claim(net, liar, replica(net, 0).chain(), 1_000);
    net.run_for(SECOND);
}

fn snapshot_of(net: &Net, process: usize) -> Snapshot {
    Snapshot::from_bytes(&net.storage(process).read("log/snapshot").unwrap().unwrap()).unwrap()
}

#[test]
fn a_claim_of_history_without_proof_does_not_stop_the_founding() {
    let mut net = network(6, 4);
    net.kill(3);
    net.run_for(SECOND / 2);
    claim(&mut net, 3, Some(ChainId::from_bytes([7; 32])), 99);
    assert!(replica(&net, 0).is_linked(keys(3).id()));
    advance(&mut net, 0..3, 2);
}

#[test]
fn one_member_of_two_or_three_cannot_invent_a_log() {
    let mut alone = Net::new(1);
    alone.add(program(1, members([1]), |_| {}));
    advance(&mut alone, [0], 10);
    let (invented, founding) = (snapshot_of(&alone, 0), replica(&alone, 0).handovers()[0].clone());
    for count in [2, 3] {
        let mut net = network(2, count);
        net.kill(1);
        net.run_for(SECOND);
        claim(&mut net, 1, Some(founding.chain()), 99);
        for packet in [Packet::Handover(founding.clone()), Packet::Snapshot(invented.clone())] {
            net.run_for(SECOND);
            say(&mut net, 0, 1, &packet);
        }
        assert_eq!(replica(&net, 0).chain(), None);
    }
}

#[test]
fn a_claim_of_blocks_that_never_come_does_not_keep_a_restarted_member_from_voting() {
    let mut net = running(3, 4);
    let chain = replica(&net, 0).chain();
    [0, 3].into_iter().for_each(|process| net.kill(process));
    net.start(0);
    net.run_for(SECOND / 2000);
    claim(&mut net, 3, chain, u64::MAX);
    say(&mut net, 0, 3, &Packet::Progress(Progress { chain, ..Progress::default() }));
    assert!(replica(&net, 0).is_linked(keys(3).id()) && !replica(&net, 0).is_caught_up());
    advance(&mut net, 0..3, 2);
}

#[test]
fn a_changing_chain_is_reported_once_for_a_link() {
    let mut net = running(4, 4);
    net.kill(3);
    net.run_for(SECOND);
    net.tell(0, keys(3).id(), LinkEvent::Up);
    for byte in 0..10 {
        let progress =
            Progress { chain: Some(ChainId::from_bytes([byte; 32])), ..Progress::default() };
        [Packet::Progress(progress), Packet::History(progress, None)]
            .iter()
            .for_each(|it| say(&mut net, 0, 3, it));
    }
    assert_eq!(net.events(0).iter().filter(|it| matches!(it, Event::Mismatch { .. })).count(), 1);
}

#[test]
fn a_forged_or_unasked_snapshot_or_block_is_not_taken() {
    let mut net = running(7, 4);
    net.partition(&[0]);
    advance(&mut net, 1..4, 20);
    let (stuck, real) = (height(&net, 0), snapshot_of(&net, 1));
    (1..4).for_each(|process| net.kill(process));
    claim(&mut net, 3, None, 0);
    say(&mut net, 0, 3, &Packet::Snapshot(real.clone()));
    let mut answer = |packet: Packet| {
        await_fetch(&mut net, 3);
        say(&mut net, 0, 3, &packet);
        height(&net, 0)
    };

    let false_state = Tally::new(first(4));
    let mut forged = Snapshot { state: false_state.snapshot().into(), ..real.clone() };
    assert_eq!(answer(Packet::Snapshot(forged.clone())), stuck);
    forged.next.header.state = false_state.digest();
    assert_eq!(answer(Packet::Snapshot(forged)), stuck);
    assert_eq!(
        answer(Packet::Snapshot(Snapshot { results: vec!["x".into()], ..real.clone() })),
        stuck
    );
    let mut renumbered = real.next.clone();
    renumbered.header.height = stuck + 1;
    assert_eq!(answer(Packet::Blocks(vec![DecidedBlock::new(renumbered, &[])])), stuck);

    assert_eq!(answer(Packet::Snapshot(real.clone())), real.height());
    // A true header does not vouch for other transactions.
    let other = Transaction::simulated(keys(3).id(), entry(0, b""));
    assert_eq!(
        answer(Packet::Blocks(vec![DecidedBlock::new(real.next.clone(), &[other])])),
        real.height()
    );
}

#[test]
fn a_snapshot_that_skips_few_blocks_is_a_last_resort() {
    let mut net = running(8, 4);
    net.partition(&[0]);
    net.run_until(AGES, |net| snapshot_of(net, 1).height() > height(net, 0));
    let (stuck, near) = (height(&net, 0), snapshot_of(&net, 1));
    (1..4).for_each(|process| net.kill(process));
    for expected in [stuck, near.height()] {
        await_fetch(&mut net, 3);
        say(&mut net, 0, 3, &Packet::Snapshot(near.clone()));
        assert_eq!(height(&net, 0), expected);
    }
}

#[test]
fn no_handover_can_be_skipped_when_members_return() {
    let mut net = running(9, 4);
    net.partition(&[0]);
    for order in [[1, 0, 2, 3], [0, 1, 2, 3], [3, 2, 1, 0]] {
        change(&mut net, 1, &members(order));
    }
    advance(&mut net, 1..4, 10);
    let handovers = replica(&net, 1).handovers().to_vec();
    let mut client = LightClient::new(first(4)).with_verifier(verifier());
    assert!(client.follow(&handovers[0]).is_ok() && client.follow(&handovers[3]).is_err());

    (1..4).for_each(|process| net.kill(process));
    await_fetch(&mut net, 3);
    say(&mut net, 0, 3, &Packet::Handover(handovers[3].clone()));
    assert_eq!(replica(&net, 0).handovers().len(), 1);
    (1..4).for_each(|process| net.start(process));
    net.heal();
    advance(&mut net, 0..4, 1);
    assert_eq!(replica(&net, 0).handovers().len(), 4);
}

#[test]
fn an_empty_directory_takes_no_log_from_one_peer_of_three() {
    let earlier = running(8, 4);
    let mut net = running(9, 4);
    let chain = replica(&net, 1).chain();
    net.set_storage(0, Memory::new());
    net.set_storage(3, earlier.storage(3).copy());
    net.partition(&[0, 3]);
    [0, 3].into_iter().for_each(|process| net.start(process));
    net.run_for(AGES);
    assert_eq!(replica(&net, 0).chain(), None);
    net.heal();
    advance(&mut net, 0..3, 2);
    assert_eq!(replica(&net, 0).chain(), chain);
}
