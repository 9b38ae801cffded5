//! What `t - 1` corrupt parties could do with one honest decryption share, if it had no pads.

use lattice_core::ring::{Coeff, Poly, Vector};

use super::{Fixture, challenge, nonce};
use crate::sign::package::{self, Response, SigningPackage};
use crate::sign::{Round1, Round2, SignerSecrets};
use crate::tests::{dealt_key, decode, interpolate, party, phase, signing_key};
use crate::{Budget, KeyShare, PartyId, Round};

fn scaled(pair: Vector<Coeff>, factor: i128) -> Vector<Coeff> {
    pair.map(|part| package::scaled(part, factor))
}

fn gcd(a: i128, b: i128) -> i128 {
    if b == 0 { a.abs() } else { gcd(b, a % b) }
}

/// The honest party's Lagrange coefficient among the corrupt over that among the signers, as a
/// fraction in lowest terms.
fn ratio(honest: u16, corrupt: &[u16], signers: &[u16]) -> (i128, i128) {
    let lagrange = |set: &[u16]| {
        let others = set.iter().filter(|&&j| j != honest).map(|&j| i128::from(j));
        others.fold((1, 1), |(up, down), j| (up * j, down * (j - i128::from(honest))))
    };
    let ((a, b), (c, d)) = (lagrange(corrupt), lagrange(signers));
    let divisor = gcd(a * d, b * c);
    (a * d / divisor, b * c / divisor)
}

/// With that ratio as `p / r`, this is `r · phase - p·q·E` if the share has no pads.
fn decrypt_alone(
    shares: &[KeyShare],
    package: &SigningPackage,
    (honest, response): (u16, &Response),
    corrupt: &[u16],
) -> (Vector<Coeff>, i128, i128) {
    let signers: Vec<u16> = package.request.signers.iter().map(|j| j.number()).collect();
    let ((p, r), crs) = (ratio(honest, corrupt, &signers), package.crs());
    let zero = Poly::zero(&crs.rings.bgv);
    let known = corrupt.iter().map(|&j| (party(j).index(), &shares[party(j).index()].inner.value));
    let known: Vec<_> = known.chain([(party(honest).index(), &zero)]).collect();
    let partial = phase(crs, &package.doubled, &crs.points.interpolate(&known).unwrap());
    (scaled(partial, r) - &scaled(response.share.clone(), p), p, r)
}

fn answer(state: Round1, has_pads: bool) -> (Round2, Response, Box<SignerSecrets>) {
    let round2 = state.public.finish().unwrap();
    let pads = if has_pads { state.signer.pads(&round2.package) } else { Vec::new() };
    let response = state.signer.respond(&round2.package, &pads);
    (round2, response, state.signer)
}

/// Party 3 shows parties 1 and 2 different first messages, and colludes with party 4.
#[test]
fn two_views_give_the_signing_key_unless_there_are_pads() {
    let fixture = Fixture::dealt(3, 5, Budget::Year);
    let (shares, crs) = (&fixture.shares, fixture.request.group.crs());
    let (s, q) =
        (signing_key(&[&shares[0], &shares[1], &shares[2]]), crs.rings.signature.moduli()[0]);
    for has_pads in [false, true] {
        let [(seen_by_one, cs), (seen_by_two, other_cs)] =
            [(1, 2), (2, 1)].map(|(honest, other)| {
                let (mut state, _) = fixture.start(party(honest), 1, |_, _| ());
                let (cheater, shown) = fixture.start(party(3), honest as u8, |_, _| ());
                state.absorb(party(other), &fixture.start(party(other), 1, |_, _| ()).1).unwrap();
                state.absorb(party(3), &shown).unwrap();
                let (round2, response, _) = answer(state, has_pads);

                let (value, _, r) =
                    decrypt_alone(shares, &round2.package, (honest, &response), &[3, 4]);
                let z = scaled(decode(crs, &value), q.inverse(q.reduce_signed(2 * r)).into());
                (z - &nonce(&cheater.signer), s.clone().map(|part| challenge(&round2).times(&part)))
            });
        assert!(cs[0] != other_cs[0]);
        assert_eq!(*(seen_by_one - &seen_by_two) == *(cs - &other_cs), !has_pads);
    }
}

