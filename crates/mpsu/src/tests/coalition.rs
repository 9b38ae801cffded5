//! A coalition among four parties pools its state, takes off the masks that it knows, and tries to
//! tell two worlds apart. Both give it the same inputs and the same union.

use std::collections::{HashMap, HashSet};

use lattice_core::SecretVec;

use super::*;
use crate::online::mssrot::Pmt;
use crate::primitives::waksman::random_order;

pub(super) const PARTIES: usize = 4;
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
    union: Set,
}

impl Coalition {
    fn new(variant: Variant, members: &[usize], shares: bool, weakness: Option<Weakness>) -> Self {
        let settings = Settings::new("test", 16).variant(variant).bounds(Bounds::Same(4 * GROUP));
        let weakness = |party| weakness.filter(|_| !members.contains(&party));
        let tap = |party| Tap { weakness: weakness(party), ..Tap::stepped() };
        let (union, views) = views(&settings, &world(members, shares), tap);
        assert_eq!(union, items(members.iter().copied().chain([NEW]).flat_map(group)));
        let views = (0..).zip(views).map(|(party, view)| members.contains(&party).then_some(view));
        Self { views: views.collect(), union }
    }

    fn plan(&self) -> &Plan {
        self.members().next().unwrap().1.shard().plan()
    }

    fn members(&self) -> impl Iterator<Item = (usize, &View)> {
        (0..).zip(&self.views).filter_map(|(party, view)| Some((party, view.as_ref()?)))
    }

