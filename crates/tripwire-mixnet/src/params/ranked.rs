//! Ranked ballots as messages: the byte 1, a 16-bit rank for each candidate of each contest, and
//! zero padding.
//!
//! Rank 1 is the favourite and rank 0 is unranked. Ranks have no gaps, and equal ranks are ties.
//!
//! ```
//! use tripwire_mixnet::ranked::{BallotStyle, Contest};
//!
//! let style = BallotStyle::new(vec![Contest::new("Chair", ["Ada", "Brian", "Chloé"])]);
//! let message = style.encode(&[2, 0, 1], style.encoded_len())?;
//! assert_eq!(message, [1, 2, 0, 0, 0, 1, 0]);
//! assert_eq!(style.decode(&message), Some(vec![2, 0, 1]));
//! assert!(style.encode(&[3, 0, 1], 7).is_err());
//! # Ok::<(), tripwire_mixnet::Error>(())
//! ```

use lattice_wire::{DecodeError, Reader, Writer};

use super::ParamsError;

const MARKER: u8 = 1;
pub(super) const MAX_CONTESTS: usize = 1024;
pub(super) const MAX_CANDIDATES: usize = u16::MAX as usize;
/// The most bytes of a name or a title.
pub const MAX_TEXT_LEN: usize = 4096;
/// The most bytes of a description.
pub const MAX_DESCRIPTION_LEN: usize = 16_384;

/// What a contest asks of a voter. A blank answer is always allowed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "kebab-case"))]
#[non_exhaustive]
pub enum Kind {
    /// An order of preference.
    #[default]
    Ranked,
    /// Some of the candidates, each with rank 1.
    Choose {
        /// The fewest, from 1.
        min: u16,
        /// The most.
        max: u16,
    },
    /// One of two answers, with rank 1.
    YesNo,
}

impl Kind {
    /// The fewest and the most candidates that a ballot chooses, unless it ranks them.
    pub fn choices(self) -> Option<(u16, u16)> {
        match self {
            Self::Ranked => None,
            Self::Choose { min, max } => Some((min, max)),
            Self::YesNo => Some((1, 1)),
        }
    }

    fn write(self, writer: &mut Writer) {
        let number = match self {
            Self::Ranked => 0,
            Self::Choose { .. } => 1,
            Self::YesNo => 2,
        };
        let (min, max) = self.choices().unwrap_or_default();
        writer.u8(number).u16(min).u16(max);
    }

    fn read(reader: &mut Reader<'_>) -> Result<Self, DecodeError> {
        match (reader.u8()?, reader.u16()?, reader.u16()?) {
            (0, 0, 0) => Ok(Self::Ranked),
            (1, min, max) => Ok(Self::Choose { min, max }),
            (2, 1, 1) => Ok(Self::YesNo),
            _ => Err(DecodeError::invalid("a contest is of an unknown kind")),
        }
    }
}

/// One question on a ballot.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Contest {
    /// It may be empty.
    pub title: String,
    /// Plain text for voters, which may have several lines or be empty.
    #[cfg_attr(feature = "serde", serde(default))]
    pub description: String,
    /// What it asks.
    #[cfg_attr(feature = "serde", serde(default))]
    pub kind: Kind,
    /// The seats to fill, if stated. Otherwise it is counted for one.
    pub seats: Option<u16>,
    /// The names.
    pub candidates: Vec<String>,
    /// Indices into `candidates`, ascending. Ballots may still rank these.
    pub withdrawn: Vec<u16>,
    /// Whether candidates may share a rank.
    pub ties: bool,
}

impl Contest {
    /// A ranked contest without ties, stated seats or withdrawals.
    pub fn new(
        title: impl Into<String>,
        candidates: impl IntoIterator<Item = impl Into<String>>,
    ) -> Self {
        let candidates = candidates.into_iter().map(Into::into).collect();
        Self {
            title: title.into(),
            description: String::new(),
            kind: Kind::Ranked,
            seats: None,
            candidates,
            withdrawn: Vec::new(),
            ties: false,
        }
    }

