//! What the ballots are about.

use crate::Kind;
use crate::error::{Result, refuse};
use crate::text::{candidate_count, candidate_index, clean_name, clean_title, excerpt};

/// A title, the candidates and the seats that they stand for.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Contest {
    /// Empty if the file gives none.
    pub title: String,
    /// Ranked, unless the file says otherwise.
    #[cfg_attr(feature = "serde", serde(default))]
    pub kind: Kind,
    /// `None` if the file does not say, as is usual in PrefLib and CSV.
    pub seats: Option<u16>,
    /// The names. A party given as a separate field follows its name in parentheses.
    pub candidates: Vec<String>,
    /// Indices into `candidates`, ascending. Ballots keep their preferences for these.
    pub withdrawn: Vec<u16>,
}

impl Contest {
    /// A ranked contest with no stated seats and nobody withdrawn.
    pub fn new(
        title: impl Into<String>,
        candidates: impl IntoIterator<Item = impl Into<String>>,
    ) -> Self {
        let candidates = candidates.into_iter().map(Into::into).collect();
        Self { title: title.into(), candidates, ..Self::default() }
    }

    /// Checks that every format can hold this contest, as is true of any that was read from a file.
    ///
    /// # Errors
    /// If a limit is exceeded; a name is empty; a name or the title has a control character or
    /// space at either end; or `kind`, `seats` or `withdrawn` does not fit the candidates.
    pub fn validate(&self) -> Result<()> {
        let candidates = candidate_count(self.candidates.len() as u64)?;
        let names = self.candidates.iter().map(|name| (name, clean_name(name)));
        for (text, clean) in names.chain([(&self.title, clean_title(&self.title))]) {
            if *text != clean? {
                refuse!("{} holds a tab or a line break, or has space at one end", excerpt(text));
            }
        }
        self.kind.validate(candidates)?;
        self.seats.map(|seats| seat_count(seats.into(), candidates)).transpose()?;
        let exist = self.withdrawn.iter().all(|&index| usize::from(index) < candidates);
        if !exist || !self.withdrawn.is_sorted_by(|a, b| a < b) {
            refuse!("the withdrawn candidates must exist and be listed once, in ascending order");
        }
        Ok(())
    }

    /// Withdraws the candidate that a file numbers `number`, out of `candidates`.
    pub(crate) fn withdraw(&mut self, number: &str, candidates: usize) -> Result<()> {
        let index = candidate_index(number, 1, candidates)?;
        if let Err(position) = self.withdrawn.binary_search(&index) {
            self.withdrawn.insert(position, index);
        }
        Ok(())
    }
}

pub(crate) fn seat_count(seats: u64, candidates: usize) -> Result<u16> {
    if seats == 0 || seats > candidates as u64 {
        refuse!("{candidates} candidates cannot stand for {seats} seats");
    }
    Ok(seats as u16)
}
