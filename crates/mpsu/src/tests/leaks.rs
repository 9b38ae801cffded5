//! No coalition learns more than the union, and one does once a protection is left out.

use super::coalition::{PARTIES, leaks};
use super::*;

fn assert_no_coalition_learns_more(variant: Variant) {
    for set in 1..(1 << PARTIES) - 1 {
        let members: Vec<_> = (0..PARTIES).filter(|party| set >> party & 1 == 1).collect();
        assert_eq!(leaks(variant, &members, None), [""; 0], "{members:?}");
    }
}

#[test]
fn no_coalition_learns_more_than_the_union_in_sk() {
    assert_no_coalition_learns_more(Variant::Sk);
}

#[test]
#[ignore = "slow: run by cargo xtask test-slow"]
fn no_coalition_learns_more_than_the_union_in_sk_paper() {
    assert_no_coalition_learns_more(Variant::SkPaper);
}

#[test]
#[cfg(feature = "pk")]
#[ignore = "slow: run by cargo xtask test-slow"]
fn no_coalition_learns_more_than_the_union_in_pk() {
    assert_no_coalition_learns_more(Variant::Pk);
}

#[test]
fn an_identity_permutation_shows_who_holds_what() {
    for variant in variants() {
        let weakness = Some(IDENTITY_PERMUTATION);
        assert_eq!(leaks(variant, &[0, 1, 3], weakness), ["positions"], "{variant}");
    }
}

#[test]
fn a_zero_mask_shows_who_holds_what() {
    assert_eq!(leaks(Variant::Sk, &[0, 2], Some(ZERO_MASKS)), ["rows", "sums"]);
    assert_eq!(leaks(Variant::SkPaper, &[0, 2], None), [""; 0]);
    assert_eq!(leaks(Variant::SkPaper, &[0, 2], Some(ZERO_MASKS)), ["rows"]);
}

#[test]
fn a_bare_outcome_shows_the_matches() {
    assert_eq!(leaks(Variant::Sk, &[2], Some(ZERO_PEQT_SHARES)), ["bits"]);
}

#[test]
fn a_masker_that_is_left_out_shows_the_matches_in_sk_paper() {
    assert_eq!(leaks(Variant::SkPaper, &[0, 2], Some(ZERO_MSS_ROT_MASKS)), ["masks"]);
}

/// A second copy would leave the union as it is, and show how many parties hold the item.
#[test]
fn the_leader_sees_each_new_item_once_and_none_of_its_own() {
    // Item `n` belongs to the parties whose bits are set in `n`.
    let sets: Vec<_> = (0..5).map(|party| items((1..32).filter(|n| n >> party & 1 == 1))).collect();
    for variant in variants() {
        let (union, views) = views(&announced().variant(variant), &sets, |_| Tap::stepped());
        let row_len = views[0].shard().plan().row_len();
        let rows = views[0].opened.chunks(row_len).map(|row| &row[1..17]);
        let mut seen: Vec<_> = rows.filter(|item| union.contains(item)).collect();
        seen.sort_unstable();
        assert!(seen.into_iter().eq(items((2..32).step_by(2)).iter()), "{variant}");
    }
}

#[test]
fn tables_are_as_full_for_an_empty_set_as_for_a_full_one() {
    let settings = Settings::new("test", 16).bounds(Bounds::Same(100));
    let (_, views) = views(&settings, &[0..0, 0..0, 0..7, 0..100].map(items), |_| Tap::stepped());
    let mut digests = std::collections::HashSet::new();
    for view in &views {
        let entries = view.shard().hashed();
        assert_eq!(entries.len(), 100);
        digests.extend(entries.iter().map(digest));
    }
    // Only the seven shared items are alike, so no party's fillers follow from the common salt.
    assert_eq!(digests.len(), 400 - 7);
}

#[test]
#[cfg(feature = "pk")]
fn only_rerandomising_hides_the_matches_in_pk() {
    assert_eq!(leaks(Variant::Pk, &[0, 2], None), [""; 0]);
    assert_eq!(leaks(Variant::Pk, &[0, 2], Some(NO_RERANDOMISATION)), ["ciphertexts"]);
}

#[test]
fn one_share_of_a_test_is_a_coin_and_two_are_its_outcome() {
    let sets = [items(0..1000), items(500..1500)];
    let (_, views) = views(&announced(), &sets, |_| Tap::stepped());
    let (shard, shares) = (views[1].shard(), [&views[0].matches[&1], &views[1].matches[&0]]);
    // For items that the leader lacks and for those that it holds, the ones in each share.
    let mut ones = [[0usize; 2]; 2];
    for (bin, row) in shard.rows().chunks(17).enumerate() {
        let is_held = sets[0].contains(&row[1..]);
        let bits = shares.map(|share| usize::from(bit(share, bin)));
        assert_eq!(bits[0] != bits[1], is_held);
        if row[0] > 0 {
            ones[usize::from(is_held)].iter_mut().zip(bits).for_each(|(ones, bit)| *ones += bit);
        }
    }
    assert!(ones.as_flattened().iter().all(|ones| ones.abs_diff(250) < 75), "{ones:?}");
}
