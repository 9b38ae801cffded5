//! True statements of every shape, and the refusals that blame nobody.

use lattice_core::sample::Blake3Prg;
use lattice_proof::{
    Block, DecodeError, Error, Message, Proof, Statement, StatementError, Sum, U256, prove, verify,
};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::bridge::{claim, verdict};
use crate::{Equals, PRIME, WIDE, plain_attempts, rng};

fn both_provers_give_the_same_valid_proof(statement: &Equals) {
    let proof = statement.prove(1).unwrap();
    let plain = plain_attempts(statement, 1).pop().unwrap().messages.encode(&claim(statement));
    assert!(proof.as_raw() == plain.concat());
    assert_eq!(Proof::len_for(&statement.blocks(), &statement.moduli), Ok(proof.as_raw().len()));
    assert_eq!(verdict(statement, proof.as_raw()), Ok(()));
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 6,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_shape_is_proved_as_the_manual_says(
        blocks in prop::collection::vec((1..70_usize, 1..1_u128 << 120, 0..120_u32), 1..4),
        moduli in prop::sample::subsequence(
            [2, 3, 12289, 1 << 25, (1 << 61) - 1].map(U256::from_u64).into_iter().chain([PRIME, WIDE, U256::MAX]).collect::<Vec<_>>(),
            1..=8,
        ).prop_shuffle(),
    ) {
        let blocks = Vec::from_iter(blocks.iter().map(|(len, bound, cut)| (*len, bound >> cut | 1)));
        both_provers_give_the_same_valid_proof(&Equals::new(&blocks, &[&moduli[..], &[PRIME; 3]].concat()));
    }
}

#[test]
fn so_are_one_digit_whole_rows_and_the_widest_bound() {
    for blocks in [(1, 1), (512, 4), (3, (1 << 120) - 1)] {
        both_provers_give_the_same_valid_proof(&Equals::new(&[blocks], &[U256::MAX, PRIME]));
    }
}

#[test]
fn limbs_narrow_past_65536_digits() {
    let len = |digits| Proof::len_for(&[Block { len: digits, bound: 1 }], &[PRIME; 4]).unwrap();
    // One more row in 68 columns, and one more limb in each sum.
    assert_eq!(len(65537) - len(65536), (68 + 4) * 50 / 8);
    let statement = Equals::new(&[(1100, 1 << 96)], &[PRIME, U256::MAX]);
    assert_eq!(verdict(&statement, statement.prove(1).unwrap().as_raw()), Ok(()));
}

#[test]
#[ignore = "slow: run by cargo xtask test-slow"]
fn the_largest_statement_is_proved() {
    let moduli = [[PRIME; 165].as_slice(), &[U256::MAX, U256::from_u8(3)]].concat();
    let statement = Equals::new(&[(1 << 14, 3_u128.pow(64) / 2)], &moduli);
    assert_eq!((claim(&statement).digit_count(), claim(&statement).limbs().len()), (1 << 20, 512));
    let proof = statement.prove(1).unwrap();
    assert_eq!(verify(&statement, &Proof::from_bytes(&proof.to_bytes()).unwrap()), Ok(()));
}

#[test]
fn version_1_proofs_keep_their_bytes() {
    let (statement, golden) = (Equals::small(), include_bytes!("../golden/proof-v1.bin"));
    assert!(statement.prove(1).unwrap().to_bytes() == golden);
    assert_eq!(verdict(&statement, Proof::from_bytes(golden).unwrap().as_raw()), Ok(()));
}

#[test]
fn the_longest_proof_decodes_and_a_longer_claim_reserves_nothing() {
    let longest =
        Proof::len_for(&[Block { len: 1 << 20, bound: 1 }], &[U256::from_u32(1 << 16); 512]);
    assert!(longest.unwrap() <= Proof::MAX_LEN);
    let mut claim = Proof::from_raw(Vec::new()).to_bytes();
    *claim.last_mut().unwrap() = 0x7f;
    let decode = || assert!(matches!(Proof::from_bytes(&claim), Err(DecodeError::TooLong { .. })));
    assert_eq!(allocation_counter::measure(decode).bytes_total, 0);
}

#[test]
fn a_false_witness_gets_no_proof() {
    let statement = Equals::small();
    let with = |change: &dyn Fn(&mut Vec<Vec<i128>>)| {
        let mut witness = statement.values.clone();
        change(&mut witness);
        statement.prove_with(&witness, 1).unwrap_err()
    };
    for beyond in [12, -12, 1 << 64, i128::MAX, i128::MIN] {
        assert_eq!(with(&|witness| witness[1][99] = beyond), Error::WitnessOutOfBounds);
    }
    assert_eq!(with(&|witness| witness[0][0] = 2), Error::WitnessOutOfBounds);
    assert_eq!(with(&|witness| witness[0][0] += 1), Error::WitnessUnsatisfying);
    assert_eq!(with(&|witness| witness[1].push(0)), Error::WitnessShape(1));
    assert_eq!(with(&|witness| witness.truncate(1)), Error::WitnessShape(1));
    assert_eq!(with(&|witness| witness.push(Vec::new())), Error::WitnessShape(2));
}

