//! A version 2 election on a served board, whose officials each read only what their role needs.

use super::*;
use crate::archive::Memory;
use crate::audit::Evidence;
use crate::net::{Cast, Choice, Replica, Wallet, Wanted};
use crate::roles::{Credential, Keyring, Office, Step};

pub(super) const AGAIN: Choice<'_> =
    Choice { message: None, again: true, keep_secret: false, passphrase: None };

pub(super) fn poll_terms() -> Terms {
    Terms {
        suite: Suite::MlKem768,
        revoting: Revoting::LAST,
        amendments: 40,
        ..Terms::opaque(3, 2)
    }
}

pub(super) struct Poll {
    pub(super) served: Served,
    pub(super) manifest: Manifest,
    pub(super) home: TempDir,
    offices: Vec<Office>,
    keyrings: Vec<Keyring>,
    voters: Vec<String>,
}

impl Poll {
    /// Two auditors and two servers, and a roll of three, with the vote open.
    pub(super) fn open(terms: Terms) -> Self {
        Self::on(Served::new(), terms, 2, 3).until(RecordType::Close)
    }

    /// With only its manifest posted. It has as many servers as auditors.
    pub(super) fn on(served: Served, terms: Terms, auditors: usize, voters: usize) -> Self {
        let mut poll = Self::unposted(served, terms.clone(), auditors, voters);
        poll.propose(terms).unwrap();
        poll
    }

    pub(super) fn unposted(served: Served, terms: Terms, auditors: usize, voters: usize) -> Self {
        let mixers = [Role::Auditor, Role::Server].map(|role| vec![role; auditors]).concat();
        let roles = [Role::Administrator, Role::Authority].into_iter().chain(mixers);
        let rng = &mut ChaCha8Rng::seed_from_u64(2);
        let keyrings = Vec::from_iter(roles.map(|role| Keyring::generate(role, rng).unwrap()));
        let keys = Vec::from_iter(keyrings.iter().map(Keyring::verifying_key));
        let officials = Officials {
            board: served.remote.board_key().unwrap(),
            administrator: keys[0].clone(),
            authority: keys[1].clone(),
            auditors: keys[2..2 + auditors].to_vec(),
            servers: keys[2 + auditors..].to_vec(),
        };
        let manifest = Manifest::new([7; 32], terms, officials).unwrap();
        let (home, voters) =
            (TempDir::new().unwrap(), (0..voters).map(|it| it.to_string()).collect());
        Self { served, manifest, home, offices: Vec::new(), keyrings, voters }
    }

    /// Posts a manifest with these terms, which corrects the board's if that has one.
    pub(super) fn propose(&mut self, terms: Terms) -> Result<(), Error> {
        let officials = self.manifest.officials().clone();
        let (manifest, log): (_, Box<dyn Archive>) = match self.served.size() {
            0 => (Manifest::new([7; 32], terms, officials)?, Box::new(Memory::new())),
            _ => {
                let log = self.copy(ADMINISTRATOR, &self.served.location())?;
                (self.manifest.replacing([8; 32], terms, officials)?, Box::new(log))
            }
        };
        let seat = |keyring| Office::new(keyring, &manifest, MemoryLedger::new()).unwrap();
        let mut offices = Vec::from_iter(self.keyrings.iter().map(seat));
        let made = offices[0].act(Step::Manifest, &*log, 1000, &mut Vec::new())?;
        self.served.remote.post(&made.record.unwrap())?;
        (self.manifest, self.offices) = (manifest, offices);
        Ok(())
    }

    pub(super) fn office(&mut self, party: Party) -> &mut Office {
        self.offices.iter_mut().find(|office| office.party() == party).unwrap()
    }

    pub(super) fn directory(&self, party: Party) -> PathBuf {
        self.home.path().join(party.to_string())
    }

    pub(super) fn copy(&self, party: Party, board: &Location) -> Result<Replica, Error> {
        let (path, progress) = (self.directory(party), &Progress::default());
        let wanted = match party.role {
            Role::Auditor => return board.replica(&self.manifest, &path, progress),
            Role::Authority => Wanted::Roll,
            _ => Wanted::Official,
        };
        board.excerpt(Some(&self.manifest), Some(&path), wanted, progress)
    }

    pub(super) fn take(&mut self, party: Party, step: Step<'_>) {
        self.take_at(party, step, &self.served.location()).unwrap();
    }

