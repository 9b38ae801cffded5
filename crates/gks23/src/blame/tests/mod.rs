//! Party 2 cheats. The signers are the first `t` parties.

mod evidence;

use lattice_wire::Reader;

use super::*;
use crate::proof::reckless::recklessly;
use crate::sign::package::{Offer, Response};
use crate::sign::tests::{Fixture, respond, spoil, with_false_pad};
use crate::sign::{Round2, SignerSecrets};
use crate::tests::{assert_misses, assert_names, deliver, exchange, golden, nudged, party};
use crate::{Budget, Error, Misuse, ProofKind, Round, Step};

const CHEATER: usize = 1;

fn pair() -> Fixture {
    Fixture::dealt(2, 3, Budget::Year)
}

fn trio() -> Fixture {
    Fixture::dealt(3, 5, Budget::Year)
}

/// The second messages, before they are delivered.
fn responses(
    fixture: &Fixture,
    first: impl FnOnce(&mut SignerSecrets, &mut Offer),
    second: impl Fn(&mut Response),
) -> Vec<(Round2, Vec<u8>)> {
    let mut started = fixture.start_all();
    started[CHEATER] = fixture.start(party(2), 1, first);
    let states = exchange(started).into_iter().enumerate();
    let cheat = |i, response: &mut Response| (i == CHEATER).then(|| second(response));
    states.map(|(i, state)| respond(state, |response| _ = cheat(i, response))).collect()
}

fn honest_responses(fixture: &Fixture) -> (Vec<Round2>, Vec<Vec<u8>>) {
    responses(fixture, |_, _| (), |_| ()).into_iter().unzip()
}

fn spoiled_response(fixture: &Fixture) -> Vec<u8> {
    responses(fixture, |_, _| (), spoil).swap_remove(CHEATER).1
}

fn testify(states: Vec<Round2>) -> Vec<(Testimonies, Vec<u8>)> {
    states.into_iter().map(|state| Testimonies::new(state).unwrap()).collect()
}

fn go_on<Next>(progress: Result<Progress<Next>, Error>) -> Next {
    match progress.unwrap() {
        Progress::Continue(next) => next,
        Progress::Signed { .. } => panic!("there is a signature"),
    }
}

fn defend(states: Vec<Round2>) -> Vec<(Defences, Vec<u8>)> {
    assert!(matches!(states[0].combine(), Err(Error::Spoiled | Error::Aborted(_))));
    let states = exchange(testify(states)).into_iter();
    states.map(|state| go_on(recklessly(|| state.finish()))).collect()
}

/// The honest parties' states after they have had all messages.
fn honest<R: Round>(started: Vec<(R, Vec<u8>)>) -> impl Iterator<Item = R> {
    let (mut states, messages): (Vec<R>, Vec<_>) = started.into_iter().unzip();
    states.remove(CHEATER);
    states.iter_mut().for_each(|state| deliver(state, &messages));
    states.into_iter()
}

#[track_caller]
fn assert_defence_fails(started: Vec<(Round2, Vec<u8>)>, fault: Fault) {
    for state in honest(defend(exchange(started))) {
        assert_names(state.finish(), 2, fault.clone());
    }
}

#[track_caller]
fn assert_signed<Next>(fixture: &Fixture, progress: Result<Progress<Next>, Error>, named: &[u16]) {
    let Progress::Signed { signature, culprits } = progress.unwrap() else { panic!("unsigned") };
    fixture.shares[0].public_key().verify_digest(&fixture.request.digest(), &signature).unwrap();
    assert!(culprits.iter().map(|(party, _)| party.number()).eq(named.iter().copied()));
}

fn wrong_first_messages_are_named(fixture: &Fixture) {
    let (crs, fault) = (fixture.request.group.crs(), Fault::BadProof(ProofKind::Nonce));
    let long_nonce = |signer: &mut SignerSecrets, offer: &mut Offer| {
        // The ciphertext and the commitment both fit the long nonce.
        let mut extra = vec![0; crs.pair_len()];
        extra[0] = 2 * crs.parameters.signature_bound() as i64;
        let start = signer.witness.len() - extra.len();
        signer.witness[start] += extra[0];
        offer.nonce.body += &crs.lift_pair(&extra);
        offer.commitment += &crs.public_half(&extra);
    };
    assert_defence_fails(responses(fixture, long_nonce, |_| ()), fault.clone());

    let wrong_body = |_: &mut SignerSecrets, offer: &mut Offer| {
        offer.nonce.body = offer.nonce.body.clone().map(|part| nudged(&part));
    };
    assert_defence_fails(responses(fixture, wrong_body, |_| ()), fault.clone());

    let wrong_commitment =
        |_: &mut SignerSecrets, o: &mut Offer| o.commitment = nudged(&o.commitment);
    assert_defence_fails(responses(fixture, wrong_commitment, |_| ()), fault);
}

