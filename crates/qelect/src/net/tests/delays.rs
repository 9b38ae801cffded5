//! Validators that censor, withhold or send rubbish. They cost time, and change no leader.

use std::sync::{Arc, Mutex};

use lattice_bft::NodeId;

use lattice_bft::Storage;

use super::world::{World, is_in, party, seconds, settings, withhold};
use crate::election::mixer::Prepared;
use crate::net::machine::Machine;
use crate::net::machine::step::{Kind, Subject};
use crate::net::process::Note;
use crate::net::process::notes::MixId;
use crate::net::{Settings, SlotResult};
use crate::{Committee, Step};

const HONEST: [usize; 3] = [0, 1, 2];

/// The first slots after a key, with whatever `meddle` sets up once the key is made.
fn slots_after(meddle: impl FnOnce(&mut World)) -> (World, Vec<SlotResult>) {
    let mut world = World::new(5, &settings(&[1, 1, 1, 0]));
    world.until(&[3], |machine| machine.live.is_some());
    meddle(&mut world);
    world.run_slots(&HONEST, 4);
    let results = world.check_clean(&HONEST)[..4].to_vec();
    assert!(results.iter().all(|result| result.leader.unwrap().claimed()));
    (world, results)
}

#[test]
fn a_cheating_proposer_or_a_stingy_mixer_changes_no_leader() {
    let (_, expected) = slots_after(|_| {});
    let (_, results) = slots_after(|world| {
        let is_claim =
            |body: &[u8]| Subject::split(body).is_some_and(|(it, _)| it.kind == Kind::Claim);
        // Three of four proposers, so that every claim meets one.
        for process in 1..4 {
            world.sim.node_mut(process).unwrap().replica.censor(move |it| is_claim(it.body()));
        }
    });
    assert_eq!(results, expected);

    let (_, results) = slots_after(|world| {
        let forged = Subject { kind: Kind::Claim, epoch: 1, slot: 1, height: 0 }.with(b"mine");
        world.sim.node_mut(3).unwrap().replica.propose_invalid(forged.into());
    });
    assert_eq!(results, expected);

    // Each mixer reaches one other, which makes `w` with itself. The third signer must fetch.
    let wants = Arc::new(Mutex::new(0));
    let (_, results) = slots_after(|world| {
        let (mut reached, wants) = (std::collections::BTreeMap::new(), wants.clone());
        world.sim.set_filter(move |from, to, note| match Note::parse(note) {
            Ok(Note::Mix(id, _)) if id.mixer == party(from) => {
                *reached.entry(id).or_insert(to) == to
            }
            Ok(Note::Want(_)) => {
                *wants.lock().unwrap() += 1;
                true
            }
            _ => true,
        });
    });
    assert!(results == expected && *wants.lock().unwrap() >= 4 * 3);
}

#[test]
fn a_signer_or_mixer_that_withholds_changes_no_leader() {
    let (_, expected) = slots_after(|_| {});
    for kind in [Kind::Decrypt, Kind::Open] {
        let first = Arc::new(Mutex::new(None));
        let (world, results) = slots_after(|world| {
            let first = first.clone();
            world.hook(3, move |_, actions| {
                withhold(actions, |it| {
                    it.kind == kind && *first.lock().unwrap().get_or_insert(it.slot) == it.slot
                });
            });
        });
        // From then on it is last in the queue, so later slots have other mixers.
        let slot = first.lock().unwrap().unwrap() as usize;
        assert_eq!(results[..slot], expected[..slot]);
        assert!(world.sim.now() > seconds(10));
    }
}

#[test]
fn a_holder_that_withholds_cannot_block_its_own_replacement() {
    let cases =
        [(Kind::Decrypt, false), (Kind::Decrypt, true), (Kind::Recover, true), (Kind::Mix, true)];
    for (withheld, is_in_slot) in cases {
        // The first key is made without process 2, so it needs all three of its holders.
        let lanes = if withheld == Kind::Recover { 1 } else { 2 };
        let committee = Committee::new(4).unwrap().with_lanes(lanes).unwrap();
        let mut world = World::new(6, &Settings::new(committee, vec![1; 4]).unwrap());
        world.sim.kill(2);
        world.hook(3, move |_, actions| {
            withhold(actions, |Subject { kind, epoch, slot, .. }| {
                let is_target = kind == withheld || (kind, withheld) == (Kind::Open, Kind::Recover);
                epoch == 1 && is_target && (slot != Step::KEY_GENERATION) == is_in_slot
            });
        });
        match is_in_slot {
            true => world.until(&[0], |machine| is_in(machine, withheld)),
            false => world.until(&[0], |machine| machine.trial.is_some()),
        }
        world.sim.start(2);
        world.until_holders(&[0, 1, 2, 3], 1);
        world.run_slots(&HONEST, 2);

        // Whoever could have seen a token gets no second draw. Slot 2 never reached Decrypt.
        let results = world.check(&HONEST);
        let is_void = is_in_slot && withheld != Kind::Mix;
        assert_eq!((results[0].leader.is_none(), results[0].epoch == 1), (is_void, is_void));
        assert!(
            results[1..].iter().all(|result| result.leader.is_some()) && world.blamed(0).is_empty()
        );
    }
}