/// At 8 of 16, some sets make `p` larger than the ciphertext's noise. Reducing modulo `p` then
/// removes the flooding, and leaves exact linear equations in the decryption key.
#[test]
fn lagrange_denominators_strip_the_flooding_unless_there_are_pads() {
    let (signers, corrupt) = ([1, 2, 4, 8, 9, 10, 12, 16], [3, 5, 6, 7, 11, 13, 14]);
    let fixture = Fixture::new(&dealt_key(8, 16, Budget::One), signers);
    let (shares, crs) = (&fixture.shares, fixture.request.group.crs());
    let key = interpolate(&shares[..8].iter().collect::<Vec<_>>());
    let firsts: Vec<(PartyId, Vec<u8>)> =
        signers.map(|j| (party(j), fixture.start(party(j), 1, |_, _| ()).1)).into();
    let integers = |pair: &Vector<Coeff>| -> Option<Vec<i128>> {
        Some([&pair[0].centred()?[..], &pair[1].centred()?[..]].concat())
    };
    let is_large = |&honest: &u16| ratio(honest, &corrupt, &signers).0.abs() > 1 << 17;
    let honest =
        signers.into_iter().filter(is_large).min_by_key(|&j| ratio(j, &corrupt, &signers).0.abs());
    let honest = honest.expect("some signer has a large numerator");

    for has_pads in [false, true] {
        let (mut state, _) = fixture.start(party(honest), 1, |_, _| ());
        firsts.iter().for_each(|(sender, first)| state.absorb(*sender, first).unwrap());
        let (round2, response, _) = answer(state, has_pads);
        let (value, p, r) = decrypt_alone(shares, &round2.package, (honest, &response), &corrupt);

        // The plaintext is in the signature, so the attacker may take it off.
        let truth = phase(crs, &round2.package.doubled, &key);
        let plaintext = decode(crs, &truth).map(|part| part.lift(truth.ring()));
        let q = i128::from(crs.parameters.constants().modulus);
        let noise: Vec<i128> =
            integers(&(truth - &plaintext)).unwrap().iter().map(|x| x / q).collect();

        let mut stripped = value - &scaled(plaintext, r);
        stripped = stripped.map(|part| divided(&part, q));
        let found = integers(&stripped).map(|values| {
            let p = p.abs();
            let inverse = (1..p).find(|x| (x * r).rem_euclid(p) == 1).unwrap();
            values.iter().map(|x| (x.rem_euclid(p) * inverse + p / 2) % p - p / 2).collect()
        });
        assert_eq!(found == Some(noise), !has_pads);
    }
}

fn divided(poly: &Poly<Coeff>, divisor: i128) -> Poly<Coeff> {
    let rows = poly.residues().chunks(poly.ring().degree()).zip(poly.ring().moduli());
    let residues = rows.flat_map(|(row, q)| {
        let inverse = q.inverse(q.reduce_signed(divisor));
        row.iter().map(move |&x| q.mul(x, inverse))
    });
    Poly::from_residues(poly.ring(), &residues.collect::<Vec<_>>()).unwrap()
}

#[test]
fn fewer_shares_than_the_threshold_decrypt_nothing() {
    let shares = dealt_key(3, 5, Budget::Year);
    let is_short = |set: &[&KeyShare]| {
        signing_key(set).iter().all(|part| part.centred().unwrap().iter().all(|x| x.abs() < 1000))
    };
    for members in 0_u8..32 {
        let set: Vec<_> = shares.iter().filter(|s| members >> s.party().index() & 1 == 1).collect();
        assert!(set.is_empty() || is_short(&set) == (set.len() >= 3));
    }
}
