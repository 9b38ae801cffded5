//! The flags that all parties must give alike, and those that set a run's cost.

use clap::builder::{RangedU64ValueParser, TypedValueParser};
use list_files::ItemType;
use mpsu::{Batch, Bounds, MAX_ITEM_LEN, MAX_ITEMS, Party, Recipients, Settings, Variant};

use super::OWN_CHOICES;
use crate::failure::Failure;

#[derive(clap::Args)]
#[command(next_help_heading = "Terms, on which all parties must agree")]
pub(super) struct Flags {
    /// What the items are: text, domain, ip, email or hash [default: text]
    #[arg(long = "type", value_name = "TYPE")]
    item_type: Option<ItemType>,
    /// The protocol: sk, pk (not post-quantum) or sk-paper (a baseline) [default: sk]
    #[arg(long)]
    variant: Option<Variant>,
    /// The longest item, in canonical bytes. Every item costs this much, but a limit that fits
    /// your longest item would mark it as yours [default: the type's longest value]
    #[arg(long, value_name = "BYTES", value_parser = up_to(MAX_ITEM_LEN))]
    max_length: Option<usize>,
    /// The size to which every list is padded, or one for each party: 5000,200,200 [default: each
    /// party announces its list's size, rounded up to a power of two]
    #[arg(long, value_name = "N", value_delimiter = ',', value_parser = up_to(MAX_ITEMS))]
    max_items: Vec<usize>,
    /// Give the union to all parties, and not only to the first
    #[arg(long)]
    everyone: bool,
    /// Do without silent oblivious transfer and its LPN assumption, for about twice the traffic
    #[arg(long)]
    no_silent_ot: bool,
    /// In place of --max-items: pad your own list to N items, and announce N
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
pub(super) struct Terms {
    pub(super) item_type: ItemType,
    pub(super) settings: Settings,
    memory: Option<usize>,
}

impl Flags {
    /// What is not given comes from the settings of a prepared batch, if there is one.
    pub(super) fn resolve(
        &self,
        parties: usize,
        prepared: Option<&Settings>,
    ) -> Result<Terms, Failure> {
        let item_type = match (self.item_type, prepared) {
            (None, Some(prepared)) => prepared.item_type.parse()?,
            (chosen, _) => chosen.unwrap_or_default(),
        };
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
        Ok(Terms { item_type, settings, memory: self.memory })
    }

    /// Refuses flags that contradict a batch, before any other party is kept waiting.
    pub(super) fn check_against(&self, batch: &Batch) -> Result<(), Failure> {
        let prepared = batch.settings();
        let has_other_bounds = match (&self.max_items[..], &prepared.bounds) {
            ([same], Bounds::Each(each)) => each.iter().any(|bound| bound != same),
            (asked @ [_, _, ..], Bounds::Each(each)) => asked != each,
            _ => false,
        };
        let differences = [
            ("--variant", self.variant.is_some_and(|variant| variant != prepared.variant)),
            ("--max-length", self.max_length.is_some_and(|length| length != prepared.max_length)),
            ("--max-items", has_other_bounds),
            ("--no-silent-ot", self.no_silent_ot && prepared.silent_ot),
            ("--pad-to", self.pad_to.is_some_and(|own| own != batch.max_items())),
        ];
        match differences.into_iter().find(|(_, differs)| *differs) {
            Some((flag, _)) => Err(Failure::input(format_args!(
                "the batch was prepared for another {flag}; leave the flag out"
            ))),
            None => Ok(()),
        }
    }
}

impl Terms {
    /// The bound of the party at this position, unless it is to follow from its list.
    pub(super) fn bound(&self, position: usize) -> Option<usize> {
        match &self.settings.bounds {
            Bounds::Own(bound) | Bounds::Same(bound) => Some(*bound),
            Bounds::Each(bounds) => Some(bounds[position]),
            _ => None,
        }
    }

    pub(super) fn player(&self) -> Party {
        let player = Party::new(self.settings.clone());
        self.memory.map(|mib| mib.saturating_mul(1 << 20)).into_iter().fold(player, Party::budget)
    }
}
