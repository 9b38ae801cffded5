//! Claims, and the tickets that they replace.

use super::support::{Scene, committee, elect, group, message_mut, party, rng};
use crate::election::speak::OwnTicket;
use crate::election::token::Notice;
use crate::hash::Coin;
use crate::local::Group;
use crate::ticket::Ticket;
use crate::{Error, PartyId, Phase};

fn some_ticket() -> Ticket {
    Ticket::from_coin(party(1), 0, &[9; 32]).0
}

fn ticket_coin(scene: &Scene<'_, '_>, owner: PartyId) -> Coin {
    let (lane, tickets) = (scene.election.lane(), &scene.election.layout.tickets);
    OwnTicket::find(scene.key(owner), lane, tickets).unwrap().coin
}

fn claim(scene: &Scene<'_, '_>, coin: &Coin) -> Vec<u8> {
    let notice = Notice { coin: Some(coin.clone()), ticket: Some(some_ticket()) };
    notice.seal(Notice::CLAIM, &scene.election.layout.id).unwrap()
}

fn refusal(scene: &Scene<'_, '_>, sender: PartyId, message: &[u8]) -> String {
    match scene.seat(party(1)).verify_claim(sender, message) {
        Err(Error::BadClaim { party, reason }) if party == sender => reason.to_string(),
        other => panic!("{other:?}"),
    }
}

fn ticket_of(group: &Group, owner: PartyId, slot: u64) -> Option<Ticket> {
    let state = group.validators().next().unwrap().state();
    state.tickets(slot)[owner.index()].clone().map(|entry| entry.ticket)
}

#[test]
fn only_the_winner_claims_and_only_with_its_present_ticket() {
    let mut group = Group::generate(committee(3, 2).with_lanes(2).unwrap(), &mut rng(1)).unwrap();
    let (winner, loser, mut spent, mut earlier) = (party(2), party(3), Vec::new(), Vec::new());
    for _slot in 1..=3 {
        let report = elect(&mut group, &[0, 1, 0], |scene| {
            if scene.phase == Phase::Decrypt {
                assert!(refusal(scene, winner, &[]).contains("no token"));
            }
            if scene.phase != Phase::Claim {
                return;
            }
            let (coin, genuine) =
                (ticket_coin(scene, winner), message_mut(scene.sent, winner).clone());
            assert_eq!(
                scene.seat(loser).verify_claim(winner, &genuine).unwrap().claimant(),
                winner
            );

            let losing = claim(scene, &ticket_coin(scene, loser));
            assert!(refusal(scene, loser, &losing).contains("did not win"));
            for thief in [loser, party(4)] {
                assert!(refusal(scene, thief, &genuine).contains("does not open"));
            }
            // In slot 2 that is the other lane's ticket, and in slot 3 also the replaced one.
            for coin in &spent {
                assert!(refusal(scene, winner, &claim(scene, coin)).contains("does not open"));
            }
            for message in &earlier {
                assert!(
                    refusal(scene, winner, Vec::as_slice(message))
                        .contains("another key, election")
                );
            }
            let bare = Notice { coin: Some(coin.clone()), ticket: None };
            let bare = bare.seal(Notice::CLAIM, &scene.election.layout.id).unwrap();
            assert!(refusal(scene, winner, &bare).contains("no new ticket"));
            let mut unreduced = genuine.clone();
            unreduced[100..116].fill(0xff);
            assert!(refusal(scene, winner, &unreduced).contains("not reduced"));

            scene.send(loser, Some(losing));
            scene.send(party(1), Some(genuine.clone()));
            spent.push(coin);
            earlier.push(genuine);
        });
        assert_eq!(Vec::from_iter(report.claims.iter().map(|claim| claim.claimant())), [winner]);
        assert!(report.outcome.leader().unwrap().claimed());
    }
}

#[test]
fn a_copied_ticket_wins_for_nobody() {
    let (mut group, victim, copier) = (group(3, 2), party(1), party(3));
    let copy = Notice { coin: None, ticket: ticket_of(&group, victim, 1) };
    elect(&mut group, &[0, 1, 0], |scene| {
        if scene.phase == Phase::Claim {
            scene.send(copier, copy.seal(Notice::CLAIM, &scene.election.layout.id));
        }
    });
    assert!(ticket_of(&group, copier, 2) == ticket_of(&group, victim, 2));

    let report = elect(&mut group, &[0, 0, 1], |scene| {
        if scene.phase == Phase::Claim {
            let message = claim(scene, &ticket_coin(scene, victim));
            assert!(refusal(scene, victim, &message).contains("did not win"));
            assert!(refusal(scene, copier, &message).contains("does not open"));
        }
    });
    let leader = report.outcome.leader().unwrap();
    assert!(leader.party() == copier && !leader.claimed() && report.recognised_by.is_empty());
}

#[test]
fn a_ticket_is_replaced_once_its_coin_has_left_and_not_otherwise() {
    let (mut group, winner) = (group(3, 2), party(2));
    let mut before = [1, 2].map(|number| ticket_of(&group, party(number), 1));
    let mut changed = |group: &Group| {
        let now = [1, 2].map(|number| ticket_of(group, party(number), 1));
        let changed = [now[0] != before[0], now[1] != before[1]];
        before = now;
        changed
    };
    elect(&mut group, &[0, 1, 0], |_| {});
    assert_eq!(changed(&group), [false, true]);

    let lose = |phases: &'static [Phase]| {
        move |scene: &mut Scene<'_, '_>| {
            if phases.contains(&scene.phase) {
                scene.send(winner, None);
            }
        }
    };
    let late = elect(&mut group, &[0, 1, 0], lose(&[Phase::Claim]));
    assert!(!late.outcome.leader().unwrap().claimed());
    assert_eq!(changed(&group), [false, true]);

    // It dies with its claim on the way, and its ledger remembers.
    elect(&mut group, &[0, 1, 0], lose(&[Phase::Claim, Phase::Open]));
    assert_eq!(changed(&group), [false, false]);
    elect(&mut group, &[0, 0, 1], |_| {});
    assert_eq!(changed(&group), [false, true]);
    assert_eq!(elect(&mut group, &[0, 1, 0], |_| {}).recognised_by, [winner]);
}

#[test]
fn a_first_ticket_cannot_come_after_the_beacon() {
    let newcomer = party(3);
    let mut group = Group::generate_without(committee(3, 2), &[newcomer], &mut rng(1)).unwrap();
    group.set_online(newcomer, true).unwrap();
    elect(&mut group, &[1; 3], |scene| {
        let late = Notice { coin: Some(scene.coin(newcomer).into()), ticket: Some(some_ticket()) };
        match scene.phase {
            Phase::Claim => scene.send(newcomer, None),
            Phase::Open => {
                scene.send(newcomer, late.seal(Notice::OPENING, &scene.election.layout.id))
            }
            _ => {}
        }
    });
    assert!(ticket_of(&group, newcomer, 2).is_none());
}

#[test]
fn a_leader_cannot_choose_its_new_ticket_again_after_the_beacon() {
    let (mut group, leader) = (group(3, 2), party(2));
    elect(&mut group, &[0, 1, 0], |scene| {
        if scene.phase == Phase::Open {
            let notice =
                Notice { coin: Some(scene.coin(leader).into()), ticket: Some(some_ticket()) };
            scene.send(leader, notice.seal(Notice::OPENING, &scene.election.layout.id));
        }
    });
    assert!(ticket_of(&group, leader, 2).is_some_and(|ticket| ticket != some_ticket()));
}
