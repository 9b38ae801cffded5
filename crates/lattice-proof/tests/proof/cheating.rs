//! Each cheat fails at the check that is meant for it, in both verifiers.

use lattice_proof::{Check, Error, Proof, U256, verify};

use crate::bridge::{claim, forge, verdict};
use crate::plain::Messages;
use crate::plain::field::P;
use crate::plain::prover::Cheat;
use crate::{Equals, PRIME, WIDE};

fn caught(statement: &Equals, digits: &[i8], cheat: Cheat) -> Check {
    verdict(statement, &forge(statement, digits, cheat)).unwrap_err()
}

#[test]
fn the_forger_passes_when_it_has_no_need_to_cheat() {
    let statement = Equals::small();
    for cheat in [Cheat::None, Cheat::FitSumsAndLinearTest] {
        assert_eq!(verdict(&statement, &forge(&statement, &statement.digits(), cheat)), Ok(()));
    }
}

#[test]
fn a_digit_of_two_in_a_true_equation_fails_at_the_columns() {
    for (index, digit) in [(0, 2), (599, -2)] {
        let mut statement = Equals::new(&[(600, 1)], &[PRIME, WIDE]);
        let mut digits = statement.digits();
        (statement.values[0][index], digits[index]) = (digit.into(), digit);
        assert_eq!(caught(&statement, &digits, Cheat::None), Check::Columns);
    }
}

#[test]
fn a_witness_that_is_off_by_one_fails_one_check_later_for_each_adjustment() {
    let mut statement = Equals::small();
    let digits = statement.digits();
    statement.values[0][0] += 1;
    assert_eq!(caught(&statement, &digits, Cheat::None), Check::Sums);
    assert_eq!(caught(&statement, &digits, Cheat::FitSums), Check::Linear);
    assert_eq!(caught(&statement, &digits, Cheat::FitSumsAndLinearTest), Check::Columns);
}

#[test]
fn every_sum_is_checked() {
    // Each statement is false modulo one of its moduli only.
    for place in [0, 35] {
        let mut moduli = [17; 36];
        moduli[place] = 19;
        let mut statement = Equals::new(&[(4, 100)], &moduli.map(U256::from_u8));
        let digits = statement.digits();
        statement.values[0].iter_mut().for_each(|value| *value += 17);
        assert_eq!(caught(&statement, &digits, Cheat::None), Check::Sums);
    }
}

#[test]
fn a_carry_between_limbs_fails_at_the_linear_test() {
    let statement = Equals::small();
    assert_eq!(caught(&statement, &statement.digits(), Cheat::Carry), Check::Linear);
}

#[test]
fn an_inner_product_that_wraps_round_fails_at_the_sums() {
    // But for the range, these would pass while they shift a sum by the prime.
    for (value, wrap) in [(1, Cheat::Wrap(P - 1, -1)), (-1, Cheat::Wrap(0, P as i64))] {
        let mut statement = Equals::new(&[(100, 1)], &[WIDE]);
        statement.values[0].fill(value);
        assert_eq!(caught(&statement, &statement.digits(), wrap), Check::Sums);
    }
}

#[test]
fn the_range_of_the_inner_products_ends_exactly_where_a_wrap_could_begin() {
    for digits in [100, 65537] {
        // With no digit set, an inner product is its mask.
        let mut statement = Equals::new(&[(digits, 1)], &[U256::MAX.shr_vartime(116)]);
        statement.values[0].fill(0);
        let margin = claim(&statement).margin();
        let valid = decoded(&statement);
        for (z, is_safe) in
            [(margin - 1, false), (margin, true), (P - margin - 1, true), (P - margin, false)]
        {
            let (claim, mut proof) = (claim(&statement), valid.clone());
            proof.z[0] = z;
            proof.masks = claim.join(&proof.z);
            let result = verify(&statement, &Proof::from_raw(proof.encode(&claim).concat()));
            // Past the sums, the other messages no longer fit.
            assert_eq!(result, Err(if is_safe { Check::Linear } else { Check::Sums }.into()));
        }
    }
}

#[test]
fn a_row_that_is_far_from_the_code_fails_at_the_columns() {
    let statement = Equals::small();
    // A row of digits, the row of masks, and one each of G1, H2, G0, H0 and V.
    for row in [1, 2, 3, 11, 12, 17, 21] {
        assert_eq!(caught(&statement, &statement.digits(), Cheat::Scramble(row)), Check::Columns);
    }
}

