//! Long messages, slow links and greedy peers.

use std::cell::Cell;
use std::rc::Rc;

use super::liars::say;
use super::support::*;
use super::tally::{Command, entry};
use crate::message::Packet;

fn idle(seed: u64) -> Net {
    let mut net = running(seed, 4);
    (0..4).for_each(|process| net.command(process, Command::Pace(None)));
    net.run_for(5 * SECOND);
    net
}

fn submit_long(net: &mut Net, process: usize) -> u64 {
    let number = replica(net, process).state().count(keys(process).id());
    assert!(net.node_mut(process).unwrap().replica.submit(entry(number, &vec![7; 1 << 20])));
    number + 1
}

#[test]
fn votes_do_not_wait_behind_a_long_transaction() {
    let mut net = idle(1);
    // It is on its way for 20 s, and its author is needed for every quorum.
    net.set_bandwidth(50_000);
    net.kill(3);
    net.node_mut(0).unwrap().replica.censor(|it| it.body().len() > 1000);
    let before = height(&net, 1);
    submit_long(&mut net, 0);
    assert!(net.run_until(15 * SECOND, |net| height(net, 1) > before + 3));
}

#[test]
fn a_transaction_on_a_slow_link_is_asked_for_once() {
    let mut net = idle(2);
    net.cut(0, 3);
    net.run_for(5 * SECOND);
    net.set_bandwidth(50_000);
    let copies = Rc::new(Cell::new([0; 4]));
    let counted = copies.clone();
    net.set_tap(move |from, to, bytes| {
        let mut counts = counted.get();
        counts[from] += usize::from(to == 3 && bytes.len() > 1 << 20);
        counted.set(counts);
    });
    let count = submit_long(&mut net, 0);
    assert!(net.run_until(AGES, |net| {
        (0..4).all(|it| replica(net, it).state().count(keys(0).id()) == count)
    }));
    // Each of the two that can reach it may send the transaction, and the block.
    assert!(copies.get().iter().all(|&count| count <= 2), "{:?}", copies.get());
}

#[test]
fn a_greedy_peer_is_served_at_a_bounded_rate() {
    let mut net = idle(3);
    let before = height(&net, 0);
    submit_long(&mut net, 0);
    net.run_for(5 * SECOND);
    let received = net.received(3);
    for _ in 0..1000 {
        say(&mut net, 0, 3, &Packet::Fetch(Some(before), 1));
        net.run_for(SECOND / 1000);
    }
    assert!((16 << 20..36 << 20).contains(&(net.received(3) - received)));
}