#[test]
fn a_statement_past_the_limits_is_refused_at_once() {
    use StatementError::{Empty, Modulus, TooFewSums, TooManyDigits, TooManyLimbs};
    let refusal = |blocks: &[(usize, u128)], moduli: &[U256]| {
        let blocks = Vec::from_iter(blocks.iter().map(|&(len, bound)| Block { len, bound }));
        Proof::len_for(&blocks, moduli).unwrap_err()
    };
    assert_eq!([refusal(&[], &[PRIME]), refusal(&[(1, 1)], &[])], [Empty; 2]);
    for block in [(0, 1), (1, 0), (1, 1 << 120), (1, u128::MAX)] {
        assert_eq!(refusal(&[(1, 1), block], &[PRIME]), StatementError::Block(1));
    }
    for block in [(1 << 20, 1), (1 << 19, 2), (usize::MAX, 5)] {
        assert_eq!(refusal(&[(1, 1), block], &[PRIME]), TooManyDigits);
    }
    for modulus in [U256::ZERO, U256::ONE] {
        assert_eq!(refusal(&[(1, 1)], &[PRIME, modulus]), Modulus(1));
    }
    for moduli in [&[PRIME; 2][..], &[U256::from_u16(3329); 11], &[U256::MAX.shr_vartime(117)]] {
        assert_eq!(refusal(&[(1, 1)], moduli), TooFewSums);
    }
    assert_eq!(refusal(&[(1, 1)], &[PRIME; 257]), TooManyLimbs);
}

/// Has one integer, and always gives the same fold. An empty sum comes first, for its modulus.
struct Fixed(U256, Vec<Sum>);

impl Statement for Fixed {
    fn name(&self) -> &str {
        "fixed"
    }

    fn digest(&self) -> [u8; 32] {
        [0; 32]
    }

    fn blocks(&self) -> Vec<Block> {
        vec![Block { len: 1, bound: 1 }]
    }

    fn moduli(&self) -> Vec<U256> {
        vec![WIDE, self.0]
    }

    fn fold(&self, _: &mut Blake3Prg) -> Vec<Sum> {
        let empty = Sum::Wide { coefficients: vec![U256::ZERO], target: U256::ZERO };
        [&[empty], &self.1[..]].concat()
    }
}

#[test]
fn a_malformed_fold_is_the_statements_fault() {
    let number = U256::from_u64;
    let narrow =
        |coefficients: &[u64], target| Sum::Narrow { coefficients: coefficients.into(), target };
    let wide = |coefficients: &[u64], target| Sum::Wide {
        coefficients: coefficients.iter().copied().map(number).collect(),
        target: number(target),
    };
    let proof = prove(&Fixed(number(17), vec![narrow(&[16], 16)]), &[&[1]], &mut rng(1)).unwrap();
    assert_eq!(verify(&Fixed(number(17), vec![wide(&[16], 16)]), &proof), Ok(()));
    let mut faulty = vec![(vec![], 0), (vec![narrow(&[1], 1); 2], 1)];
    for (coefficients, target) in [(&[17][..], 0), (&[1], 17), (&[], 0), (&[1, 1], 1)] {
        faulty.extend(
            [narrow(coefficients, target), wide(coefficients, target)].map(|sum| (vec![sum], 0)),
        );
    }
    for (fold, sum) in faulty {
        let (statement, expected) =
            (Fixed(number(17), fold), Error::from(StatementError::Fold(1 + sum)));
        assert_eq!(prove(&statement, &[&[1]], &mut rng(1)), Err(expected.clone()));
        assert_eq!(verify(&statement, &proof), Err(expected));
    }
    for no_prime in [number(15), U256::from_u128((1 << 64) + 17)] {
        let result = prove(&Fixed(no_prime, vec![narrow(&[1], 1)]), &[&[1]], &mut rng(1));
        assert_eq!(result, Err(StatementError::Fold(1).into()));
    }
}

#[test]
fn a_small_stack_is_enough() {
    let work = || verify(&Equals::small(), &Equals::small().prove(1).unwrap());
    let thread = std::thread::Builder::new().stack_size(256 << 10).spawn(work);
    assert_eq!(thread.unwrap().join().unwrap(), Ok(()));
}