/// A valid proof, to be changed.
fn decoded(statement: &Equals) -> Messages {
    Messages::decode(&claim(statement), statement.prove(1).unwrap().as_raw()).unwrap()
}

#[test]
fn a_change_to_any_part_fails_at_its_check() {
    let statement = Equals::small();
    let (valid, claim) = (decoded(&statement), claim(&statement));
    let check = |expected, change: &dyn Fn(&mut Messages)| {
        let mut changed = valid.clone();
        change(&mut changed);
        assert_eq!(verdict(&statement, &changed.encode(&claim).concat()), Err(expected));
    };
    check(Check::Sums, &|proof| proof.cap[63][31] ^= 1);
    check(Check::Sums, &|proof| proof.masks[1] += 1);
    check(Check::Sums, &|proof| proof.z[10] ^= 1);
    for test in 0..3 {
        check(Check::Linear, &|proof| proof.g[test][512 * test] ^= 1);
    }
    check(Check::Columns, &|proof| proof.g[2][1091] ^= 1);
    check(Check::Columns, &|proof| proof.h[2][1225] ^= 1);
    check(Check::Columns, &|proof| proof.v[3][579] ^= 1);
    check(Check::Columns, &|proof| proof.entries[67][11] ^= 1);
    check(Check::Columns, &|proof| proof.paths[0][0][0] ^= 1);
    check(Check::Columns, &|proof| proof.paths[67][7][31] ^= 1);

    check(Check::Encoding, &|proof| proof.masks[1] += &claim.moduli[1]);
    check(Check::Encoding, &|proof| proof.z[0] = P);
    check(Check::Encoding, &|proof| proof.h[0][0] = P);
    check(Check::Encoding, &|proof| proof.v[0][0] = P);
    check(Check::Encoding, &|proof| proof.entries[0][0] = P);
}

#[test]
fn stray_bits_and_wrong_lengths_fail_at_the_encoding() {
    let statement = Equals::small();
    let messages = decoded(&statement).encode(&claim(&statement));
    for message in [1, 2] {
        let mut changed = messages.clone();
        *changed[message].last_mut().unwrap() ^= 0x80;
        assert_eq!(verdict(&statement, &changed.concat()), Err(Check::Encoding));
    }
    let whole = messages.concat();
    for bytes in [&[][..], &whole[1..], &[&whole[..], &[0]].concat()] {
        assert_eq!(verdict(&statement, bytes), Err(Check::Encoding));
    }
}

fn flip_bits(step: usize) {
    let statement = Equals::new(&[(3, 1)], &[PRIME; 3]);
    let valid = statement.prove(1).unwrap();
    for bit in (0..8 * valid.as_raw().len()).step_by(step) {
        let mut bytes = valid.as_raw().to_vec();
        bytes[bit / 8] ^= 1 << (bit % 8);
        let result = verify(&statement, &Proof::from_raw(bytes));
        assert!(matches!(result, Err(Error::Rejected(_))), "bit {bit}");
    }
}

#[test]
fn a_flipped_bit_is_refused() {
    flip_bits(1999);
}

#[test]
#[ignore = "slow: run by cargo xtask test-slow"]
fn a_flipped_bit_in_any_byte_is_refused() {
    flip_bits(7);
}

#[test]
fn a_proof_serves_no_other_statement() {
    // Zero satisfies them all, so only the digests tell them apart.
    let zero = |blocks: &[(usize, u128)], moduli: &[U256]| {
        let mut statement = Equals::new(blocks, moduli);
        statement.values.iter_mut().for_each(|block| block.fill(0));
        statement
    };
    let (ours, other_prime) = (zero(&[(5, 3), (5, 4)], &[PRIME; 3]), U256::from_u64(P));
    let proof = ours.prove(1).unwrap();
    assert_eq!(verdict(&ours, proof.as_raw()), Ok(()));
    for other in [
        Equals { name: "other", ..ours.clone() },
        zero(&[(5, 2), (5, 4)], &[PRIME; 3]),
        zero(&[(4, 3), (6, 4)], &[PRIME; 3]),
        zero(&[(5, 3), (5, 4)], &[PRIME, PRIME, other_prime]),
    ] {
        assert_ne!(claim(&other).first_digest(), claim(&ours).first_digest());
        assert!(verdict(&other, proof.as_raw()).is_err());
    }
}
