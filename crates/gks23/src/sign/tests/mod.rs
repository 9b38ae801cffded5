mod attacks;
mod counts;
mod snapshots;

use std::sync::Arc;

use lattice_core::ring::{Coeff, Poly, Vector};
use num_bigint::BigUint;

use super::package::{Offer, Response};
use super::receipts::split_trailer;
use super::*;
use crate::key::account::Account;
use crate::primitives::Challenge;
use crate::proof::reckless::recklessly;
use crate::tests::{
    assert_misses, assert_names, dealt_key, deliver, exchange, ledger, nudged, pair_mod_q, party,
    rng, signing_key,
};
use crate::{Budget, Fault, KeyShare, Message, ProofKind, Round, local};

/// A run whose signers a test moves by hand.
pub(crate) struct Fixture {
    pub(crate) shares: Vec<KeyShare>,
    pub(crate) request: Request,
    pub(crate) notaries: Vec<Arc<dyn Notary>>,
}

impl Fixture {
    pub(crate) fn new(shares: &[KeyShare], signers: impl IntoIterator<Item = u16>) -> Self {
        let (group, digest) = (shares[0].group(), MessageDigest::of(b"pay"));
        let signers = signers.into_iter().map(party);
        let request = Request::new(group, RunId::from_bytes([1; 32]), signers, digest).unwrap();
        let notaries = local::notaries(group.parameters(), &mut rng(1));
        Self { shares: shares.to_vec(), request, notaries }
    }

    /// The first `t` parties of a new key.
    pub(crate) fn dealt(t: u16, n: u16, budget: Budget) -> Self {
        Self::new(&dealt_key(t, n, budget), 1..=t)
    }

    /// Starts a signer, after `cheat` has had its secrets and its message.
    pub(crate) fn start(
        &self,
        me: PartyId,
        seed: u8,
        cheat: impl FnOnce(&mut SignerSecrets, &mut Offer),
    ) -> (Round1, Vec<u8>) {
        let share = &self.shares[me.index()];
        let (mut signer, mut offer) = SignerSecrets::draw(share, &self.request, 0, &mut rng(seed));
        cheat(&mut signer, &mut offer);
        let notary = self.notaries[me.index()].clone();
        recklessly(|| Round1::offer(signer, offer, &self.request, notary).unwrap())
    }

    pub(crate) fn start_all(&self) -> Vec<(Round1, Vec<u8>)> {
        self.request.signers.iter().map(|&me| self.start(me, 1, |_, _| ())).collect()
    }

    /// Party 3 as a combiner that has had all first messages.
    pub(crate) fn combiner(&self) -> Round2 {
        let mut combiner = Combiner::new(&self.request, self.notaries[2].clone());
        let firsts = Vec::from_iter(self.start_all().into_iter().map(|(_, first)| first));
        deliver(&mut combiner, &firsts);
        combiner.finish().unwrap()
    }

    /// Signs other bytes in a party's name.
    pub(crate) fn resign(&self, step: Step, me: PartyId, body: &[u8]) -> Vec<u8> {
        let mut log = receipts::ReceiptLog::new(&self.request, self.notaries[me.index()].clone());
        let mut inbox = log.inbox(step, body.len());
        log.send(&mut inbox, me, |writer| _ = writer.bytes(body)).unwrap()
    }

    pub(crate) fn body<'a>(&self, step: Step, message: &'a [u8]) -> &'a [u8] {
        &split_trailer(message).unwrap().0[self.request.envelope(step).len()..]
    }
}

/// Ends round 1, after `cheat` has had the response.
pub(crate) fn respond(state: Round1, cheat: impl FnOnce(&mut Response)) -> (Round2, Vec<u8>) {
    let round2 = state.public.finish().unwrap();
    let mut response = state.signer.respond(&round2.package, &state.signer.pads(&round2.package));
    cheat(&mut response);
    round2.join(state.signer, response).unwrap()
}

pub(crate) fn spoil(response: &mut Response) {
    response.share = Vector::new(vec![response.share[0].clone(), nudged(&response.share[1])]);
}

/// A copy of the share whose seed from party 1 is one that party 1 never dealt.
pub(crate) fn with_false_pad(share: &KeyShare) -> KeyShare {
    let mut share = KeyShare::from_bytes(&share.to_bytes()).unwrap();
    Arc::get_mut(&mut share.inner).unwrap().seeds.received[0][0] ^= 1;
    share
}

fn run(fixture: &Fixture) -> Vec<Round2> {
    let finish = |state: Round1| {
        let (share, mut ledger) = (&state.signer.share, ledger(&state.signer.share));
        Account::update(share, &mut ledger, |account| account.start(fixture.request.run()))
            .unwrap();
        state.finish(&mut ledger).unwrap()
    };
    exchange(exchange(fixture.start_all()).into_iter().map(finish))
}