    /// The first part in which it differs from another.
    pub(crate) fn difference(&self, other: &Self) -> Option<&'static str> {
        let Self { title, description, kind, seats, candidates, withdrawn, ties } = self;
        let parts = [
            ("title", *title == other.title),
            ("description", *description == other.description),
            ("candidates", *candidates == other.candidates),
            ("seats", *seats == other.seats),
            ("kind or number of choices", *kind == other.kind),
            ("withdrawals", *withdrawn == other.withdrawn),
            ("rule on ties", *ties == other.ties),
        ];
        parts.into_iter().find_map(|(part, is_same)| (!is_same).then_some(part))
    }

    fn is_valid(&self) -> bool {
        let count = self.candidates.len();
        let fits = |(min, max): (u16, u16)| 1 <= min && min <= max && usize::from(max) <= count;
        (1..=MAX_CANDIDATES).contains(&count)
            && self.kind.choices().is_none_or(fits)
            && (self.kind != Kind::YesNo || count == 2)
            && self.candidates.iter().chain([&self.title]).all(|text| text.len() <= MAX_TEXT_LEN)
            && self.description.len() <= MAX_DESCRIPTION_LEN
            && self.seats.is_none_or(|seats| (1..=count).contains(&seats.into()))
            && self.withdrawn.is_sorted_by(|earlier, later| earlier < later)
            && self.withdrawn.last().is_none_or(|&last| usize::from(last) < count)
    }

    fn allows(&self, ranks: &[u16]) -> bool {
        if let Some((min, max)) = self.kind.choices() {
            let chosen = ranks.iter().filter(|&&rank| rank > 0).count();
            let is_allowed = chosen == 0 || (min.into()..=max.into()).contains(&chosen);
            return is_allowed && ranks.iter().all(|&rank| rank <= 1);
        }
        let mut used = vec![0usize; ranks.len() + 1];
        for &rank in ranks {
            let Some(times) = used.get_mut(usize::from(rank)) else { return false };
            *times += 1;
        }
        let used = &used[1..];
        used.is_sorted_by_key(|&times| times == 0)
            && (self.ties || used.iter().all(|&times| times <= 1))
    }

    fn write(&self, writer: &mut Writer) {
        writer.prefixed(self.title.as_bytes()).u16(self.seats.unwrap_or(0)).bool(self.ties);
        writer.count(self.candidates.len());
        for name in &self.candidates {
            writer.prefixed(name.as_bytes());
        }
        writer.count(self.withdrawn.len());
        for &index in &self.withdrawn {
            writer.u16(index);
        }
    }

    fn read(reader: &mut Reader<'_>) -> Result<Self, DecodeError> {
        let title = reader.text(MAX_TEXT_LEN)?;
        let (seats, ties) = (Some(reader.u16()?).filter(|&seats| seats > 0), reader.bool()?);
        let candidates: Vec<_> = (0..reader.count(MAX_CANDIDATES, 4)?)
            .map(|_| reader.text(MAX_TEXT_LEN))
            .collect::<Result<_, _>>()?;
        let withdrawn = (0..reader.count(MAX_CANDIDATES, 2)?)
            .map(|_| reader.u16())
            .collect::<Result<_, _>>()?;
        Ok(Self { seats, withdrawn, ties, ..Self::new(title, candidates) })
    }
}

/// The contests on every ballot of an election. Nothing proves which style is inside an onion, so
/// each style needs an election of its own.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct BallotStyle {
    /// The election's. It may be empty.
    #[cfg_attr(feature = "serde", serde(default))]
    pub title: String,
    /// Plain text for voters, which may have several lines or be empty.
    #[cfg_attr(feature = "serde", serde(default))]
    pub description: String,
    /// The contests, in the order of their ranks in a message.
    pub contests: Vec<Contest>,
    /// The file format in which to export the result by default, such as `blt`. It may be empty.
    pub source_format: String,
}

impl BallotStyle {
    /// A style with no title, description or source format.
    pub fn new(contests: Vec<Contest>) -> Self {
        Self {
            title: String::new(),
            description: String::new(),
            contests,
            source_format: String::new(),
        }
    }

