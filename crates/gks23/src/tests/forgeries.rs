//! Signatures that satisfy the equation, and that only the norm check can stop.

use lattice_core::ring::{Coeff, Poly};

use super::{dealt_key, rng};
use crate::primitives::{Challenge, expand_a, short_combination};
use crate::{Budget, Message, MessageDigest, Parameters, PublicKey, Signature};

#[test]
fn the_keyless_forgery_is_refused() {
    for budget in [Budget::Year, Budget::Max] {
        let key = dealt_key(2, 2, budget)[0].public_key().clone();
        let (ring, digest) = (key.parameters().ring(), MessageDigest::of(b"pay"));
        let commitment = Poly::<Coeff>::uniform(&ring.rings().signature, &mut rng(1));
        let challenge = key.challenge(&digest, &commitment);
        let e2 = &commitment + &Challenge::expand(ring, &challenge).times(&key.0.y);
        let e2: Vec<i64> = e2.centred().unwrap().iter().map(|&x| x as i64).collect();
        let zero = vec![0; e2.len()];
        let forgery = Signature { ring, challenge, response: [zero.clone(), e2, zero] };

        assert!(key.commitment(&digest, &forgery) == commitment);
        let forgery = Signature::from_bytes(&forgery.to_bytes()).unwrap();
        assert!(key.verify_digest(&digest, &forgery).is_err());
    }
}

#[test]
fn the_bound_is_exact_and_covers_all_three_polynomials() {
    for budget in [Budget::One, Budget::Year, Budget::Max] {
        let parameters = Parameters::new(3, 5, budget).unwrap();
        let (ring, digest) = (parameters.ring(), MessageDigest::of(b"pay"));
        // Under the signing key zero, any response has a challenge that fits it.
        let key = PublicKey::new(parameters, [1; 32], Poly::zero(&ring.rings().signature));
        let verifies = |entries: &[(usize, usize, i64)]| {
            let mut e = [(); 3].map(|()| vec![0; ring.constants().degree]);
            entries.iter().for_each(|&(poly, index, value)| e[poly][index] = value);
            let commitment = short_combination(&expand_a(parameters, &[1; 32]), &e[0], &e[1])
                + &short_combination(&key.commitment_key(&digest), &e[2], &[]);
            let signature =
                Signature { ring, challenge: key.challenge(&digest, &commitment), response: e };
            let decoded = Signature::from_bytes(&signature.to_bytes()).unwrap();
            key.verify_digest(&digest, &decoded).is_ok()
        };
        let bound = parameters.signature_bound() as i64;
        for poly in 0..3 {
            assert!(verifies(&[(poly, 0, bound)]) && verifies(&[(poly, 1023, -bound)]));
            assert!(!verifies(&[(poly, 0, bound + 1)]));
            assert!(!verifies(&[(poly, 0, bound), ((poly + 1) % 3, 7, -1)]));
        }
    }
}
