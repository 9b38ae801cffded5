//! The homomorphic circuit, which each signer evaluates with one mixer's message in memory at a time.
//!
//! The tables add up to an encryption of every ticket, re-randomised. Each rotor then turns that
//! sum by its mixer's secret amount, which brings a cell that nobody knows to the front.

use lattice_core::ring::{Coeff, Poly};
use lattice_core::threshold::{Ciphertext, ExternalProduct};
use lattice_wire::{PartyId, Writer};

use super::layout::SlotLayout;
use super::mixer::{Front, announced_rotor, has_valid_rotor};
use crate::keys::ticket::Ticket;
use crate::params::{RINGS, encode};
use crate::wire::{Digest, hash};
use crate::{Error, Step, Store};

/// The result of the circuit.
pub(crate) struct Evaluated {
    /// The mixers that counted, with the digests of their messages, by number.
    pub(crate) mixers: Vec<(PartyId, Digest)>,
    pub(crate) sample_sum: Ticket,
    pub(crate) ciphertext: Ciphertext<Coeff>,
}

pub(crate) fn ciphertext_digest(ciphertext: &Ciphertext<Coeff>) -> Digest {
    let mut writer = Writer::with_capacity(2 * RINGS.narrow.poly_len());
    ciphertext.body.write(&mut writer);
    ciphertext.mask.write(&mut writer);
    hash("qelect v1 ciphertext digest").field(writer.finish()).digest()
}

/// The first `needed` of the `candidates` whose messages parse are the mixers.
pub(crate) struct Circuit<'a> {
    pub(crate) layout: &'a SlotLayout,
    pub(crate) step: Step,
    pub(crate) candidates: &'a [PartyId],
    pub(crate) needed: usize,
}

/// Whether the first pass checks the rotors, which the second must do in any case.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Rotors {
    Assumed,
    Checked,
}

/// The circuit before any rotor, with the mixers in their turns' order, and the rotors' digests.
type Summed = (Evaluated, Vec<Digest>);

impl Circuit<'_> {
    /// Gives `None` if there are too few mixers.
    ///
    /// A bad rotor costs one more evaluation, however many there are.
    pub(crate) fn evaluate(&self, store: &mut dyn Store) -> Result<Option<Evaluated>, Error> {
        let mut passes = |rotors| match self.sum(store, rotors)? {
            Some(summed) => self.rotate(store, summed).map(Some),
            None => Ok(None),
        };
        match passes(Rotors::Assumed) {
            Err(Error::Unavailable { .. }) => passes(Rotors::Checked),
            result => result,
        }
    }

    fn sum(&self, store: &mut dyn Store, rotors: Rotors) -> Result<Option<Summed>, Error> {
        let (mut mixers, mut rotor_digests) = (Vec::new(), Vec::new());
        let (mut samples, mut table) = (Poly::zero(&RINGS.ticket), Ciphertext::zero(&RINGS.narrow));
        let mut rest = self.candidates;
        while mixers.len() < self.needed {
            if mixers.len() + rest.len() < self.needed {
                return Ok(None);
            }
            let party = *rest.split_off_first().expect("one more is needed, and left");
            let message = store.fetch(self.step, party)?;
            let Ok(front) = Front::parse(&self.layout.id, &message) else { continue };
            if rotors == Rotors::Checked && !has_valid_rotor(&message, &front) {
                continue;
            }
            samples += &front.sample;
            table += &front.table;
            mixers.push((party, front.digest));
            rotor_digests.push(front.rotor_digest);
        }
        let sample_sum = Ticket::new(&samples);
        let tags = self.layout.tags(&sample_sum);
        table.body += &encode(&RINGS.narrow, self.layout.fill(|owner, _| tags[owner.index()]));
        Ok(Some((Evaluated { mixers, sample_sum, ciphertext: table }, rotor_digests)))
    }

    /// The store may give other bytes this time, so each rotor is held against its digest.
    fn rotate(&self, store: &mut dyn Store, summed: Summed) -> Result<Evaluated, Error> {
        let (Evaluated { mut mixers, sample_sum, mut ciphertext }, rotor_digests) = summed;
        let mut product = ExternalProduct::new(&RINGS.narrow, &RINGS.wide);
        for (&(sender, _), digest) in mixers.iter().zip(&rotor_digests) {
            announced_rotor(&store.fetch(self.step, sender)?, digest)
                .and_then(|mut rotor| product.apply_packed(&mut ciphertext, &mut rotor).ok())
                .ok_or(Error::Unavailable { step: self.step, sender })?;
        }
        mixers.sort_unstable();
        Ok(Evaluated { mixers, sample_sum, ciphertext })
    }
}