    /// The length of the shortest message that holds a ballot.
    pub fn encoded_len(&self) -> usize {
        1 + 2 * self.candidates()
    }

    /// The message of `message_len` bytes for these ranks: one for each candidate of each contest.
    pub fn encode(&self, ranks: &[u16], message_len: usize) -> Result<Vec<u8>, ParamsError> {
        if message_len < self.encoded_len() {
            return Err(ParamsError::ShortMessage(message_len));
        }
        if !self.allows(ranks) {
            return Err(ParamsError::Ranks);
        }
        let mut message = Vec::with_capacity(message_len);
        message.push(MARKER);
        message.extend(ranks.iter().flat_map(|rank| rank.to_le_bytes()));
        message.resize(message_len, 0);
        Ok(message)
    }

    /// The ranks in a message, or `None` if it is spoilt.
    pub fn decode(&self, message: &[u8]) -> Option<Vec<u16>> {
        let (ranks, padding) =
            message.strip_prefix(&[MARKER])?.split_at_checked(2 * self.candidates())?;
        let ranks: Vec<u16> = ranks.as_chunks().0.iter().copied().map(u16::from_le_bytes).collect();
        (padding.iter().all(|&byte| byte == 0) && self.allows(&ranks)).then_some(ranks)
    }

    fn candidates(&self) -> usize {
        self.contests.iter().map(|contest| contest.candidates.len()).sum()
    }

    fn allows(&self, mut ranks: &[u16]) -> bool {
        let all_valid = self.contests.iter().all(|contest| {
            ranks.split_off(..contest.candidates.len()).is_some_and(|own| contest.allows(own))
        });
        all_valid && ranks.is_empty()
    }

    pub(crate) fn validate(&self) -> Result<(), ParamsError> {
        if !(1..=MAX_CONTESTS).contains(&self.contests.len())
            || self.source_format.len().max(self.title.len()) > MAX_TEXT_LEN
            || self.description.len() > MAX_DESCRIPTION_LEN
        {
            return Err(ParamsError::Style);
        }
        match self.contests.iter().position(|contest| !contest.is_valid()) {
            None => Ok(()),
            Some(index) => Err(ParamsError::Contest { number: index + 1 }),
        }
    }

    /// The part that every version of a manifest has.
    pub(crate) fn write(&self, writer: &mut Writer) {
        writer.prefixed(self.source_format.as_bytes()).count(self.contests.len());
        self.contests.iter().for_each(|contest| contest.write(writer));
    }

    pub(crate) fn read(reader: &mut Reader<'_>) -> Result<Self, DecodeError> {
        let source_format = reader.text(MAX_TEXT_LEN)?.to_owned();
        let count = reader.count(MAX_CONTESTS, 1)?;
        let contests = (0..count).map(|_| Contest::read(reader)).collect::<Result<_, _>>()?;
        Ok(Self { source_format, ..Self::new(contests) })
    }

    /// Whether it has anything that a manifest of version 1 cannot state.
    pub(crate) fn has_later_terms(&self) -> bool {
        let is_later = |it: &Contest| it.kind != Kind::Ranked || !it.description.is_empty();
        !self.title.is_empty() || !self.description.is_empty() || self.contests.iter().any(is_later)
    }

    pub(crate) fn write_later_terms(&self, writer: &mut Writer) {
        writer.prefixed(self.title.as_bytes()).prefixed(self.description.as_bytes());
        for contest in &self.contests {
            contest.kind.write(writer);
            writer.prefixed(contest.description.as_bytes());
        }
    }

    pub(crate) fn read_later_terms(&mut self, reader: &mut Reader<'_>) -> Result<(), DecodeError> {
        self.title = reader.text(MAX_TEXT_LEN)?.to_owned();
        self.description = reader.text(MAX_DESCRIPTION_LEN)?.to_owned();
        for contest in &mut self.contests {
            contest.kind = Kind::read(reader)?;
            contest.description = reader.text(MAX_DESCRIPTION_LEN)?.to_owned();
        }
        Ok(())
    }
}
