//! The flags that all parties must give alike, and those that set a run's cost.

use clap::builder::{RangedU64ValueParser, TypedValueParser};
use list_files::ItemType;
use mpsu::{
    Batch, BatchMismatch, Bounds, Error, MAX_ITEM_LEN, MAX_ITEMS, Party, Recipients, Settings,
    Variant,
};

use super::OWN_CHOICES;
use crate::failure::Failure;

#[derive(clap::Args)]
#[command(next_help_heading = "Terms, on which all parties must agree")]
pub(super) struct Flags {
    /// What the items are: text, domain, ip, email, hash or bytes. `run` needs it, unless its batch
    /// has one [default for `local`: text]
    #[arg(long = "type", value_name = "TYPE")]
    item_type: Option<ItemType>,
    /// The protocol: sk, pk (not post-quantum) or sk-paper (a baseline) [default: sk]
    #[arg(long)]
    variant: Option<Variant>,
    /// The longest item, in canonical bytes. Every item costs this much, but a limit that fits
    /// your longest item would mark it as yours [default: the type's longest value]
    #[arg(long, value_name = "BYTES", value_parser = up_to(MAX_ITEM_LEN))]
    max_length: Option<usize>,
    /// The size to which every list is padded. Agree on a round number that any list of this kind
    /// stays under, since one that just fits yours marks your items. `run` and `prepare` need it
    /// [default for `local`: the largest list's size, rounded up to a power of two]
    #[arg(long, value_name = "N", value_delimiter = ',', value_parser = up_to(MAX_ITEMS))]
    max_items: Vec<usize>,
    /// Let the parties' bounds differ, which costs less, but can show who listed an item. Each then
    /// has its place in --max-items 5000,200,200, or announces --pad-to, or else its list's size
    /// rounded up to a power of two
    #[arg(long)]
    announce_sizes: bool,
    /// Give the union to all parties, and not only to the first
    #[arg(long)]
    everyone: bool,
    /// Do without silent oblivious transfer and its LPN assumption, for about twice the traffic
    #[arg(long)]
    no_silent_ot: bool,
    /// With --announce-sizes: pad your own list to N items, and announce N
    #[arg(long, value_name = "N", value_parser = up_to(MAX_ITEMS), conflicts_with = "max_items", help_heading = OWN_CHOICES)]
    pad_to: Option<usize>,
    /// About how many MiB a party's shards in flight may take; far, fast links want more [default: 96]
    #[arg(long, value_name = "MIB", value_parser = up_to(1 << 20), help_heading = OWN_CHOICES)]
    memory: Option<usize>,
}

fn up_to(most: usize) -> impl TypedValueParser<Value = usize> {
    RangedU64ValueParser::new().range(1..=most as u64)
}

/// The flags, with their defaults filled in and checked.
pub(super) struct Setup {
    pub(super) item_type: ItemType,
    pub(super) settings: Settings,
    memory: Option<usize>,
}

impl Flags {
    /// One process holds all lists, so nothing here can give a party away.
    pub(super) fn for_local(&self, parties: usize) -> Result<Setup, Failure> {
        self.resolve(parties, self.item_type.unwrap_or_default(), None)
    }

    /// Without `--type`, the batch has none, and its run must give one.
    pub(super) fn for_prepare(&self, parties: usize) -> Result<Setup, Failure> {
        let mut setup = self.resolve(parties, self.item_type.unwrap_or_default(), None)?;
        if self.item_type.is_none() {
            setup.settings.item_type.clear();
        }
        self.check_bounds(&setup.settings.bounds)?;
        if setup.settings.bounds == Bounds::NextPowerOfTwo {
            return Err(Failure::input("there is no list yet, so give --max-items or --pad-to"));
        }
        Ok(setup)
    }

    pub(super) fn for_run(&self, parties: usize, batch: Option<&Batch>) -> Result<Setup, Failure> {
        let prepared = batch.map(Batch::settings);
        let item_type = match (self.item_type, batch.and_then(Batch::item_type)) {
            (Some(chosen), _) => chosen,
            (None, Some(label)) => label.parse()?,
            (None, None) => {
                return Err(Failure::input(
                    "give --type, which says what the items are: domain, ip, email or hash; or \
                     text or bytes, to pool whole lines with all that is written on them",
                ));
            }
        };
        let setup = self.resolve(parties, item_type, prepared)?;
        match batch {
            Some(batch) => self.check_against(batch, &setup.settings),
            None => self.check_bounds(&setup.settings.bounds),
        }?;
        Ok(setup)
    }

