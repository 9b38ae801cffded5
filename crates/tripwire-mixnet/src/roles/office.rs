//! Any official's steps behind one call, for programs that drive an election.

use std::io::Write;

use lattice_store::Ledger;
use lattice_wire::merkle::Hash;

use super::authority::{all_on_roll, first_secret};
use super::{
    Administrator, Amendment, Auditor, AuditorSecrets, Change, Contribution, Credential, Issued,
    Keyring, Official, Step,
};
use crate::audit::View;

use crate::storage::{Archive, FileName};
use crate::{Error, Manifest, Misuse, Party, Record, RecordType, Role, Secret};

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
    /// What a mixer deals.
    seeds: Vec<Secret>,
    pub(super) escrow: Option<Secret>,
    pub(super) is_finished: bool,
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
        let (seeds, escrow) = (keyring.seeds(), keyring.escrow.clone());
        let is_finished = keyring.is_finished();
        let mut office =
            Self { incumbent, party, manifest: manifest.clone(), seeds, escrow, is_finished };
        office.official().view = View::of_manifest(manifest.log_id());
        Ok(office)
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
            (_, Some(kind)) if !kind.is_signed_once() => {
                self.sign_if_needed(step, archive, now, file)?
            }
            // These take input, which must be what was posted.
            (Step::Roll(_) | Step::Abort(_), Some(kind)) => {
                let (record, party) = (self.sign(step, archive, now, file)?, self.party);
                self.official().view.log.post(kind, party).is_none().then_some(record)
            }
            (_, Some(kind)) if self.is_done(kind, archive)? => None,
            _ => Some(self.sign(step, archive, now, file)?),
        };
        Ok(Contribution { cosignatures, record })
    }

    /// The name of the file that this step writes, if it writes one.
    pub fn file_name(&self, step: Step<'_>) -> Option<FileName> {
        match step {
            Step::Proxy(dealer) => (0..)
                .zip(self.manifest.shape().mixers())
                .find(|it| it.1 == dealer)
                .map(|(step, _)| FileName::Proxy(step)),
            Step::Roll(_) if self.manifest.replaces().is_some() => {
                Some(FileName::later_roll(self.manifest.id().as_bytes()))
            }
            _ => FileName::file_of(step.record_type()?, self.party),
        }
    }

    /// The most bytes that [`Office::act`] would now write to its file, so that a disk that is too
    /// small is found before the work.
    pub fn file_len(&mut self, step: Step<'_>, archive: &dyn Archive) -> Result<u64, Error> {
        let (Some(kind), Some(_)) = (step.record_type(), self.file_name(step)) else {
            return Ok(0);
        };
        let (kind, party) = if let Step::Proxy(dealer) = step {
            (RecordType::List, dealer)
        } else {
            (kind, self.party)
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
        Ok(self.issue(voters, archive)?.credentials)
    }

    /// The same, with their places on the roll.
    pub fn issue(&mut self, voters: &[String], archive: &dyn Archive) -> Result<Issued, Error> {
        let (authority, source) = self.authority()?;
        authority.issue(source, voters, archive)
    }

    /// How many voters of the authority's roll are not among these, who must all be on it.
    pub fn unlisted(&mut self, voters: &[String], archive: &dyn Archive) -> Result<usize, Error> {
        let (authority, source) = self.authority()?;
        let listed = all_on_roll(&authority.standings(source, voters, archive)?)?.len();
        Ok(authority.view.log.voters.len().saturating_sub(listed))
    }

    /// Works out the authority's change for these voters at the POSIX time `now`, and signs nothing.
    /// It goes on with the same order if that was [left unfinished](Official::note_amendment), or
    /// if the caller knows that this `is_repeat`.
    pub fn plan_amendment(
        &mut self,
        change: Change,
        voters: &[String],
        is_repeat: bool,
        archive: &dyn Archive,
        now: u64,
    ) -> Result<Amendment, Error> {
        let (authority, source) = self.authority()?;
        authority.plan_amendment(source, (change, voters), is_repeat, archive, now)
    }

    fn authority(&mut self) -> Result<(&mut Official, &Secret), Misuse> {
        match &mut self.incumbent {
            Incumbent::Authority(authority, source) => Ok((authority, source)),
            _ => Err(Misuse::NotTheAuthority(self.party)),
        }
    }

    /// Whether this step of its own is in the log, from this party or from others in its place.
    fn is_done(&mut self, kind: RecordType, archive: &dyn Archive) -> Result<bool, Error> {
        let official = self.official();
        let party = official.follow(archive)?;
        let log = &official.view.log;
        Ok(log.manifest().terms().lets(party.role, kind) && log.is_filled(kind, party))
    }

    /// The steps that may come more than once, each of which knows whether it is needed.
    fn sign_if_needed(
        &mut self,
        step: Step<'_>,
        log: &dyn Archive,
        now: u64,
        file: &mut dyn Write,
    ) -> Result<Option<Record>, Error> {
        match (step, &mut self.incumbent) {
            (Step::Amend { serial, voters }, Incumbent::Authority(one, source)) => {
                one.amend(source, serial, voters, log)
            }
            (Step::Summons(dealer), _) => self.official().summon(dealer, log),
            (Step::Share { dealer, confirmation, shown }, _) => {
                let escrow = self.escrow(step)?;
                self.official().share(&escrow, (dealer, confirmation), shown, log, now)
            }
            (Step::Proxy(dealer), _) => self.official().proxy(dealer, log, file),
            _ => Err(self.not_its_step(step)),
        }
    }

    fn escrow(&self, step: Step<'_>) -> Result<Secret, Error> {
        match &self.escrow {
            Some(escrow) => Ok(escrow.clone()),
            None if self.seeds.is_empty() => Err(self.not_its_step(step)),
            None if self.is_finished => Err(Error::Erased),
            None => Err(Misuse::NoEscrow.into()),
        }
    }

    pub(crate) fn sign(
        &mut self,
        step: Step<'_>,
        log: &dyn Archive,
        now: u64,
        file: &mut dyn Write,
    ) -> Result<Record, Error> {
        let terms = self.manifest.terms();
        let is_over = terms.is_binding() && terms.closes_at.is_some_and(|closes| closes <= now);
        match (step, &mut self.incumbent) {
            (Step::Manifest, Incumbent::Administrator(one)) => one.manifest(self.manifest.clone()),
            (Step::Roll(voters), Incumbent::Authority(one, source)) => {
                let secrets: Vec<_> = voters.iter().map(|it| first_secret(source, it)).collect();
                one.roll(&secrets, log, file)
            }
            (Step::Keys, Incumbent::Auditor(one)) => one.keys(log),
            (Step::Keys, Incumbent::Server(one, mixing)) => one.keys(&[mixing], log),
            // Until the start, a correction can still set another time.
            (Step::Start, _) if is_over => Err(Misuse::TooLateToStart.into()),
            (Step::Start, Incumbent::Administrator(one)) => one.start(log),
            (Step::Wires, Incumbent::Auditor(one)) => one.wires(log, file),
            (Step::Escrow, _) => {
                let escrow = self.escrow(step)?;
                self.official().escrow(&escrow, log)
            }
            (Step::Deal, _) => {
                let seeds = self.seeds.clone();
                self.official().deal(&seeds, log)
            }
            (Step::Close, _) => self.official().close(log, now),
            (Step::Gate, Incumbent::Auditor(_)) if !self.manifest.shape().gated => {
                Err(Misuse::NoGate.into())
            }
            (Step::Gate, Incumbent::Auditor(one)) => one.gate(log),
            (Step::Mix, Incumbent::Auditor(one)) => one.mix(log, file),
            (Step::Mix, Incumbent::Server(one, mixing)) => one.mix(mixing, log, file),
            (Step::Open, Incumbent::Auditor(one)) => one.open(log),
            (Step::Release(shown), Incumbent::Auditor(one)) => one.release(log, shown),
            (Step::Result, _) => self.official().result(log, file),
            (Step::Abort(reason), _) => self.official().abort(log, reason),
            _ => Err(self.not_its_step(step)),
        }
    }

    fn not_its_step(&self, step: Step<'_>) -> Error {
        Misuse::NotItsStep { party: self.party, record: step.record_type() }.into()
    }
}