fn wrong_second_messages_are_named(fixture: &Fixture) {
    let wrong_blinding = responses(fixture, |_, _| (), |response| response.blinding[3] += 1);
    assert_defence_fails(wrong_blinding, Fault::BadProof(ProofKind::Nonce));

    let fault = Fault::BadProof(ProofKind::Decryption);
    assert_defence_fails(responses(fixture, |_, _| (), spoil), fault);

    let wrong_view = responses(fixture, |_, _| (), |response| response.view[0] ^= 1);
    assert_defence_fails(wrong_view, Fault::WrongView);
}

#[test]
fn a_long_nonce_or_a_wrong_ciphertext_or_commitment() {
    wrong_first_messages_are_named(&pair());
}

#[test]
fn a_wrong_opening_share_or_view() {
    wrong_second_messages_are_named(&pair());
}

#[test]
#[ignore = "slow: run by cargo xtask test-slow"]
fn both_honest_signers_name_the_cheater_in_the_large_ring() {
    let fixture = Fixture::dealt(3, 5, Budget::Max);
    wrong_first_messages_are_named(&fixture);
    wrong_second_messages_are_named(&fixture);
}

#[test]
fn flooding_that_overflows_the_modulus() {
    let flood = |signer: &mut SignerSecrets, _: &mut Offer| signer.flood[0] = 3 << 122;
    let fault = Fault::BadProof(ProofKind::Decryption);
    assert_defence_fails(responses(&pair(), flood, |_| ()), fault);
}

/// The cheater pads from a seed that party 1 never dealt, and proves everything about that pad.
fn disputes(fixture: &Fixture) -> Vec<(Disclosures, Option<Vec<u8>>)> {
    let other_pad = |it: &mut SignerSecrets, _: &mut Offer| it.share = with_false_pad(&it.share);
    let defences = exchange(defend(exchange(responses(fixture, other_pad, |_| ()))));
    defences.into_iter().map(|state| go_on(state.finish())).collect()
}

#[test]
fn a_false_pad_is_named_though_the_cheater_stays_silent() {
    golden::assert_pinned(9..14, || {
        let mut started = disputes(&trio());
        assert!(started[2].1.is_none(), "the third signer has no dispute, and shows no seed");
        started[CHEATER].1 = None;
        for state in exchange(started).into_iter().step_by(2) {
            assert_names(Err::<(), _>(state.finish()), 2, Fault::FalsePad);
        }
    });
}

#[test]
fn false_seeds_frame_nobody() {
    let (mut states, messages): (Vec<_>, Vec<_>) = disputes(&pair()).into_iter().unzip();
    let result = states[0].absorb(party(2), messages[CHEATER].as_ref().unwrap());
    assert_names(result, 2, Fault::FalseEvidence);

    // The true seed in one direction, and a false one in the other.
    let mut seeds = messages[0].as_ref().unwrap().last_chunk::<64>().copied().unwrap();
    assert_eq!(states[0].read(party(2), &mut Reader::new(&seeds)), Ok(()));
    seeds[63] ^= 1;
    assert_eq!(states[0].read(party(2), &mut Reader::new(&seeds)), Err(Fault::FalseEvidence));
    assert_eq!(states.swap_remove(0).finish().culprits(), [party(2)]);
}

#[test]
fn a_defence_after_other_testimonies_is_dropped_and_reveals_no_seed() {
    let fixture = pair();
    let mut started = defend(exchange(responses(&fixture, |_, _| (), spoil)));
    let mut other_view = started.pop().unwrap().1;
    other_view[fixture.request.envelope(Step::Defence).len() - 1] ^= 1;
    let (mut state, _) = started.pop().unwrap();
    assert!(matches!(state.absorb(party(2), &other_view), Err(Error::Stray { .. })));
    assert_misses(state.finish(), 2);
}

#[test]
fn two_first_messages_are_named_before_any_proof_or_pad_is_shown() {
    let fixture = trio();
    let (mut states, mut firsts): (Vec<_>, Vec<_>) = fixture.start_all().into_iter().unzip();
    states[..2].iter_mut().for_each(|state| deliver(state, &firsts));
    firsts[CHEATER] = fixture.start(party(2), 2, |_, _| ()).1;
    deliver(&mut states[2], &firsts);

    let states = exchange(states.into_iter().map(|state| respond(state, |_| ())));
    assert!(states.iter().all(|state| matches!(state.combine(), Err(Error::Spoiled))));
    for state in honest(testify(states)) {
        assert_names(state.finish(), 2, Fault::TwoMessages);
    }
}