    /// What is not given comes from the settings of a prepared batch, if there is one.
    fn resolve(
        &self,
        parties: usize,
        item_type: ItemType,
        prepared: Option<&Settings>,
    ) -> Result<Setup, Failure> {
        let fresh = || Settings::new(item_type.name(), item_type.max_length());
        let mut settings = prepared.cloned().unwrap_or_else(fresh);
        settings.item_type = item_type.name().to_owned();
        settings.variant = self.variant.unwrap_or(settings.variant);
        settings.max_length = self.max_length.unwrap_or(settings.max_length);
        settings.silent_ot &= !self.no_silent_ot;
        if self.everyone {
            settings.recipients = Recipients::Everyone;
        }
        settings.bounds = match (&self.max_items[..], self.pad_to) {
            ([], None) if self.announce_sizes && prepared.is_none() => Bounds::NextPowerOfTwo,
            ([], None) => settings.bounds,
            ([], Some(own)) => Bounds::Own(own),
            ([same], _) => Bounds::Same(*same),
            (each, _) if each.len() == parties => Bounds::Each(each.to_vec()),
            (each, _) => {
                let reason = format!(
                    "{} bounds do not fit {parties} parties; write 20,000 as 20000",
                    each.len()
                );
                return Err(Failure::input(reason).about("--max-items"));
            }
        };
        settings.check(parties)?;
        Ok(Setup { item_type, settings, memory: self.memory })
    }

    /// Refuses anything but one bound for all, unless the user has asked for that.
    fn check_bounds(&self, bounds: &Bounds) -> Result<(), Failure> {
        if bounds.is_common() || self.announce_sizes {
            return Ok(());
        }
        Err(Failure::input(
            "give --max-items N, with one N for all parties. Agree on a round number that any list \
             of this kind stays under, such as 100000, and do not work it out from your own list. \
             Bounds that differ can show who listed an item, and need --announce-sizes",
        ))
    }

    /// Refuses flags that contradict a batch, before any other party is kept waiting.
    fn check_against(&self, batch: &Batch, settings: &Settings) -> Result<(), Failure> {
        let flag = match batch.check(settings) {
            Err(Error::BatchMismatch(mismatch)) => match mismatch {
                BatchMismatch::Variant => "--variant",
                BatchMismatch::MaxLength => "--max-length",
                BatchMismatch::SilentOt => "--no-silent-ot",
                _ if self.pad_to.is_some() => "--pad-to",
                _ => "--max-items",
            },
            other => return Ok(other?),
        };
        Err(Failure::input(format!(
            "the batch was prepared for another {flag}; leave the flag out"
        )))
    }
}

impl Setup {
    /// The most bytes that the union takes as lines, counting only bounds that are known yet.
    pub(super) fn longest_output(&self, parties: usize) -> u64 {
        let max_length = self.settings.max_length;
        let line = match self.item_type {
            ItemType::Hash => 2 * max_length,
            ItemType::Ip => "ffff:ffff:ffff:ffff:ffff:ffff:ffff:fffe/127".len(),
            _ => max_length,
        };
        let known = if matches!(self.settings.bounds, Bounds::Own(_)) { 1 } else { parties };
        let items: usize = (0..known).filter_map(|at| self.settings.stated_bound(at)).sum();
        items as u64 * (line as u64 + 1)
    }

    pub(super) fn participant(&self) -> Party {
        let participant = Party::new(self.settings.clone());
        let budget = self.memory.map(|mib| mib.saturating_mul(1 << 20));
        budget.into_iter().fold(participant, Party::budget)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_room_for_a_union_fits_its_longest_lines_and_the_known_bounds() {
        let room = |item_type, max_length, bounds| {
            let settings = Settings::new("", max_length).bounds(bounds);
            Setup { item_type, settings, memory: None }.longest_output(3)
        };
        assert_eq!(room(ItemType::Hash, 32, Bounds::Same(10)), 30 * 65);
        // Eight groups of four digits, seven colons, `/127` and the line's end.
        assert_eq!(room(ItemType::Ip, 17, Bounds::Each(vec![1, 2, 4])), 7 * 44);
        assert_eq!(room(ItemType::Text, 9, Bounds::Own(5)), 5 * 10);
        assert_eq!(room(ItemType::Text, 9, Bounds::NextPowerOfTwo), 0);
    }
}
