//! The Fiat-Shamir challenges. Each hashes the digest before it with one whole message.

use lattice_core::declassify_bytes;
use lattice_core::sample::{Blake3Prg, uniform_vartime};
use lattice_wire::{Blake3, Transcript};

use crate::params::{COLUMNS, COMBINATIONS, P, QUERIES, REPEATS};
use crate::shape::Shape;

pub(crate) struct Challenges<'a> {
    shape: &'a Shape,
    digest: [u8; 32],
}

/// For each repeat, a weight for every limb and one for every row of digits.
pub(crate) struct TestWeights {
    pub(crate) linear: Vec<u64>,
    pub(crate) cubic: Vec<u64>,
}

impl<'a> Challenges<'a> {
    pub(crate) fn new(shape: &'a Shape, statement: [u8; 32]) -> Self {
        Self { shape, digest: statement }
    }

    /// What the statement is folded with.
    pub(crate) fn after_commitment(&mut self, message: &[u8]) -> Blake3Prg {
        self.next("lattice-proof fold", message)
    }

    pub(crate) fn after_sums(&mut self, message: &[u8]) -> TestWeights {
        let stream = &mut self.next("lattice-proof sums", message);
        let linear = residues(stream, REPEATS * self.shape.limbs);
        TestWeights { linear, cubic: residues(stream, REPEATS * self.shape.digit_rows) }
    }

    /// The weights of the proximity test. They must come after the other tests' polynomials, since
    /// the argument applies correlated agreement only to the columns where those hold.
    pub(crate) fn after_tests(&mut self, message: &[u8]) -> Vec<u64> {
        let count = COMBINATIONS * self.shape.combined_rows();
        residues(&mut self.next("lattice-proof tests", message), count)
    }

    /// The distinct columns to open.
    pub(crate) fn after_combinations(mut self, message: &[u8]) -> [usize; QUERIES] {
        let stream = &mut self.next("lattice-proof columns", message);
        let (mut columns, mut found) = ([0; QUERIES], 0);
        while found < QUERIES {
            let mut drawn = [0];
            uniform_vartime(stream, COLUMNS as u64, &mut drawn);
            columns[found] = drawn[0] as usize;
            found += usize::from(!columns[..found].contains(&columns[found]));
        }
        columns
    }

    fn next(&mut self, label: &'static str, message: &[u8]) -> Blake3Prg {
        let digest = Transcript::<Blake3>::new(label).field(self.digest).field(message).digest();
        self.digest = declassify_bytes(digest);
        Blake3Prg::new(&self.digest)
    }
}

fn residues(stream: &mut Blake3Prg, count: usize) -> Vec<u64> {
    let mut residues = vec![0; count];
    uniform_vartime(stream, P, &mut residues);
    residues
}
