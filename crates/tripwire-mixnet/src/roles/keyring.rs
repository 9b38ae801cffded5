//! All of one official's secrets, as it stores them.

use lattice_core::rand_core::CryptoRng;
use lattice_store::Ledger;
use lattice_wire::{DecodeError, Kind, Message, Reader, Writer};

use super::journal::Journal;
use super::{AuditorSecrets, ServerSecrets};
use crate::archive::Archive;
use crate::audit::View;
use crate::log::KeyUse;
use crate::{Error, Party, RecordId, RecordType, Role, Secret, VerifyingKey};

#[derive(Clone, Debug)]
pub(super) enum Secrets {
    Administrator { signing: Secret },
    Authority { signing: Secret, credentials: Secret },
    Auditor(AuditorSecrets),
    Server(ServerSecrets),
}

/// One official's independent secrets for one election.
#[derive(Clone, Debug)]
pub struct Keyring {
    pub(super) secrets: Secrets,
    erased: bool,
}

impl Keyring {
    /// Draws the secrets of this role. Fails for the board and for voters, who hold no office.
    pub fn generate(role: Role, rng: &mut (impl CryptoRng + ?Sized)) -> Result<Self, Error> {
        let secrets = Secrets::collect(role as u8, || Ok(Secret::generate(rng)));
        Ok(Self { secrets: secrets.map_err(Error::invalid)?, erased: false })
    }

    /// The office that these secrets are for.
    pub fn role(&self) -> Role {
        match self.secrets {
            Secrets::Administrator { .. } => Role::Administrator,
            Secrets::Authority { .. } => Role::Authority,
            Secrets::Auditor(_) => Role::Auditor,
            Secrets::Server(_) => Role::Server,
        }
    }

    /// The key by which a manifest names this official.
    pub fn verifying_key(&self) -> VerifyingKey {
        VerifyingKey::from_secret(self.secrets.all()[0])
    }

    /// Overwrites the secrets that keep ballots shut: a server's mixing key, or an auditor's gate
    /// and repetition keys. A server does this once its list is logged, and both do after an abort.
    /// Says whether anything changed, in which case every stored copy must be replaced.
    pub fn erase(&mut self, rng: &mut (impl CryptoRng + ?Sized)) -> bool {
        let guarding = match &mut self.secrets {
            _ if self.erased => return false,
            Secrets::Server(secrets) => vec![&mut secrets.mixing],
            Secrets::Auditor(secrets) => vec![&mut secrets.gate, &mut secrets.repetition],
            _ => return false,
        };
        guarding.into_iter().for_each(|secret| *secret = Secret::generate(rng));
        self.erased = true;
        true
    }

    /// Whether [`Keyring::erase`] has overwritten any secret.
    pub fn is_erased(&self) -> bool {
        self.erased
    }

    /// Says whose secrets these are, if they give every key that this official has in the log.
    /// A backup needs more, which [`Keyring::check_backup`] tests.
    pub fn check(&self, archive: &dyn Archive) -> Result<Party, Error> {
        let mut view = View::default();
        view.update(archive, None)?;
        self.check_keys(&view)
    }

    /// As [`Keyring::check`], and fails unless this manifest and ledger could safely take over: the
    /// ledger has not halted, and knows each step of this official that the log shows.
    pub fn check_backup(
        &self,
        manifest: RecordId,
        ledger: impl Ledger + Send + 'static,
        archive: &dyn Archive,
    ) -> Result<Party, Error> {
        use RecordType::{Abort, Close, Start, Wires};
        let mut view = View::of_manifest(manifest);
        view.update(archive, None)?;
        let (party, mut journal) =
            (self.check_keys(&view)?, Journal::new(&self.verifying_key(), ledger));
        journal.require_not_halted()?;
        for post in view.log.posts.iter().filter(|post| post.header.author == party) {
            let kind = post.header.kind;
            // These take no input that could differ, so a backup from before them is still sound.
            let is_harmless = matches!(kind, Start | Wires | Close);
            if kind == Abort || !(is_harmless || journal.has_signed(kind, post.id)?) {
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

    fn check_keys(&self, view: &View) -> Result<Party, Error> {
        let party = view.log.manifest().officials().find(self.role(), &self.verifying_key())?;
        let keys = match &self.secrets {
            Secrets::Server(secrets) => vec![(KeyUse::Mixing, &secrets.mixing)],
            Secrets::Auditor(secrets) => vec![
                (KeyUse::Mixing, &secrets.explicit),
                (KeyUse::Repetition, &secrets.repetition),
                (KeyUse::Gate, &secrets.gate),
            ],
            _ => return Ok(party),
        };
        view.log.post(RecordType::Keys, party).ok_or_else(|| view.log.not_ready())?;
        let mut posted = keys.into_iter().take(view.log.shape().keys_of(party.role));
        if posted.any(|(key_use, secret)| view.posted_key(party, key_use, secret).is_none()) {
            let reason = format!("they do not give the keys that {party} posted");
            return Err(Error::damaged("the secrets", reason));
        }
        Ok(party)
    }
}

impl Secrets {
    /// Takes a role's secrets from `next`, in the order of [`Secrets::all`].
    fn collect(
        role: u8,
        mut next: impl FnMut() -> Result<Secret, DecodeError>,
    ) -> Result<Self, DecodeError> {
        let signing = next()?;
        Ok(if role == Role::Administrator as u8 {
            Self::Administrator { signing }
        } else if role == Role::Authority as u8 {
            Self::Authority { signing, credentials: next()? }
        } else if role == Role::Auditor as u8 {
            let (gate, explicit, wires, repetition) = (next()?, next()?, next()?, next()?);
            Self::Auditor(AuditorSecrets { signing, gate, explicit, wires, repetition })
        } else if role == Role::Server as u8 {
            Self::Server(ServerSecrets { signing, mixing: next()? })
        } else {
            return Err(DecodeError::invalid("this role is not an official's"));
        })
    }

    fn all(&self) -> Vec<&Secret> {
        match self {
            Self::Administrator { signing } => vec![signing],
            Self::Authority { signing, credentials } => vec![signing, credentials],
            Self::Auditor(AuditorSecrets { signing, gate, explicit, wires, repetition }) => {
                vec![signing, gate, explicit, wires, repetition]
            }
            Self::Server(ServerSecrets { signing, mixing }) => vec![signing, mixing],
        }
    }

    /// Not every secret has a public key in the log to show damage before the secret is needed.
    fn checksum(&self) -> [u8; 32] {
        let fields: Vec<&[u8]> = self.all().into_iter().map(|one| &one.expose()[..]).collect();
        crate::hash::h("keyring checksum", &fields)
    }
}

impl Message for Keyring {
    const KIND: Kind = Kind::new("mix keyring");
    const VERSION: u8 = 1;

    fn body_len(&self) -> usize {
        2 + 32 * (self.secrets.all().len() + 1)
    }

    fn write_body(&self, writer: &mut Writer) {
        writer.u8(self.role() as u8).bool(self.erased);
        self.secrets.all().into_iter().for_each(|secret| secret.write_body(writer));
        writer.bytes(&self.secrets.checksum());
    }

    fn read_body(_: u8, reader: &mut Reader<'_>) -> Result<Self, DecodeError> {
        let (role, erased) = (reader.u8()?, reader.bool()?);
        let secrets = Secrets::collect(role, || Secret::read(reader))?;
        if *reader.array()? != secrets.checksum() {
            return Err(DecodeError::invalid("the secrets do not match their checksum"));
        }
        Ok(Self { secrets, erased })
    }
}

#[cfg(feature = "serde")]
lattice_wire::impl_serde!(Keyring);
