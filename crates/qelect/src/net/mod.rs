//! One validator over [`lattice_net`], with a state directory that outlasts crashes.
//!
//! ```no_run
//! use qelect::Committee;
//! use qelect::net::{Event, Node, Settings};
//!
//! # fn run(identity: lattice_net::Identity, roster: lattice_net::Roster) -> Result<(), qelect::net::Error> {
//! let settings = Settings::new(Committee::new(3)?, vec![10, 30, 60])?.last_slot(100);
//! Node::open("state", &identity, &roster, settings, None)?.run(|event| {
//!     if let Event::Slot(result) = event {
//!         println!("slot {}: {:?}", result.slot, result.leader);
//!     }
//!     Ok(())
//! })?;
//! # Ok(())
//! # }
//! ```
//!
//! The validators that take part have *seats*. They work in *rounds*: each is one
//! [broadcast by a deadline](lattice_net::Round::broadcast_by_deadline), which carries a step of
//! every election under way. After it they sign and store a *checkpoint* of all that is public, and
//! act on it only when a majority has stored it. One that misses a round loses its seat, and gets
//! another with the latest checkpoint.
//!
//! # Assumptions
//!
//! - Fewer than half of the validators are corrupt, down or late, counted together. Fewer than the
//!   threshold are corrupt, or late in key generation.
//! - The [step timeout](Settings::step_timeout) covers one step's work and delivery.
//! - **The first start, and a restart after a majority has stopped, withstand crashes but not
//!   cheating.** The validators resume from the newest checkpoint among those who return. A corrupt
//!   one can then block the start, hide a checkpoint that only it and the absent have, or split the
//!   honest into two groups that each go on with it. The ledger still keeps each validator from
//!   contradicting itself.

mod barrier;
mod checkpoint;
mod directory;
mod lobby;
mod notes;
mod peers;
mod round;
mod settings;
mod spool;
#[cfg(test)]
mod tests;
mod work;

use std::path::{Path, PathBuf};
use std::{fmt, io};

pub use lattice_net;
use lattice_net::{Group, Identity, Network, Roster};
use lattice_wire::{PartyId, RunId};
use tokio::runtime::{Builder, Runtime};

use self::directory::Directory;
use self::peers::Peers;
use self::round::SeatedNode;
pub use self::settings::Settings;
use self::spool::Spool;
use crate::{Fault, Leader, ProvisionalClaim, PublicKey};

/// How many times in a row a validator may take a seat and lose it before it has closed a round.
const MOST_SETBACKS: u32 = 16;

/// How one slot ended. All honest validators report the same.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SlotResult {
    /// The slot.
    pub slot: u64,
    /// The [identifier](crate::Record::id) of its election.
    pub election: [u8; 32],
    /// The leader, unless the election was void.
    pub leader: Option<Leader>,
    /// Whether this process ran the audit. If not, it has the result on the signatures of so many
    /// validators that one is honest.
    pub audited_here: bool,
}

/// What a running validator tells its host.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Event {
    /// These validators now take part, we among them.
    Seated(Vec<PartyId>),
    /// We lost our seat for this reason, and are asking for another.
    Unseated(String),
    /// This validator has no seat, and this is what is wrong with our link to it.
    Absent(PartyId, lattice_net::Fault),
    /// The key in use, whether it is new or not.
    #[non_exhaustive]
    Key {
        /// The joint key.
        key: PublicKey,
        /// Whether we can sign under it.
        has_share: bool,
    },
    /// A slot has been claimed. Its audit follows after the [slot time](Settings::slot_time).
    Claimed(ProvisionalClaim),
    /// A slot has ended. Slots come in order. After a crash, the last ones may come again.
    Slot(SlotResult),
    /// These slots ended so long before we returned that no checkpoint has their results.
    Skipped(std::ops::Range<u64>),
    /// This validator signed two messages for one round. Neither counted.
    Equivocated(lattice_net::Equivocation),
}

/// Why a validator stopped without a fault of its own.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Ending {
    /// The [last slot](Settings::last_slot) has ended.
    Finished,
    /// An election was void, so the key holds no more. The audits blamed these parties.
    Retired(Vec<(PartyId, Fault)>),
}

