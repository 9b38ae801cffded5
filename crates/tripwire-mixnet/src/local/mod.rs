//! Every role of an election in one process.

pub mod archive;

use std::io;
use std::iter::repeat_n;

use lattice_core::rand_core::CryptoRng;
use lattice_store::MemoryLedger;
use lattice_wire::now;

use crate::archive::ArchiveMut;
use crate::audit::{Evidence, View};
use crate::params::check_roll_len;
use crate::roles::{Election, Keyring, Office, Step, Vote, first_secret};
use crate::{
    Audit, Board, Error, Fingerprint, Manifest, Misuse, Officials, Progress, RecordType, Role,
    Secret, Terms, Verdict, VerifyingKey,
};

/// The ballots that are in memory at once take about this much.
const BALLOT_BYTES_PER_COMMIT: usize = 16 << 20;

/// Who takes part in a [`LocalElection`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Parties {
    /// The number of auditors.
    pub auditors: usize,
    /// The number of mix servers.
    pub servers: usize,
    /// The size of the roll.
    pub voters: u32,
}

/// An election whose parties all live in this process.
///
/// Each has its own secrets and acts through [`Office::act`], so the export is that of a real
/// election. Nothing is checked twice: they share one view of the log, which relies on the board's
/// check of the ballots' signatures. Whoever runs the process holds every secret and sees every
/// vote: it gives no privacy from them.
#[derive(Debug)]
pub struct LocalElection<S> {
    board: Board<S>,
    view: View,
    /// The administrator, the authority, and the mixers in their order.
    offices: Vec<Office>,
    election: Election,
    /// Those of the voters who have not voted yet.
    credentials: Vec<Secret>,
    voters: u32,
    progress: Progress,
}

impl<S: ArchiveMut> LocalElection<S> {
    /// Makes every party's secrets, and posts the manifest, roll, keys, start and wires to a new
    /// board on `store`.
    pub fn start(
        store: S,
        terms: Terms,
        parties: Parties,
        progress: &Progress,
        rng: &mut (impl CryptoRng + ?Sized),
    ) -> Result<Self, Error> {
        terms.validate(parties.auditors, parties.servers)?;
        check_roll_len(parties.voters as usize)?;
        let board = Secret::generate(rng);
        let roles = [Role::Administrator, Role::Authority].into_iter();
        let roles = roles.chain(repeat_n(Role::Auditor, parties.auditors));
        let roles = roles.chain(repeat_n(Role::Server, parties.servers));
        let keyrings: Vec<_> =
            roles.map(|it| Keyring::generate(it, rng)).collect::<Result<_, _>>()?;
        let mut keys: Vec<_> = keyrings.iter().map(Keyring::verifying_key).collect();
        let officials = Officials {
            servers: keys.split_off(2 + parties.auditors),
            auditors: keys.split_off(2),
            authority: keys.remove(1),
            administrator: keys.remove(0),
            board: VerifyingKey::from_secret(&board),
        };
        let mut election_id = [0; 32];
        rng.fill_bytes(&mut election_id);
        let manifest = Manifest::new(election_id, terms, officials)?;

        let mut board = Board::new(store, &board, manifest.id())?;
        board.set_progress(progress);
        // The secrets end with this process, so the ledgers that guard them may end with it too.
        let seat = |keyring: Keyring| -> Result<Office, Error> {
            let mut office = Office::new(&keyring, &manifest, MemoryLedger::new())?;
            let progress = progress.of(office.party());
            office.official().set_progress(&progress);
            Ok(office)
        };
        let (mut view, source) = (View::of_manifest(manifest.id()), keyrings[1].secrets[1].clone());
        let mut offices = keyrings.into_iter().map(seat).collect::<Result<Vec<_>, _>>()?;

        let names: Vec<_> = (1..=parties.voters).map(|number| number.to_string()).collect();
        for step in [Step::Manifest, Step::Roll(&names), Step::Keys, Step::Escrow, Step::Start] {
            take(step, &mut offices, &mut board, &mut view)?;
        }
        let credentials = names.iter().map(|name| first_secret(&source, name)).collect();
        let election = Election::read(board.store(), board.log.fingerprint()?)?;
        for step in [Step::Wires, Step::Deal] {
            take(step, &mut offices, &mut board, &mut view)?;
        }
        view.update(board.store(), None)?;
        let (voters, progress) = (parties.voters, progress.clone());
        Ok(Self { board, view, offices, election, credentials, voters, progress })
    }

    /// What pins this election.
    pub fn fingerprint(&self) -> Fingerprint {
        self.election.fingerprint()
    }

