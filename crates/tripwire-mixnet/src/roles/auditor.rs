use std::io::Write;

use lattice_core::rand_core::CryptoRng;
use lattice_store::Ledger;

use super::Official;
use crate::audit::Evidence;
use crate::board::log::KeyUse;
use crate::board::record::{Body, Opening};
use crate::storage::Archive;
use crate::submission::make_wires;
use crate::{
    Cosignature, Error, Milestone, Misuse, Party, Record, RecordId, RecordType, Role, Secret,
};

/// An auditor's independent secrets for one election. All but the first are published in turn.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct AuditorSecrets {
    /// Behind its signatures.
    pub signing: Secret,
    /// Behind its key of the gate, if the election has one.
    pub gate: Secret,
    /// Behind its own layer.
    pub explicit: Secret,
    /// Behind its trip wires.
    pub wires: Secret,
    /// Behind its key of the repetition layer.
    pub repetition: Secret,
}

impl AuditorSecrets {
    /// Draws new secrets.
    pub fn generate(rng: &mut (impl CryptoRng + ?Sized)) -> Self {
        let [signing, gate, explicit, wires, repetition] = [(); 5].map(|()| Secret::generate(rng));
        Self { signing, gate, explicit, wires, repetition }
    }
}

impl Official {
    /// The milestones of the log that lack this auditor's line.
    pub(super) fn owed_cosignatures(&mut self, party: Party) -> Result<Vec<Milestone>, Error> {
        // A ledger from a backup must test the close again, though the board has its line.
        let untested = (!self.journal.has_cosigned_close()?).then_some(Milestone::Close);
        let is_owed = |&at: &Milestone| {
            let kind = at.record_type();
            self.view.log.sole(kind).is_some()
                && (self.view.lacks(party, kind) || untested == Some(at))
        };
        Ok(Milestone::ALL.into_iter().filter(is_owed).collect())
    }
}

/// Plants trip wires, hides them with a step of its own, and keeps the messages shut until the mix
/// has passed the audit. Integrity needs one honest auditor.
#[derive(Debug)]
pub struct Auditor {
    official: Official,
    pub(crate) secrets: AuditorSecrets,
}

impl Auditor {
    /// The auditor with these secrets, for the manifest with this ID. Fails if two are equal.
    pub fn new(
        secrets: AuditorSecrets,
        manifest: RecordId,
        ledger: impl Ledger + Send + 'static,
    ) -> Result<Self, Error> {
        let AuditorSecrets { signing, gate, explicit, wires, repetition } = &secrets;
        Secret::require_distinct(&[signing, gate, explicit, wires, repetition])?;
        Ok(Self { official: Official::new(Role::Auditor, signing, manifest, ledger), secrets })
    }

    /// What every official can do.
    pub fn official(&mut self) -> &mut Official {
        &mut self.official
    }

    /// Signs its explicit and repetition keys, and its gate key if the election has a gate.
    pub fn keys(&mut self, archive: &dyn Archive) -> Result<Record, Error> {
        let AuditorSecrets { explicit, repetition, gate, .. } = &self.secrets;
        self.official.keys(&[explicit, repetition, gate], archive)
    }

    /// Writes its wires to `file`.
    pub fn wires(&mut self, archive: &dyn Archive, file: &mut dyn Write) -> Result<Record, Error> {
        let party = self.official.begin(RecordType::Wires, archive)?;
        let view = &self.official.view;
        let listing =
            make_wires(&view.log, &view.progress, party, &self.secrets.wires, false, |batch| {
                Ok(file.write_all(&batch.onions)?)
            })?;
        self.official.sign(party, &Body::Wires(listing))
    }

    /// Vouches, at the POSIX time `now`, that it has seen no other log up to this milestone. From
    /// version 2, it vouches at the result for rule 8 too.
    ///
    /// `now` must come from its own clock: it refuses the close before the closing time, and it
    /// neither opens the gate nor mixes until it has cosigned the close.
    pub fn cosign(
        &mut self,
        archive: &dyn Archive,
        at: Milestone,
        now: u64,
    ) -> Result<Cosignature, Error> {
        let party = self.official.follow(archive)?;
        self.official.require_active()?;
        self.official.view.log.require_whole()?;
        if at == Milestone::Close {
            self.official.accept_close(now)?;
        }
        let log = &self.official.view.log;
        let post = log.sole(at.record_type()).ok_or_else(|| log.not_ready())?;
        if at == Milestone::Result
            && post.header.version > 1
            && !self.official.journal.has_signed(RecordType::Result, post.id)?
        {
            self.official.view.check_form()?;
            self.official.view.check_result(archive)?;
        }
        let statement = post.after;
        // A time would also claim that the log is no longer than this, and zero claims nothing.
        let time = if log.head() == Some(statement) { now } else { 0 };
        Ok(statement.sign(party, &self.official.key, time))
    }

    /// Cosigns each milestone of the log that lacks its line.
    pub(super) fn cosign_all(
        &mut self,
        archive: &dyn Archive,
        now: u64,
    ) -> Result<Vec<(Milestone, Cosignature)>, Error> {
        let party = self.official.follow(archive)?;
        let owed = self.official.owed_cosignatures(party)?.into_iter();
        owed.map(|at| Ok((at, self.cosign(archive, at, now)?))).collect()
    }

    /// Publishes its gate secret, once the vote is closed.
    pub fn gate(&mut self, archive: &dyn Archive) -> Result<Record, Error> {
        let party = self.official.begin(RecordType::Gate, archive)?;
        self.official.own_key(party, KeyUse::Gate, &self.secrets.gate)?;
        self.official.view.log.require_whole()?;
        let ballots = self.official.view.log.last_ballots_root();
        self.official.sign(party, &Body::Gate { secret: self.secrets.gate.clone(), ballots })
    }

    /// Runs its step, and writes the output to `list`. The order of its reads from `archive` gives
    /// its wires away, so that must be a local copy.
    pub fn mix(&mut self, archive: &dyn Archive, list: &mut dyn Write) -> Result<Record, Error> {
        self.official.mix(&self.secrets.explicit, archive, list)
    }

    /// Publishes its explicit and wire secrets, once it holds the whole last list.
    pub fn open(&mut self, archive: &dyn Archive) -> Result<Record, Error> {
        let party = self.official.begin(RecordType::Open, archive)?;
        let (explicit, wires) = (self.secrets.explicit.clone(), self.secrets.wires.clone());
        self.official.own_key(party, KeyUse::Mixing, &explicit)?;
        self.official.view.check_last_list(archive)?;
        if !self.official.view.is_wire_secret(party, &wires, archive)? {
            return Err(Misuse::WrongWires(party).into());
        }
        self.official.sign(party, &Body::Open(Opening { explicit, wires }))
    }

    /// Publishes its repetition secret, but only if rules 1 to 6 hold, also against the evidence
    /// that it was `shown`. Evidence that proves a cheat suspends it.
    /// [`Evidence::ignored_checkpoints`] says which checkpoints it passes over.
    pub fn release(&mut self, archive: &dyn Archive, shown: &Evidence) -> Result<Record, Error> {
        self.official.weigh(archive, shown)?;
        let party = self.official.begin(RecordType::Release, archive)?;
        self.official.audit_mix(shown, archive)?;
        self.official.own_key(party, KeyUse::Repetition, &self.secrets.repetition)?;
        self.official.sign(party, &Body::Release(self.secrets.repetition.clone()))
    }
}
