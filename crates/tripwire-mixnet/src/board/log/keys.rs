//! The layers that a log's public keys make, and the keys that its published seeds give.

use super::Log;
use crate::board::record::Body;
use crate::onion::{GATE, Layer, LayerKey, PublicKey, Route, SecretKey};
use crate::params::{OnionShape, Seed};
use crate::storage::FileName;
use crate::{Error, Party, RecordType};

/// Which of a mixer's public keys. The first three are in the order of its `keys` record.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum KeyUse {
    Mixing,
    Repetition,
    Gate,
    Escrow,
}

impl Log {
    pub(crate) fn raw_key(&self, owner: Party, key_use: KeyUse) -> Option<&[u8]> {
        let kind = if key_use == KeyUse::Escrow { RecordType::Escrow } else { RecordType::Keys };
        match &self.post(kind, owner)?.body {
            Body::Escrow(key) => Some(key),
            Body::Keys(keys) => {
                keys.chunks(self.shape().suite.public_key_len()).nth(key_use as usize)
            }
            _ => None,
        }
    }

    pub(crate) fn public_key(&self, owner: Party, key_use: KeyUse) -> Result<PublicKey, Error> {
        let raw = self.raw_key(owner, key_use).unwrap_or_default();
        PublicKey::from_raw(self.shape().suite, raw)
            .map_err(|error| Error::damaged(FileName::Log, error))
    }

    pub(crate) fn layer(&self, number: u16) -> Result<Layer, Error> {
        let (shape, election) = (self.shape(), self.fingerprint()?);
        let (owners, key_use): (Vec<Party>, _) = match usize::from(number).checked_sub(1) {
            None => (shape.auditors().collect(), KeyUse::Gate),
            Some(step) if step < shape.steps() => (vec![shape.mixer(step)], KeyUse::Mixing),
            Some(_) => (shape.auditors().collect(), KeyUse::Repetition),
        };
        let keys = owners.into_iter().map(|owner| self.public_key(owner, key_use));
        Layer::new(election, number, keys.collect::<Result<_, _>>()?)
    }

    /// The key of a joint layer, from each auditor's seed behind a record of this type.
    pub(crate) fn joint_key(&self, kind: RecordType, layer: u16) -> Result<LayerKey, Error> {
        let key = |auditor| {
            let seed = Seed::behind(kind).first().and_then(|&seed| self.seed(auditor, seed));
            let (secret, _) = seed.ok_or_else(|| self.not_ready())?;
            Ok::<_, Error>(SecretKey::from_secret(self.shape().suite, secret))
        };
        let keys = self.shape().auditors().map(key).collect::<Result<_, _>>()?;
        LayerKey::new(self.fingerprint()?, layer, keys)
    }

    /// The layers of a ballot, or without the gate those of a wire.
    pub(crate) fn route(&self, with_gate: bool) -> Result<Route, Error> {
        let shape = self.shape();
        let first = if with_gate && shape.gated { GATE } else { OnionShape::layer_of(0) };
        let layers = (first..=OnionShape::layer_of(shape.steps())).map(|number| self.layer(number));
        Route::new(layers.collect::<Result<_, _>>()?, shape.message_len)
    }
}
