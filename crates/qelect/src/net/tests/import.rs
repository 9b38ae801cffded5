//! State directories of release 0.1.0.

use lattice_bft::simulation::identity;
use lattice_bft::{Memory, Storage};
use lattice_core::rand_core::SeedableRng;
use lattice_net::Group;
use lattice_wire::Message;
use rand_chacha::ChaCha20Rng;

use super::world::{World, party, roster, settings};
use crate::net::codec::Field;
use crate::net::machine::import::Import;
use crate::net::process::directory::Contents;
use crate::net::released::{Released, VOTE};
use crate::net::{Conflict, Ending, Error, Event, Settings, SlotResult};
use crate::{Committee, Fault, Validator, local};

const ALL: [usize; 4] = [0, 1, 2, 3];
/// What the release wrote for the first of four validators, after `--slots 5`.
const GOLDEN: &[u8] = include_bytes!("../../../tests/golden/validator-v1.bin");

fn decode(file: &[u8]) -> Released {
    let Ok(Contents::Released(released)) = Contents::decode(file) else { panic!("version 1") };
    assert!(Contents::encode(1, &*released) == file);
    *released
}

/// The golden file, changed and then signed by the first two validators.
fn signed(edit: impl FnOnce(&mut Released)) -> Released {
    let mut released = decode(GOLDEN);
    edit(&mut released);
    let vote = |index| {
        let group =
            Group::new(&identity(index), &roster(0..4), ALL.map(party), released.binding.run());
        (party(index), group.unwrap().sign(VOTE, &released.checkpoint.digest()))
    };
    Released { votes: [0, 1].map(vote).into(), ..released }
}

/// A run under a key of its own, with so many slots ended and one more under way.
fn run_of(seed: u64, slots: u64) -> Released {
    let rng = &mut ChaCha20Rng::seed_from_u64(seed);
    let mut group = local::Group::generate(Committee::new(4).unwrap(), rng).unwrap();
    let outcomes = (0..slots).map(|_| group.elect(&[1; 4]).unwrap().outcome);
    let results = outcomes.map(|it| ((it.slot(), *it.record.id()), it.leader())).collect();
    let mut validator: Validator = group.into_validators().remove(0);
    validator.begin(slots + 1, &[1; 4]).unwrap();
    signed(|released| {
        released.checkpoint.state = validator.state().to_bytes().into();
        (released.checkpoint.results, released.reported) = (results, slots);
    })
}

fn write_released(disk: &Memory, index: usize, released: Released) {
    let released = Released { party: party(index), ..released };
    disk.write("state", &Contents::encode(1, &released)).unwrap();
}

fn released_disk(index: usize, released: Released) -> Memory {
    let disk = Memory::new();
    write_released(&disk, index, released);
    for name in ["ledger", "secret-0123456789abcdef.key", &format!("messages/{}", "0".repeat(64))] {
        disk.write(name, b"old").unwrap();
    }
    disk
}

/// A simulation has one log, so an attempt that begins another needs a world of its own.
fn start(disks: [Memory; 4], settings: &Settings) -> World {
    let mut world = World::empty(1);
    for (index, disk) in disks.into_iter().enumerate() {
        world.add(index, roster(0..4), settings, disk);
    }
    world
}

fn upgrade(mut files: [Option<Released>; 4], settings: &Settings) -> World {
    let disk = |index: usize| match files[index].take() {
        Some(released) => released_disk(index, released),
        None => Memory::new(),
    };
    start(ALL.map(disk), settings)
}

fn has_old_files(world: &World, process: usize) -> bool {
    let disk = world.sim.storage(process);
    let is_old = matches!(
        Contents::decode(&disk.read("state").unwrap().unwrap()),
        Ok(Contents::Released(_))
    );
    let others = disk.list("").unwrap().into_iter().chain(disk.list("messages").unwrap());
    let others =
        others.filter(|name| name == "ledger" || name.starts_with("secret-") || name.len() == 64);
    assert_eq!(others.count(), if is_old { 3 } else { 0 });
    is_old
}

fn slots(results: &[SlotResult]) -> Vec<(u64, u64, bool)> {
    results.iter().map(|result| (result.slot, result.epoch, result.leader.is_some())).collect()
}

