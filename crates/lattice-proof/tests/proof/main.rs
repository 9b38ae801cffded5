//! The public interface, against a second prover and verifier.

mod bridge;
mod cheating;
mod hiding;
mod honest;
mod plain;
mod relation;

use std::cell::Cell;

use lattice_core::rand_core::Rng;
use lattice_core::sample::{AesPrg, Blake3Prg};
use lattice_proof::{Block, Error, Proof, Statement, Sum, U256};
use num_bigint::{BigInt, Sign};

use self::bridge::big;
use self::plain::{modulo, padded};

const PRIME: U256 = U256::from_u64((1 << 50) - 27);
const WIDE: U256 = U256::MAX.shr_vartime(42);

/// The statement that the witness equals a public vector. It has the usual fold, and any shape.
#[derive(Clone)]
struct Equals {
    name: &'static str,
    values: Vec<Vec<i128>>,
    bounds: Vec<u128>,
    moduli: Vec<U256>,
    folds: Cell<usize>,
}

impl Equals {
    /// Random values, of which each block's first two are the extremes.
    fn new(blocks: &[(usize, u128)], moduli: &[U256]) -> Self {
        let mut rng = rng(0);
        let mut block = |&(len, bound): &(usize, u128)| {
            let mut wide = || u128::from(rng.next_u64()) << 64 | u128::from(rng.next_u64());
            let offsets = [0, 2 * bound].into_iter().chain((2..).map(|_| wide() % (2 * bound + 1)));
            offsets.take(len).map(|offset| offset as i128 - bound as i128).collect()
        };
        let (values, bounds) = blocks.iter().map(|shape| (block(shape), shape.1)).unzip();
        Self { name: "equals", values, bounds, moduli: moduli.into(), folds: 0.into() }
    }

    /// Two rows of digits, with a narrow and a wide sum.
    fn small() -> Self {
        Self::new(&[(300, 1), (100, 11)], &[PRIME, WIDE])
    }

    fn prove(&self, seed: u8) -> Result<Proof, Error> {
        self.prove_with(&self.values, seed)
    }

    fn prove_with(&self, witness: &[Vec<i128>], seed: u8) -> Result<Proof, Error> {
        lattice_proof::prove(
            self,
            &Vec::from_iter(witness.iter().map(Vec::as_slice)),
            &mut rng(seed),
        )
    }

    fn digits(&self) -> Vec<i8> {
        plain::prover::digits(&bridge::claim(self), &self.values)
    }
}

impl Statement for Equals {
    fn name(&self) -> &str {
        self.name
    }

    fn digest(&self) -> [u8; 32] {
        blake3::hash(format!("{:?}", self.values).as_bytes()).into()
    }

    fn blocks(&self) -> Vec<Block> {
        let block = |(values, &bound): (&Vec<_>, _)| Block { len: values.len(), bound };
        self.values.iter().zip(&self.bounds).map(block).collect()
    }

    fn moduli(&self) -> Vec<U256> {
        self.moduli.clone()
    }

    fn fold(&self, challenge: &mut Blake3Prg) -> Vec<Sum> {
        self.folds.set(self.folds.get() + 1);
        let sum = |modulus: &U256| {
            let (q, mut bytes) = (big(modulus), [0; 40]);
            let rho = Vec::from_iter(self.values.iter().flatten().map(|_| {
                challenge.fill_bytes(&mut bytes);
                BigInt::from_bytes_le(Sign::Plus, &bytes) % &q
            }));
            let target = modulo(rho.iter().zip(self.values.concat()).map(|(r, x)| r * x).sum(), &q);
            if modulus.bit_width() <= 62 && q.bit(0) {
                let word = |x: &BigInt| x.try_into().unwrap();
                return Sum::Narrow {
                    coefficients: rho.iter().map(word).collect(),
                    target: word(&target),
                };
            }
            let wide = |x: &BigInt| U256::from_le_slice(&padded(x, 32));
            Sum::Wide { coefficients: rho.iter().map(wide).collect(), target: wide(&target) }
        };
        self.moduli.iter().map(sum).collect()
    }
}

fn rng(seed: u8) -> AesPrg {
    AesPrg::new(&[seed; 32])
}

/// The plain prover's attempts with the coins that `statement.prove(seed)` has, up to a safe one.
fn plain_attempts(statement: &Equals, seed: u8) -> Vec<plain::prover::Attempt> {
    let (claim, digits, mut fresh) = (bridge::claim(statement), statement.digits(), [0; 32]);
    rng(seed).fill_bytes(&mut fresh);
    let signed = Vec::from_iter(digits.iter().map(|&digit| digit as u8));
    let mut coins = AesPrg::new(&plain::hash("coins", &[&fresh, &claim.first_digest(), &signed]));
    let mut attempts: Vec<plain::prover::Attempt> = Vec::new();
    while !attempts.last().is_some_and(|attempt| attempt.is_safe) {
        let coins = &mut |bytes: &mut [u8]| coins.fill_bytes(bytes);
        attempts.push(plain::prover::attempt(&claim, &digits, plain::prover::Cheat::None, coins));
    }
    attempts
}
