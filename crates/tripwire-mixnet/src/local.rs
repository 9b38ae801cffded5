//! Every role of an election in one process.

use std::io;

use lattice_core::rand_core::CryptoRng;
use lattice_store::MemoryLedger;

use crate::archive::{Entry, Store};
use crate::audit::Evidence;
use crate::manifest::check_roll_len;
use crate::roles::{Credential, Election, Keyring, Office, Step, Vote};
use crate::{
    Board, Error, Fingerprint, Manifest, Officials, Progress, Role, Secret, Terms, VerifyingKey,
};
use lattice_wire::now;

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
/// Each has its own secrets and its own view of the log, and acts through [`Office::act`], so the
/// export is that of a real election. But whoever runs the process holds every secret and sees
/// every vote: it gives no privacy from them.
#[derive(Debug)]
pub struct LocalElection<S> {
    board: Board<S>,
    administrator: Office,
    auditors: Vec<Office>,
    servers: Vec<Office>,
    election: Election,
    /// Those of the voters who have not voted yet.
    credentials: Vec<Credential>,
    voters: u32,
    progress: Progress,
}

impl<S: Store> LocalElection<S> {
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
        let administrator = Keyring::generate(Role::Administrator, rng)?;
        let authority = Keyring::generate(Role::Authority, rng)?;
        let mut keyrings = |role, count| -> Result<Vec<_>, _> {
            (0..count).map(|_| Keyring::generate(role, rng)).collect()
        };
        let auditors = keyrings(Role::Auditor, parties.auditors)?;
        let servers = keyrings(Role::Server, parties.servers)?;
        let officials = Officials {
            board: VerifyingKey::from_secret(&board),
            administrator: administrator.verifying_key(),
            authority: authority.verifying_key(),
            auditors: auditors.iter().map(Keyring::verifying_key).collect(),
            servers: servers.iter().map(Keyring::verifying_key).collect(),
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
        let (mut administrator, mut authority) = (seat(administrator)?, seat(authority)?);
        let mut auditors = auditors.into_iter().map(seat).collect::<Result<Vec<_>, _>>()?;
        let mut servers = servers.into_iter().map(seat).collect::<Result<Vec<_>, _>>()?;

        let names: Vec<_> = (1..=parties.voters).map(|number| number.to_string()).collect();
        take(Step::Manifest, [&mut administrator], &mut board)?;
        take(Step::Roll(&names), [&mut authority], &mut board)?;
        take(Step::Keys, auditors.iter_mut().chain(&mut servers), &mut board)?;
        take(Step::Start, [&mut administrator], &mut board)?;
        let credentials = authority.credentials(&names, board.store())?;
        let election = Election::read(board.store(), board.log.fingerprint()?)?;
        take(Step::Wires, &mut auditors, &mut board)?;

        let (voters, progress) = (parties.voters, progress.clone());
        Ok(Self {
            board,
            administrator,
            auditors,
            servers,
            election,
            credentials,
            voters,
            progress,
        })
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
            let remaining = (left.checked_sub(some.len()))
                .ok_or_else(|| Error::invalid("there are more messages than voters"))?;
            let secrets: Vec<_> = some.iter().map(|_| Secret::generate(rng)).collect();
            let votes: Vec<_> = (self.credentials[remaining..].iter().zip(&secrets).zip(&some))
                .map(|((credential, onion_secret), message)| Vote {
                    credential: &credential.secret,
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
        let Self { mut board, mut administrator, mut auditors, servers, election, .. } = self;
        take(Step::Close, [&mut administrator], &mut board)?;
        if election.manifest().shape().gated {
            take(Step::Gate, &mut auditors, &mut board)?;
        }
        take(Step::Mix, &mut auditors, &mut board)?;
        // Each server is dropped, and its key wiped, as soon as its list is in a checkpoint.
        for mut server in servers {
            take(Step::Mix, [&mut server], &mut board)?;
        }
        take(Step::Open, &mut auditors, &mut board)?;
        take(Step::Release(&Evidence::default()), &mut auditors, &mut board)?;
        take(Step::Result, [&mut administrator], &mut board)?;
        take(Step::Cosign, &mut auditors, &mut board)?;
        Ok(board.into_store())
    }
}

/// Has each of these officials take the step, and posts what comes of it.
fn take<'a, S: Store>(
    step: Step<'_>,
    offices: impl IntoIterator<Item = &'a mut Office>,
    board: &mut Board<S>,
) -> Result<(), Error> {
    for office in offices {
        let entry = step.record_type().and_then(|kind| Entry::file_of(kind, office.party()));
        let mut file = entry.map(|entry| board.store().draft(entry)).transpose()?;
        let made = match &mut file {
            Some(file) => {
                board.store().reserve(file, office.file_len(step, board.store())?)?;
                office.act(step, board.store(), now(), file)
            }
            None => office.act(step, board.store(), now(), &mut io::sink()),
        }?;
        made.cosignatures.into_iter().try_for_each(|(at, line)| board.add_cosignature(at, line))?;
        match (made.record, file) {
            (Some(record), Some(file)) => board.post_file(&record, file, now())?,
            (Some(record), None) => board.post(&record, now())?,
            (None, _) => continue,
        };
    }
    Ok(())
}
