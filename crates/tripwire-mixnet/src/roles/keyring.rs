//! All of one official's secrets, as it stores them.

use lattice_core::rand_core::CryptoRng;
use lattice_store::Ledger;
use lattice_wire::{DecodeError, Header, Kind, Message, Reader, Writer};

use super::journal::Journal;
use crate::audit::View;
use crate::board::log::{KeyUse, Log};
use crate::board::record::Body;
use crate::setup::posted_key;
use crate::storage::Archive;
use crate::{Error, Misuse, Party, RecordId, RecordType, Role, Secret, VerifyingKey};

/// One official's independent secrets for one election.
#[derive(Clone, Debug)]
pub struct Keyring {
    role: Role,
    /// The signing secret, and then the authority's source of credentials, a server's mixing
    /// secret, or an auditor's gate, explicit, wire and repetition secrets.
    pub(crate) secrets: Vec<Secret>,
    /// Behind the key to which a mixer's shares are sealed. A keyring of version 1 lacks it.
    pub(crate) escrow: Option<Secret>,
    erased: bool,
    finished: bool,
}

/// Each office, and how many secrets it has.
const OFFICES: [(Role, usize); 4] =
    [(Role::Administrator, 1), (Role::Authority, 2), (Role::Auditor, 5), (Role::Server, 2)];

impl Keyring {
    /// Draws the secrets of this role. Fails for the board and for voters, who hold no office.
    pub fn generate(role: Role, rng: &mut (impl CryptoRng + ?Sized)) -> Result<Self, Error> {
        let (_, count) =
            OFFICES.iter().find(|it| it.0 == role).ok_or(Misuse::NotAnOfficial(role))?;
        let secrets = (0..*count).map(|_| Secret::generate(rng)).collect();
        let mut keyring = Self { role, secrets, escrow: None, erased: false, finished: false };
        keyring.add_escrow(rng);
        Ok(keyring)
    }

    /// Gives a mixer's keyring of version 1 its escrow secret, and says whether it lacked one.
    pub fn add_escrow(&mut self, rng: &mut (impl CryptoRng + ?Sized)) -> bool {
        let is_lacking = !self.is_finished() && self.escrow.is_none();
        if is_lacking {
            self.escrow = Some(Secret::generate(rng));
        }
        is_lacking
    }

    /// Does what [`Keyring::erase`] does, and drops the escrow secret, so that this party can no
    /// longer help to recover another's seed. Every mixer does this after the result or an abort.
    pub fn finish(&mut self, rng: &mut (impl CryptoRng + ?Sized)) -> bool {
        let changes = !self.is_finished();
        self.erase(rng);
        (self.escrow, self.finished) = (None, self.finished || changes);
        changes
    }

    /// Whether it holds nothing that [`Keyring::finish`] would erase.
    pub fn is_finished(&self) -> bool {
        self.finished || self.keys().is_empty()
    }

    /// The key under which this official vouches for its own saved work.
    #[cfg(feature = "net")]
    pub(crate) fn mac_key(&self) -> Secret {
        Secret::derive("saved view", &[self.secrets[0].expose()])
    }

    /// What a mixer deals, in the order of the seeds' numbers.
    pub(super) fn seeds(&self) -> Vec<Secret> {
        let wires = (self.role == Role::Auditor).then_some(3);
        let places = self.keys().iter().map(|&(_, at)| at).chain(wires);
        places.map(|at| self.secrets[at].clone()).collect()
    }

    /// The office that these secrets are for.
    pub fn role(&self) -> Role {
        self.role
    }

    /// The key by which a manifest names this official.
    pub fn verifying_key(&self) -> VerifyingKey {
        VerifyingKey::from_secret(&self.secrets[0])
    }

    /// Overwrites the secrets that keep ballots shut: a server's mixing key, or an auditor's gate
    /// and repetition keys. A server does this once its list is logged, and both do after an abort.
    /// Says whether anything changed, in which case every stored copy must be replaced.
    pub fn erase(&mut self, rng: &mut (impl CryptoRng + ?Sized)) -> bool {
        // An auditor's explicit secret is published in any case.
        let is_guard = |key_use| self.role == Role::Server || key_use != KeyUse::Mixing;
        let guards = self.keys().iter().filter(|&&(key_use, _)| !self.erased && is_guard(key_use));
        let places: Vec<usize> = guards.map(|&(_, at)| at).collect();
        places.iter().for_each(|&at| self.secrets[at] = Secret::generate(rng));
        self.erased |= !places.is_empty();
        !places.is_empty()
    }

    /// Whether [`Keyring::erase`] has overwritten any secret.
    pub fn is_erased(&self) -> bool {
        self.erased
    }

