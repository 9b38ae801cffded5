//! What the administrator decides before an election.

use ballot_count::MAX_RANKED_CANDIDATES;

use super::ranked::{BallotStyle, Contest, Kind};
use super::{
    MAX_MESSAGE_LEN, MAX_PER_ROLE, MAX_VOTERS, OnionShape, ParamsError, RecordType, Role, Suite,
    VerifyingKey, delta,
};

const MILLION: u32 = 1_000_000;
const DEFAULT_RISK: u32 = MILLION / 100;
const DEFAULT_GRACE: u32 = 24 * 60 * 60;
/// With two ballots, each voter would learn the other's.
const LEAST_BALLOTS: usize = 3;
/// With more candidates, ballots full of ties could take the count past its limit of work.
pub(super) const MOST_WITH_TIES: usize = 30;

/// Whether a voter may post more than one ballot.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "lowercase"))]
#[non_exhaustive]
pub enum Revoting {
    /// The board takes only the first ballot.
    #[default]
    None,
    /// The last ballot counts. A gate layer keeps the earlier ones shut.
    Last {
        /// The most ballots of one voter.
        cap: u32,
    },
}

impl Revoting {
    /// The last of at most ten ballots counts.
    pub const LAST: Self = Self::Last { cap: 10 };

    pub(crate) fn cap(self) -> u32 {
        match self {
            Self::None => 1,
            Self::Last { cap } => cap,
        }
    }
}

/// What the administrator decides before an election.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(default = "Terms::blank_of_version_1"))]
#[non_exhaustive]
pub struct Terms {
    /// The KEM of every layer.
    pub suite: Suite,
    /// The length of every message.
    pub message_len: usize,
    /// How messages hold ballots, or `None` if they are opaque.
    pub style: Option<BallotStyle>,
    /// The trip wires of each auditor, from [`Terms::least_tripwires`] up.
    pub tripwires: u32,
    /// Whether a voter may post again.
    pub revoting: Revoting,
    /// The fewest voters whose ballots may be mixed.
    pub min_ballots: u32,
    /// The POSIX time before which the board takes no ballot.
    pub opens_at: Option<u64>,
    /// The POSIX time from which the board takes no ballot, and before which it takes no `close`.
    pub closes_at: Option<u64>,
    /// The most voters on the roll, late ones included.
    pub voters: u32,
    /// The least lead, in votes, that the trip wires must make safe.
    pub margin: u32,
    /// The chance, in millionths, with which overturning that lead may pass the audit.
    pub risk: u32,
    /// The seconds that a summoned mixer has, before the others may recover its seeds.
    pub grace: u32,
    /// The most late voters and replaced credentials.
    pub amendments: u32,
    /// How many of the other mixers can publish a mixer's seed. Zero turns recovery off.
    pub recovery: u8,
    /// Whether the demands on a real election are lifted. Every verdict then says so.
    pub rehearsal: bool,
    /// The keys of the board's mirrors, a majority of which must sign each checkpoint.
    pub mirrors: Vec<VerifyingKey>,
    pub(crate) version: u8,
}

/// What a real election must state. See the fields of [`Terms`] with these names.
#[derive(Clone, Debug)]
#[allow(missing_docs, reason = "`Terms` describes each field")]
pub struct Stakes {
    pub closes_at: u64,
    pub voters: u32,
    pub min_ballots: u32,
    pub margin: u32,
    pub mirrors: Vec<VerifyingKey>,
}

impl Terms {
    /// A rehearsal with opaque messages of this length and the default suite, and without
    /// re-voting, times, mirrors or recovery. [`Terms::binding`] makes it a real election.
    pub fn opaque(message_len: usize, tripwires: u32) -> Self {
        Self {
            suite: Suite::default(),
            message_len,
            style: None,
            tripwires,
            revoting: Revoting::None,
            min_ballots: 1,
            opens_at: None,
            closes_at: None,
            voters: MAX_VOTERS,
            margin: 0,
            risk: DEFAULT_RISK,
            grace: DEFAULT_GRACE,
            amendments: 0,
            recovery: 0,
            rehearsal: true,
            mirrors: Vec::new(),
            version: 2,
        }
    }

    /// The same for ballots of this style, in the shortest message that holds them.
    pub fn ranked(style: BallotStyle, tripwires: u32) -> Self {
        let message_len = style.encoded_len();
        Self { style: Some(style), ..Self::opaque(message_len, tripwires) }
    }

    /// The terms of a real election, with the trip wires that its margin takes, and amendments for
    /// 1% of its voters. Set [`Terms::recovery`] too, so that it survives an absent mixer.
    #[must_use]
    pub fn binding(self, stakes: Stakes) -> Self {
        let Stakes { closes_at, voters, min_ballots, margin, mirrors } = stakes;
        let (closes_at, amendments) = (Some(closes_at), voters.div_ceil(100));
        let terms = Self {
            closes_at,
            voters,
            min_ballots,
            margin,
            mirrors,
            amendments,
            rehearsal: false,
            ..self
        };
        Self { tripwires: terms.tripwires.max(terms.least_tripwires().unwrap_or(0)), ..terms }
    }

    /// The same as a manifest of version 1 would state them, to compare with one.
    #[must_use]
    pub fn into_version_1(self) -> Self {
        let Self {
            suite,
            message_len,
            style,
            tripwires,
            revoting,
            min_ballots,
            opens_at,
            closes_at,
            ..
        } = self;
        Self {
            suite,
            style,
            revoting,
            min_ballots,
            opens_at,
            closes_at,
            rehearsal: false,
            version: 1,
            ..Self::opaque(message_len, tripwires)
        }
    }