fn nonce(signer: &SignerSecrets) -> Vector<Coeff> {
    let crs = signer.share.group().crs();
    pair_mod_q(crs, &signer.witness[signer.witness.len() - crs.pair_len()..])
}

fn challenge(state: &Round2) -> Challenge {
    Challenge::expand(state.package.request.group.parameters().ring(), &state.package.challenge)
}

/// The first `t` parties sign, and the signature is `(c·s + Σ r + (0, Σ ρ0), Σ ρ1)`.
pub(crate) fn assert_signs_exactly(shares: &[KeyShare]) {
    let t = shares[0].parameters().threshold();
    let (states, crs) = (run(&Fixture::new(shares, 1..=t)), shares[0].group().crs());
    let s = signing_key(&shares.iter().rev().take(t.into()).collect::<Vec<_>>());
    let mut z = s.map(|part| challenge(&states[0]).times(&part));
    let mut rho = pair_mod_q(crs, &vec![0; crs.pair_len()]);
    for signer in states.iter().map(|state| state.signer.as_ref().unwrap()) {
        z += &nonce(signer);
        rho += &pair_mod_q(crs, &signer.blinding);
    }
    let expected = [z[0].clone(), &z[1] + &rho[0], rho[1].clone()];
    for state in &states {
        let response = state.combine().unwrap().response;
        assert!(response.map(|e| Poly::from_small(z.ring(), &e)) == expected);
    }
}

#[test]
fn the_response_is_exactly_schnorrs() {
    assert_signs_exactly(&dealt_key(3, 5, Budget::One));
    assert_signs_exactly(&dealt_key(3, 5, Budget::Max));
}

#[test]
#[ignore = "slow: run by cargo xtask test-slow"]
fn thirty_two_of_thirty_two_sign() {
    assert_signs_exactly(&dealt_key(32, 32, Budget::Max));
}

/// The deviation is within 2%, and the low four bits are uniform.
#[track_caller]
pub(crate) fn assert_width(values: impl Iterator<Item = impl Into<i128>>, width: f64) {
    let values: Vec<i128> = values.map(Into::into).collect();
    let count = values.len() as f64;
    let deviation = (values.iter().map(|&x| (x as f64).powi(2)).sum::<f64>() / count).sqrt();
    assert!((deviation / width - 1.0).abs() < 0.02, "{deviation} is not {width}");
    for residue in 0..16 {
        let hits = values.iter().filter(|&&x| x & 15 == residue).count() as f64;
        assert!((hits - count / 16.0).abs() < 5.0 * (count / 16.0).sqrt());
    }
}

#[test]
fn nonces_blinding_and_flooding_have_their_widths() {
    for (budget, widths) in [
        (Budget::Year, [10_166.0, 26_215.0, 76_f64.exp2()]),
        (Budget::Max, [7_555_337_660.0, 53_687_092.0, 100_f64.exp2()]),
    ] {
        let Fixture { shares, request, .. } = Fixture::dealt(3, 5, budget);
        let draw = |seed| SignerSecrets::draw(&shares[0], &request, 0, &mut rng(seed)).0;
        let signers: Vec<SignerSecrets> = (0..20).map(draw).collect();
        let nonces = signers.iter().flat_map(|signer| nonce(signer).into_entries());
        assert_width(nonces.flat_map(|part| part.centred().unwrap().to_vec()), widths[0]);
        assert_width(signers.iter().flat_map(|signer| signer.blinding.to_vec()), widths[1]);
        assert_width(signers.iter().flat_map(|signer| signer.flood.to_vec()), widths[2]);
    }
}

/// The bits of the largest centred coefficient, by the Chinese remainder theorem.
fn largest_bits(pair: &Vector<Coeff>) -> u64 {
    let (primes, degree) = (pair.ring().moduli(), pair.ring().degree());
    let q: BigUint = primes.iter().map(|prime| BigUint::from(prime.value())).product();
    let unit = |prime: u64| (&q / prime).modpow(&(prime - 1).into(), &q);
    let units: Vec<BigUint> = primes.iter().map(|prime| unit(prime.value())).collect();
    let size = |part: &Poly<Coeff>, index: usize| {
        let terms = units.iter().zip(part.residues().chunks(degree));
        let value = terms.map(|(unit, row)| unit * row[index]).sum::<BigUint>() % &q;
        (&q - &value).min(value).bits()
    };
    pair.iter().flat_map(|part| (0..degree).map(move |index| size(part, index))).max().unwrap()
}

#[test]
fn flooding_reaches_the_decrypted_value() {
    for (budget, bits) in [(Budget::Year, 107..=109), (Budget::Max, 153..=155)] {
        let state = run(&Fixture::dealt(3, 5, budget)).swap_remove(0);
        assert!(bits.contains(&largest_bits(&state.package.phase(&state.responses))));
    }
}

