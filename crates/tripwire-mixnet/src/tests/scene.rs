//! An election that a test can stop before any record, to put a forgery in its place.

use std::io::Write;

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::SeedableRng;

use super::watched::Watched;
use crate::archive::{ArchiveMut, FileName, Memory};
use crate::audit::{Evidence, Fault, Report};
use crate::board::record::Body;
use crate::onion::{Listing, StepOutcome};
use crate::roles::*;
use crate::*;

pub(super) const ADMINISTRATOR: Party = Party::ADMINISTRATOR;
pub(super) const AUDITOR_1: Party = Party::auditor(0);
pub(super) const AUDITOR_2: Party = Party::auditor(1);
pub(super) const SERVER_1: Party = Party::server(0);
pub(super) const SERVER_2: Party = Party::server(1);

pub(super) const PARTIES: Parties = Parties { auditors: 2, servers: 2, voters: 5 };

/// Messages of three bytes and three wires an auditor, in the suite with the cheapest keys.
pub(super) fn terms() -> Terms {
    current_terms().into_version_1()
}

/// The same in version 2, as a rehearsal.
pub(super) fn current_terms() -> Terms {
    Terms { suite: Suite::MlKem768, ..Terms::opaque(3, 3) }
}

pub(super) fn both_versions() -> [Terms; 2] {
    [terms(), current_terms()]
}

/// Any three of the four mixers recover the other's seeds, as soon as it is summoned.
pub(super) fn recovery_terms() -> Terms {
    Terms { recovery: 3, grace: 0, ..current_terms() }
}

pub(super) fn revoting_terms() -> Terms {
    Terms { revoting: Revoting::Last { cap: 2 }, ..terms() }
}

/// A record with its file.
pub(super) type Bundle = (Record, Vec<u8>);

pub(super) struct Scene {
    pub(super) board: Board<Memory>,
    pub(super) manifest: Manifest,
    pub(super) administrator: Administrator,
    pub(super) authority: Official,
    pub(super) auditors: Vec<Auditor>,
    pub(super) servers: Vec<Official>,
    /// Each server's signing and mixing secret.
    pub(super) server_secrets: Vec<[Secret; 2]>,
    pub(super) credentials: Vec<Secret>,
    pub(super) rng: ChaCha8Rng,
    pub(super) now: u64,
}

impl Scene {
    pub(super) fn new(terms: Terms, parties: Parties, seed: u64) -> Self {
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        let [board, administrator, authority] = [(); 3].map(|()| Secret::generate(&mut rng));
        let auditors: Vec<_> =
            (0..parties.auditors).map(|_| AuditorSecrets::generate(&mut rng)).collect();
        let server_secrets: Vec<_> =
            (0..parties.servers).map(|_| [(); 2].map(|()| Secret::generate(&mut rng))).collect();
        let key = VerifyingKey::from_secret;
        let officials = Officials {
            board: key(&board),
            administrator: key(&administrator),
            authority: key(&authority),
            auditors: auditors.iter().map(|secrets| key(&secrets.signing)).collect(),
            servers: server_secrets.iter().map(|[signing, _]| key(signing)).collect(),
        };
        let manifest = Manifest::new([7; 32], terms, officials).unwrap();
        let (id, ledger) = (manifest.id(), MemoryLedger::new);
        let board = Board::new(Memory::new(), &board, id).unwrap();
        let administrator = Administrator::new(&administrator, id, ledger());
        let authority = Official::new(Role::Authority, &authority, id, ledger());
        let auditors =
            auditors.into_iter().map(|one| Auditor::new(one, id, ledger()).unwrap()).collect();
        let seat = |[signing, _]: &[Secret; 2]| Official::new(Role::Server, signing, id, ledger());
        let servers = server_secrets.iter().map(seat).collect();
        let credentials = (0..parties.voters).map(|_| Secret::generate(&mut rng)).collect();
        Self {
            board,
            manifest,
            administrator,
            authority,
            auditors,
            servers,
            server_secrets,
            credentials,
            rng,
            now: 1000,
        }
    }

    /// The usual election, played honestly until this slot is next.
    pub(super) fn before(kind: RecordType, author: Party) -> Self {
        Self::new(terms(), PARTIES, 1).until(kind, author)
    }

    /// The same in each version.
    pub(super) fn each_before(kind: RecordType, author: Party) -> [Self; 2] {
        both_versions().map(|terms| Self::new(terms, PARTIES, 1).until(kind, author))
    }

    /// For `close` and `result`, which have one slot, the author does not matter.
    pub(super) fn until(mut self, kind: RecordType, author: Party) -> Self {
        let is_next =
            |next: (_, Party)| next.0 == kind && [author, Party::ANY_AUDITOR].contains(&next.1);
        while !is_next(self.board.log.due()[0]) {
            self.advance().unwrap();
        }
        self
    }

