//! Any official's steps behind one call, for programs that drive an election.

use std::io::Write;

use lattice_store::Ledger;
use lattice_wire::merkle::Hash;
use rayon::prelude::*;

use super::{Administrator, Auditor, AuditorSecrets, Credential, Keyring, Official};
use crate::audit::Evidence;
use crate::setup::roll_entry;
use crate::storage::{Archive, FileName};
use crate::{
    Cosignature, Error, Manifest, Milestone, Misuse, Party, Record, RecordType, Role, Secret,
};

/// What an official can be asked to do.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Step<'a> {
    /// The administrator signs the manifest. This reads no log.
    Manifest,
    /// The authority signs the roll of the voters with these distinct names.
    Roll(&'a [String]),
    /// An auditor or a server signs its encapsulation keys.
    Keys,
    /// The administrator opens the vote.
    Start,
    /// An auditor seals its trip wires.
    Wires,
    /// The administrator ends the vote.
    Close,
    /// An auditor publishes its gate secret.
    Gate,
    /// An auditor or a server removes its layer. The order of its reads is the secret permutation,
    /// so the archive must be a local copy. **A server then [erases](Keyring::erase) its key.**
    Mix,
    /// An auditor publishes its explicit and wire secrets.
    Open,
    /// An auditor audits the mix, also against this evidence, and publishes its last secret.
    Release(&'a Evidence),
    /// The administrator opens the last list.
    Result,
    /// An auditor cosigns the milestones that it has not yet cosigned, and does nothing else.
    Cosign,
    /// Any official halts the election, for this reason.
    Abort(&'a str),
}

impl Step<'_> {
    /// The type of the record that it signs.
    pub fn record_type(self) -> Option<RecordType> {
        Some(match self {
            Self::Manifest => RecordType::Manifest,
            Self::Roll(_) => RecordType::Roll,
            Self::Keys => RecordType::Keys,
            Self::Start => RecordType::Start,
            Self::Wires => RecordType::Wires,
            Self::Close => RecordType::Close,
            Self::Gate => RecordType::Gate,
            Self::Mix => RecordType::List,
            Self::Open => RecordType::Open,
            Self::Release(_) => RecordType::Release,
            Self::Result => RecordType::Result,
            Self::Abort(_) => RecordType::Abort,
            Self::Cosign => return None,
        })
    }
}

/// What a step leaves to be posted.
#[derive(Clone, Debug, Default)]
pub struct Contribution {
    /// An auditor's signatures on the milestones that the log has reached.
    pub cosignatures: Vec<(Milestone, Cosignature)>,
    /// The step's record, unless the log holds it already.
    pub record: Option<Record>,
}

#[derive(Debug)]
enum Incumbent {
    Administrator(Administrator),
    /// With the secret from which credentials derive.
    Authority(Official, Secret),
    Auditor(Auditor),
    /// With the secret behind its layer.
    Server(Official, Secret),
}

/// One official of any role, bound to the manifest that it has approved.
#[derive(Debug)]
pub struct Office {
    incumbent: Incumbent,
    party: Party,
    manifest: Manifest,
}

impl Office {
    /// Fails unless the manifest names this keyring's key in its role. The caller must have
    /// checked the manifest's terms and keys against what it had from the other officials.
    pub fn new(
        keyring: &Keyring,
        manifest: &Manifest,
        ledger: impl Ledger + Send + 'static,
    ) -> Result<Self, Error> {
        let id = manifest.id();
        let party = manifest.officials().find(keyring.role(), &keyring.verifying_key())?;
        let incumbent = match (party.role, &keyring.secrets[..]) {
            (Role::Authority, [signing, source]) => {
                Incumbent::Authority(Official::new(party.role, signing, id, ledger), source.clone())
            }
            (Role::Auditor, [signing, gate, explicit, wires, repetition]) => {
                let [signing, gate, explicit, wires, repetition] =
                    [signing, gate, explicit, wires, repetition].map(Secret::clone);
                let secrets = AuditorSecrets { signing, gate, explicit, wires, repetition };
                Incumbent::Auditor(Auditor::new(secrets, id, ledger)?)
            }
            (Role::Server, [signing, mixing]) => {
                Secret::require_distinct(&[signing, mixing])?;
                Incumbent::Server(Official::new(party.role, signing, id, ledger), mixing.clone())
            }
            (_, secrets) => Incumbent::Administrator(Administrator::new(&secrets[0], id, ledger)),
        };
        Ok(Self { incumbent, party, manifest: manifest.clone() })
    }

    /// Its place in the manifest.
    pub fn party(&self) -> Party {
        self.party
    }

    /// What every official can do.
    pub fn official(&mut self) -> &mut Official {
        match &mut self.incumbent {
            Incumbent::Administrator(incumbent) => incumbent.official(),
            Incumbent::Auditor(incumbent) => incumbent.official(),
            Incumbent::Authority(official, _) | Incumbent::Server(official, _) => official,
        }
    }

    /// Takes a step at the POSIX time `now`, by this party's own clock, and writes the record's
    /// file, if it has one, to `file`. An auditor first cosigns whatever it has yet to.
    ///
    /// It is safe to repeat: until the log holds the record, it gives the same record and file.
    pub fn act(
        &mut self,
        step: Step<'_>,
        archive: &dyn Archive,
        now: u64,
        file: &mut dyn Write,
    ) -> Result<Contribution, Error> {
        let cosignatures = match (step, &mut self.incumbent) {
            // A halted auditor cosigns nothing, but may still do these.
            (Step::Open | Step::Abort(_), Incumbent::Auditor(_)) => Vec::new(),
            (_, Incumbent::Auditor(auditor)) => auditor.cosign_all(archive, now)?,
            (Step::Cosign, _) => return Err(self.not_its_step(step)),
            _ => Vec::new(),
        };
        let record = match (step, step.record_type()) {
            (_, None) => None,
            (Step::Manifest, _) => Some(self.sign(step, archive, now, file)?),
            // These take input, which must be what was posted.
            (Step::Roll(_) | Step::Abort(_), Some(kind)) => {
                let record = self.sign(step, archive, now, file)?;
                (!self.has_posted(kind, archive)?).then_some(record)
            }
            (_, Some(kind)) if self.has_posted(kind, archive)? => None,
            _ => Some(self.sign(step, archive, now, file)?),
        };
        Ok(Contribution { cosignatures, record })
    }

    /// The most bytes that [`Office::act`] would now write to its file, so that a disk that is too
    /// small is found before the work.
    pub fn file_len(&mut self, step: Step<'_>, archive: &dyn Archive) -> Result<u64, Error> {
        let party = self.party;
        let Some(kind) =
            step.record_type().filter(|&kind| FileName::file_of(kind, party).is_some())
        else {
            return Ok(0);
        };
        let official = self.official();
        official.follow(archive)?;
        let log = &official.view.log;
        Ok(match step {
            _ if !log.is_in_turn(kind, party) => 0,
            Step::Roll(voters) => (voters.len() * size_of::<Hash>()) as u64,
            _ => log.most_file_bytes(kind, party).unwrap_or(0),
        })
    }

    /// The authority's credentials for these voters of its roll, once the vote has started.
    pub fn credentials(
        &mut self,
        voters: &[String],
        archive: &dyn Archive,
    ) -> Result<Vec<Credential>, Error> {
        let Incumbent::Authority(authority, source) = &mut self.incumbent else {
            return Err(Misuse::NotTheAuthority(self.party).into());
        };
        authority.begin(RecordType::Roll, archive)?;
        let roll = &authority.view.log.roll;
        let (election, secrets) = (authority.view.log.fingerprint()?, derive(source, voters));
        let is_absent = |secret| roll.binary_search(&roll_entry(secret)).is_err();
        if let Some(stranger) = secrets.par_iter().position_first(is_absent) {
            return Err(Misuse::UnknownVoter(voters[stranger].clone()).into());
        }
        Ok(secrets.into_iter().map(|secret| Credential { election, secret }).collect())
    }

    fn has_posted(&mut self, kind: RecordType, archive: &dyn Archive) -> Result<bool, Error> {
        let official = self.official();
        let party = official.follow(archive)?;
        Ok(official.view.log.post(kind, party).is_some())
    }

    fn sign(
        &mut self,
        step: Step<'_>,
        log: &dyn Archive,
        now: u64,
        file: &mut dyn Write,
    ) -> Result<Record, Error> {
        match (step, &mut self.incumbent) {
            (Step::Manifest, Incumbent::Administrator(one)) => one.manifest(self.manifest.clone()),
            (Step::Roll(voters), Incumbent::Authority(one, source)) => {
                one.roll(&derive(source, voters), log, file)
            }
            (Step::Keys, Incumbent::Auditor(one)) => one.keys(log),
            (Step::Keys, Incumbent::Server(one, mixing)) => one.keys(&[mixing], log),
            (Step::Start, Incumbent::Administrator(one)) => one.start(log),
            (Step::Wires, Incumbent::Auditor(one)) => one.wires(log, file),
            (Step::Close, Incumbent::Administrator(one)) => one.close_if_due(log, now),
            (Step::Gate, Incumbent::Auditor(_)) if !self.manifest.shape().gated => {
                Err(Misuse::NoGate.into())
            }
            (Step::Gate, Incumbent::Auditor(one)) => one.gate(log),
            (Step::Mix, Incumbent::Auditor(one)) => one.mix(log, file),
            (Step::Mix, Incumbent::Server(one, mixing)) => one.mix(mixing, log, file),
            (Step::Open, Incumbent::Auditor(one)) => one.open(log),
            (Step::Release(shown), Incumbent::Auditor(one)) => one.release(log, shown),
            (Step::Result, Incumbent::Administrator(one)) => one.result(log, file),
            (Step::Abort(reason), _) => self.official().abort(log, reason),
            _ => Err(self.not_its_step(step)),
        }
    }

    fn not_its_step(&self, step: Step<'_>) -> Error {
        Misuse::NotItsStep { party: self.party, record: step.record_type() }.into()
    }
}

/// By name and not by place, so that the order of a list of voters does not matter.
fn derive(source: &Secret, voters: &[String]) -> Vec<Secret> {
    let of = |voter: &String| Secret::derive("credential", &[source.expose(), voter.as_bytes()]);
    voters.iter().map(of).collect()
}
