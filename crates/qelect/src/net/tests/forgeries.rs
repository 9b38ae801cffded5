//! For each check of a transaction, one that fails only that check.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

use lattice_bft::{Application, NodeId, Transaction, simulation};

use super::world::{World, party, posts, roster, settings};
use crate::dkg::sealed::{Complaint, OpeningKey, SEALED_LEN};
use crate::keys::dealing::Setting;
use crate::net::codec::Field;
use crate::net::machine::Machine;
use crate::net::machine::audit::Disclosure;
use crate::net::machine::election::{CertifiedMix, Claim};
use crate::net::machine::step::{Kind, Subject};
use crate::{Committee, Fault};

fn id(process: usize) -> NodeId {
    simulation::keys(process).id()
}

fn is_valid(machine: &Machine, author: NodeId, body: Vec<u8>) -> bool {
    let transaction = Transaction::simulated(author, body);
    machine.step(&transaction).is_some() && machine.verify(&transaction, &simulation::verifier())
}

fn flipped(contents: &[u8], index: usize) -> Vec<u8> {
    let mut contents = contents.to_vec();
    contents[index] ^= 1;
    contents
}

/// Contents that differ from these in one way each.
fn forgeries(machine: &Machine, author: usize, kind: Kind, contents: &[u8]) -> Vec<Vec<u8>> {
    let mut forged = vec![[contents, &[0]].concat()];
    forged.extend(contents.split_last().map(|(_, shorter)| shorter.to_vec()));
    match kind {
        Kind::Mix => {
            let genuine = CertifiedMix::decode(contents).unwrap();
            let other = *genuine.1.keys().find(|&&signer| signer != party(author)).unwrap();
            let edits: [&dyn Fn(&mut CertifiedMix); 5] = [
                &|(announcement, _)| announcement.digest[0] ^= 1,
                &|(it, _)| it.sample = crate::keys::ticket::Ticket::from_coin(other, 0, &[0; 32]).0,
                &|(_, receipts)| _ = receipts.remove(&other),
                &|(_, receipts)| _ = receipts.insert(other, genuine.1[&party(author)].clone()),
                &|(_, receipts)| {
                    _ = receipts.remove(&other).map(|it| receipts.insert(party(9), it))
                },
            ];
            forged.extend(edits.map(|edit| {
                let mut mix = genuine.clone();
                edit(&mut mix);
                mix.encode()
            }));
        }
        Kind::Claim => {
            let (payload, message) = Claim::decode(contents).unwrap();
            // In the election's identifier, and in the ticket's coin.
            forged.extend(
                [30, 60].map(|index| Claim::encode(&(payload, flipped(&message, index).into()))),
            );
        }
        // In the identifier of the key or the attempt, and in the piece of the key.
        Kind::Enrol | Kind::Decrypt | Kind::Recover => forged.push(flipped(contents, 30)),
        Kind::Deal => forged.extend([30, 1000].map(|index| flipped(contents, index))),
        Kind::Disclose => {
            let (coin, mut shares) = Disclosure::decode(contents).unwrap();
            shares.insert(party(0), shares[&party(1)].clone());
            forged.push((coin, shares).encode());
        }
        Kind::Verdict => forged.push(vec![(party(9), Fault::WrongShare)].encode()),
        Kind::Change => {
            let two_lanes = Committee::new(4).unwrap().with_lanes(2).unwrap();
            let two_lanes = crate::net::Settings::new(two_lanes, vec![1; 4]).unwrap();
            forged
                .extend([machine.terms.encode(), two_lanes.terms(&roster(0..4)).unwrap().encode()]);
        }
        _ => {}
    }
    forged
}

