//! The mixing phase (Section 4.2): the auditors' explicit steps, and then the servers' main steps.

mod ballots;
mod input;
mod run;

pub(crate) use input::InputIndex;
pub(crate) use run::Run;

use crate::Error;
use crate::board::log::Log;
use crate::onion::{LayerKey, SecretKey};
use crate::params::OnionShape;

/// The key that removes a step's layer.
pub(crate) fn layer_key(log: &Log, step: usize, key: SecretKey) -> Result<LayerKey, Error> {
    LayerKey::new(log.fingerprint()?, OnionShape::layer_of(step), vec![key])
}
