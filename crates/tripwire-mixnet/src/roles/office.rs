//! Any official's steps behind one call, for programs that drive an election.

use std::io::Write;

use lattice_store::Ledger;
use lattice_wire::merkle::Hash;

use super::keyring::Secrets;
use super::{Administrator, Auditor, Authority, Credential, Keyring, MixServer, Official};
use crate::archive::{Archive, Entry};
use crate::audit::Evidence;
use crate::{Cosignature, Error, Manifest, Milestone, Party, Record, RecordType, Secret};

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
    /// An auditor or a server removes its layer.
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
enum Holder {
    Administrator(Administrator),
    Authority(Authority, Secret),
    Auditor(Auditor),
    Server(MixServer),
}

/// One official of any role, bound to the manifest that it has approved.
#[derive(Debug)]
pub struct Office {
    holder: Holder,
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
        let (id, officials) = (manifest.id(), manifest.officials());
        let party = officials.find(keyring.role(), &keyring.verifying_key())?;
        let holder = match keyring.secrets.clone() {
            Secrets::Administrator { signing } => {
                Holder::Administrator(Administrator::new(&signing, id, ledger))
            }
            Secrets::Authority { signing, credentials } => {
                let authority = Authority::new(&signing, id, officials.clone(), ledger);
                Holder::Authority(authority, credentials)
            }
            Secrets::Auditor(secrets) => Holder::Auditor(Auditor::new(secrets, id, ledger)?),
            Secrets::Server(secrets) => Holder::Server(MixServer::new(secrets, id, ledger)?),
        };
        Ok(Self { holder, party, manifest: manifest.clone() })
    }

    /// Its place in the manifest.
    pub fn party(&self) -> Party {
        self.party
    }

    /// What every official can do.
    pub fn official(&mut self) -> &mut Official {
        match &mut self.holder {
            Holder::Administrator(holder) => holder.official(),
            Holder::Authority(holder, _) => holder.official(),
            Holder::Auditor(holder) => holder.official(),
            Holder::Server(holder) => holder.official(),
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
        let cosignatures = match (step, &mut self.holder) {
            // A halted auditor cosigns nothing, but may still do these.
            (Step::Open | Step::Abort(_), Holder::Auditor(_)) => Vec::new(),
            (_, Holder::Auditor(auditor)) => auditor.cosign_all(archive, now)?,
            (Step::Cosign, _) => return Err(self.not_its_step("cosign")),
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
        let Some(kind) = step.record_type().filter(|&kind| Entry::file_of(kind, party).is_some())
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
        let Holder::Authority(authority, source) = &mut self.holder else {
            return Err(self.not_its_step("issue credentials"));
        };
        let (election, secrets) = (authority.fingerprint(archive)?, derive(source, voters));
        if let Some(stranger) = authority.first_not_on_roll(&secrets) {
            return Err(Error::invalid(format!("{:?} is not on the roll", voters[stranger])));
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
        match (step, &mut self.holder) {
            (Step::Manifest, Holder::Administrator(one)) => one.manifest(self.manifest.clone()),
            (Step::Roll(voters), Holder::Authority(one, source)) => {
                one.roll(log, &derive(source, voters), file)
            }
            (Step::Keys, Holder::Auditor(one)) => one.keys(log),
            (Step::Keys, Holder::Server(one)) => one.keys(log),
            (Step::Start, Holder::Administrator(one)) => one.start(log),
            (Step::Wires, Holder::Auditor(one)) => one.wires(log, file),
            (Step::Close, Holder::Administrator(one)) => one.close_if_due(log, now),
            (Step::Gate, Holder::Auditor(_)) if !self.manifest.shape().gated => {
                Err(Error::invalid("an election without re-voting has no gate"))
            }
            (Step::Gate, Holder::Auditor(one)) => one.gate(log),
            (Step::Mix, Holder::Auditor(one)) => one.mix(log, file),
            (Step::Mix, Holder::Server(one)) => one.mix(log, file),
            (Step::Open, Holder::Auditor(one)) => one.open(log),
            (Step::Release(shown), Holder::Auditor(one)) => one.release(log, shown),
            (Step::Result, Holder::Administrator(one)) => one.result(log, file),
            (Step::Abort(reason), _) => self.official().abort(log, reason),
            _ => {
                let name = step.record_type().map_or("", RecordType::name);
                Err(self.not_its_step(&format!("post `{name}`")))
            }
        }
    }

    fn not_its_step(&self, deed: &str) -> Error {
        Error::invalid(format!("it is not for {} to {deed}", self.party))
    }
}

/// By name and not by place, so that the order of a list of voters does not matter.
fn derive(source: &Secret, voters: &[String]) -> Vec<Secret> {
    let of = |voter: &String| Secret::derive("credential", &[source.expose(), voter.as_bytes()]);
    voters.iter().map(of).collect()
}
