//! What an official is to do next, and the chores between its steps.

use lattice_wire::now;

use super::following::Reach;
use super::{Location, OfficialDir, Wanted};
use crate::audit::{Damage, Evidence, Waiting};
use crate::roles::{Duty, Step};
use crate::{Error, Fingerprint, Party, RecordType, Role};

/// Where an election stands for one official.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Agenda {
    /// What it is to do now.
    pub duty: Duty,
    /// The mixers whom it could summon now.
    pub absent: Vec<Party>,
    /// The records that are due, and any aborts. Both lists are empty once there is a result.
    pub waiting: Waiting,
    /// What pins the election, once it has started.
    pub fingerprint: Option<Fingerprint>,
    /// The number of records in the log.
    pub records: u64,
    /// During the vote: a `deal` whose shares this mixer could not publish if they were needed.
    pub bad_deal: Option<Damage>,
}

impl OfficialDir {
    /// Reads what the log has gained, and says what is due. For an auditor this checks and stores
    /// the new ballots, so calling it during the vote shortens the count. After an abort it erases.
    pub fn agenda(&mut self, board: &Location) -> Result<Agenda, Error> {
        let (party, reach) = (self.party()?, self.usual_reach()?);
        self.session(|this, office| {
            this.on_log(office, board, reach, |office, log| {
                let (mut duty, absent) = (office.duty(log, now())?, office.absent(log)?);
                let seen = &office.official().view.log;
                let waiting = seen.waiting();
                // It was stopped between the board's answer and the erasure.
                if party.role == Role::Server
                    && seen.post(RecordType::List, party).is_some()
                    && duty != Duty::Finish
                    && !this.is_erased()
                {
                    duty = Duty::Take(RecordType::List);
                }
                let (fingerprint, records) = (seen.fingerprint().ok(), seen.head());
                let records = records.map_or(0, |head| head.size);
                let is_voting = seen.due().iter().any(|&(kind, _)| kind == RecordType::Close);
                let is_holder = is_voting && !this.is_finished();
                let bad_deal = match is_holder.then(|| office.check_deals(log)) {
                    Some(Err(Error::Damaged(damage))) => Some(damage),
                    checked => checked.transpose().map(|_| None)?,
                };
                Ok(Agenda { duty, absent, waiting, fingerprint, records, bad_deal })
            })
        })
    }

    /// Demands that the log extends the checkpoints and receipts that others have shown this
    /// official. Proof that it does not suspends it, and a signed abort halts it.
    pub fn weigh(&mut self, shown: &Evidence, board: &Location) -> Result<(), Error> {
        let reach = self.usual_reach()?;
        self.session(|this, office| {
            this.on_log(office, board, reach, |office, log| office.official().weigh(log, shown))
        })
    }

    fn usual_reach(&self) -> Result<Reach, Error> {
        let is_old = self.manifest()?.terms().version() == 1;
        Ok(match self.role() {
            Role::Auditor => Reach::Replica,
            // It closes the vote, and posts the result.
            Role::Administrator if is_old => Reach::Replica,
            _ => Reach::Excerpt(Wanted::Official),
        })
    }

    /// Posts again the cosignatures and records of this official that a restored board lacks, where each can take
    /// its old place, and gives their types. It is cheap if there are none.
    pub fn post_again(&mut self, board: &Location) -> Result<Vec<RecordType>, Error> {
        self.put_back(&self.remote(board)?)
    }

    /// Uploads whatever the board lacks of this official's files, which includes each piece that a
    /// reader has found damaged. It is cheap if there is nothing.
    pub fn repair_files(&mut self, board: &Location) -> Result<(), Error> {
        self.upload_again(&self.remote(board)?, |_| true)
    }

    /// Once a held log has the result, or after an abort, erases every secret with which a ballot or
    /// a share could be opened. Says whether any was left. An auditor first does what it still owes,
    /// if `board` takes posts.
    pub fn finish(&mut self, board: &Location) -> Result<bool, Error> {
        let mut cosigned = Ok(());
        if !self.is_halted()? {
            if let Location::Url(_) = board {
                self.post_again(board)?;
            }
            let Agenda { duty, waiting, .. } = self.agenda(board)?;
            if waiting.aborted.is_empty() && !waiting.awaited.is_empty() {
                return Err(Error::NotReady(waiting));
            } else if matches!((duty, board), (Duty::Cosign, Location::Url(_))) {
                cosigned = self.take(Step::Cosign, board).map(drop);
            }
        }
        // A wrong result, or a board that takes no more, must not keep the secrets alive.
        let was_left = self.erase_all()?;
        cosigned.map(|()| was_left)
    }

    /// Whether [`OfficialDir::finish`] has erased its secrets.
    pub fn is_finished(&self) -> bool {
        self.keyring.is_finished()
    }
}