#[test]
fn the_releases_directory_goes_on_from_its_last_slot() {
    decode(&hex::decode(include_str!("../../../tests/golden/validator-v1.hex").trim()).unwrap());
    // One had not told its host of the last two slots, and one has lost its directory.
    let untold = Released { reported: 3, ..decode(GOLDEN) };
    let files = [Some(decode(GOLDEN)), Some(decode(GOLDEN)), Some(untold), None];
    let mut world = upgrade(files, &settings(&[1; 4]).last_slot(6));
    world.until(&[0], |machine| machine.trial.is_some());
    assert!(has_old_files(&world, 0));
    ALL.into_iter().for_each(|process| world.until_down(process));

    assert_eq!(slots(&world.results(0)), [(6, 1, true)]);
    assert_eq!(slots(&world.results(2)), [(4, 0, true), (5, 0, true), (6, 1, true)]);
    // As the release printed them.
    let results = world.results(3);
    assert!(
        results[..5]
            .iter()
            .map(|result| result.name.as_deref().unwrap())
            .eq(["v1", "v0", "v3", "v3", "v3"])
    );
    assert!(hex::encode(results[4].election).starts_with("74fed408a873776d"));
    assert!(ALL.into_iter().all(|process| !has_old_files(&world, process)));
}

#[test]
fn the_newest_checkpoint_counts_and_its_slot_under_way_is_void() {
    let mut world = upgrade([1, 3, 2, 0].map(|slots| Some(run_of(1, slots))), &settings(&[1; 4]));
    world.until(&ALL, |machine| machine.last_slot() >= 5);
    assert_eq!(slots(&world.results(1)), [(4, 0, false), (5, 1, true)]);
    assert_eq!(
        slots(&world.results(3))[..4],
        [(1, 0, true), (2, 0, true), (3, 0, true), (4, 0, false)]
    );
}

#[test]
fn a_retired_directory_keeps_its_blame() {
    let retired = |cheaters: &'static [usize]| {
        signed(|released| {
            released.checkpoint.results[4].1 = None;
            released.checkpoint.blamed =
                cheaters.iter().map(|&it| (Fault::WrongCoin, party(it))).collect();
        })
    };
    let mut world = upgrade(ALL.map(|_| Some(retired(&[3]))), &settings(&[1, 1, 1, 1000]));
    world.until_holders(&[0, 1, 2], 0);
    world.run_slots(&ALL, 1);
    assert_eq!(
        (world.blamed(0), slots(&world.results(0))),
        (vec![(party(3), Fault::WrongCoin)], vec![(6, 1, true)])
    );

    let mut world = upgrade(ALL.map(|_| Some(retired(&[2, 3]))), &settings(&[1; 4]));
    world.until_down(0);
    assert!(matches!(world.ending(0), Some(Ending::Retired(blamed)) if blamed.len() == 2));
    assert!(has_old_files(&world, 0));
}

#[track_caller]
fn assert_refused(world: &mut World, process: usize) {
    world.until_down(process);
    let error = world.sim.error(process);
    assert!(
        matches!(error, Some(Error::Directory { reason: Conflict::NotImported { .. }, .. })),
        "{error:?}"
    );
    assert!(has_old_files(world, process));
}

#[test]
fn a_directory_of_a_longer_earlier_run_is_kept_and_refused() {
    let files = [Some(run_of(1, 1)), Some(run_of(1, 1)), Some(run_of(1, 1)), Some(decode(GOLDEN))];
    let mut world = upgrade(files, &settings(&[1; 4]));
    assert_refused(&mut world, 3);
    world.sim.start(3);
    assert_refused(&mut world, 3);
    world.replace_disk(3, Memory::new());
    world.until_holders(&ALL, 0);
    assert_eq!(slots(&world.results(3))[..2], [(1, 0, true), (2, 0, false)]);

    // Alone, it is not believed.
    let mut world = upgrade([None, None, None, Some(decode(GOLDEN))], &settings(&[1; 4]));
    assert_refused(&mut world, 3);
    assert_eq!(world.machine(0).last_slot(), 0);
    // The log that it met there is not held against the right directories.
    let mut disks = ALL.map(|process| released_disk(process, decode(GOLDEN)));
    disks[3] = world.sim.storage(3).copy();
    let mut world = start(disks, &settings(&[1; 4]));
    world.until(&ALL, |machine| machine.last_slot() >= 6);
    assert_eq!(slots(&world.results(3))[0], (6, 1, true));
}

