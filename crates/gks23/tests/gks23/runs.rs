//! Whole runs of honest parties, and the caller's mistakes.

use gks23::keygen::Dkg;
use gks23::local::{self, Report, Shareholder};
use gks23::sign::{Request, Round1};
use gks23::{
    Budget, Error, KeyShare, MemoryLedger, Message, MessageDigest, Misuse, Parameters, PartyId,
    RingSize, Round, RunId, Setup, Step,
};

use crate::{digest, keygen, misuse, party, rng, signed};

/// Each party reloads its share first. Gives the longest signature's length.
fn every_subset_signs(mut parties: Vec<Shareholder<MemoryLedger>>) -> usize {
    for Shareholder { share, .. } in &mut parties {
        *share = KeyShare::from_bytes(&share.to_bytes()).unwrap();
    }
    let (key, rng) = (parties[0].share.public_key().clone(), &mut rng(2));
    let (t, n) = (key.parameters().threshold(), key.parameters().parties());
    let subsets = (0_u32..1 << n).filter(|set| set.count_ones() == u32::from(t));
    let lengths = subsets.map(|set| {
        let signers = parties.iter_mut().filter(|p| set >> p.share.party().index() & 1 == 1);
        let signature = local::sign(signers.rev(), digest(), rng, &mut ()).unwrap();
        key.verify_digest(&digest(), &signature).unwrap();
        signature.to_bytes().len()
    });
    lengths.max().unwrap()
}

#[test]
fn every_two_of_three_sign() {
    every_subset_signs(keygen(2, 3, Budget::Year, Setup::CoinToss));
}

#[test]
fn every_three_of_five_sign_within_seven_kilobytes() {
    assert!(every_subset_signs(keygen(3, 5, Budget::Year, Setup::CommonString)) <= 7_000);
}

#[test]
#[ignore = "slow: run by cargo xtask test-slow"]
fn every_subset_signs_in_the_large_ring_under_both_set_ups() {
    for &setup in Setup::ALL {
        every_subset_signs(keygen(2, 3, Budget::Max, setup));
        assert!(every_subset_signs(keygen(3, 5, Budget::Max, setup)) <= 27_000);
    }
    let forced = Parameters::with_ring(3, 5, Budget::Year, RingSize::Large).unwrap();
    let ledgers = |_| Ok(MemoryLedger::new());
    let parties = local::keygen(forced, Setup::default(), ledgers, &mut rng(1), &mut ());
    assert!(every_subset_signs(parties.unwrap()) <= 20_000);
}

#[test]
#[ignore = "slow: run by cargo xtask test-slow"]
fn seventeen_of_eighteen_make_a_key_and_sign() {
    let mut parties = keygen(17, 18, Budget::Max, Setup::CommonString);
    let signature = local::sign(&mut parties[1..], digest(), &mut rng(2), &mut ()).unwrap();
    parties[0].share.public_key().verify_digest(&digest(), &signature).unwrap();
}

#[test]
fn the_observer_sees_exchanges_bytes_and_work() {
    use Step::*;
    let (parameters, rng) = (Parameters::new(2, 2, Budget::One).unwrap(), &mut rng(1));
    let (mut report, ledgers) = (Report::default(), |_| Ok(MemoryLedger::new()));
    let mut parties =
        local::keygen(parameters, Setup::CoinToss, ledgers, rng, &mut report).unwrap();
    assert_eq!(
        report.exchanges,
        [TossHash, Toss, Commitment, Dealing, Complaints, Piece, Confirmation]
    );
    assert_eq!(report.bytes[&(party(1), Opening)], 92);

    let mut report = Report::default();
    local::sign(&mut parties, digest(), rng, &mut report).unwrap();
    assert_eq!(report.exchanges, [Round1, Round2]);
    assert_eq!([Round1, Round2].map(|step| report.bytes[&(party(2), step)]), [687_224, 43_640]);
    assert!(report.making.keys().eq(report.bytes.keys()));
    assert!(report.checking.keys().eq(report.bytes.keys()));
}

