//! The few deviations that a run can notice end it, and put the blame on nobody who may be honest.

use super::*;
use crate::Recipients;
use crate::online::Shard;

fn settings(variant: Variant) -> Settings {
    Settings::new("test", 16).variant(variant).bounds(Bounds::Same(2))
}

fn sets() -> [Set; 3] {
    [[0, 1], [1, 2], [3, 4]].map(items)
}

fn run(settings: &Settings, cheat: usize, mishap: (usize, Mishap)) -> (Vec<Ending>, Vec<View>) {
    suffer(settings, &sets(), cheat, mishap)
        .into_iter()
        .map(|(end, view)| (end.unwrap(), view))
        .unzip()
}

#[test]
fn a_leader_that_gives_one_party_another_salt_or_bound_gets_no_further() {
    let other_salt: fn(&mut Vec<u8>) = |hello| *hello.last_mut().unwrap() ^= 1;
    let other_bound: fn(&mut Vec<u8>) = |hello| *hello.iter_mut().nth_back(35).unwrap() += 1;
    for variant in variants() {
        for (bounds, rewrite) in [(Bounds::Same(2), other_salt), (Bounds::Own(2), other_bound)] {
            // Its hello to party 2 is changed, so only party 2's echo can tell party 3.
            let settings = settings(variant).bounds(bounds);
            let (results, views) = run(&settings, 0, (0, Mishap::Rewrite(rewrite)));
            let is_inconsistent = |end: &Ending| matches!(end, Err(Error::Inconsistent));
            assert!(results.iter().all(is_inconsistent), "{results:?}");
            assert!(
                views.iter().flat_map(|view| &view.received).all(|sent| sent.channel == "hello")
            );
        }
    }
}

#[test]
fn a_recipient_refuses_a_union_without_its_items_and_the_leader_does_not_learn_it() {
    let change_item_3: fn(&mut Vec<u8>) = |union| {
        let at = union.windows(16).position(|window| window == item(3)).unwrap();
        union[at + 15] ^= 1;
    };
    for variant in variants() {
        let settings = settings(variant).recipients(Recipients::Everyone);
        let last = messages_of(0, &settings, &sets()) - 1;
        let (results, _) = run(&settings, 0, (last, Mishap::Rewrite(change_item_3)));
        let is_as_expected =
            matches!(results[..], [Ok(_), Ok(_), Err(Error::Incomplete { lacking: 1 })]);
        assert!(is_as_expected, "{variant}: {results:?}");
        assert!(results[2].as_ref().unwrap_err().to_string().contains("telling the leader shows"));
    }
}

/// Changes the last party's share so that its rows get an impossible length, under the right tag.
fn forge_tagged_rows(shard: &Shard, share: &mut [u8]) {
    let plan = shard.plan();
    for length in [16, 17] {
        let mut rows = shard.rows();
        rows.chunks_mut(plan.row_len()).for_each(|row| row[0] = length);
        shard.each_tag(&mut rows, |row, tag| row[17..].copy_from_slice(tag));
        xor_into(&mut share[plan.block_bytes(0, 2)], &rows);
    }
}

#[test]
fn a_bad_row_names_nobody() {
    // The cheat is party 3, and in `sk` and `pk` it is party 2 that hands the rows to the leader.
    for variant in variants() {
        let (from_end, mishap) = match variant {
            Variant::Sk => (1, Mishap::Rewrite(|rows| rows[0] ^= 0x80)),
            Variant::SkPaper => (2, Mishap::Forge(forge_tagged_rows)),
            // Each ciphertext gets another valid point, and so opens to random bytes.
            Variant::Pk => (1, Mishap::Rewrite(|list| list.rotate_left(32))),
        };
        let settings = settings(variant);
        let (results, _) =
            run(&settings, 2, (messages_of(2, &settings, &sets()) - from_end, mishap));
        assert!(matches!(results[0], Err(Error::BadRow)), "{variant}: {results:?}");
        let heard = results[1].as_ref().unwrap_err();
        assert!(!matches!(heard, Error::Peer { fault, .. } if fault.is_cheating()), "{heard}");
    }
}

#[test]
fn a_row_with_bad_padding_is_refused() {
    let settings = settings(Variant::Sk);
    let spoil = Mishap::Rewrite(|rows| rows.chunks_mut(17).for_each(|row| row[16] ^= 1));
    let (results, _) = run(&settings, 1, (messages_of(1, &settings, &sets()) - 1, spoil));
    assert!(matches!(results[0], Err(Error::BadRow)), "{results:?}");
}

proptest::proptest! {
    #![proptest_config(quick(64))]

    #[test]
    fn the_items_outside_a_set_are_counted(ours: Vec<u8>, theirs: Vec<u8>) {
        let set = |bytes: &[u8]| Set::new(bytes.iter().map(|&byte| vec![byte % 16; 1 + usize::from(byte) / 64]));
        let (ours, theirs) = (set(&ours)?, set(&theirs)?);
        let expected = ours.iter().filter(|item| theirs.iter().all(|other| other != *item)).count();
        assert_eq!(ours.count_outside(&theirs), expected);
    }
}