#[test]
fn an_upgrade_that_was_given_up_does_not_hide_the_slots_that_followed() {
    let mut world = upgrade(ALL.map(|_| Some(run_of(1, 1))), &settings(&[1; 4]));
    world.until(&ALL, |machine| machine.trial.is_some());
    let disks = ALL.map(|process| world.sim.storage(process).copy());
    ALL.into_iter().for_each(|process| write_released(&disks[process], process, run_of(1, 3)));
    let mut world = start(disks, &settings(&[1; 4]));
    world.until(&ALL, |machine| machine.last_slot() >= 5);
    assert!(slots(&world.results(0)).ends_with(&[(4, 0, false), (5, 1, true)]));

    // But the log of a finished upgrade outlives an old `state` that is put back.
    ALL.into_iter().for_each(|process| world.sim.kill(process));
    for process in ALL {
        write_released(world.sim.storage(process), process, run_of(1, 2));
        world.sim.start(process);
    }
    world.until(&ALL, |machine| machine.last_slot() >= 6);
    assert_eq!(world.machine(0).imported.unwrap().1, 3);
}

#[test]
fn a_directory_that_is_ahead_of_the_import_or_contradicts_it_is_kept_and_refused() {
    let older = signed(|released| _ = released.checkpoint.results.pop());
    let other = signed(|released| {
        released.checkpoint.results.pop();
        released.checkpoint.results[0].1 = None;
    });
    for late in [decode(GOLDEN), other] {
        let files = [Some(older.clone()), Some(older.clone()), Some(older.clone()), Some(late)];
        let mut world = upgrade(files, &settings(&[1; 4]));
        world.sim.kill(3);
        world.until(&[0], |machine| machine.live.is_some());
        world.sim.start(3);
        assert_refused(&mut world, 3);
    }
}

#[test]
fn a_checkpoint_needs_the_signatures_of_half_of_this_roster() {
    let terms = settings(&[1; 4]).terms(&roster(0..4)).unwrap();
    let is_valid =
        |terms, released: Released| Import::read(terms, &Some(released).encode()).is_some();
    assert!(is_valid(&terms, decode(GOLDEN)));
    let forgeries: [fn(&mut Released); 3] = [
        |released| _ = released.votes.pop_last(),
        |released| _ = released.votes.insert(party(1), released.votes[&party(0)].clone()),
        |released| released.checkpoint.results[4].0.0 = 99,
    ];
    for forge in forgeries {
        let mut released = signed(|_| {});
        forge(&mut released);
        assert!(!is_valid(&terms, released));
    }
    let other = settings(&[1; 4]).terms(&roster([0, 1, 2, 4])).unwrap();
    assert!(!is_valid(&other, signed(|_| {})));
}

#[test]
fn a_directory_of_another_validator_or_roster_or_of_too_many_tickets_is_refused_at_once() {
    let refusal = |identity, roster, released: Released| {
        let (mut world, disk) = (World::empty(1), Memory::new());
        disk.write("state", &Contents::encode(1, &released)).unwrap();
        world.add(identity, roster, &settings(&[1; 4]), disk);
        match world.sim.error(0) {
            Some(Error::Directory { reason, .. }) => reason.clone(),
            other => panic!("{other:?}"),
        }
    };
    assert_eq!(refusal(1, roster(0..4), decode(GOLDEN)), Conflict::OtherValidator);
    let other_roster = refusal(0, roster([0, 1, 2, 4]), decode(GOLDEN));
    assert!(matches!(other_roster, Conflict::OtherTerms { name: "roster", .. }));
    let large = signed(|released| released.checkpoint.state = vec![0; 15 << 20].into());
    assert_eq!(refusal(0, roster(0..4), large), Conflict::TooLarge);
}

#[test]
fn an_open_key_audit_is_warned_of_and_its_evidence_kept() {
    let rng = &mut ChaCha20Rng::seed_from_u64(1);
    let mut group = local::Group::generate(Committee::new(4).unwrap(), rng).unwrap();
    let report = group.elect_watched(1, &[1; 4], |bus, sent| {
        for (_, outgoing) in sent.iter_mut().filter(|_| bus.step().phase == crate::Phase::Decrypt) {
            if let crate::Outgoing::Broadcast(share) = outgoing {
                share[60] ^= 1;
            }
        }
    });
    let void = signed(|released| {
        released.checkpoint.state = group.validators().next().unwrap().state().to_bytes().into();
        released.checkpoint.results = vec![((1, *report.unwrap().outcome.record.id()), None)];
        released.reported = 1;
    });
    let mut world = upgrade(ALL.map(|_| Some(void.clone())), &settings(&[1; 4]));
    world.until_holders(&ALL, 0);
    assert!(world.events(0).any(|event| matches!(event, Event::AuditAbandoned { epoch: 0 })));
    let disk = world.sim.storage(0);
    assert!(*disk.read("state-0.1.0").unwrap().unwrap() == Contents::encode(1, &void));
    assert!(disk.read("secret-0123456789abcdef.key").unwrap().is_some());
    world.restart(0, |_| {});
    world.run_slots(&ALL, 1);
}
