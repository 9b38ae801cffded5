//! The setup phase (Section 4.2): the roll of voters' keys, and each mixer's public keys.

pub(crate) mod credential;
pub mod sizing;

use lattice_wire::merkle::Hash;
use rayon::prelude::*;

use crate::board::log::{KeyUse, Log};
use crate::onion::SecretKey;
use crate::params::check_roll_len;
use crate::{Error, Misuse, Party, Progress, Secret, VerifyingKey};

/// What stands for the voter with this credential on a roll.
pub(crate) fn roll_entry(credential: &Secret) -> Hash {
    VerifyingKey::from_secret(credential).digest()
}

/// The sorted entries of these credentials, which must differ.
pub(crate) fn roll(credentials: &[Secret], progress: &Progress) -> Result<Vec<Hash>, Error> {
    check_roll_len(credentials.len())?;
    let mut roll = Vec::with_capacity(credentials.len());
    for some in credentials.chunks(4096) {
        progress.report("making the voters' keys", roll.len() as u64, credentials.len() as u64);
        roll.par_extend(some.par_iter().map(roll_entry));
    }
    roll.par_sort_unstable();
    let is_distinct = roll.is_sorted_by(|earlier, later| earlier < later);
    is_distinct.then_some(roll).ok_or(Misuse::RepeatedVoter.into())
}

/// The key of this secret, if its public half is the posted one, byte for byte.
pub(crate) fn posted_key(
    log: &Log,
    owner: Party,
    key_use: KeyUse,
    secret: &Secret,
) -> Option<SecretKey> {
    let key = SecretKey::from_secret(log.shape().suite, secret);
    (log.raw_key(owner, key_use)? == key.public_key().to_raw()).then_some(key)
}
