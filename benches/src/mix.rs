//! Inputs that the mix net's benchmarks and tables share.

use lattice_core::system_rng;
use tripwire_mixnet::archive::ArchiveMut;
use tripwire_mixnet::onion::{Layer, LayerKey, Listing, Route, SecretKey, StepOutcome, step};
use tripwire_mixnet::{Error, Fingerprint, LocalElection, Parties, Progress, Secret, Suite, Terms};

/// The length of a vote.
pub const MESSAGE_LEN: usize = 32;
/// The number of auditors in an election, and of mix servers.
pub const MIXERS: usize = 3;

const ELECTION: Fingerprint = Fingerprint::from_bytes([1; 32]);

/// A fresh key.
pub fn key(suite: Suite) -> SecretKey {
    SecretKey::from_secret(suite, &Secret::generate(&mut system_rng()))
}

/// Fresh secrets for so many onions.
pub fn secrets(count: usize) -> Vec<Secret> {
    let mut rng = system_rng();
    (0..count).map(|_| Secret::generate(&mut rng)).collect()
}

/// A route with one layer for each key.
pub fn route<'a>(
    keys: impl IntoIterator<Item = &'a SecretKey>,
    message_len: usize,
) -> Result<Route, Error> {
    let layer =
        |(key, number): (&SecretKey, _)| Layer::new(ELECTION, number, vec![key.public_key()]);
    Route::new(keys.into_iter().zip(1..).map(layer).collect::<Result<_, _>>()?, message_len)
}

/// One mixer's key and its input list, in memory.
#[derive(Debug)]
pub struct Step {
    key: LayerKey,
    input: Vec<u8>,
    listing: Listing,
}

impl Step {
    /// `count` distinct items, as long as onions with `height` more layers inside this one.
    pub fn new(suite: Suite, height: usize, count: usize) -> Result<Self, Error> {
        let secret_key = key(suite);
        let overhead = route([&secret_key], 1)?.onion_len() - 1;
        let inner_len = MESSAGE_LEN + height * overhead;
        let mut contents = vec![0; count * inner_len];
        for (content, index) in contents.chunks_mut(inner_len).zip(0_u64..) {
            content[..8].copy_from_slice(&index.to_le_bytes());
        }
        let input = route([&secret_key], inner_len)?.seal_many(&secrets(count), &contents)?;
        let listing = Listing::of(&input, inner_len + overhead);
        Ok(Self { key: LayerKey::new(ELECTION, 1, vec![secret_key])?, input, listing })
    }

    /// The length of an input item.
    pub fn item_len(&self) -> usize {
        self.listing.item_len
    }

    /// Runs both passes, and discards the output list.
    ///
    /// # Panics
    /// If an item is lost, since a step that drops items does less work.
    pub fn run(&self) -> StepOutcome {
        let outcome = step(&self.key, &self.input, &self.listing, &mut std::io::sink());
        let outcome = outcome.expect("the input matches its listing");
        assert_eq!(outcome.output.count, self.listing.count);
        outcome
    }
}

/// The terms of an election with so many wires from each auditor.
pub fn terms(suite: Suite, tripwires: u32) -> Terms {
    let mut terms = Terms::opaque(MESSAGE_LEN, tripwires);
    terms.suite = suite;
    terms
}

/// Plays a whole election on `store`, and gives back its export.
pub fn election<S: ArchiveMut>(store: S, terms: Terms, voters: u32) -> Result<S, Error> {
    let rng = &mut system_rng();
    let parties = Parties { auditors: MIXERS, servers: MIXERS, voters };
    let mut election = LocalElection::start(store, terms, parties, &Progress::default(), rng)?;
    election.cast((0..voters).map(|voter| [voter as u8; MESSAGE_LEN]), rng)?;
    election.finish()
}
