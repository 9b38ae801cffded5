//! A statement in Kyber's ring, for which `jali` ships parameters.

use std::collections::BTreeMap;

use lattice_core::arith::ntt_primes;
use lattice_core::ring::{Ntt, Poly, Ring};
use lattice_core::sample::{self, Blake3Prg};
use lattice_core::system_rng;
use lattice_proof::{Block, Statement, Sum, U256, prove, verify};
use lattice_wire::{Blake3, Transcript};

use crate::compare::Row;
use crate::timing::mean_ns_in_turns;

const PEER: &str = "jali";
const Q: u64 = 3329;
const DEGREE: usize = 256;
const ROWS: usize = 4;
const COLUMNS: usize = 8;
/// The least power of `Q` above 2^139.
const SUMS: usize = 12;

/// `A·w = t` in Kyber's ring, which has no full transform. Products are exact in a wider prime.
struct Kyber {
    ring: Ring,
    /// The conjugates of the entries, row by row.
    transposes: Vec<Poly<Ntt>>,
    target: Vec<u64>,
    digest: [u8; 32],
}

impl Kyber {
    fn new(matrix: &[u64], witness: &[i8]) -> anyhow::Result<Self> {
        let ring = Ring::new(DEGREE, ntt_primes(50, DEGREE).take(1))?;
        let entries = Vec::from_iter(matrix.chunks(DEGREE).map(|entry| lift(&ring, entry)));
        let witness = witness.chunks(DEGREE).map(|w| Poly::from_small(&ring, w).into_ntt());
        let witness: Vec<_> = witness.collect();
        let rows =
            entries.chunks(COLUMNS).map(|row| inner_product(&ring, row.iter().zip(&witness)));
        let target: Vec<u64> = rows.flatten().collect();

        let mut digest = Transcript::<Blake3>::new("benchmark kyber");
        matrix.iter().chain(&target).for_each(|&value| _ = digest.number(value));
        let transposes = entries.into_iter().map(Poly::conjugate).collect();
        Ok(Self { ring, transposes, target, digest: digest.digest() })
    }
}

fn lift(ring: &Ring, residues: &[u64]) -> Poly<Ntt> {
    Poly::from_residues(ring, residues).expect("they are below the wider prime").into_ntt()
}

fn inner_product<'a>(
    ring: &Ring,
    pairs: impl Iterator<Item = (&'a Poly<Ntt>, &'a Poly<Ntt>)>,
) -> Vec<u64> {
    let mut sum = Poly::zero(ring);
    pairs.for_each(|(a, b)| sum.add_product(a, b));
    let reduce = |&x: &u64| ring.moduli()[0].centre(x).rem_euclid(Q as i64) as u64;
    sum.into_coeff().residues().iter().map(reduce).collect()
}

impl Statement for Kyber {
    fn name(&self) -> &str {
        "benchmark kyber"
    }

    fn digest(&self) -> [u8; 32] {
        self.digest
    }

    fn blocks(&self) -> Vec<Block> {
        vec![Block { len: COLUMNS * DEGREE, bound: 1 }]
    }

    fn moduli(&self) -> Vec<U256> {
        vec![U256::from_u64(Q); SUMS]
    }

    fn fold(&self, challenge: &mut Blake3Prg) -> Vec<Sum> {
        let sum = |_| {
            let mut rho = [0; ROWS * DEGREE];
            sample::uniform_vartime(challenge, Q, &mut rho);
            let target = rho.iter().zip(&self.target).map(|(r, t)| r * t).sum::<u64>() % Q;
            let rho = Vec::from_iter(rho.chunks(DEGREE).map(|part| lift(&self.ring, part)));
            let column = |j| self.transposes[j..].iter().step_by(COLUMNS).zip(&rho);
            let coefficients = (0..COLUMNS).flat_map(|j| inner_product(&self.ring, column(j)));
            Sum::Narrow { coefficients: coefficients.collect(), target }
        };
        (0..SUMS).map(sum).collect()
    }
}

pub(super) fn run(report: &mut dyn FnMut(Row)) -> anyhow::Result<()> {
    let (mut matrix, mut witness) = (vec![0; ROWS * COLUMNS * DEGREE], [0; COLUMNS * DEGREE]);
    sample::uniform_vartime(&mut system_rng(), Q, &mut matrix);
    sample::ternary(&mut system_rng(), &mut witness);
    let ours = Kyber::new(&matrix, &witness)?;

    let ring = jali::math::Ring::new(Q as i128, DEGREE)?;
    let poly = |values: Vec<i128>| jali::math::Poly::new(ring.clone(), values);
    let mut theirs = jali::statement::Statement::new(ring.clone());
    theirs.var("w", COLUMNS, jali::statement::Norm::L2Squared(2950))?;
    for (row, target) in matrix.chunks(COLUMNS * DEGREE).zip(ours.target.chunks(DEGREE)) {
        let mut form = theirs.constant(poly(target.iter().map(|&t| -i128::from(t)).collect())?)?;
        for (column, entry) in row.chunks(DEGREE).enumerate() {
            let entry = poly(entry.iter().map(|&a| a.into()).collect())?;
            form = form.add(&theirs.variable("w", column)?.scale(&entry)?)?;
        }
        theirs.eq_mod_p(form)?;
    }
    let theirs = theirs.compile(jali::params::kyber1024_d64())?;
    let polys = witness.chunks(DEGREE).map(|w| poly(w.iter().map(|&w| w.into()).collect()));
    let their_witness = BTreeMap::from([("w".to_owned(), polys.collect::<Result<_, _>>()?)]);

    let prove_ours = || prove(&ours, &[&witness], &mut system_rng());
    let prove_theirs = || theirs.prove_bytes([7; 32], &their_witness, b"", &mut system_rng());
    let (our_proof, their_proof) = (prove_ours()?, prove_theirs()?);
    let [ours_proving, theirs_proving, ours_verifying, theirs_verifying] = mean_ns_in_turns(
        20,
        [
            &mut || Ok(prove_ours().map(drop)?),
            &mut || Ok(prove_theirs().map(drop)?),
            &mut || Ok(verify(&ours, &our_proof)?),
            &mut || Ok(theirs.verify_bytes([7; 32], &their_proof, b"")?),
        ],
    )?;
    let proving = Row::new("kyber-prove", PEER, (ours_proving, theirs_proving));
    report(proving.bytes(our_proof.as_raw().len(), their_proof.len()));
    report(Row::new("kyber-verify", PEER, (ours_verifying, theirs_verifying)));
    Ok(())
}
