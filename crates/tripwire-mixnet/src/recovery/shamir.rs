//! Shamir's secret sharing of 32-byte seeds, bytewise in the field of AES. No branch or address
//! depends on a seed or a share.

use zeroize::Zeroizing;

use crate::{Fingerprint, Secret};

/// Modulo `x^8 + x^4 + x^3 + x + 1`. The loop follows only `public`.
fn multiply(mut secret: u8, mut public: u8) -> u8 {
    let mut product = 0;
    while public != 0 {
        if public & 1 == 1 {
            product ^= secret;
        }
        secret = (secret << 1) ^ ((secret.cast_signed() >> 7).cast_unsigned() & 0x1b);
        public >>= 1;
    }
    product
}

fn invert(public: u8) -> u8 {
    (1..=u8::MAX).find(|&it| multiply(it, public) == 1).expect("holders' points differ")
}

fn point(holder: u16) -> u8 {
    u8::try_from(holder + 1).expect("an election has at most 64 mixers")
}

fn add_multiple(sum: &mut [u8; 32], term: &Secret, factor: u8) {
    sum.iter_mut().zip(term.expose()).for_each(|(sum, &byte)| *sum ^= multiply(byte, factor));
}

/// The holder's share of a seed that any `threshold` holders can recover. The coefficients derive
/// from the seed, so a dealer who starts again deals the same shares.
pub(crate) fn share(election: Fingerprint, seed: &Secret, threshold: u8, holder: u16) -> Secret {
    let (mut sum, mut power) = (Zeroizing::new(*seed.expose()), 1);
    for degree in 1..threshold {
        power = multiply(power, point(holder));
        let coefficient =
            Secret::derive("shamir", &[election.as_bytes(), seed.expose(), &[degree]]);
        add_multiple(&mut sum, &coefficient, power);
    }
    Secret::from_array(*sum)
}

/// The value at zero of the polynomial through the shares of these distinct holders.
pub(crate) fn recover(shares: &[(u16, &Secret)]) -> Secret {
    let mut sum = Zeroizing::new([0; 32]);
    for &(holder, share) in shares {
        let others = shares.iter().filter(|other| other.0 != holder).map(|other| point(other.0));
        let weight = others.fold(1, |weight, other| {
            multiply(multiply(weight, other), invert(other ^ point(holder)))
        });
        add_multiple(&mut sum, share, weight);
    }
    Secret::from_array(*sum)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const ELECTION: Fingerprint = Fingerprint::from_bytes([3; 32]);

    #[test]
    fn the_field_is_that_of_fips_197() {
        assert_eq!([0x83, 0x13].map(|factor| multiply(0x57, factor)), [0xc1, 0xfe]);
        assert_eq!(invert(0x53), 0xca);
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 32,
            rng_seed: proptest::test_runner::RngSeed::Fixed(1),
            ..ProptestConfig::default()
        })]

        #[test]
        fn any_threshold_of_holders_recovers_and_one_fewer_does_not(
            seed: [u8; 32],
            holders in prop::collection::hash_set(0..64u16, 3..20),
        ) {
            let (seed, threshold) = (Secret::from_array(seed), holders.len() as u8);
            let of = |&holder| share(ELECTION, &seed, threshold, holder);
            let shares: Vec<_> = holders.iter().map(of).collect();
            let shares: Vec<_> = holders.iter().copied().zip(&shares).collect();
            prop_assert_eq!(*recover(&shares).expose(), *seed.expose());
            prop_assert_ne!(*recover(&shares[1..]).expose(), *seed.expose());
        }
    }

    /// With one share short, each value of the missing byte gives another value of the seed's.
    #[test]
    fn one_share_too_few_leaves_every_seed_possible() {
        let seed = Secret::from_array([9; 32]);
        let known = [0, 2].map(|holder| share(ELECTION, &seed, 3, holder));
        let with = |guess| {
            let guess = Secret::from_array([guess; 32]);
            recover(&[(0, &known[0]), (2, &known[1]), (3, &guess)]).expose()[0]
        };
        assert_eq!((0..=u8::MAX).map(with).collect::<std::collections::HashSet<_>>().len(), 256);
    }
}