    #[cfg(feature = "serde")]
    fn blank_of_version_1() -> Self {
        Self::opaque(0, 0).into_version_1()
    }

    /// The version of the election's records and rules.
    pub fn version(&self) -> u8 {
        self.version
    }

    /// Whether the demands on a real election apply, which version 1 did not make.
    pub(crate) fn is_binding(&self) -> bool {
        self.version > 1 && !self.rehearsal
    }

    /// The risk as a probability.
    pub fn risk(&self) -> f64 {
        f64::from(self.risk) / f64::from(MILLION)
    }

    /// The fewest wires that keep the margin within the risk, if any number does. One changed
    /// ballot can narrow a lead by two.
    pub fn least_tripwires(&self) -> Option<u32> {
        delta::tripwires(self.voters.into(), self.margin.div_ceil(2).into(), self.risk())
    }

    /// All other mixers, where there are enough. That costs no privacy, and survives one absence.
    pub fn default_recovery(auditors: usize, servers: usize) -> u8 {
        if auditors.min(servers) < 2 { 0 } else { (auditors + servers - 1).try_into().unwrap_or(0) }
    }

    /// Checks every limit for an election with so many auditors and mix servers.
    pub fn validate(&self, auditors: usize, servers: usize) -> Result<(), ParamsError> {
        let shortest = self.style.as_ref().map_or(1, BallotStyle::encoded_len);
        let (any, voters) = (u32::MAX as usize, self.voters as usize);
        in_ranges([
            ("the number of auditors", auditors, 1, MAX_PER_ROLE),
            ("the number of mix servers", servers, 1, MAX_PER_ROLE),
            ("the message length", self.message_len, shortest, MAX_MESSAGE_LEN),
            ("the number of voters", voters, 1, MAX_VOTERS as usize),
            ("the risk in millionths", self.risk as usize, 1, MILLION as usize / 2),
            ("the cap on a voter's ballots", self.revoting.cap() as usize, 1, any),
            ("the least number of ballots", self.min_ballots as usize, 1, any),
            ("the number of amendments", self.amendments as usize, 0, voters),
        ])?;
        if self.closes_at.is_some_and(|closes| closes <= self.opens_at.unwrap_or(0)) {
            return Err(ParamsError::ClosesBeforeOpening);
        } else if ![0, 1, 3, 5].contains(&self.mirrors.len()) {
            return Err(ParamsError::Mirrors(self.mirrors.len()));
        }
        if self.recovery > 0 {
            let mixers = auditors + servers;
            if auditors.min(servers) < 2 {
                return Err(ParamsError::NoRecovery);
            }
            in_ranges([("recovery", self.recovery.into(), mixers / 2 + 1, mixers - 1)])?;
        }
        if self.version == 1 {
            let asks_more = self.style.as_ref().is_some_and(BallotStyle::has_later_terms);
            if asks_more || *self != self.clone().into_version_1() {
                return Err(ParamsError::LaterTerms);
            }
        } else if !self.rehearsal {
            self.validate_stakes()?;
        }
        in_ranges([("the number of trip wires", self.tripwires as usize, 1, any)])?;
        self.style.as_ref().map_or(Ok(()), BallotStyle::validate)
    }

    fn validate_stakes(&self) -> Result<(), ParamsError> {
        let &Self { voters, margin, tripwires, .. } = self;
        self.closes_at.ok_or(ParamsError::NoClosingTime)?;
        in_ranges([
            ("the number of voters", voters as usize, LEAST_BALLOTS, MAX_VOTERS as usize),
            (
                "the least number of ballots",
                self.min_ballots as usize,
                LEAST_BALLOTS,
                voters as usize,
            ),
            ("the margin", margin as usize, 1, voters as usize),
        ])?;
        let is_countable = |it: &Contest| {
            let standing = it.candidates.len().saturating_sub(it.withdrawn.len());
            it.kind != Kind::Ranked
                || standing <= if it.ties { MOST_WITH_TIES } else { MAX_RANKED_CANDIDATES }
        };
        if let Some(at) =
            self.style.iter().flat_map(|it| &it.contests).position(|it| !is_countable(it))
        {
            return Err(ParamsError::Uncountable { number: at + 1 });
        }
        if delta::delta(voters.into(), tripwires.into(), margin.div_ceil(2).into()) > self.risk() {
            return Err(ParamsError::FewTripwires {
                margin,
                voters,
                least: self.least_tripwires(),
            });
        }
        Ok(())
    }

    /// Whether this role posts records of this type in this election.
    pub(crate) fn lets(&self, role: Role, kind: RecordType) -> bool {
        use RecordType::*;
        kind.may_come_from(role)
            && match kind {
                Close | Result if role == Role::Auditor => self.version > 1,
                Close | Result => self.version == 1 || self.rehearsal,
                Escrow | Deal | Summons | Share | Proxy => self.recovery > 0,
                Amend => self.version > 1,
                _ => true,
            }
    }

    pub(crate) fn shape(&self, auditors: usize, servers: usize) -> OnionShape {
        let gated = self.version > 1 || self.revoting != Revoting::None;
        OnionShape { suite: self.suite, message_len: self.message_len, auditors, servers, gated }
    }
}

fn in_ranges<const N: usize>(
    rows: [(&'static str, usize, usize, usize); N],
) -> Result<(), ParamsError> {
    match rows.into_iter().find(|&(_, value, least, most)| !(least..=most).contains(&value)) {
        Some((name, value, least, most)) => {
            Err(ParamsError::OutOfRange { name, value, least, most })
        }
        None => Ok(()),
    }
}
