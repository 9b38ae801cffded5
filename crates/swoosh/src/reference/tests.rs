use num_bigint::BigInt;
use proptest::prelude::*;
use serde_json::Value;

use super::field::Element;
use super::keys::encode;
use super::{Left, Matrix, PeerKey, Right, SecretKey, poly, sample};
use crate::tests::support::{Model, bytes, cases, integer, seeded, sha3};

fn q() -> BigInt {
    Model::of(super::SET).q
}

fn coefficient(value: &BigInt) -> [u8; 27] {
    Model::of(super::SET).coefficient(value).try_into().unwrap()
}

fn assert_is(actual: &[u8], case: &Value, field: &str) {
    assert_eq!(hex::encode(actual), case[field], "{field}");
}

#[test]
fn matrices_and_their_exchanges_match_the_authors() {
    let mut exchanges = 0;
    for case in cases("/reference_profile/matrix") {
        let table = Matrix::from_seed(&bytes(&case["seed"])).to_table();
        assert_is(&table[..27], case, "first");
        assert_is(&table[table.len() - 27..], case, "last");
        assert_is(&sha3(&table), case, "sha3");

        let matrix = Matrix::assume_honest_table(&table).unwrap();
        for exchange in cases("/reference_profile/exchange") {
            if exchange["matrix_seed"] == case["seed"] {
                check_exchange(&matrix, exchange);
                exchanges += 1;
            }
        }
    }
    assert_eq!(exchanges, cases("/reference_profile/exchange").len());
}

fn check_exchange(matrix: &Matrix, case: &Value) {
    let left = SecretKey::<Left>::from_seed(matrix, &bytes(&case["left_seed"]));
    let right = SecretKey::<Right>::from_seed(matrix, &bytes(&case["right_seed"]));
    let keys = [left.public_key().as_raw(), right.public_key().as_raw()];
    for (role, secret, public) in
        [("left", left.to_raw(), keys[0]), ("right", right.to_raw(), keys[1])]
    {
        assert_is(&sha3(&secret), case, &format!("{role}_secret_sha3"));
        assert_is(&sha3(public), case, &format!("{role}_public_sha3"));
        assert_is(&public[..27], case, &format!("{role}_public_first"));
    }
    assert_is(&sha3(&encode(&[sample::offset(keys[0], keys[1])])), case, "offset_sha3");
    let at_left = left.derive(&PeerKey::assume_honest(right.public_key().clone()));
    let at_right = right.derive(&PeerKey::assume_honest(left.public_key().clone()));
    assert_is(at_left.as_bytes(), case, "shared_key");
    assert_is(at_right.as_bytes(), case, "shared_key");
}

#[test]
fn noise_matches_the_authors() {
    for case in cases("/reference_profile/noise") {
        let mut noise = sample::noise(&bytes(&case["seed"]), case["nonce"].as_u64().unwrap() as u8);
        for (actual, expected) in noise[0].iter().zip(case["first16"].as_array().unwrap()) {
            assert_eq!(actual.to_bytes(), coefficient(&expected.as_i64().unwrap().into()));
        }
        assert_is(&sha3(&encode(&noise)), case, "sha3");
        noise.iter_mut().for_each(poly::forward);
        assert_is(&sha3(&encode(&noise)), case, "ntt_sha3");
    }
}

#[test]
fn comparisons_copy_the_authors_signed_limbs() {
    for case in cases("/reference_profile/compare") {
        let value = Element::from_bytes(&bytes(&case["value"]));
        assert_eq!(value.seems_below(Element::Q) == 1, case["accepted"], "{case}");
        if let Some(bit) = case.get("bit") {
            assert_eq!(value.round(), *bit, "{case}");
        }
    }
}

/// Random residues, and those next to 0 and `q`.
fn residue() -> impl Strategy<Value = BigInt> {
    prop_oneof![
        any::<[u8; 27]>().prop_map(|bytes| integer(&bytes) % q()),
        (-300..300).prop_map(|small: i32| (q() + small) % q()),
    ]
}

proptest! {
    #![proptest_config(seeded(2000))]

    #[test]
    fn the_field_matches_big_integers(a in residue(), b in residue()) {
        let [x, y] = [&a, &b].map(|value| Element::from_bytes(&coefficient(value)));
        prop_assert_eq!((x + y).to_bytes(), coefficient(&(&a + &b)));
        prop_assert_eq!((x - y).to_bytes(), coefficient(&(&a - &b)));
        prop_assert_eq!((x * y).to_bytes(), coefficient(&(&a * &b)));
    }
}
