//! One corrupt member of four.

use std::cell::RefCell;
use std::rc::Rc;

use lattice_net::{LinkEvent, TrafficClass};

use super::support::*;
use super::tally::{Command, FORBIDDEN, entry};
use crate::codec::Codec;
use crate::consensus::Gossip;
use crate::message::Packet;
use crate::transaction::Envelope;
use crate::{Bytes, Event};

/// Makes process 0 hear this from member 3.
pub(super) fn inject(net: &mut Net, bytes: impl Into<Bytes>) {
    net.tell(0, keys(3).id(), LinkEvent::Message(TrafficClass::Control, bytes.into()));
}

pub(super) fn record(net: &mut Net) -> Rc<RefCell<Vec<Bytes>>> {
    let heard = Rc::new(RefCell::new(Vec::new()));
    let tap = heard.clone();
    net.set_tap(move |_, to, bytes| tap.borrow_mut().extend((to == 0).then(|| bytes.clone())));
    heard
}

#[test]
fn an_invalid_block_is_never_decided() {
    // The application panics if it is given any of these.
    for kind in 0..3 {
        let mut net = running(kind, 4);
        net.command(3, Command::Pace(None));
        net.run_for(2 * SECOND);
        let next = replica(&net, 3).state().count(keys(3).id());
        let cheat = &mut net.node_mut(3).unwrap().replica;
        match kind {
            0 => cheat.propose_invalid(entry(next + 1, b"too early")),
            1 => cheat.propose_invalid(entry(next, FORBIDDEN)),
            _ => cheat.propose_invalid(entry(next - 1, b"a replay")),
        }
        advance(&mut net, 0..3, 12);
        assert_agreement(&net, 0..3);
        assert_eq!(replica(&net, 0).state().count(keys(3).id()), next);
    }
}

#[test]
fn two_transactions_for_one_step_are_reported_and_one_is_ordered() {
    let mut net = running(1, 4);
    net.command(3, Command::Pace(None));
    net.run_for(2 * SECOND);
    let (author, next) = (keys(3).id(), replica(&net, 3).state().count(keys(3).id()));
    let cheat = &mut net.node_mut(3).unwrap().replica;
    assert!(cheat.submit(entry(next, b"one")) && !cheat.submit(entry(next, b"two")));
    (0..5).for_each(|_| cheat.submit_unchecked(entry(next, b"two")));
    cheat.propose_invalid(entry(next, b"three"));
    advance(&mut net, 0..3, 8);
    assert_eq!(net.events(0).iter().filter(|it| **it == Event::SignedTwice { author }).count(), 1);
    assert_eq!(replica(&net, 0).state().count(author), next + 1);
}

#[test]
fn a_block_with_two_transactions_for_one_step_is_never_decided() {
    let mut net = running(1, 4);
    net.command(3, Command::Pace(None));
    net.run_for(2 * SECOND);
    let (author, next) = (keys(3).id(), replica(&net, 3).state().count(keys(3).id()));
    // Otherwise an honest block would close the step before the cheater's turn.
    for process in 0..3 {
        net.node_mut(process).unwrap().replica.censor(move |it| it.author() == author);
    }
    let cheat = &mut net.node_mut(3).unwrap().replica;
    assert!(cheat.submit(entry(next, b"one")));
    cheat.propose_invalid(entry(next, b"two"));
    advance(&mut net, 0..3, 12);
    assert_eq!(replica(&net, 0).state().count(author), next);
}

#[test]
fn proposers_cannot_censor_while_one_is_honest() {
    let mut net = running(2, 4);
    for process in 1..4 {
        net.node_mut(process).unwrap().replica.censor(|it| it.author() == keys(1).id());
    }
    advance(&mut net, 0..4, 5);
}

#[test]
fn a_forged_transaction_is_not_taken() {
    let mut net = running(3, 4);
    let heard = record(&mut net);
    advance(&mut net, 0..4, 1);
    (0..4).for_each(|process| net.command(process, Command::Pace(None)));
    net.run_for(2 * SECOND);
    let is_transaction = |bytes: &Bytes| match Packet::decode(bytes) {
        Ok(Packet::Transaction(_, envelope)) => Some(envelope),
        _ => None,
    };
    let real = heard.borrow().iter().find_map(is_transaction).unwrap();
    let body = entry(replica(&net, 0).state().count(real.author), b"forged");
    inject(&mut net, Packet::Transaction(0, Envelope { body, ..real }).encode());
    assert_eq!(replica(&net, 0).status().pending, 0);
}

#[test]
fn damaged_and_replayed_packets_do_no_harm() {
    let mut net = network(4, 4);
    let heard = record(&mut net);
    net.shake(20 * SECOND, &[0, 1, 2, 3]);
    advance(&mut net, 0..4, 1);
    for (index, packet) in heard.take().into_iter().enumerate() {
        let mut damaged = packet.to_vec();
        damaged[index * 31 % packet.len().min(200)] ^= 1 << (index % 8);
        for bytes in [damaged.into(), packet.slice(..packet.len() / 2), packet] {
            inject(&mut net, bytes);
        }
        net.run_for(SECOND / 100);
    }
    advance(&mut net, 0..3, 2);
    assert_agreement(&net, 0..3);
}

#[test]
fn what_is_held_for_later_heights_is_bounded() {
    let mut net = running(5, 4);
    let heard = record(&mut net);
    advance(&mut net, 0..4, 1);
    let is_vote = |bytes: &Bytes| match Packet::decode(bytes) {
        Ok(Packet::Consensus(Gossip::Vote(vote))) => Some(vote),
        _ => None,
    };
    let mut vote = heard.borrow().iter().find_map(is_vote).unwrap();
    for height in 1_000..21_000 {
        vote.message.height.0 = height;
        inject(&mut net, Packet::Consensus(Gossip::Vote(vote.clone())).encode());
    }
    assert!((16 << 20..=33 << 20).contains(&replica(&net, 0).held_bytes()));
    advance(&mut net, 0..3, 2);
}
