//! Real directories and links.

use std::net::TcpListener;
use std::path::Path;
use std::{fs, thread};

use crate::net::machine::Machine;
use lattice_bft::Application;
use lattice_bft::simulation::identity;
use lattice_net::Roster;
use tempfile::TempDir;

use super::world::{PATIENCE, roster, settings};
use crate::net::process::directory::{Contents, Stored};
use crate::net::{Conflict, Ending, Error, Event, LightClient, Node, Settings, SlotResult};
use crate::{Committee, DecodeError, Leader, Mismatch};

#[test]
fn validators_on_real_links_bind_payloads_and_certify_them() {
    let (folder, mut roster) = (TempDir::new().unwrap(), Roster::new());
    let ports = [(); 2].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
    for (index, port) in ports.iter().enumerate() {
        roster
            .add(
                &format!("v{index}"),
                port.local_addr().unwrap().into(),
                identity(index).public().clone(),
            )
            .unwrap();
    }
    drop(ports);
    let open = |index: usize, last_slot, passphrase| {
        let settings = settings(&[1; 2])
            .payloads(true)
            .last_slot(last_slot)
            .timeout(PATIENCE)
            .step_timeout(PATIENCE / 10);
        Node::open(
            folder.path().join(index.to_string()),
            &identity(index),
            &roster,
            settings,
            passphrase,
        )
    };
    let passphrases = [None, Some(&b"sesame"[..])];
    let run = |index: usize, last_slot| {
        let node = open(index, last_slot, passphrases[index]).unwrap();
        let (handle, mut client) = (node.handle(), LightClient::new(&roster).unwrap());
        let (mut told, mut certified) = (Vec::new(), Vec::new());
        let ending = node.run(|event| {
            match event {
                Event::Lead { slot } => handle.payload(slot, [slot as u8; 32]),
                Event::Slot(result) => told.push(SlotResult { audited_here: false, ..result }),
                Event::Certificate { certificate, .. } => {
                    certified.push(client.verify(&certificate).unwrap())
                }
                _ => {}
            }
            Ok(())
        });
        assert_eq!(ending.unwrap(), Ending::Finished);
        assert!(certified.ends_with(&told) && handle.metrics().bytes_received > 2_000_000);
        assert_eq!((handle.metrics().slots_claimed, handle.metrics().last_slot), (2, last_slot));
        told
    };
    for last_slot in [2, 4] {
        let [first, second] = thread::scope(|scope| {
            [0, 1]
                .map(|index| scope.spawn(move || run(index, last_slot)))
                .map(|it| it.join().unwrap())
        });
        assert_eq!(first, second);
        assert!(
            first
                .iter()
                .map(|it| it.payload)
                .eq((last_slot - 1..=last_slot).map(|slot| Some([slot as u8; 32])))
        );
    }

    let conflict = |opened: Result<Node, Error>| match opened {
        Err(Error::Directory { reason, .. }) => reason,
        other => panic!("{other:?}"),
    };
    assert_eq!(conflict(open(1, 4, None)), Conflict::NeedsPassphrase);
    assert_eq!(conflict(open(0, 4, passphrases[1])), Conflict::HasNoPassphrase);
    assert!(open(1, 4, Some(b"typo")).unwrap_err().to_string().contains("seed-1.key"));
    let as_other =
        Node::open(folder.path().join("0"), &identity(1), &roster, settings(&[1; 2]), None);
    assert_eq!(conflict(as_other), Conflict::OtherValidator);

    let node = open(0, 9, None).unwrap();
    node.handle().stop();
    assert_eq!(node.run(|_| Ok(())).unwrap(), Ending::Stopped);
    for name in ["seed-1.key", "state"] {
        let path = folder.path().join("0").join(name);
        fs::write(&path, &fs::read(&path).unwrap()[..50]).unwrap();
        assert!(open(0, 4, None).unwrap_err().to_string().contains(&*path.to_string_lossy()));
    }
}