#[test]
fn a_wrong_share_for_one_signer_only_is_named_and_the_signature_survives() {
    let fixture = trio();
    let (mut states, mut seconds) = honest_responses(&fixture);
    states[..2].iter_mut().for_each(|state| deliver(state, &seconds));
    seconds[CHEATER] = spoiled_response(&fixture);
    deliver(&mut states[2], &seconds);
    assert!(states[0].combine().is_ok() && matches!(states[2].combine(), Err(Error::Spoiled)));
    honest(testify(states)).for_each(|state| assert_signed(&fixture, state.finish(), &[2]));
}

#[test]
fn a_right_share_in_the_defence_does_not_excuse_a_wrong_one_before() {
    let fixture = pair();
    let (mut states, mut seconds) = honest_responses(&fixture);
    seconds[CHEATER] = spoiled_response(&fixture);
    deliver(&mut states[0], &seconds);
    states[CHEATER].log.receipts.remove(&(Step::Round2, party(2)));
    honest(defend(states)).for_each(|state| assert_names(state.finish(), 2, Fault::TwoMessages));
}

#[test]
fn second_messages_that_were_lost_come_again_and_nobody_is_named() {
    let fixture = pair();
    for state in exchange(defend(honest_responses(&fixture).0)) {
        assert_signed(&fixture, state.finish(), &[]);
    }
}

#[test]
fn blame_after_a_run_has_closed_names_nobody() {
    let fixture = pair();
    let (mut states, seconds) = honest_responses(&fixture);
    deliver(&mut states[0], &seconds);
    let signature = states.remove(0).combine().unwrap();

    let (mut accuser, _) = testify(states).remove(0);
    let testimony = testimony_after_closing(&fixture.request, party(1), &signature).unwrap();
    accuser.absorb(party(1), &testimony).unwrap();
    assert_signed(&fixture, accuser.finish(), &[]);
}

#[test]
fn false_testimony_names_the_witness() {
    let fixture = pair();
    let verdict = |change: &dyn Fn(&mut Round2)| {
        let mut states = exchange(responses(&fixture, |_, _| (), spoil));
        change(&mut states[CHEATER]);
        honest(testify(states)).next().unwrap().finish()
    };
    let theirs = (Step::Round1, party(1));
    let forge = |state: &mut Round2| state.log.receipts.get_mut(&theirs).unwrap().hash[0] ^= 1;
    assert_names(verdict(&forge), 2, Fault::FalseEvidence);

    // A receipt for round 2 is none for round 1, and nor is one from another run.
    let swap = |state: &mut Round2| {
        let second = state.log.receipts[&(Step::Round2, party(1))].clone();
        state.log.receipts.insert(theirs, second);
    };
    assert_names(verdict(&swap), 2, Fault::FalseEvidence);
    let earlier = Fixture::new(&fixture.shares, [1, 3]).start(party(1), 1, |_, _| ()).0.public.log;
    let replay =
        |s: &mut Round2| _ = s.log.receipts.insert(theirs, earlier.receipts[&theirs].clone());
    assert_names(verdict(&replay), 2, Fault::FalseEvidence);

    let omit = |state: &mut Round2| _ = state.log.receipts.remove(&theirs);
    assert_names(verdict(&omit), 2, Fault::Malformed("it leaves out a first message".into()));
}

#[test]
fn no_change_to_a_testimony_is_held_against_another() {
    let fixture = pair();
    let mut started = testify(exchange(responses(&fixture, |_, _| (), spoil)));
    let body = started[CHEATER].1.split_off(fixture.request.envelope(Step::Testimony).len());
    let (mut state, _) = started.swap_remove(0);
    for (index, mask) in (0..body.len()).flat_map(|index| [(index, 1), (index, 255)]) {
        let mut changed = body.clone();
        changed[index] ^= mask;
        let mut reader = Reader::new(&changed);
        assert!(state.read(party(2), &mut reader).is_err() || reader.finish().is_err());
        assert!(state.read(party(2), &mut Reader::new(&body[..index])).is_err());
    }
    assert_misses(state.finish(), 2);
}

#[test]
fn a_false_signature_ends_nothing() {
    let fixture = pair();
    let signature = exchange(responses(&fixture, |_, _| (), |_| ()))[0].combine().unwrap();
    let mut testimony = testimony_after_closing(&fixture.request, party(2), &signature).unwrap();
    testimony[fixture.request.envelope(Step::Testimony).len() + 1] ^= 1;
    let (mut state, _) = testify(exchange(responses(&fixture, |_, _| (), spoil))).remove(0);
    assert_names(state.absorb(party(2), &testimony), 2, Fault::FalseEvidence);
    assert_names(state.finish(), 2, Fault::FalseEvidence);
}