    /// Says whose secrets these are, and fails unless they could safely take over: they give each
    /// key of this official in the log, and the ledger has not halted and knows each step there.
    pub fn check_backup(
        &self,
        manifest: RecordId,
        ledger: impl Ledger + Send + 'static,
        archive: &dyn Archive,
    ) -> Result<Party, Error> {
        use RecordType::{Abort, Close, Gate, List, Open, Release};
        let mut view = View::of_manifest(manifest);
        view.update(archive, None)?;
        let (party, mut journal) =
            (self.check_keys(&view.log)?, Journal::new(&self.verifying_key(), ledger));
        journal.require_not_halted()?;
        for post in view.log.posts.iter().filter(|post| post.header.author == party) {
            let kind = post.header.kind;
            // The others take no input that could differ, so a backup from before them is sound.
            let is_known = match &post.body {
                Body::Share(share) => journal.shared()?.contains(&share.dealer),
                _ if matches!(kind, Gate | List | Open | Release) => {
                    journal.has_signed(kind, post.id)?
                }
                _ => kind != Abort,
            };
            if !is_known {
                let reason = format!("it does not know of the `{kind}` that {party} has posted");
                return Err(Error::damaged("the ledger", reason));
            }
        }
        let vouches = party.role == Role::Auditor && view.log.sole(Close).is_some();
        if vouches && !view.lacks(party, Close) && !journal.has_cosigned_close()? {
            let reason = format!("it does not know of the close that {party} has cosigned");
            return Err(Error::damaged("the ledger", reason));
        }
        // The archive may be only the first part of the log, so being ahead of it is no fault.
        match journal.latest()?.map(|latest| view.check_consistent(latest)) {
            Some(Err(fork @ Error::Blame(_))) => Err(fork),
            _ => Ok(party),
        }
    }

    /// The place of the secret behind each public key, in the order of a `keys` record.
    fn keys(&self) -> &'static [(KeyUse, usize)] {
        match self.role {
            Role::Server => &[(KeyUse::Mixing, 1)],
            Role::Auditor => &[(KeyUse::Mixing, 2), (KeyUse::Repetition, 4), (KeyUse::Gate, 1)],
            _ => &[],
        }
    }

    fn check_keys(&self, log: &Log) -> Result<Party, Error> {
        let party = log.manifest().officials().find(self.role, &self.verifying_key())?;
        let has_mixed =
            self.erased && self.role == Role::Server && log.is_filled(RecordType::List, party);
        let needed = if has_mixed { 0 } else { log.shape().keys_of(self.role) };
        for &(key_use, at) in self.keys().iter().take(needed) {
            log.post(RecordType::Keys, party).ok_or_else(|| log.not_ready())?;
            if posted_key(log, party, key_use, &self.secrets[at]).is_none() {
                let reason = format!("they do not give the keys that {party} posted");
                return Err(Error::damaged("the secrets", reason));
            }
        }
        let gives = |escrow| posted_key(log, party, KeyUse::Escrow, escrow).is_some();
        if log.post(RecordType::Escrow, party).is_some() && !self.escrow.as_ref().is_some_and(gives)
        {
            return Err(Error::damaged(
                "the secrets",
                format!("they do not give the escrow key that {party} posted"),
            ));
        }
        Ok(party)
    }
}

impl Keyring {
    fn all_secrets(&self) -> impl Iterator<Item = &Secret> {
        self.secrets.iter().chain(&self.escrow)
    }

    /// Not every secret has a public key in the log to show damage before the secret is needed.
    fn checksum(&self) -> [u8; 32] {
        let fields: Vec<&[u8]> = self.all_secrets().map(|one| &one.expose()[..]).collect();
        crate::onion::h("keyring checksum", &fields)
    }

    fn read(version: u8, reader: &mut Reader<'_>) -> Result<Self, DecodeError> {
        let (role, erased) = (reader.u8()?, reader.bool()?);
        let finished = version > 1 && reader.bool()?;
        let (role, count) = (OFFICES.into_iter().find(|it| it.0 as u8 == role))
            .ok_or_else(|| DecodeError::invalid("this role is not an official's"))?;
        let secrets: Vec<_> = (0..count).map(|_| Secret::read(reader)).collect::<Result<_, _>>()?;
        let escrow = (version > 1 && !finished).then(|| Secret::read(reader)).transpose()?;
        let keyring = Self { role, secrets, escrow, erased, finished };
        if *reader.array()? != keyring.checksum() {
            return Err(DecodeError::invalid("the secrets do not match their checksum"));
        } else if version > 1 && keyring.keys().is_empty() {
            return Err(DecodeError::invalid("only a mixer has an escrow secret"));
        }
        Ok(keyring)
    }
}

impl Message for Keyring {
    const KIND: Kind = Kind::new("mix keyring");
    const VERSION: u8 = 2;

    fn version(&self) -> u8 {
        if self.escrow.is_some() || self.finished { 2 } else { 1 }
    }

    fn body_len(&self) -> usize {
        2 + usize::from(self.version() > 1) + 32 * (self.all_secrets().count() + 1)
    }

    fn write_body(&self, writer: &mut Writer) {
        writer.u8(self.role() as u8).bool(self.erased);
        if self.version() > 1 {
            writer.bool(self.finished);
        }
        self.all_secrets().for_each(|secret| secret.write_body(writer));
        writer.bytes(&self.checksum());
    }

    fn read_body(_: u8, reader: &mut Reader<'_>) -> Result<Self, DecodeError> {
        Self::read(Self::VERSION, reader)
    }

    fn read_older_body(header: Header<'_>, reader: &mut Reader<'_>) -> Result<Self, DecodeError> {
        Self::read(header.version, reader)
    }
}

#[cfg(feature = "serde")]
lattice_wire::impl_serde!(Keyring);
