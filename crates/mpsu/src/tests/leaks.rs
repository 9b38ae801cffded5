//! Every coalition of four parties pools its state, takes off the masks that it knows, and tries to
//! tell two worlds apart. Both give it the same inputs and the same union.

use super::probe::{Received, Weakness};
use super::*;
use crate::bits::{bit, xor_into};
use crate::online::Shard;
use crate::{Bounds, Plan};

const PARTIES: usize = 4;
/// Party `p` owns group `p` if it is in the coalition. The last group is new to the coalition.
const GROUP: usize = 12;
const NEW: usize = PARTIES;
/// Counts that chance alone sets apart by this much less than once in 10^9 tries.
const MARGIN: usize = 9;

fn group(number: usize) -> std::ops::Range<usize> {
    number * GROUP..(number + 1) * GROUP
}

/// In one world the first honest party holds the new items, and nobody shares any. In the other
/// the last one holds them, and every honest party holds all of the coalition's too.
fn world(members: &[usize], shares: bool) -> Vec<Set> {
    let mut honest = (0..PARTIES).filter(|party| !members.contains(party));
    let finder = if shares { honest.next_back() } else { honest.next() };
    let groups = |party: usize| match members.contains(&party) {
        true => vec![party],
        false => {
            let shared = members.iter().copied().filter(|_| shares);
            shared.chain((Some(party) == finder).then_some(NEW)).collect()
        }
    };
    (0..PARTIES).map(|party| items(groups(party).into_iter().flat_map(group))).collect()
}

struct Coalition {
    /// The honest parties' views are left out.
    views: Vec<Option<View>>,
    shard: Arc<Shard>,
    union: Set,
}

impl Coalition {
    fn new(variant: Variant, members: &[usize], shares: bool, weakness: Option<Weakness>) -> Self {
        let settings = Settings::new("test", 16).variant(variant).bounds(Bounds::Same(4 * GROUP));
        let weakness = |party| weakness.filter(|_| !members.contains(&party));
        let probe = |party| Probe { weakness: weakness(party), ..Probe::default() };
        let (union, views) = views(&settings, &world(members, shares), probe);
        assert_eq!(union, items(members.iter().copied().chain([NEW]).flat_map(group)));
        let shard = views[members[0]].shard.clone().unwrap();
        let views = (0..).zip(views).map(|(party, view)| members.contains(&party).then_some(view));
        Self { views: views.collect(), shard, union }
    }

    fn plan(&self) -> &Plan {
        self.shard.plan()
    }

    fn members(&self) -> impl Iterator<Item = (usize, &View)> {
        (0..).zip(&self.views).filter_map(|(party, view)| Some((party, view.as_ref()?)))
    }

