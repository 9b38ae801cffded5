//! Claims, and the tickets that they replace.

use super::support::{StepView, committee, elect, group, message_mut, party, rng, state_of};
use crate::election::speak::TicketOpening;
use crate::election::token::Notice;
use crate::keys::ticket::Ticket;
use crate::local::Group;
use crate::wire::Coin;
use crate::{ClaimError, Error, PartyId, Phase};

fn some_ticket() -> Ticket {
    Ticket::from_coin(party(1), 0, &[9; 32]).0
}

fn ticket_coin(view: &StepView<'_, '_>, owner: PartyId) -> Coin {
    let (lane, tickets) = (view.election.lane(), &view.election.layout.tickets);
    TicketOpening::find(view.key(owner), lane, tickets).unwrap().coin
}

fn claim(view: &StepView<'_, '_>, coin: &Coin) -> Vec<u8> {
    let notice = Notice { coin: Some(coin.clone()), ticket: Some(some_ticket()) };
    notice.seal(Notice::CLAIM, &view.election.layout.id).unwrap()
}

fn refusal(view: &StepView<'_, '_>, sender: PartyId, message: &[u8]) -> ClaimError {
    match view.seat(party(1)).verify_claim(sender, message) {
        Err(Error::BadClaim { party, reason }) if party == sender => reason,
        other => panic!("{other:?}"),
    }
}

fn ticket_of(group: &Group, owner: PartyId, slot: u64) -> Option<Ticket> {
    let state = state_of(group);
    state.tickets(slot)[owner.index()].clone().map(|entry| entry.ticket)
}

#[test]
fn only_the_winner_claims_and_only_with_its_present_ticket() {
    let mut group = Group::generate(committee(3, 2).with_lanes(2).unwrap(), &mut rng(1)).unwrap();
    let (winner, loser, mut spent, mut earlier) = (party(2), party(3), Vec::new(), Vec::new());
    for _slot in 1..=3 {
        let report = elect(&mut group, &[0, 1, 0], |view| {
            if view.phase == Phase::Decrypt {
                assert_eq!(refusal(view, winner, &[]), ClaimError::NoToken);
            }
            if view.phase != Phase::Claim {
                return;
            }
            let (coin, genuine) =
                (ticket_coin(view, winner), message_mut(view.sent, winner).clone());
            assert_eq!(view.seat(loser).verify_claim(winner, &genuine).unwrap().claimant(), winner);

            let losing = claim(view, &ticket_coin(view, loser));
            assert_eq!(refusal(view, loser, &losing), ClaimError::DidNotWin);
            for thief in [loser, party(4)] {
                assert_eq!(refusal(view, thief, &genuine), ClaimError::WrongOpening);
            }
            // In slot 2 that is the other lane's ticket, and in slot 3 also the replaced one.
            for coin in &spent {
                assert_eq!(refusal(view, winner, &claim(view, coin)), ClaimError::WrongOpening);
            }
            let is_malformed = |message: &[u8], why: &str| {
                let refusal = refusal(view, winner, message);
                matches!(refusal, ClaimError::Malformed(error) if error.to_string().contains(why))
            };
            for message in &earlier {
                assert!(is_malformed(Vec::as_slice(message), "another key, election"));
            }
            let bare = Notice { coin: Some(coin.clone()), ticket: None };
            let bare = bare.seal(Notice::CLAIM, &view.election.layout.id).unwrap();
            assert_eq!(refusal(view, winner, &bare), ClaimError::NoNewTicket);
            let mut unreduced = genuine.clone();
            unreduced[100..116].fill(0xff);
            assert!(is_malformed(&unreduced, "not reduced"));

            view.send(loser, Some(losing));
            view.send(party(1), Some(genuine.clone()));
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
    elect(&mut group, &[0, 1, 0], |view| {
        if view.phase == Phase::Claim {
            view.send(copier, copy.seal(Notice::CLAIM, &view.election.layout.id));
        }
    });
    assert!(ticket_of(&group, copier, 2) == ticket_of(&group, victim, 2));

    let report = elect(&mut group, &[0, 0, 1], |view| {
        if view.phase == Phase::Claim {
            let message = claim(view, &ticket_coin(view, victim));
            assert_eq!(refusal(view, victim, &message), ClaimError::DidNotWin);
            assert_eq!(refusal(view, copier, &message), ClaimError::WrongOpening);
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
        move |view: &mut StepView<'_, '_>| {
            if phases.contains(&view.phase) {
                view.send(winner, None);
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
    elect(&mut group, &[1; 3], |view| {
        let late = Notice { coin: Some(view.coin(newcomer).into()), ticket: Some(some_ticket()) };
        match view.phase {
            Phase::Claim => view.send(newcomer, None),
            Phase::Open => {
                view.send(newcomer, late.seal(Notice::OPENING, &view.election.layout.id))
            }
            _ => {}
        }
    });
    assert!(ticket_of(&group, newcomer, 2).is_none());
}

#[test]
fn a_leader_cannot_choose_its_new_ticket_again_after_the_beacon() {
    let (mut group, leader) = (group(3, 2), party(2));
    elect(&mut group, &[0, 1, 0], |view| {
        if view.phase == Phase::Open {
            let notice =
                Notice { coin: Some(view.coin(leader).into()), ticket: Some(some_ticket()) };
            view.send(leader, notice.seal(Notice::OPENING, &view.election.layout.id));
        }
    });
    assert!(ticket_of(&group, leader, 2).is_some_and(|ticket| ticket != some_ticket()));
}