    /// For each block, how many of these rows hold an item in a bin that it could have had there.
    fn owners<'a>(&self, rows: impl Iterator<Item = (usize, &'a [u8])>) -> Vec<usize> {
        let (bins, mut counts) = (self.plan().bins(1), vec![0; PARTIES]);
        for (place, row) in rows.filter(|(_, row)| self.union.contains(&row[1..17])) {
            let choices = choices(&self.members().next().unwrap().1.hash(&row[1..17]), bins);
            counts[1 + place / bins] += usize::from(choices.contains(&((place % bins) as u16)));
        }
        counts
    }

    /// The leader's rows, traced back as if no honest party had permuted them.
    fn by_positions(&self) -> Vec<usize> {
        let Some(leader) = &self.views[0] else { return Vec::new() };
        let bins = self.plan().bins(1);
        let unshuffled = |party: usize| match self.plan().variant() {
            Variant::SkPaper => 0,
            _ => party.saturating_sub(1) * bins,
        };
        let order = |(party, view): (usize, &View)| {
            let rows = self.plan().rows_from(0) - unshuffled(party);
            (party, random_order(rows, &mut view.replay("permutation")))
        };
        let orders: HashMap<_, _> = self.members().map(order).collect();
        let undo = |place: usize, party| match (
            orders.get(&party),
            place.checked_sub(unshuffled(party)),
        ) {
            (Some(order), Some(within)) => unshuffled(party) + order[within] as usize,
            _ => place,
        };
        let origin = |place| match self.plan().variant() {
            Variant::SkPaper => (0..PARTIES).rev().fold(place, undo),
            Variant::Sk | Variant::Pk => (1..PARTIES).fold(place, undo),
        };
        let rows = leader.opened.chunks(self.plan().row_len());
        self.owners(rows.enumerate().map(|(place, row)| (origin(place), row)))
    }

    /// All rows as the members gathered them before the shuffle, without the members' masks.
    fn by_rows(&self) -> Vec<usize> {
        let plan = self.plan();
        let mut rows = vec![0; plan.rows_from(0) * plan.row_len()];
        for (party, view) in self.members().filter(|_| plan.variant() != Variant::Pk) {
            let start = plan.block_bytes(0, party).start;
            xor_into(&mut rows[start..][..view.entered.len()], &view.entered);
            let masks = &view.shard().material.shuffle.entry_masks;
            let start = rows.len() - masks.len();
            xor_into(&mut rows[start..], masks);
        }
        self.owners(rows.chunks(plan.row_len()).enumerate())
    }

    /// The last message from each honest party to each member.
    fn last_messages(&self) -> impl Iterator<Item = (usize, usize, &[u8])> {
        self.members().flat_map(move |(party, view)| {
            (0..PARTIES).filter(|&peer| self.views[peer].is_none()).map(move |peer| {
                let last = view.received.iter().rfind(|message| message.peer == peer).unwrap();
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
                let masks = &view.shard().material.shuffle.entry_masks;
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
        let (len, is_pk) = (self.plan().row_ot_len(), self.plan().variant() == Variant::Pk);
        let count = |(party, peer, returned): (usize, usize, &[u8])| {
            let [_, erased] =
                self.views[party].as_ref().filter(|_| is_pk && peer < party)?.offered(peer);
            Some(
                erased
                    .chunks(len)
                    .zip(returned.chunks(len))
                    .filter(|(out, back)| out == back)
                    .count(),
            )
        };
        self.last_messages().filter_map(count).collect()
    }

    /// How many of the members' own items reach the leader under the members' masks alone, as if
    /// some set of earlier parties held them.
    fn by_masks(&self) -> Vec<usize> {
        let (Some(leader), Variant::SkPaper) = (&self.views[0], self.plan().variant()) else {
            return Vec::new();
        };
        let row_len = self.plan().row_len();
        let opened = leader.opened.chunks(row_len);
        let opened: HashSet<_> = opened.map(|row| &row[..17]).collect();
        let recognised = |block: usize, view: &View, holders: usize| {
            let mut rows = view.shard().rows();
            for (masker, view) in self.members() {
                let mut rng = view.replay("mss-rot masks");
                for test in Pmt::masked_by(masker, self.plan()) {
                    let masks = SecretVec::random(self.plan().bins(test.block) * row_len, &mut rng);
                    if test.block == block && holders >> test.sender & 1 == 1 {
                        xor_into(&mut rows, &masks);
                    }
                }
            }
            rows.chunks(row_len).filter(|row| opened.contains(&row[..17])).count()
        };
        let in_block =
            |(block, view)| (1..1usize << block).map(move |set| recognised(block, view, set));
        self.members().flat_map(in_block).collect()
    }

    /// The rare bits in each message from an honest party, and in each share of a test, if nearly
    /// all its bits are alike. Random bits never are.
    fn by_bits(&self) -> Vec<usize> {
        let rare = |bytes: &[u8]| {
            let ones: usize = bytes.iter().map(|byte| byte.count_ones() as usize).sum();
            let fewer = ones.min(8 * bytes.len() - ones);
            if fewer < bytes.len() { fewer } else { 0 }
        };
        let is_hidden = |message: &&Seen| message.is_online && self.views[message.peer].is_none();
        let counts = |(_, view): (usize, &View)| {
            let mut messages: Vec<_> = view.received.iter().filter(is_hidden).collect();
            messages.sort_by_key(|message| message.peer);
            let shares = view.matches.values().map(|share| rare(share));
            Vec::from_iter(messages.into_iter().map(|message| rare(&message.bytes)).chain(shares))
        };
        self.members().flat_map(counts).collect()
    }

    fn findings(&self) -> [(&'static str, Vec<usize>); 6] {
        [
            ("positions", self.by_positions()),
            ("rows", self.by_rows()),
            ("bits", self.by_bits()),
            ("masks", self.by_masks()),
            ("sums", self.by_sums()),
            ("ciphertexts", self.by_ciphertexts()),
        ]
    }
}

/// The ways in which the members can tell the worlds apart.
pub(super) fn leaks(
    variant: Variant,
    members: &[usize],
    weakness: Option<Weakness>,
) -> Vec<&'static str> {
    let [one, other] =
        [false, true].map(|shares| Coalition::new(variant, members, shares, weakness).findings());
    let differ = |one: &[usize], other: &[usize]| {
        one.iter().zip(other).any(|(one, other)| one.abs_diff(*other) >= MARGIN)
    };
    let both = one.into_iter().zip(other);
    both.filter(|((_, one), (_, other))| differ(one, other)).map(|((way, _), _)| way).collect()
}