    /// For each block, how many of these rows hold an item in a bin that it could have had there.
    fn owners<'a>(&self, rows: impl Iterator<Item = (usize, &'a [u8])>) -> Vec<usize> {
        let (bins, mut counts) = (self.plan().bins(1), vec![0; PARTIES]);
        for (place, row) in rows.filter(|(_, row)| self.union.contains(&row[1..17])) {
            let choices = self.shard.entry_for(&row[1..17]).bins(bins);
            counts[1 + place / bins] += usize::from(choices.contains(&((place % bins) as u16)));
        }
        counts
    }

    /// The leader's rows, traced back as if no honest party had permuted them.
    fn by_positions(&self) -> Vec<usize> {
        let Some(leader) = &self.views[0] else { return Vec::new() };
        let bins = self.plan().bins(1);
        let undo = |place: usize, party: usize| {
            self.views[party].as_ref().map_or(place, |view| {
                let first =
                    if self.plan().variant() == Variant::SkPaper { 0 } else { (party - 1) * bins };
                place.checked_sub(first).map_or(place, |within| first + view.order[within] as usize)
            })
        };
        let origin = |place| match self.plan().variant() {
            Variant::SkPaper => (0..PARTIES).rev().fold(place, undo),
            Variant::Sk | Variant::Pk => (1..PARTIES).fold(place, undo),
        };
        let rows = leader.opened.as_ref().unwrap().chunks(self.plan().row_len());
        self.owners(rows.enumerate().map(|(place, row)| (origin(place), row)))
    }

    /// All rows as the members gathered them before the shuffle, without the members' masks.
    fn by_rows(&self) -> Vec<usize> {
        let plan = self.plan();
        let mut rows = vec![0; plan.rows_from(0) * plan.row_len()];
        for (party, view) in self.members() {
            let start = plan.block_bytes(0, party).start;
            xor_into(&mut rows[start..][..view.entered.len()], &view.entered);
            let masks = &view.shard.as_ref().unwrap().material.shuffle.entry_masks;
            let start = rows.len() - masks.len();
            xor_into(&mut rows[start..], masks);
        }
        self.owners(rows.chunks(plan.row_len()).enumerate())
    }

    /// The last message from each honest party to each member.
    fn last_messages(&self) -> impl Iterator<Item = (usize, usize, &[u8])> {
        self.members().flat_map(move |(party, view)| {
            (0..PARTIES).filter(|&peer| self.views[peer].is_none()).map(move |peer| {
                let last = view.received.iter().rfind(|message| message.from == peer).unwrap();
                (party, peer, &last.bytes[..])
            })
        })
    }

    /// A permuted mask keeps the XOR of its rows. So the XOR of an honest party's list could show
    /// which groups of items are in it.
    fn by_sums(&self) -> Vec<usize> {
        let plan = self.plan();
        let lists = self.last_messages().filter(|&(party, peer, _)| peer == party + 1);
        let groups_in = |(_, mixer, list): (usize, usize, &[u8])| {
            let mut sum = vec![0; plan.row_len()];
            let masks = self.members().filter(|&(party, _)| party < mixer).map(|(party, view)| {
                let masks = &view.shard.as_ref().unwrap().material.shuffle.entry_masks;
                &masks[plan.block_bytes(party + 1, mixer).start..]
            });
            for row in masks.chain([list]).flat_map(|rows| rows.chunks(plan.row_len())) {
                xor_into(&mut sum, row);
            }
            let sum_of = |groups: usize| {
                let numbers = (0..=NEW).filter(|number| groups >> number & 1 == 1).flat_map(group);
                numbers.fold(0, |sum, number| sum ^ u128::from_le_bytes(item(number))).to_le_bytes()
            };
            (0..2 << NEW)
                .find(|&groups| sum[1..] == sum_of(groups))
                .map_or(0, |at| MARGIN * (at + 1))
        };
        if plan.variant() == Variant::Sk { lists.map(groups_in).collect() } else { Vec::new() }
    }

    /// How many ciphertexts came back from an honest party as the erased one that it was offered.
    fn by_ciphertexts(&self) -> Vec<usize> {
        let len = self.plan().row_ot_len();
        let erased = |(party, peer, returned): (usize, usize, &[u8])| {
            let offered = self.views[party].as_ref()?.offered.get(&peer)?.chunks(2 * len);
            Some(
                offered
                    .zip(returned.chunks(len))
                    .filter(|(pair, back)| pair.ends_with(back))
                    .count(),
            )
        };
        self.last_messages().filter_map(erased).collect()
    }

    /// How far the members' bits from honest parties lean one way, message by message, in standard
    /// deviations.
    fn by_bits(&self) -> Vec<usize> {
        let lean = |bytes: &[u8]| {
            let ones: u32 = bytes.iter().map(|byte| byte.count_ones()).sum();
            let bits = 8.0 * bytes.len() as f64;
            ((2.0 * f64::from(ones) - bits).abs() / bits.sqrt()) as usize
        };
        let is_hidden = |message: &&Received| {
            let is_online = message.is_online && message.lane.starts_with("shard");
            is_online && self.views[message.from].is_none()
        };
        let leans = |(_, view): (usize, &View)| {
            let mut messages: Vec<_> = view.received.iter().filter(is_hidden).collect();
            messages.sort_by_key(|message| message.from);
            let shares = view.matches.values().map(|share| lean(share));
            Vec::from_iter(messages.into_iter().map(|message| lean(&message.bytes)).chain(shares))
        };
        self.members().flat_map(leans).collect()
    }

    fn findings(&self) -> [(&'static str, Vec<usize>); 5] {
        [
            ("positions", self.by_positions()),
            ("rows", self.by_rows()),
            ("bits", self.by_bits()),
            ("sums", self.by_sums()),
            ("ciphertexts", self.by_ciphertexts()),
        ]
    }
}

/// The ways in which the members can tell the worlds apart.
fn leaks(variant: Variant, members: &[usize], weakness: Option<Weakness>) -> Vec<&'static str> {
    let [one, other] =
        [false, true].map(|shares| Coalition::new(variant, members, shares, weakness).findings());
    let differ = |one: &[usize], other: &[usize]| {
        one.iter().zip(other).any(|(one, other)| one.abs_diff(*other) >= MARGIN)
    };
    let both = one.into_iter().zip(other);
    both.filter(|((_, one), (_, other))| differ(one, other)).map(|((way, _), _)| way).collect()
}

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
        let weakness = Some(Weakness::IdentityPermutation);
        assert_eq!(leaks(variant, &[0, 1, 3], weakness), ["positions"], "{variant}");
    }
}

#[test]
fn a_zero_mask_shows_who_holds_what() {
    assert_eq!(leaks(Variant::Sk, &[0, 2], Some(Weakness::ZeroMasks)), ["rows", "sums"]);
    assert_eq!(leaks(Variant::SkPaper, &[0, 2], None), [""; 0]);
    assert_eq!(leaks(Variant::SkPaper, &[0, 2], Some(Weakness::ZeroMasks)), ["rows"]);
}

#[test]
#[cfg(feature = "pk")]
fn only_rerandomising_hides_the_matches_in_pk() {
    assert_eq!(leaks(Variant::Pk, &[0, 2], None), [""; 0]);
    assert_eq!(leaks(Variant::Pk, &[0, 2], Some(Weakness::NoRerandomisation)), ["ciphertexts"]);
}

#[test]
fn one_share_of_a_test_is_a_coin_and_two_are_its_outcome() {
    let sets = [items(0..1000), items(500..1500)];
    let (_, views) = views(&Settings::new("test", 16), &sets, |_| Probe::default());
    let (shard, shares) =
        (views[1].shard.as_ref().unwrap(), [&views[0].matches[&1], &views[1].matches[&0]]);
    // For items that the leader lacks and for those that it holds, the ones in each share.
    let mut ones = [[0usize; 2]; 2];
    for (bin, entry) in shard.bins().enumerate() {
        let is_held =
            entry.is_some_and(|entry| sets[0].contains(sets[1].get(entry.index as usize)));
        let bits = shares.map(|share| usize::from(bit(share, bin)));
        assert_eq!(bits[0] != bits[1], is_held);
        if entry.is_some() {
            ones[usize::from(is_held)].iter_mut().zip(bits).for_each(|(ones, bit)| *ones += bit);
        }
    }
    assert!(ones.as_flattened().iter().all(|ones| ones.abs_diff(250) < 75), "{ones:?}");
}