    /// Reads at `board`, and posts to the board itself.
    pub(super) fn take_at(
        &mut self,
        party: Party,
        step: Step<'_>,
        board: &Location,
    ) -> Result<(), Error> {
        let (copy, mut file) = (self.copy(party, board)?, Vec::new());
        let now = self.served.clock.load(Ordering::Relaxed);
        let made = self.office(party).act(step, &copy, now, &mut file)?;
        let remote = &self.served.remote;
        made.cosignatures.iter().try_for_each(|(at, line)| remote.add_cosignature(*at, line))?;
        made.record.map_or(Ok(()), |record| remote.post_file(&record, Cursor::new(file)).map(drop))
    }

    /// The next record, and who posts it.
    pub(super) fn due(&self) -> Option<(RecordType, Party)> {
        let status = self.served.location().status(None, None, &Progress::default()).unwrap();
        let due = status.waiting.awaited.into_iter().find(|it| !it.cosignature)?;
        Some((due.record, if due.party == Party::ANY_AUDITOR { AUDITOR_1 } else { due.party }))
    }

    /// Posts the next record, and says whether there was one.
    pub(super) fn advance(&mut self) -> bool {
        let Some((kind, party)) = self.due() else { return false };
        let (voters, shown) = (self.voters.clone(), Evidence::default());
        let step = match kind {
            RecordType::Roll => Step::Roll(&voters),
            RecordType::List => Step::Mix,
            RecordType::Release => Step::Release(&shown),
            _ => {
                use Step::{Close, Deal, Escrow, Gate, Keys, Open, Result, Start, Wires};
                let steps = [Keys, Escrow, Start, Wires, Deal, Close, Gate, Open, Result];
                steps.into_iter().find(|step| step.record_type() == Some(kind)).unwrap()
            }
        };
        self.take(party, step);
        true
    }

    pub(super) fn until(mut self, kind: RecordType) -> Self {
        while self.due().unwrap().0 != kind {
            self.advance();
        }
        self
    }

    pub(super) fn credential(&mut self, voter: &str) -> Credential {
        let copy = self.copy(Party::AUTHORITY, &self.served.location()).unwrap();
        self.office(Party::AUTHORITY).credentials(&[voter.to_owned()], &copy).unwrap().remove(0)
    }

    pub(super) fn amend(&mut self, voter: &str) -> Credential {
        let copy = self.copy(Party::AUTHORITY, &self.served.location()).unwrap();
        let (office, voters) = (self.office(Party::AUTHORITY), &[voter.to_owned()]);
        office.credentials(&[], &copy).unwrap();
        let serial = office.official().view.log.amends.len() as u32;
        self.take(Party::AUTHORITY, Step::Amend { serial, voters });
        self.credential(voter)
    }

    /// Votes from a device of this name.
    pub(super) fn vote(
        &self,
        credential: &Credential,
        device: &str,
        choice: Choice<'_>,
    ) -> Result<Cast, Error> {
        self.vote_at(credential, device, choice, &self.served.location())
    }

    pub(super) fn vote_at(
        &self,
        credential: &Credential,
        device: &str,
        choice: Choice<'_>,
        board: &Location,
    ) -> Result<Cast, Error> {
        let election = Election::read(&*board.setup()?, credential.election)?;
        Wallet::open(self.home.path().join(device), credential, &election)?
            .vote(choice, &board.remote()?)
    }

    /// Has these voters of the roll vote `aye`.
    pub(super) fn all_vote(&mut self, voters: std::ops::Range<usize>) {
        let (names, copy) = (
            self.voters[voters].to_vec(),
            self.copy(Party::AUTHORITY, &self.served.location()).unwrap(),
        );
        let credentials = self.office(Party::AUTHORITY).credentials(&names, &copy).unwrap();
        let election = Election::read(&copy, credentials[0].election).unwrap();
        for Credential { secret, .. } in &credentials {
            let onion_secret = &Secret::generate(&mut system_rng());
            let vote =
                roles::Vote { credential: secret, sequence: 0, message: b"aye", onion_secret };
            self.served.remote.post(&election.ballot(vote).unwrap()).unwrap();
        }
    }

    /// Plays to the end, and gives the sorted messages.
    pub(super) fn messages(&mut self) -> Vec<Vec<u8>> {
        while self.advance() {}
        for auditor in self.manifest.shape().auditors() {
            self.take(auditor, Step::Cosign);
        }
        let board = self.served.location();
        let (copy, verdict) =
            board.verify(&Audit::new(), None, None, false, &Progress::default()).unwrap();
        let mut messages = Vec::new();
        let report = verdict.report().unwrap_or_else(|| panic!("{verdict:?}"));
        report.read_messages(&copy, |message| messages.push(message.to_vec())).unwrap();
        messages.sort();
        messages
    }
}