    /// Who posts `close` and `result`.
    pub(super) fn closer(&self) -> Party {
        if self.manifest.terms().version() == 1 { ADMINISTRATOR } else { AUDITOR_1 }
    }

    /// Plays honestly until the end, or until someone refuses to go on.
    pub(super) fn play_on(&mut self) -> Result<(), Error> {
        while !self.board.log.due().is_empty() {
            self.advance()?;
        }
        Ok(())
    }

    /// Fills the next slot. If nobody has voted by the close, everyone does.
    pub(super) fn advance(&mut self) -> Result<(), Error> {
        let (kind, author) = self.board.log.due()[0];
        if kind == RecordType::Close && self.board.log.ballots == 0 {
            self.all_vote();
        }
        let bundle = self.act(kind, author, None)?;
        self.post(&bundle)?;
        self.cosign_latest()
    }

    /// Has every auditor cosign the latest official's record, if that is a milestone.
    pub(super) fn cosign_latest(&mut self) -> Result<(), Error> {
        let kind = self.board.log.posts.last().map(|post| post.header.kind);
        for at in Milestone::ALL.into_iter().filter(|at| Some(at.record_type()) == kind) {
            for auditor in &mut self.auditors {
                let line = auditor.cosign(self.board.store(), at, self.now)?;
                self.board.add_cosignature(at, line)?;
            }
        }
        Ok(())
    }

    /// What the honest party makes of the board, or of what it is `shown` instead.
    pub(super) fn act(
        &mut self,
        kind: RecordType,
        author: Party,
        shown: Option<&Memory>,
    ) -> Result<Bundle, Error> {
        let author = if author == Party::ANY_AUDITOR { self.closer() } else { author };
        let (log, at) = (shown.unwrap_or(self.board.store()), author.index as usize);
        let mut file = Vec::new();
        let record = match (kind, author.role) {
            (RecordType::Manifest, _) => self.administrator.manifest(self.manifest.clone()),
            (RecordType::Roll, _) => self.authority.roll(&self.credentials, log, &mut file),
            (RecordType::Keys, Role::Server) => {
                self.servers[at].keys(&[&self.server_secrets[at][1]], log)
            }
            (RecordType::Keys, _) => self.auditors[at].keys(log),
            (RecordType::Start, _) => self.administrator.start(log),
            (RecordType::Wires, _) => self.auditors[at].wires(log, &mut file),
            (RecordType::Escrow | RecordType::Deal, _) => {
                let (log, escrow, seeds) = (&log.clone(), self.escrow(author), self.seeds(author));
                match kind {
                    RecordType::Escrow => self.official(author).escrow(&escrow, log),
                    _ => self.official(author).deal(&seeds, log),
                }
            }
            (RecordType::Close, Role::Auditor) => self.auditors[at].official().close(log, self.now),
            (RecordType::Result, Role::Auditor) => {
                self.auditors[at].official().result(log, &mut file)
            }
            (RecordType::Close, _) => self.administrator.close(log),
            (RecordType::Gate, _) => self.auditors[at].gate(log),
            (RecordType::List, Role::Server) => {
                self.servers[at].mix(&self.server_secrets[at][1], log, &mut file)
            }
            (RecordType::List, _) => self.auditors[at].mix(log, &mut file),
            (RecordType::Open, _) => self.auditors[at].open(log),
            (RecordType::Release, _) => self.auditors[at].release(log, &Evidence::default()),
            (RecordType::Result, _) => self.administrator.result(log, &mut file),
            _ => unreachable!("these are never due"),
        };
        Ok((record?, file))
    }

    pub(super) fn post(&mut self, (record, file): &Bundle) -> Result<u64, Error> {
        let Some(name) = record.file_name() else { return self.board.post(record, self.now) };
        let mut draft = self.board.store().draft(name)?;
        draft.write_all(file)?;
        self.board.post_file(record, draft, self.now)
    }

    pub(super) fn official(&mut self, party: Party) -> &mut Official {
        match party.role {
            Role::Administrator => self.administrator.official(),
            Role::Authority => &mut self.authority,
            Role::Auditor => self.auditors[party.index as usize].official(),
            _ => &mut self.servers[party.index as usize],
        }
    }

    pub(super) fn escrow(&self, mixer: Party) -> Secret {
        Secret::derive("test escrow", &[self.seeds(mixer)[0].expose()])
    }

