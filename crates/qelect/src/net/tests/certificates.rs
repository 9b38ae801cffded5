//! The light client, on the certificates of a real run.

use lattice_bft::{Members, Memory, simulation};
use lattice_wire::Message;

use super::world::{World, roster, settings};
use crate::net::{Certificate, Event, Handover, LightClient, SlotResult};

fn client() -> LightClient {
    let trusted = lattice_bft::LightClient::new(Members::new(&roster(0..4)).unwrap());
    LightClient(trusted.with_verifier(simulation::verifier()))
}

#[test]
fn a_light_client_refuses_any_change_and_any_skipped_handover() {
    // The last two are replaced, so the first roster has no quorum in the second.
    let mut world = World::new(1, &settings(&[1; 4]));
    world.run_slots(&[0], 2);
    let change = settings(&[1; 4]).change(roster([0, 1, 4, 5]), None, vec![1; 4]).unwrap();
    (1..4).for_each(|process| world.restart(process, |line| line.settings = change.clone()));
    (4..6).for_each(|index| _ = world.add(index, roster(0..4), &change, Memory::new()));
    world.until_holders(&[0, 1, 4, 5], 1);
    world.run_slots(&[0], 2);

    let (mut following, mut certified) = (client(), Vec::<(Certificate, SlotResult)>::new());
    let mut handovers = Vec::<Handover>::new();
    for event in world.events(0) {
        match event {
            Event::Handover(handover) => {
                following.follow(handover).unwrap();
                handovers.push(handover.clone());
            }
            Event::Certificate { certificate, .. } => {
                certified.push((certificate.clone(), following.verify(certificate).unwrap()));
            }
            _ => {}
        }
    }
    let results = world.results(0);
    assert!(certified.iter().map(|(_, result)| result).eq(&results[..results.len() - 1]));
    let ([_, handover], (last, _)) = (&handovers[..], certified.last().unwrap()) else {
        panic!("one change")
    };
    assert!(client().verify(last).is_err());
    let pinned = |chain| client().with_chain(chain).verify(&certified[0].0).is_ok();
    assert!(pinned(last.chain()) && !pinned(crate::net::ChainId::from_bytes([0; 32])));

    // Every byte before the signatures, and some of each signature.
    let bytes = certified[0].0.to_bytes();
    let signatures = bytes.len() - 3 * (2 + lattice_net::Signature::LEN);
    let verifies =
        |bytes: &[u8]| Certificate::from_bytes(bytes).is_ok_and(|it| client().verify(&it).is_ok());
    let each = |signer: usize| signatures + signer * (2 + lattice_net::Signature::LEN);
    assert!(verifies(&bytes));
    for index in (0..signatures).chain((0..3).flat_map(|signer| each(signer)..each(signer) + 10)) {
        let mut changed = bytes.clone();
        changed[index] ^= 1;
        assert!(!verifies(&changed), "byte {index}");
    }
    let mut repeated = bytes.clone();
    repeated.copy_within(each(1)..each(2), each(2));
    let mut dropped = bytes[..each(2)].to_vec();
    assert_eq!(std::mem::replace(&mut dropped[signatures - 4], 2), 3);
    assert!(!verifies(&repeated) && !verifies(&dropped));

    let mut forged = handover.to_bytes();
    let name = forged.windows(2).position(|bytes| bytes == b"v5").unwrap();
    forged[name + 1] = b'6';
    assert!(client().follow(&Handover::from_bytes(&forged).unwrap()).is_err());
}