/// Why a validator cannot go on.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message says what its fields hold")]
pub enum Error {
    /// The protocol refused a setting, or key generation failed.
    #[error(transparent)]
    Protocol(#[from] crate::Error),
    /// Too few validators could be reached, or they have other settings.
    #[error(transparent)]
    Network(#[from] lattice_net::Error),
    /// A file of the state directory is damaged, locked or out of reach.
    #[error(transparent)]
    Storage(#[from] lattice_store::Error),
    /// The state directory belongs to another validator, roster or settings.
    #[error("{}: {reason}", path.display())]
    #[non_exhaustive]
    Directory { path: PathBuf, reason: String },
    /// The validators are linked, and get nowhere without these. That proves nothing against them.
    #[error("{reason}")]
    #[non_exhaustive]
    Stalled { reason: String, silent: Vec<PartyId> },
    /// The host's callback failed, or threads could not be started.
    #[error(transparent)]
    Host(io::Error),
}

/// Why a validator leaves its seat.
enum Setback {
    /// It can ask for another.
    Unseated(Error),
    Fatal(Error),
}

impl<E: Into<Error>> From<E> for Setback {
    fn from(error: E) -> Self {
        Self::Fatal(error.into())
    }
}

type Host<'a> = &'a mut dyn FnMut(Event) -> io::Result<()>;

/// One validator, which holds the lock on its state directory.
pub struct Node {
    identity: Identity,
    settings: Settings,
    /// Signs checkpoints. Its run stands for the settings, so the signatures outlast the network's.
    signer: Group,
    directory: Directory,
    spool: Spool,
    /// Seats taken since we last closed a round.
    setbacks: u32,
    /// Steps since a slot last ended.
    fruitless_steps: u32,
    #[cfg(test)]
    tamper: fn(crate::Step, &mut Vec<u8>),
}

impl Node {
    /// Opens a state directory, or makes one if `path` is new or empty.
    ///
    /// The directory is bound to the identity, the roster, the committee and the stakes. With a
    /// `passphrase`, the secret key is stored under it. **Never restore one from a backup**: a
    /// validator that has lost its directory starts with an empty one, and then has no key share.
    pub fn open(
        path: impl AsRef<Path>,
        identity: &Identity,
        roster: &Roster,
        settings: Settings,
        passphrase: Option<&[u8]>,
    ) -> Result<Self, Error> {
        if roster.members().len() != settings.committee.parties().into() {
            return Err(crate::Error::Mismatch(crate::Mismatch::RosterSize).into());
        }
        let terms = settings.terms(roster);
        let run = RunId::from_bytes(terms.digest());
        let signer = Group::new(identity, roster, settings.committee.members(), run)?;
        let directory = Directory::open(path.as_ref(), signer.me(), terms, passphrase)?;
        Ok(Self {
            identity: identity.clone(),
            spool: Spool::open(directory.messages(), settings.memory)?,
            settings,
            signer,
            directory,
            setbacks: 0,
            fruitless_steps: 0,
            #[cfg(test)]
            tamper: |_, _| {},
        })
    }

    /// Makes the key if there is none, and holds elections until the last slot or for ever.
    ///
    /// It blocks. Arithmetic, disk writes and `host` run on the calling thread and on rayon's, and
    /// the links on a tokio runtime of its own, so from async code use `spawn_blocking`. The others
    /// wait for `host` as for any work of ours.
    pub fn run(mut self, mut host: impl FnMut(Event) -> io::Result<()>) -> Result<Ending, Error> {
        if let Some(ending) = self.directory.ending(self.settings.last_slot) {
            return Ok(ending);
        }
        let workers = rayon::current_num_threads();
        let runtime = Builder::new_multi_thread().worker_threads(workers).enable_all().build();
        let runtime = runtime.map_err(Error::Host)?;
        let options = self.settings.options(self.signer.roster());
        loop {
            let connect = Network::connect(&self.identity, self.signer.roster(), &options);
            let network = runtime.block_on(connect)?;
            let ending = self.serve(&runtime, &network, &mut host);
            match &ending {
                // Peers that have all that they need may leave first.
                Ok(Some(_)) => drop(runtime.block_on(network.close())),
                Ok(None) => runtime.block_on(network.abort("too few validators are linked")),
                Err(Error::Stalled { reason, .. }) => runtime.block_on(network.abort(reason)),
                Err(_) => runtime.block_on(network.abort("it cannot go on")),
            }
            if let Some(ending) = ending? {
                return Ok(ending);
            }
        }
    }

    /// `None` if the network has lost its quorum. Those who return may have founded another.
    fn serve(
        &mut self,
        runtime: &Runtime,
        network: &Network,
        host: Host<'_>,
    ) -> Result<Option<Ending>, Error> {
        let _inside = runtime.enter();
        let mut peers = Peers::new(network, &self.settings, self.directory.messages())?;
        while let Some(checkpoint) = runtime.block_on(lobby::take_seat(self, &mut peers))? {
            self.setbacks += 1;
            tracing::info!(epoch = checkpoint.position.epoch, "took a seat");
            let session = SeatedNode::new(self, runtime, &peers, checkpoint);
            match session.map_err(Setback::Fatal).and_then(|session| session.run(host)) {
                Ok(ending) => return Ok(Some(ending)),
                Err(Setback::Unseated(why)) if self.setbacks < MOST_SETBACKS => {
                    tracing::warn!(reason = %why, "lost our seat");
                    host(Event::Unseated(why.to_string())).map_err(Error::Host)?;
                }
                Err(Setback::Unseated(error) | Setback::Fatal(error)) => return Err(error),
            }
        }
        Ok(None)
    }

    /// The error for a wait that ended without all but these.
    fn stalled(&self, what: impl fmt::Display, heard: impl Fn(PartyId) -> bool) -> Error {
        let members = self.signer.roster().members().iter().filter(|member| !heard(member.party));
        let name = lattice_net::Member::to_string;
        let names = Vec::from_iter(members.clone().map(name)).join(", ");
        let reason = match names.is_empty() {
            true => what.to_string(),
            false => format!("{what}; nothing came from {names}"),
        };
        Error::Stalled { reason, silent: members.map(|member| member.party).collect() }
    }
}

lattice_core::redacted_debug!(Node, |node| { party: node.signer.me() });

#[cfg(feature = "fuzzing")]
#[doc(hidden)]
pub fn fuzz_decoders(bytes: &[u8]) {
    let reader = lattice_wire::Reader::new(bytes);
    drop(notes::Signal::from_bytes(&bytes.to_vec().into()));
    drop((
        settings::KeyBinding::read(&mut reader.clone()),
        checkpoint::Certified::read(&mut reader.clone()),
    ));
    _ = round::Speech::part_of(bytes, 1);
}