    /// What a mixer deals, in the order of the seeds' numbers.
    pub(super) fn seeds(&self, mixer: Party) -> Vec<Secret> {
        let at = mixer.index as usize;
        if mixer.role == Role::Server {
            return vec![self.server_secrets[at][1].clone()];
        }
        let AuditorSecrets { explicit, repetition, gate, wires, .. } =
            self.auditors[at].secrets.clone();
        vec![explicit, repetition, gate, wires]
    }

    pub(super) fn secret(&mut self) -> Secret {
        Secret::generate(&mut self.rng)
    }

    pub(super) fn election(&self) -> Election {
        Election::read(self.board.store(), self.board.log.fingerprint().unwrap()).unwrap()
    }

    /// The message of the voter who holds credential `voter`.
    pub(super) fn message(voter: usize) -> [u8; 3] {
        [b'v', voter as u8, 0]
    }

    pub(super) fn all_vote(&mut self) {
        let election = self.election();
        let ballot = |voter| self.ballot(&election, voter, 0, &Self::message(voter));
        let voters = 0..self.credentials.len();
        let ballots: Vec<_> = voters.map(ballot).collect();
        assert!(self.board.post_all(&ballots, self.now).unwrap().iter().all(Result::is_ok));
    }

    /// The onion secret of each ballot that [`Scene::ballot`] makes.
    pub(super) fn onion_secret(&self, voter: usize, sequence: u32) -> Secret {
        Secret::derive("test", &[self.credentials[voter].expose(), &sequence.to_le_bytes()])
    }

    pub(super) fn ballot(
        &self,
        to: &Election,
        voter: usize,
        sequence: u32,
        message: &[u8],
    ) -> Record {
        let (credential, onion_secret) =
            (&self.credentials[voter], &self.onion_secret(voter, sequence));
        to.ballot(Vote { credential, sequence, message, onion_secret }).unwrap()
    }

    pub(super) fn verdict(&self) -> Verdict {
        verdict_of(Audit::new(), self.board.store())
    }

    /// Plays to the end, and gives the report and the sorted messages.
    pub(super) fn accepted(&mut self) -> (Report, Vec<Vec<u8>>) {
        self.play_on().unwrap();
        let verdict = self.verdict();
        let Verdict::Accept(report) = verdict else { panic!("{verdict:?}") };
        let dropped: u64 = report.layers.iter().map(|one| one.rejected + one.duplicates).sum();
        let counted = report.spoilt + report.blank + report.valid;
        assert_eq!(report.posted, report.superseded + dropped + counted, "{report:?}");
        let mut messages = Vec::new();
        report
            .read_messages(self.board.store(), |message| messages.push(message.to_vec()))
            .unwrap();
        messages.sort();
        (*report, messages)
    }

    /// Plays on. An honest official must stop with this blame, and the audit must give it too.
    #[track_caller]
    pub(super) fn assert_stops_and_blames(&mut self, party: Party, rule: u8, fault: Fault) {
        match self.play_on() {
            Err(Error::Blame(blame)) => assert_eq!((blame.party, blame.fault), (party, fault)),
            other => panic!("the officials gave {other:?}"),
        }
        assert_blames(self.verdict(), party, rule, fault);
    }
}

/// The verdict of the full audit, which the short one must give too, word for word.
#[track_caller]
pub(super) fn verdict_of(audit: Audit, export: &Memory) -> Verdict {
    let full = audit.verify(export).unwrap();
    let short = audit.short().verify(&Watched::new(export)).unwrap();
    assert_eq!(format!("{short:?}"), format!("{full:?}").replace("short: false", "short: true"));
    full
}

#[track_caller]
pub(super) fn assert_blames(verdict: Verdict, party: Party, rule: u8, fault: Fault) {
    let Verdict::Blame(blame) = verdict else { panic!("expected {fault:?}, found {verdict:?}") };
    assert_eq!((blame.party, blame.rule, blame.fault), (party, rule, fault), "{blame}");
}

pub(super) fn shown(checkpoints: impl IntoIterator<Item = Checkpoint>) -> Evidence {
    Evidence { checkpoints: checkpoints.into_iter().collect(), ..Evidence::default() }
}

pub(super) fn list_of(items: &[Vec<u8>], rejected: u64) -> (Body, Vec<u8>) {
    let file = items.concat();
    let output = Listing::of(&file, items[0].len());
    (Body::List(StepOutcome { output, rejected, duplicates: 0 }), file)
}

pub(super) fn bytes_of(export: &Memory, wanted: FileName) -> &[u8] {
    export.entries().find(|&(entry, _)| entry == wanted).unwrap().1
}

pub(super) fn put(export: &mut Memory, entry: FileName, bytes: &[u8]) {
    let mut draft = export.draft(entry).unwrap();
    draft.write_all(bytes).unwrap();
    export.commit(entry, draft).unwrap();
}
