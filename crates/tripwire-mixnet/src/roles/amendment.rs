//! Which voters an order to add or replace reaches, so that no slip gives anyone a second vote.

use std::collections::HashSet;

use lattice_wire::merkle::Hash;

use super::authority::{Standing, all_on_roll};
use super::{Official, Step};
use crate::board::log::Log;
use crate::board::record::MAX_AMENDED;
use crate::onion::h;
use crate::storage::Archive;
use crate::{Error, Misuse, RecordType, Secret};

/// What the authority wants for a list of voters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Change {
    /// Puts on the roll those who are not on it.
    Add,
    /// Gives each a new credential. All must be on the roll, with their first credentials.
    Replace,
    /// The same, also for those whose credentials have been replaced before.
    ReplaceAgain,
}

/// What an [`Amendment`] means for one voter.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fate {
    /// Was on the roll already, and keeps their credential.
    Unchanged,
    /// Is yet to be added, or to get a new credential.
    Due,
    /// An earlier attempt at this amendment has done that.
    Done,
}

/// A change that fits the roll and the terms. It takes one `amend` record for each 1,000 voters.
#[derive(Clone, Debug)]
pub struct Amendment {
    /// One for each voter, in the order of the list.
    pub fates: Vec<Fate>,
    /// How many more voters the terms let the authority add or replace after this.
    pub left: u32,
    /// The names of those who are due.
    due: Vec<String>,
    /// Stands for the change and its voters in the ledger.
    order: Hash,
    /// The serial numbers of its first record, and of its next.
    first: u32,
    next: u32,
}

impl Amendment {
    /// The steps that are left.
    pub fn steps(&self) -> impl Iterator<Item = Step<'_>> {
        let parts = self.due.chunks(MAX_AMENDED).zip(self.next..);
        parts.map(|(voters, serial)| Step::Amend { serial, voters })
    }

    /// How many `amend` records the log has after the last step.
    #[cfg(feature = "net")]
    pub(crate) fn end(&self) -> usize {
        self.next as usize + self.steps().count()
    }
}

impl Official {
    /// Notes an amendment before its first step, and again once its credentials are safely with the
    /// operator. In between, the same order goes on with it instead of beginning another.
    pub fn note_amendment(&mut self, it: &Amendment, is_delivered: bool) -> Result<(), Error> {
        self.journal.note_amendment(&it.order, it.first, is_delivered)
    }

    pub(super) fn plan_amendment(
        &mut self,
        source: &Secret,
        (change, voters): (Change, &[String]),
        is_repeat: bool,
        archive: &dyn Archive,
        now: u64,
    ) -> Result<Amendment, Error> {
        let standings = self.standings(source, voters, archive)?;
        let (log, order) = (&self.view.log, order_of(change, voters)?);
        log.fingerprint()?;
        let next = log.amends.len() as u32;
        let begun = self.journal.amendment(&order)?;
        let first = match begun.filter(|&(_, is_delivered)| is_repeat || !is_delivered) {
            Some((first, _)) => first,
            None => next,
        };
        let fate = |standing: &Option<Standing>| match (change, standing) {
            (Change::Add, None) => Fate::Due,
            (Change::Add, Some(it)) if it.added >= Some(first) => Fate::Done,
            (Change::Add, _) => Fate::Unchanged,
            (_, Some(it)) if it.replaced() >= Some(first) => Fate::Done,
            _ => Fate::Due,
        };
        let fates: Vec<_> = standings.iter().map(fate).collect();
        let due = voters.iter().zip(&fates).filter(|(_, fate)| **fate == Fate::Due);
        let due: Vec<_> = due.map(|(voter, _)| voter.clone()).collect();
        let terms = log.manifest().terms();
        let left = terms.amendments.saturating_sub(log.amended_keys.len() as u32);
        if !due.is_empty() {
            if log.sole(RecordType::Close).is_some() || terms.closes_at.is_some_and(|at| at <= now)
            {
                return Err(Misuse::TooLateToAmend { cap: terms.amendments }.into());
            }
            match change {
                Change::Add => check_additions(log, &standings, &fates)?,
                _ => check_replacements(log, change, &standings, &fates)?,
            }
            let (wanted, cap, most) = (due.len(), terms.amendments, terms.voters);
            if wanted > left as usize {
                return Err(Misuse::AmendmentCap { wanted, left, cap }.into());
            } else if change == Change::Add && log.voters.len() + wanted > most as usize {
                return Err(Misuse::RollFull { wanted, voters: log.voters.len(), most }.into());
            }
        } else if !fates.contains(&Fate::Done) {
            return Err(Misuse::NobodyToAdd.into());
        }
        Ok(Amendment { fates, left: left - due.len() as u32, due, order, first, next })
    }
}

fn order_of(change: Change, voters: &[String]) -> Result<Hash, Misuse> {
    let mut digests: Vec<_> = voters.iter().map(|it| h("amended", &[it.as_bytes()])).collect();
    digests.sort_unstable();
    if digests.windows(2).any(|pair| pair[0] == pair[1]) {
        return Err(Misuse::RepeatedVoter);
    }
    Ok(h("amendment", &[&[change as u8], digests.as_flattened()]))
}

/// In an updated list, a voter whose name or address has changed looks like a late one. Only the
/// absence of the old spelling betrays it. So a list that has anyone from before must have them
/// all, or all the late ones and no other.
fn check_additions(
    log: &Log,
    standings: &[Option<Standing>],
    fates: &[Fate],
) -> Result<(), Misuse> {
    let listed: HashSet<_> = standings.iter().flatten().map(|it| it.place as usize).collect();
    let from = if listed.iter().any(|&place| place < log.roll.len()) { 0 } else { log.roll.len() };
    match log.voters.len() - from - listed.len() {
        unlisted @ 1.. if fates.contains(&Fate::Unchanged) => Err(Misuse::Unlisted { unlisted }),
        _ => Ok(()),
    }
}

fn check_replacements(
    log: &Log,
    change: Change,
    standings: &[Option<Standing>],
    fates: &[Fate],
) -> Result<(), Misuse> {
    let (standings, voters) = (all_on_roll(standings)?, log.voters.len());
    let is_second = |&at: &usize| fates[at] == Fate::Due && standings[at].replaced().is_some();
    let seconds: Vec<_> = (0..fates.len()).filter(is_second).collect();
    if fates.len() > (voters / 2).max(1) {
        Err(Misuse::MostOfRoll { listed: fates.len(), voters })
    } else if change == Change::Replace && !seconds.is_empty() {
        Err(Misuse::ReplacedBefore(seconds))
    } else {
        Ok(())
    }
}
