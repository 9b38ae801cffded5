//! Sets, and the encodings of the public types.

use mpsu::Message;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 64,
        rng_seed: RngSeed::Fixed(6),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_set_is_its_distinct_items_in_order(
        ends in prop::collection::vec(prop::collection::vec(0..2u8, 1..5), 0..40),
        shared in 0..16usize,
    ) {
        let items: Vec<_> = ends.iter().map(|end| [&vec![0; shared], &end[..]].concat()).collect();
        let set = Set::new(&items).unwrap();
        prop_assert!(set.iter().eq(BTreeSet::from_iter(&items)));
        prop_assert!(items.iter().all(|item| set.contains(item)) && !set.contains([2]));
        prop_assert_eq!(Set::from_bytes(&set.to_bytes()).unwrap(), set);
    }
}

#[test]
fn an_item_has_from_1_to_255_bytes() {
    assert!(Set::new([vec![0], vec![0; 255]]).is_ok());
    for len in [0, 256] {
        assert!(matches!(Set::new([vec![0; len]]), Err(Error::ItemLength { .. })));
    }
}

#[test]
fn debug_output_shows_no_item_and_no_count() {
    assert_eq!(format!("{:?}", numbers(0..3)), "Set { .. }");
}

#[test]
fn the_golden_set_opens() {
    let golden = include_bytes!("golden/set-v1.bin");
    let set = Set::new(["b.example", "a.example", "\0"]).unwrap();
    assert_eq!((&set.to_bytes()[..], Set::from_bytes(golden).unwrap()), (&golden[..], set));
}

#[test]
fn a_huge_count_reserves_nothing() {
    for count in [u32::MAX, 10 << 20] {
        let mut bytes = Set::default().to_bytes();
        bytes.splice(bytes.len() - 4.., count.to_le_bytes());
        let allocated = allocation_counter::measure(|| assert!(Set::from_bytes(&bytes).is_err()));
        assert!(allocated.bytes_total < 64 << 10);
    }
}

#[test]
fn variants_are_read_by_name() {
    assert!(
        Variant::ALL.iter().all(|&variant| variant.name().parse::<Variant>().unwrap() == variant)
    );
    assert!("rsa".parse::<Variant>().is_err());
}

#[test]
#[cfg(feature = "serde")]
fn settings_sets_and_reports_pass_through_serde() {
    use serde_json::{from_value, json, to_value};

    let settings = Settings::new("ip", 17).variant(Variant::SkPaper).bounds(Bounds::Same(4));
    assert_eq!(to_value(&settings).unwrap()["variant"], json!("sk-paper"));
    assert_eq!(from_value::<Settings>(to_value(&settings).unwrap()).unwrap(), settings);
    let LocalOutcome { union, reports, .. } =
        unite(settings, &overlapping(2, 4), &Local::in_memory());
    assert_eq!(from_value::<Set>(to_value(&union).unwrap()).unwrap(), union);
    assert_eq!(from_value::<Vec<mpsu::Report>>(to_value(&reports).unwrap()).unwrap(), reports);
}
