//! An election of version 2 whose officials each do what [`Office::duty`] says.

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::SeedableRng;

use super::scene::{bytes_of, put, terms};
use crate::archive::{ArchiveMut, Memory};
use crate::audit::Evidence;
use crate::board::record::{Body, RecordHeader};
use crate::local::act_and_post;
use crate::roles::*;
use crate::*;

pub(super) const CLOSES: u64 = 2000;
pub(super) const GRACE: u64 = 100;
pub(super) const VOTERS: usize = 5;

pub(super) fn recoverable(recovery: u8) -> Terms {
    let base = Terms { suite: terms().suite, ..Terms::opaque(3, 3) };
    Terms { recovery, grace: GRACE as u32, closes_at: Some(CLOSES), ..base }
}

pub(super) fn names(count: usize) -> Vec<String> {
    (0..count).map(|number| format!("voter {number}")).collect()
}

pub(super) struct Committee {
    pub(super) board: Board<Memory>,
    pub(super) manifest: Manifest,
    pub(super) keyrings: Vec<Keyring>,
    pub(super) offices: Vec<Office>,
    pub(super) absent: Vec<Party>,
    pub(super) roll: Vec<String>,
    pub(super) now: u64,
    pub(super) rng: ChaCha8Rng,
    board_secret: Secret,
}

impl Committee {
    /// With the manifest posted, and `each` auditors and as many servers.
    pub(super) fn new(terms: Terms, each: usize) -> Self {
        let mut rng = ChaCha8Rng::seed_from_u64(2);
        let board_secret = Secret::generate(&mut rng);
        let roles = [
            vec![Role::Administrator, Role::Authority],
            vec![Role::Auditor; each],
            vec![Role::Server; each],
        ];
        let keyrings: Vec<_> = roles
            .concat()
            .into_iter()
            .map(|role| Keyring::generate(role, &mut rng).unwrap())
            .collect();
        let keys: Vec<_> = keyrings.iter().map(Keyring::verifying_key).collect();
        let officials = Officials {
            board: VerifyingKey::from_secret(&board_secret),
            administrator: keys[0].clone(),
            authority: keys[1].clone(),
            auditors: keys[2..2 + each].to_vec(),
            servers: keys[2 + each..].to_vec(),
        };
        let manifest = Manifest::new([7; 32], terms, officials).unwrap();
        let board = Board::new(Memory::new(), &board_secret, manifest.id()).unwrap();
        let (offices, absent, roll) = (Vec::new(), Vec::new(), names(VOTERS));
        let mut committee =
            Self { board, manifest, keyrings, offices, absent, roll, now: 1000, rng, board_secret };
        committee.seat();
        committee.take(Party::ADMINISTRATOR, Step::Manifest).unwrap();
        committee
    }

    /// Gives everyone an office under the present manifest, with an empty ledger.
    pub(super) fn seat(&mut self) {
        let seat = |keyring| Office::new(keyring, &self.manifest, MemoryLedger::new()).unwrap();
        self.offices = self.keyrings.iter().map(seat).collect();
    }

    /// With every voter's ballot in, and the closing time come.
    pub(super) fn voted(terms: Terms, each: usize) -> Self {
        let mut committee = Self::new(terms, each);
        committee.attend();
        for (voter, name) in names(VOTERS).iter().enumerate() {
            committee.vote(name, &[b'v', voter as u8, 0]).unwrap();
        }
        committee.now = CLOSES;
        committee
    }

    pub(super) fn office(&mut self, party: Party) -> &mut Office {
        self.offices.iter_mut().find(|office| office.party() == party).unwrap()
    }

    pub(super) fn keyring(&mut self, party: Party) -> &mut Keyring {
        &mut self.keyrings[self.offices.iter().position(|it| it.party() == party).unwrap()]
    }

    pub(super) fn mixers(&self) -> Vec<Party> {
        self.manifest.shape().mixers().collect()
    }

    pub(super) fn take(&mut self, party: Party, step: Step<'_>) -> Result<Option<u64>, Error> {
        let office = self.offices.iter_mut().find(|office| office.party() == party).unwrap();
        act_and_post(step, office, &mut self.board, self.now)
    }

    /// The record of a step, which is not posted.
    pub(super) fn sign(&mut self, party: Party, step: Step<'_>) -> Result<Record, Error> {
        let (log, now) = (self.board.store().clone(), self.now);
        Ok(self.office(party).act(step, &log, now, &mut std::io::sink())?.record.unwrap())
    }

    pub(super) fn duty(&mut self, party: Party) -> Result<Duty, Error> {
        let office = self.offices.iter_mut().find(|office| office.party() == party).unwrap();
        office.duty(self.board.store(), self.now)
    }

