//! Statements that are written down as equations over polynomial rings.

mod fold;
mod form;

use std::fmt;
use std::sync::atomic::{AtomicUsize, Ordering};

use crypto_bigint::U256;
use lattice_core::ring::{Ntt, Poly, Ring};
use lattice_core::sample::Blake3Prg;
use lattice_wire::{Blake3, Message, Transcript};

use self::fold::System;
pub use self::form::{Form, Unknown};
use crate::{Block, Statement, StatementError, Sum};

/// Linear equations in short unknown polynomials, over the rings of `lattice-core`.
///
/// It hashes every value that it is given, and folds its equations with the right number of sums.
/// One unknown may appear in several rings of its degree, and is then the same integers in each.
#[derive(Clone)]
pub struct Relation<'a> {
    /// Tells our unknowns from those of other relations. It is not hashed.
    id: usize,
    name: &'a str,
    transcript: Transcript<Blake3>,
    blocks: Vec<Block>,
    systems: Vec<System<'a>>,
}

impl<'a> Relation<'a> {
    /// A relation with no unknowns yet.
    ///
    /// A proof holds only under the same name and context. Anyone can repeat a proof, so the context
    /// should identify the prover and the run.
    pub fn new(name: &'a str, context: &[u8]) -> Self {
        static NEXT_ID: AtomicUsize = AtomicUsize::new(0);
        let id = NEXT_ID.fetch_add(1, Ordering::Relaxed);
        let mut transcript = Transcript::new("lattice-proof relation");
        transcript.field(context);
        Self { id, name, transcript, blocks: Vec::new(), systems: Vec::new() }
    }

    /// Declares a polynomial of `degree` coefficients, each in `[-bound, bound]`.
    ///
    /// The witness lists the unknowns' coefficients in the order in which they were declared.
    pub fn unknown(&mut self, degree: usize, bound: u128) -> Unknown {
        self.blocks.push(Block { len: degree, bound });
        Unknown { relation: self.id, index: self.blocks.len() - 1 }
    }

    /// Adds the equation `form = target` in `ring`.
    ///
    /// The ring is named, so that a target from a peer cannot bring a modulus of the peer's choice.
    /// An error consumes the relation, which would be too weak without the equation.
    pub fn require(
        mut self,
        ring: &Ring,
        form: impl Into<Form<'a>>,
        target: &Poly<Ntt>,
    ) -> Result<Self, StatementError> {
        if target.ring() != ring {
            return Err(StatementError::Ring);
        }
        let degree_of = |unknown: &Unknown| {
            self.blocks
                .get(unknown.index)
                .filter(|_| unknown.relation == self.id)
                .map(|block| block.len)
        };
        let (form, mut equation) = (form.into(), Transcript::new("lattice-proof equation"));
        form.check_and_hash(ring, &degree_of, equation.field(target.to_bytes()))?;
        self.transcript.field(equation.digest());

        let found = self.systems.iter().position(|system| system.primes() == ring.moduli());
        match found {
            Some(index) => self.systems[index].push(form, target.clone()),
            None => self.systems.push(System::new(form, target.clone())),
        }
        Ok(self)
    }
}

impl Statement for Relation<'_> {
    fn name(&self) -> &str {
        self.name
    }

    fn digest(&self) -> [u8; 32] {
        self.transcript.digest()
    }

    fn blocks(&self) -> Vec<Block> {
        self.blocks.clone()
    }

    fn moduli(&self) -> Vec<U256> {
        let primes =
            self.systems.iter().flat_map(|system| system.primes().repeat(system.repeats()));
        primes.map(|prime| U256::from_u64(prime.value())).collect()
    }

    fn fold(&self, challenge: &mut Blake3Prg) -> Vec<Sum> {
        let mut sums = Vec::new();
        for system in &self.systems {
            (0..system.repeats()).for_each(|_| sums.extend(system.fold(&self.blocks, challenge)));
        }
        sums
    }
}

impl fmt::Debug for Relation<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut relation = f.debug_struct("Relation");
        relation.field("name", &self.name).field("unknowns", &self.blocks).finish_non_exhaustive()
    }
}