#[test]
fn a_directory_of_other_files_or_in_use_and_a_stranger_are_refused() {
    let folder = TempDir::new().unwrap();
    let open = |path: &Path, index| {
        Node::open(path, &identity(index), &roster(0..2), settings(&[1; 2]), None)
    };
    let path = folder.path().join("state");
    let _first = open(&path, 0).unwrap();
    assert!(open(&path, 0).unwrap_err().to_string().contains("in use"));

    let other = folder.path().join("other");
    assert!(matches!(open(&other, 2), Err(Error::Network(_))) && !other.exists());
    fs::create_dir(&other).unwrap();
    fs::write(other.join("thesis.tex"), "mine").unwrap();
    assert!(matches!(open(&other, 0), Err(Error::Storage(_))) && !other.join("state").exists());
}

#[test]
fn sizes_that_a_log_cannot_run_with_are_named() {
    let refusal = |parties, threshold, lanes| {
        let committee = Committee::new(parties).unwrap().with_threshold(threshold).unwrap();
        Settings::new(committee.with_lanes(lanes).unwrap(), vec![1; parties.into()])
            .err()
            .map(|it| it.to_string())
    };
    for (parties, least) in [(2, 2), (3, 2), (4, 2), (6, 2), (7, 3), (8, 3), (32, 11), (64, 22)] {
        assert_eq!(refusal(parties, least, 1), None);
        assert!(
            refusal(parties, least - 1, 1)
                .unwrap()
                .ends_with(&format!("from {least} to {parties}"))
        );
    }
    assert!(refusal(65, 33, 1).unwrap().ends_with("from 2 to 64"));
    assert!(refusal(32, 17, 9).unwrap().ends_with("from 1 to 8"));
    let pair = Committee::new(2).unwrap();
    assert!(matches!(Settings::new(pair, vec![1; 3]), Err(crate::Error::StakeCount { .. })));
    assert!(matches!(Settings::new(pair, vec![0; 2]), Err(crate::Error::NoStake)));
    assert!(matches!(
        settings(&[1; 2]).terms(&roster(0..3)),
        Err(crate::Error::Mismatch(Mismatch::RosterSize))
    ));
    assert!(settings(&[1; 2]).change(roster(0..1), None, vec![1]).is_err());
}

#[test]
fn stored_forms_keep_their_bytes() {
    let stored =
        Stored { owner: lattice_bft::NodeId::from_bytes([3; 32]), is_sealed: true, reported: 7 };
    let (leader, name) =
        (Some(Leader { party: super::world::party(1), claimed: true }), Some("bob".to_owned()));
    let result =
        SlotResult { leader, name, payload: Some([6; 32]), ..SlotResult::void(7, 2, [5; 32]) };
    let written = format!(
        "{}\n{}\n",
        hex::encode(Contents::encode(2, &stored)),
        hex::encode(result.to_leaf())
    );
    let golden = [
        include_str!("../../../tests/golden/validator-v2.hex"),
        include_str!("../../../tests/golden/result-v1.hex"),
    ];
    assert_eq!(written, golden.concat());

    let [file, leaf] = golden.map(|text| hex::decode(text.trim()).unwrap());
    assert!(matches!(Contents::decode(&file), Ok(Contents::Current(read)) if read == stored));
    assert_eq!(SlotResult::from_leaf(&leaf).unwrap(), result);
    let flipped = |index: usize| {
        let mut file = file.clone();
        file[index] ^= 1;
        Contents::decode(&file)
    };
    assert!((0..file.len()).all(|index| flipped(index).is_err()));
    assert!(matches!(
        flipped("LTWK.qelect validator".len()),
        Err(DecodeError::UnknownVersion { found: 3, .. })
    ));
}

/// Two validators in the middle of a slot and of their second key. Headers certify its digest.
#[test]
fn a_snapshot_keeps_its_bytes_and_its_digest() {
    let golden = include_bytes!("../../../tests/golden/snapshot-v1.bin");
    let machine = Machine::restore(golden).unwrap();
    assert!(machine.snapshot() == golden);
    assert_eq!(
        hex::encode(machine.digest()),
        "56d035e5a28cd64e1632f675d4c988b5b0c5cfa46f880d5139af3194b44e3f1e"
    );
    assert_eq!((machine.last_slot(), machine.epochs, machine.steps().len()), (1, 2, 2));
}
