//! No missing link and no lateness gives a share away.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use std::sync::{Arc, Mutex};

use lattice_bft::Storage;
use lattice_core::ring::{Ntt, Poly};
use lattice_net::Bytes;
use lattice_wire::{Message, Writer};

use super::world::{World, party, posts, seconds, settings};
use crate::SecretKey;
use crate::dkg::messages::Deal;
use crate::dkg::sealed::{OpeningKey, Route};
use crate::keys::dealing::{Dealing, Setting, secret_of};
use crate::net::machine::step::{Kind, Subject};
use crate::params::RINGS;

/// A process, and the body of its transaction.
type Post = (usize, Vec<u8>);

/// All that crosses any link, and all that anybody posts.
struct Wiretap {
    bytes: Rc<RefCell<BTreeMap<usize, Bytes>>>,
    posts: Arc<Mutex<Vec<Post>>>,
}

impl Wiretap {
    fn new(world: &mut World, count: usize) -> Self {
        let tap = Self { bytes: Rc::default(), posts: Arc::default() };
        let bytes = tap.bytes.clone();
        world.sim.set_tap(move |_, _, sent| {
            _ = bytes.borrow_mut().insert(sent.as_ptr() as usize, sent.clone())
        });
        for process in 0..count {
            let all = tap.posts.clone();
            world.hook(process, move |_, actions| {
                all.lock().unwrap().extend(posts(actions).map(|(_, body)| (process, body.clone())));
            });
        }
        tap
    }

    fn has_any(&self, needles: &BTreeSet<[u8; 32]>) -> bool {
        let mut may_start = vec![false; 1 << 16];
        let start = |bytes: &[u8]| usize::from(u16::from_le_bytes([bytes[0], bytes[1]]));
        needles.iter().for_each(|needle| may_start[start(needle)] = true);
        let has_any =
            |sent: &Bytes| sent.windows(32).any(|it| may_start[start(it)] && needles.contains(it));
        self.bytes.borrow().values().any(has_any)
    }

    /// Checks the key in use at process `witness`.
    fn check(&self, world: &World, witness: usize) {
        let live = world.machine(witness).live.as_ref().unwrap();
        let (setting, threshold) = (Setting::of(&live.key), live.terms.threshold());
        let seed = |process| {
            let file =
                world.sim.storage(process).read(&format!("seed-{}.key", live.number)).unwrap();
            SecretKey::from_bytes(&file.unwrap()).unwrap()
        };
        let seeds = Vec::from_iter(live.key.holders().map(|holder| seed(holder.index())));

        let (mut needles, mut secret) = (BTreeSet::new(), Poly::<Ntt>::zero(&RINGS.narrow));
        for seed in &seeds {
            let coin = seed.dealing_coin(live.key.id());
            let dealing = Dealing::new(&setting, seed.party(), &coin);
            secret += &secret_of(&dealing.key_piece);
            needles.insert(*coin);
            for (holder, dealt) in setting.committee.members().zip(&dealing.dealt) {
                let mut writer = Writer::new();
                dealt.write(&mut writer);
                needles.extend([writer.finish()[..32].try_into().unwrap(), *dealt.pair_half]);
                let holder = seeds.iter().find(|it| it.party() == holder);
                needles.extend(
                    holder.map(|it| OpeningKey::new(&setting, it, seed.party()).0.as_chunks().0[0]),
                );
            }
        }
        assert!(!self.has_any(&needles), "a secret crossed a link in clear");
        let public = BTreeSet::from([live.key.commitment(seeds[0].party()).unwrap().root]);
        assert!(self.has_any(&public), "the search finds what is there");

        // Thieves try every key of their directories on every sealed share of the log.
        let steal = |stolen: &[SecretKey]| {
            let mut shares = BTreeMap::<usize, Poly<Ntt>>::new();
            for (process, body) in self.posts.lock().unwrap().iter() {
                let (subject, contents) = Subject::split(body).unwrap();
                assert!(!matches!(subject.kind, Kind::Complaint | Kind::Disclose));
                let dealer = party(*process);
                let Some(commitment) = live
                    .key
                    .commitment(dealer)
                    .filter(|_| (subject.kind, subject.epoch) == (Kind::Deal, live.number))
                else {
                    continue;
                };
                let enrolled = &live.sealed[&dealer];
                let deal =
                    Deal::parse(&setting, (dealer, commitment), enrolled.len(), contents).unwrap();
                for (&holder, sealed) in enrolled.keys().zip(deal.sealed) {
                    let route = Route { setting: &setting, dealer, holder };
                    let open = |seed| {
                        route.open(&OpeningKey::new(&setting, seed, dealer), commitment, sealed)
                    };
                    if let Some(dealt) = stolen.iter().find_map(open) {
                        *shares.entry(holder.index()).or_insert(Poly::zero(&RINGS.narrow)) +=
                            &dealt.key_share;
                    }
                }
            }
            assert_eq!(shares.len(), stolen.len());
            setting
                .committee
                .key_points()
                .interpolate(&Vec::from_iter(shares.iter().map(|(j, it)| (*j, it))))
        };
        assert!(steal(&seeds[..threshold]).unwrap() == secret);
        assert!(steal(&seeds[..threshold - 1]).unwrap() != secret);
    }
}

fn cut_link(count: usize, one: usize, other: usize) {
    let (mut world, all) =
        (World::new(one as u64, &settings(&vec![1; count])), Vec::from_iter(0..count));
    let tap = Wiretap::new(&mut world, count);
    // Three need all of their links, so they wait in the middle of the key until it is mended.
    world.until(&[0], |machine| {
        count > 3 || machine.dkg.as_ref().is_some_and(|it| !it.enrolled.is_empty())
    });
    world.sim.cut(one, other);
    if count == 3 {
        world.sim.run_for(seconds(120));
        assert!(world.machine(0).live.is_none());
        world.sim.mend(one, other);
    }
    world.run_slots(&all, 2);
    world.check_clean(&all);
    tap.check(&world, 0);
}

/// The party is cut off for a minute from the moment that a step of the first key opens.
fn delay_party(count: usize, late: usize, step: Kind) {
    let (mut world, all) = (
        World::new(late as u64, &settings(&vec![1; count]).slot_time(seconds(30))),
        Vec::from_iter(0..count),
    );
    let (tap, witness) = (Wiretap::new(&mut world, count), (late + 1) % count);
    world.until(&[witness], |machine| machine.steps().iter().any(|it| it.subject.kind == step));
    world.sim.partition(&[late]);
    world.sim.run_for(seconds(60));
    if count > 3 {
        tap.check(&world, witness);
    }
    world.sim.heal();
    world.until_holders(&all, 0);
    world.check_clean(&all);
    tap.check(&world, witness);
}

const STEPS: [Kind; 3] = [Kind::Enrol, Kind::Deal, Kind::Mix];

#[test]
fn a_cut_link_or_a_late_party_publishes_no_share() {
    cut_link(3, 0, 1);
    cut_link(4, 1, 3);
    delay_party(3, 2, Kind::Deal);
    (0..3).for_each(|late| delay_party(4, late, STEPS[late]));
}

#[test]
#[ignore = "slow: run by cargo xtask test-slow"]
fn no_cut_link_and_no_late_party_publishes_a_share() {
    for (count, one) in [3, 4].into_iter().flat_map(|count| (0..count).map(move |one| (count, one)))
    {
        (one + 1..count).for_each(|other| cut_link(count, one, other));
        STEPS.into_iter().for_each(|step| delay_party(count, one, step));
    }
}
