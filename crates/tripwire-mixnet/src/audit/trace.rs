//! A voter who keeps the onion secret can follow the ballot, and prove where it vanished.

use std::collections::HashSet;

use lattice_wire::merkle::{Hash, leaf_hash};
use lattice_wire::{DecodeError, Kind, Message, Reader, Writer};

use super::{Blame, Fault, View};
use crate::board::record::MAX_BODY_LEN;
use crate::onion::Filling;
use crate::params::OnionShape;
use crate::storage::{Archive, scan_digests};
use crate::{Error, Misuse, Party, RecordType, Secret};

/// How far a ballot has come.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Trace {
    /// It did not enter the mix: it was never posted, or was superseded.
    NotMixed,
    /// It is in the input of this party, who has not posted its list.
    Awaiting(Party),
    /// It is in the last list.
    Arrived,
    /// It went into a step and did not come out.
    Vanished(Complaint),
}

/// Proof that a step lost a valid item. **It can expose the vote:** it opens one layer of one
/// ballot for everyone, and the step's author may hold the keys to the rest.
#[derive(Clone, PartialEq, Eq)]
pub struct Complaint {
    pub(crate) layer: u16,
    pub(crate) kem_message: [u8; 32],
    pub(crate) item: Vec<u8>,
}

terse_debug!(Complaint, layer);

impl Message for Complaint {
    const KIND: Kind = Kind::new("mix complaint");
    const VERSION: u8 = 1;

    fn body_len(&self) -> usize {
        2 + 32 + 4 + self.item.len()
    }

    fn write_body(&self, writer: &mut Writer) {
        writer.u16(self.layer).bytes(&self.kem_message).prefixed(&self.item);
    }

    fn read_body(_: u8, reader: &mut Reader<'_>) -> Result<Self, DecodeError> {
        let (layer, kem_message) = (reader.u16()?, *reader.array()?);
        Ok(Self { layer, kem_message, item: reader.prefixed(MAX_BODY_LEN)?.to_vec() })
    }
}

#[cfg(feature = "serde")]
lattice_wire::impl_serde!(Complaint);

impl View {
    /// Follows the onion of this secret and message. Rules 1 to 3 must hold.
    pub(super) fn trace(
        &self,
        secret: &Secret,
        message: &[u8],
        archive: &dyn Archive,
    ) -> Result<Trace, Error> {
        let shape = self.log.shape();
        let mixing = self.log.list(0).is_some()
            || self.log.due().contains(&(RecordType::List, shape.mixer(0)));
        if !mixing {
            return Err(self.log.not_ready());
        }
        if message.len() != shape.message_len {
            let (found, length) = (message.len(), shape.message_len);
            return Err(Misuse::MessageLength { found, count: 1, length }.into());
        }
        let (route, filling) = (self.log.route(false)?, Filling { secret, message, voter: 0 });
        let mut items = Vec::new();
        let keep = |_, batch: &[&mut [u8]]| items.insert(0, batch[0].to_vec());
        route.seal_batch(std::slice::from_ref(&filling), &mut vec![0; route.onion_len()], keep);

        if self.entering(0, [leaf_hash(&items[0])], archive)?.is_empty() {
            return Ok(Trace::NotMixed);
        }
        for (step, mixer) in shape.mixers().enumerate() {
            if self.log.list(step).is_none() {
                return Ok(Trace::Awaiting(mixer));
            }
            if self.entering(step + 1, [leaf_hash(&items[step + 1])], archive)?.is_empty() {
                let layer = OnionShape::layer_of(step);
                let keys = route.layer(layer).expect("the route has every step's layer");
                let kem_message = keys.kem_message(&route.coins(&filling), 0);
                let item = items.swap_remove(step);
                return Ok(Trace::Vanished(Complaint { layer, kem_message, item }));
            }
        }
        Ok(Trace::Arrived)
    }

    /// Blames the first step that a complaint convicts. One that proves nothing is passed over, as
    /// anyone can write it, and any number of them cost two passes a step.
    pub(crate) fn check_complaints(
        &self,
        complaints: &[Complaint],
        archive: &dyn Archive,
    ) -> Result<(), Error> {
        for step in 0..self.log.shape().steps() {
            let Some((list, _)) = self.log.list(step) else { break };
            let (author, id, number) = (list.header.author, list.id, OnionShape::layer_of(step));
            let mut own = complaints.iter().filter(|one| one.layer == number).peekable();
            if own.peek().is_none() {
                continue;
            }
            let layer = self.log.layer(number)?;
            let digests = |Complaint { kem_message, item, .. }: &Complaint| {
                Some((leaf_hash(item), leaf_hash(layer.open_with(kem_message, &mut item.clone())?)))
            };
            let mut claims: Vec<(Hash, Hash)> = own.filter_map(digests).collect();
            let entered = self.entering(step, claims.iter().map(|claim| claim.0), archive)?;
            claims.retain(|(input, _)| entered.contains(input));
            let left = self.entering(step + 1, claims.iter().map(|claim| claim.1), archive)?;
            if let Some((input, output)) = claims.iter().find(|claim| !left.contains(&claim.1)) {
                let (input, output) = (hex::encode(input), hex::encode(output));
                let evidence = format!("the input with the digest {input} opens to {output}");
                return Err(Blame::new(author, Fault::BallotLost, [id], evidence).into());
            }
        }
        Ok(())
    }

    /// Those of these digests that are in a step's input.
    fn entering(
        &self,
        step: usize,
        digests: impl IntoIterator<Item = Hash>,
        archive: &dyn Archive,
    ) -> Result<HashSet<Hash>, Error> {
        let (wanted, task) = (HashSet::<Hash>::from_iter(digests), "looking for ballots");
        let keep = |found: &mut HashSet<Hash>, digest: &Hash| found.extend(wanted.get(digest));
        let mut found = HashSet::new();
        match step.checked_sub(1) {
            _ if wanted.is_empty() => {}
            Some(before) => {
                found = self.fold_digests(task, self.list(before)?, archive, HashSet::new, keep)?;
            }
            None => {
                let input = self.first_input(archive)?;
                scan_digests(self.progress.task(task), &*input, |digest| keep(&mut found, digest))?;
            }
        }
        Ok(found)
    }
}