    pub(super) fn share<'a>(&self, dealer: Party, shown: &'a Evidence) -> Step<'a> {
        let confirmation = self.manifest.officials().key_of(dealer).unwrap().digest();
        Step::Share { dealer, confirmation, shown }
    }

    /// Has one official who is there do one duty, and says whether anyone had one.
    pub(super) fn advance(&mut self) -> bool {
        let parties: Vec<_> = self.offices.iter().map(Office::party).collect();
        let (roll, none) = (self.roll.clone(), Evidence::default());
        for party in parties.into_iter().filter(|it| !self.absent.contains(it)).collect::<Vec<_>>()
        {
            let step = match self.duty(party).unwrap() {
                Duty::Take(RecordType::Roll) => Step::Roll(&roll),
                Duty::Take(RecordType::Release) => Step::Release(&none),
                Duty::Take(kind) => {
                    use Step::*;
                    let steps = [Keys, Escrow, Start, Wires, Deal, Close, Gate, Mix, Open, Result];
                    steps.into_iter().find(|it| it.record_type() == Some(kind)).unwrap()
                }
                Duty::Cosign => Step::Cosign,
                Duty::Proxy(dealer) => Step::Proxy(dealer),
                Duty::Share(dealer) | Duty::Confirm(dealer) => self.share(dealer, &none),
                _ => continue,
            };
            self.take(party, step).unwrap();
            return true;
        }
        false
    }

    pub(super) fn attend(&mut self) {
        while self.advance() {}
    }

    /// Plays on until this record is due, and has its author leave.
    pub(super) fn lose(mut self, kind: RecordType, party: Party) -> Self {
        while !self.board.log.due().contains(&(kind, party)) {
            assert!(self.advance());
        }
        self.absent.push(party);
        self.attend();
        self
    }

    /// Summons the dealer, shows that to every mixer who is there, and lets the grace pass.
    pub(super) fn summon(&mut self, dealer: Party) {
        let there: Vec<_> =
            self.mixers().into_iter().filter(|it| !self.absent.contains(it)).collect();
        self.take(there[0], Step::Summons(dealer)).unwrap();
        for holder in there {
            assert!(matches!(self.duty(holder), Ok(Duty::Wait(_))));
        }
        self.now += GRACE;
    }

    /// Plays to the end, and recovers whoever is missing.
    pub(super) fn finish(&mut self) -> (Verdict, Vec<Vec<u8>>) {
        self.attend();
        for _ in 0..4 * self.absent.len() {
            if let Some(&(_, dealer)) =
                self.board.log.due().iter().find(|it| self.board.log.summons(it.1).is_none())
            {
                self.summon(dealer);
                self.attend();
            }
        }
        let (verdict, mut messages) = (self.verdict(), Vec::new());
        let report = verdict.report().unwrap_or_else(|| panic!("{verdict:?}"));
        report.read_messages(self.board.store(), |it| messages.push(it.to_vec())).unwrap();
        messages.sort();
        (verdict, messages)
    }

    pub(super) fn verdict(&self) -> Verdict {
        Audit::new().verify(self.board.store()).unwrap()
    }

    pub(super) fn credential(&mut self, name: &str) -> Result<Credential, Error> {
        Ok(self.offices[1].credentials(&[name.to_owned()], self.board.store())?.remove(0))
    }

    pub(super) fn ballot(
        &mut self,
        credential: &Credential,
        message: &[u8],
    ) -> Result<Record, Error> {
        let election = Election::read(self.board.store(), credential.election)?;
        let sequence = election.last_ballot(&credential.secret)?.map_or(0, |it| it.count as u32);
        let (credential, onion_secret) = (&credential.secret, &Secret::generate(&mut self.rng));
        election.ballot(Vote { credential, sequence, message, onion_secret })
    }

    pub(super) fn vote(&mut self, name: &str, message: &[u8]) -> Result<u64, Error> {
        let credential = self.credential(name)?;
        let ballot = self.ballot(&credential, message)?;
        self.board.post(&ballot, self.now)
    }

    /// A properly signed record with any body, and with the right header unless `alter` changes it.
    pub(super) fn forge(
        &mut self,
        author: Party,
        body: &Body,
        alter: impl FnOnce(&mut RecordHeader),
    ) -> Record {
        let mut header = self.board.log.header(body, author);
        alter(&mut header);
        Record::sign(header, &body.encode(), &self.office(author).official().key)
    }

    pub(super) fn post_forged(&mut self, author: Party, body: &Body) -> Result<u64, Error> {
        let record = self.forge(author, body, |_| ());
        self.board.post(&record, self.now)
    }

    pub(super) fn records(&self) -> Vec<Record> {
        let (log, mut offset) = (bytes_of(self.board.store(), archive::FileName::Log), 0);
        let next = |_| {
            let record = Record::read_at(&log, offset).unwrap();
            offset += record.as_bytes().len() as u64;
            record
        };
        self.board.log.leaves.iter().map(next).collect()
    }

    /// Puts a board with only the first `size` records in this one's place, which it gives back.
    pub(super) fn roll_back(&mut self, size: usize) -> Board<Memory> {
        let fresh = Board::new(Memory::new(), &self.board_secret, self.manifest.log_id()).unwrap();
        let (records, old) = (self.records(), std::mem::replace(&mut self.board, fresh));
        for record in records.into_iter().take(size) {
            let now = if record.record_type() == RecordType::Ballot { CLOSES - 1 } else { 0 };
            let now = if self.board.log.turnout == VOTERS as u64 { self.now } else { now };
            match record.file_name() {
                None => self.board.post(&record, now),
                Some(name) => {
                    let mut draft = self.board.store().draft(name).unwrap();
                    std::io::Write::write_all(&mut draft, bytes_of(old.store(), name)).unwrap();
                    self.board.post_file(&record, draft, now)
                }
            }
            .unwrap();
        }
        old
    }

    /// The export, with its head signed anew at the present time.
    pub(super) fn signed_now(&self) -> Memory {
        let (mut export, head) = (self.board.store().clone(), self.board.log.head().unwrap());
        let text = Checkpoint::sign(head, &self.board.key, self.now).to_string();
        put(&mut export, archive::FileName::Head, text.as_bytes());
        export
    }
}