#[test]
fn the_callers_mistakes_are_explained() {
    let ((share, _), run) = (&signed()[0], RunId::from_bytes([1; 32]));
    let refusal = |signers: &[u16]| {
        let signers = signers.iter().map(|&number| party(number));
        misuse(Request::new(share.group(), run, signers, digest()))
    };
    assert_eq!(refusal(&[1]), Misuse::SignerCount { needed: 2, given: 1 });
    assert_eq!(refusal(&[1, 1]), Misuse::RepeatedSigner(party(1)));
    assert_eq!(refusal(&[1, 3]), Misuse::UnknownParty { party: party(3), parties: 2 });

    let dkg = |names: &[&str]| Dkg::new(share.parameters(), Setup::default(), names, run);
    assert!(dkg(&["a"]).is_err() && dkg(&["a", "a"]).is_err() && dkg(&["a", "b", "c"]).is_err());
    assert!(dkg(&["a", "b"]).unwrap().start(party(3), &mut rng(1)).is_err());
    assert_ne!(dkg(&["a", "b"]).unwrap(), dkg(&["b", "a"]).unwrap());
    assert_ne!(dkg(&["ab", "c"]).unwrap(), dkg(&["a", "bc"]).unwrap());

    let mut mixed = signed()
        .each_ref()
        .map(|(share, _)| Shareholder { share: share.clone(), ledger: MemoryLedger::new() });
    let mut sign = |count| misuse(local::sign(&mut mixed[..count], digest(), &mut rng(1), &mut ()));
    assert_eq!([sign(2), sign(0)], [Misuse::OtherKey(party(1)), Misuse::NoSigners]);

    let request = Request::new(share.group(), run, PartyId::all(2), digest()).unwrap();
    let (notary, [_, other]) =
        (local::notaries(share.parameters(), &mut rng(1)).remove(0), &mut mixed);
    let error = Round1::new(&other.share, &request, notary, &mut other.ledger, &mut rng(1));
    assert_eq!(misuse(error), Misuse::OtherKey(party(1)));
}

/// Whatever a relay does to messages, nobody is named, and the right message still counts.
#[test]
fn replayed_and_forged_messages_are_dropped() {
    let mut parties = keygen(2, 2, Budget::Year, Setup::CommonString);
    let notaries = local::notaries(parties[0].share.parameters(), &mut rng(1));
    let mut start = |me: usize, run: u8, message: &[u8]| {
        let (Shareholder { share, ledger }, run) = (&mut parties[me], RunId::from_bytes([run; 32]));
        let request = Request::new(share.group(), run, PartyId::all(2), MessageDigest::of(message));
        Round1::new(share, &request.unwrap(), notaries[me].clone(), ledger, &mut rng(3)).unwrap()
    };
    let ((mut ours, from_us), (mut theirs, right)) = (start(0, 1, b"a"), start(1, 1, b"a"));
    let (mut for_b, _) = start(0, 2, b"b");
    let (earlier_run, for_a) = (start(1, 3, b"a").1, start(1, 2, b"a").1);
    theirs.absorb(party(1), &from_us).unwrap();
    let (_, second) = theirs.finish(&mut parties[1].ledger).unwrap();

    let flipped = |index: usize| {
        let mut message = right.clone();
        message[index] ^= 1;
        message
    };
    let mut strays = vec![earlier_run, second.clone(), from_us, Vec::new(), vec![255; 70_000]];
    strays.extend([0, 18, 20, 30, 5000, right.len() - 3, right.len() - 1].map(flipped));
    strays.extend([1, 60, right.len() - 1].map(|length| right[..length].to_vec()));
    for stray in &strays {
        assert!(matches!(ours.absorb(party(2), stray), Err(Error::Stray { .. })));
    }
    assert!(matches!(ours.absorb(party(9), &right), Err(Error::Stray { .. })));
    assert_eq!(ours.missing(), [party(2)]);

    // A signer takes part only for the message that it was given itself.
    assert!(matches!(for_b.absorb(party(2), &for_a), Err(Error::Stray { .. })));
    let error = for_b.finish(&mut parties[0].ledger).unwrap_err();
    assert_eq!(
        (error.to_string().as_str(), error.culprits()),
        ("round 1: nothing came from party 2", vec![])
    );

    ours.absorb(party(2), &right).unwrap();
    ours.absorb(party(2), &right).unwrap();
    let (mut ours, _) = ours.finish(&mut parties[0].ledger).unwrap();
    assert!(matches!(ours.absorb(party(2), &right), Err(Error::Stray { .. })));
    ours.absorb(party(2), &second).unwrap();
    ours.combine().unwrap();
}
