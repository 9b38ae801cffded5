//! `lattice demo union`

use std::collections::BTreeSet;
use std::ops::Range;

use indicatif::DecimalBytes;
use list_files::{ItemType, List, Options};
use mpsu::{Bounds, Local, Party, Set, Settings, Variant};

use super::Demo;
use crate::failure::Failure;
use crate::party;

const BOUND: usize = 1000;
const MAX_LENGTH: usize = 24;
/// The numbers of each party's names, and what it writes before and after a number.
const LISTS: [(Range<usize>, &str, &str); 3] = [
    (0..900, "0.0.0.0 ads", ".example # a hosts file\n"),
    (600..1300, "ADS", ".Example.\r\n"),
    (1250..1400, "ads", ".example,tracker\n"),
];

pub(super) fn run(demo: &mut Demo<'_>) -> Result<(), Failure> {
    demo.say(&format!(
        "Private set union: {} overlapping blocklists, each padded to {BOUND} names, with no dealer",
        LISTS.len()
    ))?;
    let sets: Vec<Set> = demo.step("each party reads its list, in a format of its own", || {
        LISTS.into_iter().map(read).collect()
    })?;
    let numbers = LISTS.into_iter().flat_map(|(numbers, ..)| numbers);
    let expected: BTreeSet<String> = numbers.map(|number| format!("ads{number}.example")).collect();

    let runtime = party::runtime()?;
    for (variant, basis) in [
        (Variant::Sk, "oblivious transfer, post-quantum"),
        (Variant::SkPaper, "the published logic, as a baseline"),
        (Variant::Pk, "ElGamal, not post-quantum"),
    ] {
        let settings = Settings::new(ItemType::Domain.name(), MAX_LENGTH);
        let participant = Party::new(settings.variant(variant).bounds(Bounds::Same(BOUND)));
        let outcome = demo.step(&format!("{variant} ({basis})"), || {
            Ok(runtime.block_on(mpsu::local(&participant, &sets, &Local::in_memory()))?)
        })?;
        let total = outcome.total();
        let claim = format!(
            "the leader has exactly the {} names, for {} offline and {} online",
            expected.len(),
            DecimalBytes(total.offline.sent),
            DecimalBytes(total.online.sent)
        );
        demo.check(&claim, outcome.union.iter().eq(expected.iter().map(String::as_bytes)))?;
    }
    Ok(())
}

fn read((numbers, before, after): (Range<usize>, &str, &str)) -> Result<Set, Failure> {
    let file: String = numbers.map(|number| format!("{before}{number}{after}")).collect();
    let list = List::read("blocklist", file.as_bytes(), &Options::new(ItemType::Domain))?;
    Ok(Set::new(list.iter())?)
}