/// Every genuine transaction of a run with all kinds in it is forged in every way.
#[test]
fn no_forged_transaction_is_valid() {
    let (mut world, seen) =
        (World::new(1, &settings(&[1; 4])), Arc::new(Mutex::new(BTreeSet::new())));
    for author in 0..4 {
        let seen = seen.clone();
        world.hook(author, move |process, actions| {
            let machine = process.replica.state();
            for (subject, body) in posts(actions) {
                let contents = Subject::split(body).unwrap().1;
                if seen.lock().unwrap().insert(subject.kind) {
                    assert!(is_valid(machine, id(author), body.clone()), "{subject:?}");
                    assert!(!is_valid(machine, id(9), body.clone()), "a stranger's {subject:?}");
                    let others = [
                        Subject { height: subject.height + 1, ..subject },
                        Subject { epoch: 99, ..subject },
                        Subject { slot: 99, ..subject },
                    ];
                    assert!(others.iter().all(|other| !is_valid(
                        machine,
                        id(author),
                        other.with(contents)
                    )));
                    for (number, forged) in
                        forgeries(machine, author, subject.kind, contents).iter().enumerate()
                    {
                        assert!(
                            !is_valid(machine, id(author), subject.with(forged)),
                            "{subject:?}: {number}"
                        );
                    }
                    // These prove something of their author, or are called for from it alone.
                    if matches!(subject.kind, Kind::Mix | Kind::Claim | Kind::Deal | Kind::Disclose)
                    {
                        assert!(
                            (0..4).all(|other| other == author
                                || !is_valid(machine, id(other), body.clone()))
                        );
                    }
                    // Not all of four are among three signers or mixers.
                    if matches!(subject.kind, Kind::Decrypt | Kind::Open | Kind::Recover) {
                        assert!((0..4).any(|other| !is_valid(machine, id(other), body.clone())));
                    }
                }
                // One wrong share, for a key audit.
                let in_share = body.len() - 8;
                if (subject.kind, author) == (Kind::Decrypt, 3)
                    && seen.lock().unwrap().contains(&Kind::Change)
                {
                    body[in_share] ^= 1;
                }
            }
            let is_unseen = |kind| !seen.lock().unwrap().contains(&kind);
            super::world::withhold(actions, |it| match it.kind {
                Kind::Open => author == 3 && it.is_of_slot() && is_unseen(Kind::Recover),
                Kind::Claim => it.slot == 1,
                _ => false,
            });
        });
    }
    let has_seen = |kind| seen.lock().unwrap().contains(&kind);
    world.until_sim(|_| has_seen(Kind::Recover) && has_seen(Kind::Ticket));
    world.replace_disk(1, lattice_bft::Memory::new());
    world.until_holders(&[0, 1, 2, 3], 1);
    let change = settings(&[1; 4]).change(roster(0..4), None, vec![2; 4]).unwrap();
    world.restart(0, |line| line.settings = change);
    world.until_sim(|_| has_seen(Kind::Verdict));
    // All kinds but `Complaint`, which has a test of its own.
    assert_eq!(seen.lock().unwrap().len(), 14);
}

#[test]
fn a_false_complaint_is_invalid_and_that_of_a_copy_opens_no_honest_share() {
    // Process 3 deals to process 1 a copy of what process 0 sealed for it.
    let (mut world, original) = (World::new(2, &settings(&[1; 4])), Arc::new(Mutex::new(None)));
    let for_second = |body: &[u8]| body.len() - 3 * SEALED_LEN..body.len() - 2 * SEALED_LEN;
    let (seen, copied, mut held) = (original.clone(), original.clone(), Vec::new());
    world.hook(0, move |_, actions| {
        for (_, body) in posts(actions).filter(|(it, _)| (it.kind, it.epoch) == (Kind::Deal, 1)) {
            *seen.lock().unwrap() = Some(body[for_second(body)].to_vec());
        }
    });
    world.hook(3, move |_, actions| {
        held.extend(
            posts(actions).filter(|(it, _)| it.kind == Kind::Deal).map(|(_, body)| body.clone()),
        );
        super::world::withhold(actions, |subject| subject.kind == Kind::Deal);
        if let Some(original) = &*copied.lock().unwrap() {
            for mut body in held.drain(..) {
                let place = for_second(&body);
                body[place].copy_from_slice(original);
                actions.transactions.push(body);
            }
        }
    });
    let checked = Arc::new(Mutex::new(false));
    let (original, has_checked) = (original.clone(), checked.clone());
    world.hook(1, move |process, actions| {
        for (subject, body) in posts(actions).filter(|(it, _)| it.kind == Kind::Complaint) {
            let (machine, seed) = (process.replica.state(), &process.speaker.secrets.seeds[&1]);
            let key = &machine.trial.as_ref().unwrap().key;
            let (setting, original) = (Setting::of(key), original.lock().unwrap().clone().unwrap());
            let published =
                Complaint::parse(&setting, Subject::split(body).unwrap().1).unwrap().key;
            let (sealed, right) =
                (original.as_array().unwrap(), OpeningKey::new(&setting, seed, party(0)));
            let route =
                crate::dkg::sealed::Route { setting: &setting, dealer: party(0), holder: party(1) };
            let opens =
                |opening| route.open(opening, key.commitment(party(0)).unwrap(), sealed).is_some();
            assert!(opens(&right) && !opens(&published));

            // Against process 0: of its right share, with a wrong seed, and of other bytes.
            let other = flipped(sealed, 5000);
            for (key, sealed) in
                [(right.clone(), sealed), (published, sealed), (right, other.as_array().unwrap())]
            {
                let message = Complaint { dealer: party(0), key, sealed }.message(&setting);
                let slots = [1, subject.slot];
                assert!(slots.iter().all(|&slot| !is_valid(
                    machine,
                    id(1),
                    Subject { slot, ..subject }.with(&message)
                )));
            }
            assert!(
                is_valid(machine, id(1), body.clone()) && !is_valid(machine, id(2), body.clone())
            );
            *has_checked.lock().unwrap() = true;
        }
    });
    world.until_holders(&[0, 1, 2], 1);
    assert!(*checked.lock().unwrap());
    assert_eq!(world.blamed(0), [(party(3), Fault::WrongDealing)]);
}