/// Process 3 changes the notes that it sends. Gives how many it changed.
fn rewrite_notes(
    world: &mut World,
    mut rewrite: impl FnMut(&Machine, NodeId, &Note) -> Option<Note> + Send + 'static,
) -> Arc<Mutex<u32>> {
    let count = Arc::new(Mutex::new(0));
    let counted = count.clone();
    world.hook(3, move |process, actions| {
        for (to, bytes) in &mut actions.notes {
            if let Some(note) = rewrite(process.replica.state(), *to, &Note::parse(bytes).unwrap())
            {
                *bytes = note.to_bytes();
                *counted.lock().unwrap() += 1;
            }
        }
    });
    count
}

#[test]
fn a_second_message_of_a_mixer_or_a_false_receipt_changes_no_leader() {
    let (_, expected) = slots_after(|_| {});
    let mut count = Arc::default();
    // One signer gets another well-formed message, also when it asks. It must ask somebody else.
    let (_, results) = slots_after(|world| {
        let mut victims = std::collections::BTreeMap::new();
        count = rewrite_notes(world, move |machine, to, note| match note {
            &Note::Mix(id, _) if *victims.entry(id).or_insert(to) == to => {
                let election = &machine.live.as_ref()?.election(id.slot)?.progress;
                let other =
                    Prepared::new(&election.key, id.mixer, &[1; 32]).message(&election.layout);
                Some(Note::Mix(id, other.into()))
            }
            Note::Receipt(id, _) => {
                let chain = lattice_bft::ChainId::from_bytes([0; 32]);
                Some(Note::Receipt(
                    *id,
                    lattice_bft::simulation::keys(3).sign("other", chain, &[0; 32]),
                ))
            }
            _ => None,
        });
    });
    assert!(results == expected && *count.lock().unwrap() >= 3);
}

#[test]
fn only_the_message_that_the_log_names_is_stored() {
    let mut world = World::new(1, &settings(&[1; 4]).slot_time(seconds(60)));
    world.until(&[0, 1, 2, 3], |machine| is_in(machine, Kind::Open));
    let election = &world.machine(0).live.as_ref().unwrap().election(1).unwrap().progress;
    let (mixer, idle) = (election.layout.order[0], election.layout.order[3].index());
    let other = Prepared::new(&election.key, mixer, &[1; 32]).message(&election.layout);
    let file = format!("messages/1-1-{}", mixer.number());
    let signer = election.layout.order[1].index();
    let named = world.sim.storage(signer).read(&file).unwrap().unwrap().to_vec();
    for (message, is_stored) in [(other, false), (named, true)] {
        let note = Note::Mix(MixId { epoch: 1, slot: 1, mixer }, message.into()).to_bytes();
        let to = lattice_bft::simulation::keys(idle).id();
        world.sim.node_mut(signer).unwrap().replica.send(to, note);
        world.sim.run_for(seconds(5));
        assert_eq!(world.sim.storage(idle).read(&file).unwrap().is_some(), is_stored);
    }
}

#[test]
fn a_message_with_a_wrong_rotor_gets_no_receipt_and_no_blame() {
    let mut count = Arc::default();
    slots_after(|world| {
        world.sim.set_filter(|_, to, note| {
            assert!(
                to != 3 || !matches!(Note::parse(note), Ok(Note::Receipt(id, _)) if id.slot > 1)
            );
            true
        });
        count = rewrite_notes(world, |_, _, note| {
            let Note::Mix(id, message) = note else { return None };
            let mut message = message.to_vec();
            *message.last_mut()? ^= 1;
            (id.slot > 1).then(|| Note::Mix(*id, message.into()))
        });
    });
    assert!(*count.lock().unwrap() >= 3, "it has tried all the others");
}

#[test]
fn a_peer_that_keeps_asking_gets_a_message_once_in_a_while() {
    let mut world = World::new(1, &settings(&[1; 2]).slot_time(seconds(60)));
    world.until(&[0, 1], |machine| is_in(machine, Kind::Open));
    let before = world.sim.received(1);
    let want = Note::Want(MixId { epoch: 1, slot: 1, mixer: party(0) }).to_bytes();
    for _ in 0..50 {
        world
            .sim
            .node_mut(1)
            .unwrap()
            .replica
            .send(lattice_bft::simulation::keys(0).id(), want.clone());
        world.sim.run_for(seconds(1) / 100);
    }
    assert_eq!((world.sim.received(1) - before) / 1_000_000, 1);
}

#[test]
fn a_new_signer_finds_the_one_honest_source_within_its_try() {
    // Each message has seven sources, of which only the one that is asked last answers.
    let committee = Committee::new(19).unwrap().with_threshold(7).unwrap();
    let mut world = World::new(1, &Settings::new(committee, vec![1; 19]).unwrap());
    let mut asked = std::collections::BTreeMap::<_, std::collections::BTreeSet<usize>>::new();
    world.sim.set_filter(move |from, to, note| {
        let Ok(Note::Want(id)) = Note::parse(note) else { return true };
        let asked = asked.entry((id, from)).or_default();
        asked.insert(to) && asked.len() == 7
    });
    let has_withheld = Arc::new(Mutex::new(false));
    for process in 0..19 {
        let has_withheld = has_withheld.clone();
        world.hook(process, move |_, actions| {
            withhold(actions, |it| {
                it.kind == Kind::Decrypt
                    && !std::mem::replace(&mut *has_withheld.lock().unwrap(), true)
            });
        });
    }
    world.until(&[0], |machine| {
        machine.live.is_some() || machine.steps().iter().any(|it| it.tries.failed > 1)
    });
    assert!(world.epoch(0) == 1 && world.sim.now() > seconds(12));
}
