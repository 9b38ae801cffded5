//! Onions: a message inside every layer of a route.

use rayon::prelude::*;

use super::Layer;
use crate::params::TAG_LEN;
use crate::storage::batch_len;
use crate::{Error, Misuse, Secret};

/// The number of the layer that binds a ballot to its voter.
pub(crate) const GATE: u16 = 0;

/// What goes into one onion.
pub(crate) struct Filling<'a> {
    pub(crate) secret: &'a Secret,
    pub(crate) message: &'a [u8],
    /// The roll index, which only the gate uses.
    pub(crate) voter: u32,
}

/// The layers that a message passes, outermost first.
#[derive(Clone, Debug)]
pub struct Route {
    layers: Vec<Layer>,
    message_len: usize,
}

impl Route {
    /// A route for messages of `message_len` bytes. Fails unless the layers are of one election and
    /// their numbers rise. Number 0 is kept for an election's gate.
    pub fn new(layers: Vec<Layer>, message_len: usize) -> Result<Self, Error> {
        let ordered = layers.is_sorted_by(|outer, inner| {
            outer.number() < inner.number() && outer.election() == inner.election()
        });
        if layers.is_empty() || !ordered || message_len == 0 {
            return Err(Misuse::Route.into());
        }
        Ok(Self { layers, message_len })
    }

    /// The length of a whole onion.
    pub fn onion_len(&self) -> usize {
        self.message_len + self.layers.iter().map(Layer::overhead).sum::<usize>()
    }

    /// Seals one message. The onion is a function of the message and `secret`, which must be new:
    /// equal onions count as one, and whoever learns the secret can test guesses at the message.
    pub fn seal(&self, secret: &Secret, message: &[u8]) -> Result<Vec<u8>, Error> {
        self.seal_many(std::slice::from_ref(secret), message)
    }

    /// Seals one message for each secret, on all cores. Messages and onions lie end to end.
    pub fn seal_many(&self, secrets: &[Secret], messages: &[u8]) -> Result<Vec<u8>, Error> {
        let (count, length) = (secrets.len(), self.message_len);
        if count.checked_mul(length) != Some(messages.len()) {
            return Err(Misuse::MessageLength { found: messages.len(), count, length }.into());
        }
        let fill = |(secret, message)| Filling { secret, message, voter: 0 };
        let fillings: Vec<_> = secrets.iter().zip(messages.chunks(length)).map(fill).collect();
        let batch = batch_len(self.onion_len());
        let mut onions = vec![0; count * self.onion_len()];
        (onions.par_chunks_mut(batch * self.onion_len()).zip(fillings.par_chunks(batch)))
            .for_each(|(onions, fillings)| self.seal_batch(fillings, onions, |_, _| ()));
        Ok(onions)
    }

    /// Seals a batch into `onions`, and shows `observe` the items under their outermost layer so far.
    pub(crate) fn seal_batch(
        &self,
        fillings: &[Filling<'_>],
        onions: &mut [u8],
        mut observe: impl FnMut(u16, &[&mut [u8]]),
    ) {
        let onion_len = self.onion_len();
        let start = self.layers.iter().map(Layer::head_len).sum();
        let mut span = start..start + self.message_len;
        for (onion, filling) in onions.chunks_mut(onion_len).zip(fillings) {
            onion[span.clone()].copy_from_slice(filling.message);
        }
        let coins: Vec<Secret> = fillings.iter().map(|filling| self.coins(filling)).collect();
        let voters: Vec<_> = fillings.iter().map(|filling| filling.voter.to_le_bytes()).collect();
        for layer in self.layers.iter().rev() {
            span = span.start - layer.head_len()..span.end + TAG_LEN;
            let extra_len = if layer.number() == GATE { size_of::<u32>() } else { 0 };
            let extras: Vec<_> = voters.iter().map(|voter| &voter[..extra_len]).collect();
            let mut items: Vec<_> =
                onions.chunks_mut(onion_len).map(|onion| &mut onion[span.clone()]).collect();
            layer.seal(&coins, &extras, &mut items);
            observe(layer.number(), &items);
        }
    }

    pub(crate) fn coins(&self, filling: &Filling<'_>) -> Secret {
        let election = self.layers[0].election();
        Secret::derive("onion", &[election.as_bytes(), filling.secret.expose(), filling.message])
    }

    pub(crate) fn layer(&self, number: u16) -> Option<&Layer> {
        self.layers.iter().find(|layer| layer.number() == number)
    }
}
