//! What a light client accepts, and what it refuses.

use super::members::after_a_join_and_an_exit;
use super::support::*;
use crate::codec::Codec;
use crate::header::CertifiedHeader;
use crate::simulation::{members, verifier};
use crate::{Certificate, Event, Handover, LightClient, Members, Message, Refusal};

pub(super) fn certificates(net: &Net, process: usize) -> Vec<Certificate> {
    let batches = net.events(process).iter().filter_map(|event| match event {
        Event::Certified(certificates) => Some(certificates.clone()),
        _ => None,
    });
    batches.flatten().collect()
}

fn client(trusted: Members, handovers: &[Handover]) -> Result<LightClient, Refusal> {
    let mut client = LightClient::new(trusted).with_verifier(verifier());
    handovers.iter().try_for_each(|handover| client.follow(handover)).map(|()| client)
}

#[test]
fn every_result_verifies_across_handovers() {
    let net = after_a_join_and_an_exit();
    let (all, handovers) = (certificates(&net, 1), replica(&net, 1).handovers());
    let mut whole = client(first(4), handovers).unwrap();
    let mut signers: Vec<_> = all.iter().map(|it| whole.verify(it).unwrap().clone()).collect();
    signers.dedup();
    assert_eq!(signers, [first(4), first(5), members(1..5)]);
    let entries: u64 = first(5).ids().iter().map(|&id| replica(&net, 1).state().count(id)).sum();
    assert!(all.len() as u64 + 5 >= entries, "only the last block's results may lack their header");

    let last = all.last().unwrap();
    assert!(client(members(1..5), &[]).unwrap().verify(last).is_ok());
    assert!(client(first(5), &handovers[2..]).unwrap().verify(last).is_ok());
}

#[test]
fn a_skipped_or_repeated_handover_is_refused() {
    let net = after_a_join_and_an_exit();
    let (last, handovers) = (certificates(&net, 1).pop().unwrap(), replica(&net, 1).handovers());
    for known in 0..3 {
        let refusal = client(first(4), &handovers[..known]).unwrap().verify(&last).unwrap_err();
        assert_eq!(refusal, Refusal::OtherMembers { height: last.height() });
    }
    let refusal =
        |order: [usize; 2]| client(first(4), &order.map(|i| handovers[i].clone())).unwrap_err();
    assert!(matches!(refusal([0, 2]), Refusal::OtherMembers { .. }));
    assert_eq!(refusal([1, 1]), Refusal::OutOfOrder);
    let usurped = Handover { members: members(4..8), ..handovers[1].clone() };
    assert_eq!(client(first(4), &[usurped]).unwrap_err(), Refusal::NotHandedOver);
}

#[test]
fn no_byte_of_a_certificate_or_a_handover_can_change() {
    let net = after_a_join_and_an_exit();
    let certificate = certificates(&net, 1).swap_remove(1).to_bytes();
    let handover = replica(&net, 1).handovers()[1].to_bytes();
    let fresh = || client(first(4), &[]).unwrap();
    let verifies =
        |bytes: &[u8]| Certificate::from_bytes(bytes).is_ok_and(|it| fresh().verify(&it).is_ok());
    let follows =
        |bytes: &[u8]| Handover::from_bytes(bytes).is_ok_and(|it| fresh().follow(&it).is_ok());
    for (mut bytes, accepts) in
        [(certificate, &verifies as &dyn Fn(&[u8]) -> bool), (handover, &follows)]
    {
        assert!(accepts(&bytes));
        for index in (0..bytes.len()).filter(|index| *index < 600 || index % 7 == 0) {
            bytes[index] ^= 1;
            assert!(!accepts(&bytes), "byte {index}");
            bytes[index] ^= 1;
        }
    }
}

#[test]
fn a_repeated_or_dropped_signer_is_refused() {
    let net = running(2, 4);
    let good = &replica(&net, 0).handovers()[0].certified;
    let refusal = |spoil: fn(&mut CertifiedHeader)| {
        let mut spoilt = CertifiedHeader::decode(&good.encode()).unwrap();
        spoil(&mut spoilt);
        spoilt.verify(&first(4), &verifier()).unwrap_err()
    };
    assert_eq!(
        refusal(|it| it.precommits.truncate(2)),
        Refusal::TooFewSigners { found: 2, quorum: 3 }
    );
    assert!(matches!(
        refusal(|it| it.precommits[1] = it.precommits[0].clone()),
        Refusal::BadSigner(_)
    ));
    assert_eq!(refusal(|it| it.precommits[2].0 = 5), Refusal::BadSigner(5));
    assert!(matches!(refusal(|it| it.round += 1), Refusal::BadSignature(_)));
}

#[test]
fn two_logs_of_the_same_members_are_kept_apart() {
    let [ours, theirs] = [3, 4].map(|seed| certificates(&running(seed, 4), 0).remove(0));
    let mut pinned_by_use = client(first(4), &[]).unwrap();
    assert!(pinned_by_use.verify(&ours).is_ok());
    for mut client in [pinned_by_use, client(first(4), &[]).unwrap().with_chain(ours.chain())] {
        assert_eq!(client.verify(&theirs).unwrap_err(), Refusal::OtherChain);
    }
    // The simulator's signatures must never pass for real ones.
    assert!(matches!(LightClient::new(first(4)).verify(&ours), Err(Refusal::BadSignature(_))));
}
