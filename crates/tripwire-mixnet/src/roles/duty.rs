//! What an official should do next.

use super::Office;
use super::journal::Noted;
use crate::audit::{Evidence, Waiting};
use crate::params::Seed;
use crate::storage::Archive;
use crate::{Error, Misuse, Party, RecordType, Role};

/// The next thing for one official to do.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Duty {
    /// Its own step with this record is due.
    Take(RecordType),
    /// It owes a cosignature.
    Cosign,
    /// This mixer's seed is recovered, and its list is missing.
    Proxy(Party),
    /// Its operator has confirmed that this mixer is absent, and a further share is due.
    Share(Party),
    /// This mixer has not answered its summons. A person must seek it, and then decide on a share.
    /// An auditor is sought anew for its gate, its step and its release.
    Confirm(Party),
    /// Others act next, or the closing time has not come.
    Wait(Waiting),
    /// Voting has ended with too few voters to close. A person must abort.
    LowTurnout {
        /// Those who voted.
        voters: u64,
        /// The minimum.
        least: u32,
    },
    /// The election is over, and it must [erase](super::Keyring::finish) its last secrets.
    Finish,
    /// Nothing is left for it.
    Done,
}

impl Office {
    /// Reads the log, and says what this official should do at the POSIX time `now`. It notes when
    /// it first sees a summons, from which the grace runs.
    pub fn duty(&mut self, archive: &dyn Archive, now: u64) -> Result<Duty, Error> {
        let last = if self.is_finished { Duty::Done } else { Duty::Finish };
        let official = self.official();
        let party = official.follow(archive)?;
        if official.is_halted()? {
            let opens = official.view.log.is_in_turn(RecordType::Open, party)
                && official.may_open_halted()?;
            return Ok(if opens { Duty::Take(RecordType::Open) } else { last });
        }
        official.require_active()?;
        if party.role == Role::Auditor && !official.owed_cosignatures(party)?.is_empty() {
            return Ok(Duty::Cosign);
        }
        let log = &official.view.log;
        let (terms, due, waiting) = (log.manifest().terms(), log.due(), log.waiting());
        let is_mixer = matches!(party.role, Role::Auditor | Role::Server);
        let closes_it = terms.version() == 1 && party.role == Role::Administrator;
        if due.is_empty() || (!is_mixer && !closes_it && log.sole(RecordType::Start).is_some()) {
            return Ok(last);
        }
        let is_own =
            |it: Party| it == party || (it == Party::ANY_AUDITOR && party.role == Role::Auditor);
        let (voters, least) = (log.turnout, terms.min_ballots);
        match due.iter().find(|&&(_, whose)| is_own(whose)) {
            Some((RecordType::Close, _)) if terms.closes_at.is_none_or(|at| now < at) => {
                return Ok(Duty::Wait(waiting));
            }
            Some((RecordType::Close, _)) if voters < least.into() => {
                return Ok(Duty::LowTurnout { voters, least });
            }
            Some(&(kind, _)) => return Ok(Duty::Take(kind)),
            None if !is_mixer => return Ok(Duty::Wait(waiting)),
            None => {}
        }
        for (kind, dealer) in due {
            if kind == RecordType::List
                && party.role == Role::Auditor
                && official.view.log.seed(dealer, Seed::Mixing).is_some()
            {
                return Ok(Duty::Proxy(dealer));
            }
            match official.share_due(party, dealer, &Evidence::default(), now) {
                Ok(share) if share.seed.is_some() => {
                    let is_confirmed =
                        official.journal.has_noted(share.summons, Noted::Confirmed(kind))?;
                    return Ok(if is_confirmed {
                        Duty::Share(dealer)
                    } else {
                        Duty::Confirm(dealer)
                    });
                }
                Ok(_) | Err(Error::Invalid(_) | Error::NotReady(_)) => {}
                Err(error) => return Err(error),
            }
        }
        Ok(Duty::Wait(waiting))
    }

    /// The other mixers whose records are due and missing, and whom nobody has summoned.
    pub fn absent(&mut self, archive: &dyn Archive) -> Result<Vec<Party>, Error> {
        let official = self.official();
        let party = official.follow(archive)?;
        let log = &official.view.log;
        let may_summon = log.manifest().terms().lets(party.role, RecordType::Summons);
        let is_absent = |&it: &Party| {
            may_summon && it != party && log.missing(it).is_some() && log.summons(it).is_none()
        };
        Ok(log.shape().mixers().filter(is_absent).collect())
    }

    /// Fails unless this mixer can open its shares of every deal so far. A bad deal is best found
    /// before anyone depends on it.
    pub fn check_deals(&mut self, archive: &dyn Archive) -> Result<(), Error> {
        let escrow = self.escrow.clone();
        let official = self.official();
        let party = official.follow(archive)?;
        let dealers = official.view.log.posts_of(RecordType::Deal).map(|post| post.header.author);
        dealers.filter(|&dealer| dealer != party).try_for_each(|dealer| {
            official.shares_of(party, dealer, escrow.as_ref().ok_or(Misuse::NoEscrow)?).map(drop)
        })
    }
}