#[test]
fn a_broken_generator_still_gives_each_run_and_party_its_own_nonce() {
    let shares = dealt_key(2, 3, Budget::Year);
    let draw = |me: usize, signers: [u16; 2]| {
        let request = Fixture::new(&shares, signers).request;
        nonce(&SignerSecrets::draw(&shares[me], &request, 0, &mut rng(0)).0)
    };
    assert!(draw(0, [1, 2])[0] != draw(0, [1, 3])[0] && draw(0, [1, 2])[0] != draw(1, [1, 2])[0]);
}

#[test]
fn long_encryption_randomness_is_named_before_anyone_decrypts() {
    let fixture = Fixture::dealt(3, 5, Budget::Year);
    let mut started = fixture.start_all();
    started[1] = fixture.start(party(2), 1, |signer, offer| {
        signer.witness[8192] = 1 << 25;
        let (crs, (x1, x2)) = (fixture.request.group.crs(), signer.witness.split_at(8192));
        offer.nonce.mask = crs.rlwe_sample(crs.lift(x1).into_ntt(), &x2[..8192]);
    });
    for state in exchange(started).into_iter().step_by(2) {
        let (share, mut ledger) = (state.signer.share.clone(), ledger(&state.signer.share));
        assert_names(state.finish(&mut ledger), 2, Fault::BadProof(ProofKind::Encryption));
        assert_eq!(share.remaining(&mut ledger).unwrap(), 365);
    }
}

#[test]
fn a_copy_of_anothers_first_message_is_named() {
    let fixture = Fixture::dealt(2, 2, Budget::Year);
    let (mut state, ours) = fixture.start(party(1), 1, |_, _| ());
    let copy = fixture.resign(Step::Round1, party(2), fixture.body(Step::Round1, &ours));
    assert_names(state.absorb(party(2), &copy), 2, Fault::BadProof(ProofKind::Encryption));
}

#[test]
fn a_long_opening_of_the_nonce_commitment_is_named() {
    let fixture = Fixture::dealt(2, 2, Budget::Year);
    let [first, second] = exchange(fixture.start_all()).try_into().unwrap();
    let stretch = |response: &mut Response| response.blinding.iter_mut().for_each(|x| *x += *x / 4);
    let states = exchange(vec![respond(first, |_| ()), respond(second, stretch)]);
    assert_names(states[0].combine(), 2, Fault::LongBlinding);
}

#[test]
fn two_first_messages_to_one_signer_are_named() {
    let fixture = Fixture::dealt(2, 2, Budget::Year);
    let mut state = exchange(fixture.start_all()).swap_remove(0);
    state.absorb(party(2), &fixture.start(party(2), 1, |_, _| ()).1).unwrap();
    let other = fixture.start(party(2), 2, |_, _| ()).1;
    assert_names(state.absorb(party(2), &other), 2, Fault::TwoMessages);
    assert_names(state.finish(&mut ledger(&fixture.shares[0])), 2, Fault::TwoMessages);
}

#[test]
fn signed_messages_of_the_wrong_length_are_named() {
    let fixture = Fixture::dealt(2, 2, Budget::Year);
    let right = fixture.start(party(2), 1, |_, _| ()).1;
    let right = fixture.body(Step::Round1, &right);
    for body in [&[][..], &right[..right.len() - 1], &[right, &[0]].concat(), &vec![255; 9000]] {
        let mut state = fixture.start(party(1), 1, |_, _| ()).0;
        let error =
            state.absorb(party(2), &fixture.resign(Step::Round1, party(2), body)).unwrap_err();
        assert!(error.to_string().starts_with("round 1: party 2 sent a malformed message"));
    }
}

#[test]
fn a_combiner_gets_the_signature_and_misses_a_silent_signer() {
    let fixture = Fixture::dealt(2, 3, Budget::Year);
    let (mut combiner, started) = (fixture.combiner(), fixture.start_all());
    let seconds: Vec<_> = exchange(started).into_iter().map(|s| respond(s, |_| ()).1).collect();
    combiner.absorb(party(1), &seconds[0]).unwrap();
    assert_misses(combiner.combine(), 2);
    combiner.absorb(party(2), &seconds[1]).unwrap();
    assert_eq!(combiner.combine().unwrap(), run(&fixture)[0].combine().unwrap());

    spoil(combiner.responses.get_mut(&party(2)).unwrap());
    assert!(matches!(combiner.combine(), Err(Error::Spoiled)));
    let testimony = crate::blame::Testimonies::new(combiner);
    assert!(matches!(testimony, Err(Error::Misuse(Misuse::CombinerInBlame))));
}

#[test]
fn a_notarys_signature_has_a_bound() {
    let trailed = |len: u16| [vec![0; len.into()], len.to_le_bytes().into()].concat();
    assert!(split_trailer(&trailed(8192)).is_some() && split_trailer(&trailed(8193)).is_none());
}