    /// Lets one more voter seal, sign and post each message.
    pub fn cast(
        &mut self,
        messages: impl IntoIterator<Item = impl AsRef<[u8]>>,
        rng: &mut (impl CryptoRng + ?Sized),
    ) -> Result<(), Error> {
        let per_commit = BALLOT_BYTES_PER_COMMIT.div_ceil(self.election.route.onion_len());
        let mut messages = messages.into_iter().fuse();
        loop {
            let left = self.credentials.len();
            let voters = u64::from(self.voters);
            self.progress.report("the voters: casting ballots", voters - left as u64, voters);
            let some: Vec<_> = messages.by_ref().take(per_commit).collect();
            if some.is_empty() {
                return Ok(());
            }
            let remaining = left.checked_sub(some.len()).ok_or(Misuse::TooManyMessages)?;
            let secrets: Vec<_> = some.iter().map(|_| Secret::generate(rng)).collect();
            let votes: Vec<_> = (self.credentials[remaining..].iter().zip(&secrets).zip(&some))
                .map(|((credential, onion_secret), message)| Vote {
                    credential,
                    sequence: 0,
                    message: message.as_ref(),
                    onion_secret,
                })
                .collect();
            let answers = self.board.post_all(&self.election.ballots(&votes)?, now())?;
            self.credentials.truncate(remaining);
            answers.into_iter().try_for_each(|answer| answer.map(drop))?;
        }
    }

    /// Closes the vote, mixes, audits, posts the result, and gives back the finished export.
    pub fn finish(self) -> Result<S, Error> {
        Ok(self.play_out()?.0)
    }

    /// The same, with the verdict of a full audit. It costs little more than
    /// [`finish`](Self::finish), since the auditors have checked nearly everything.
    pub fn conclude(self) -> Result<(S, Verdict), Error> {
        let (audit, progress) =
            (Audit::new().fingerprint(self.fingerprint()), self.progress.clone());
        let (store, mut view) = self.play_out()?;
        view.progress = progress;
        let verdict = audit.conclude(view, &store, None)?;
        Ok((store, verdict))
    }

    fn play_out(self) -> Result<(S, View), Error> {
        let Self { mut board, mut view, mut offices, election, .. } = self;
        view.log.adopt_ballots(&board.log);
        let gate = election.manifest().shape().gated.then_some(Step::Gate);
        let mut servers = offices.split_off(2 + election.manifest().shape().auditors).into_iter();
        for step in [Step::Close].into_iter().chain(gate).chain([Step::Mix]) {
            take(step, &mut offices, &mut board, &mut view)?;
        }
        // Each server is dropped, and its key wiped, as soon as its list is in a checkpoint.
        servers.try_for_each(|server| take(Step::Mix, &mut [server], &mut board, &mut view))?;
        for step in [Step::Open, Step::Release(&Evidence::default()), Step::Result, Step::Cosign] {
            take(step, &mut offices, &mut board, &mut view)?;
        }
        Ok((board.into_store(), view))
    }
}

/// Has each of these officials whose step it is take it, with the shared view in place of its own.
fn take<S: ArchiveMut>(
    step: Step<'_>,
    offices: &mut [Office],
    board: &mut Board<S>,
    view: &mut View,
) -> Result<(), Error> {
    let terms = board.log.try_manifest().map(|manifest| manifest.terms().clone());
    let is_for = |role| match (step.record_type(), &terms) {
        (None, _) => role == Role::Auditor,
        (Some(RecordType::Close | RecordType::Result), Some(terms)) if terms.version() > 1 => {
            role == Role::Auditor
        }
        (Some(kind), Some(terms)) => terms.lets(role, kind),
        (Some(kind), None) => kind.may_come_from(role),
    };
    let mut due = offices.iter_mut().filter(|office| is_for(office.party().role));
    due.try_for_each(|office| {
        view.progress = office.official().view.progress.clone();
        std::mem::swap(view, &mut office.official().view);
        let posted = act_and_post(step, office, board, now());
        std::mem::swap(view, &mut office.official().view);
        posted.map(drop)
    })
}

/// Gives the position of the step's record, unless the log held it already.
pub(crate) fn act_and_post<S: ArchiveMut>(
    step: Step<'_>,
    office: &mut Office,
    board: &mut Board<S>,
    now: u64,
) -> Result<Option<u64>, Error> {
    let record = step.record_type().map(tracing::field::display);
    tracing::info!(party = %office.party(), record, "step begun");
    let entry = office.file_name(step);
    let mut file = entry.map(|entry| board.store().draft(entry)).transpose()?;
    let made = match &mut file {
        Some(file) => {
            board.store().reserve(file, office.file_len(step, board.store())?)?;
            office.act(step, board.store(), now, file)
        }
        None => office.act(step, board.store(), now, &mut io::sink()),
    }?;
    made.cosignatures.into_iter().try_for_each(|(at, line)| board.add_cosignature(at, line))?;
    let post = |record| match file {
        Some(file) => board.post_file(&record, file, now),
        None => board.post(&record, now),
    };
    made.record.map(post).transpose()
}
