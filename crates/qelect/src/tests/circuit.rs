//! What the circuit computes, seen with the joint secret key.

use std::borrow::Cow;
use std::io;

use lattice_core::rand_core::Rng;
use lattice_core::ring::{Coeff, Ntt, Poly};
use lattice_core::sample::AesPrg;

use super::support::{StepView, chi_square, committee, elect, group, joint_secret, party, rng};
use crate::election::Progress;
use crate::election::circuit::{Circuit, Evaluated};
use crate::election::layout::SlotLayout;
use crate::election::mixer::Prepared;
use crate::keys::dealing::{Commitment, secret_of};
use crate::keys::ticket::{Registered, Ticket};
use crate::params::{CELLS, DEGREE, FLOOD, NOISE_BOUND, Q0, Q1, RINGS, centred};
use crate::{PartyId, Phase, PublicKey, Step, Store};

/// How far a coin turns the table, from the description of the protocol alone.
fn turn_of(key: &PublicKey, mixer: PartyId, coin: &[u8; 32]) -> usize {
    let mut hasher = blake3::Hasher::new_derive_key("qelect v1 mix");
    for field in [&key.id()[..], &u64::from(mixer.number()).to_le_bytes(), coin] {
        hasher.update(&(field.len() as u64).to_le_bytes()).update(field);
    }
    AesPrg::new(hasher.finalize().as_bytes()).next_u32() as usize % (2 * CELLS)
}

/// A coin for the first mixer that brings the sum of all turns to `total`.
fn coin_for(view: &StepView<'_, '_>, total: usize) -> [u8; 32] {
    let key = &view.election.key;
    let others = (1..key.committee().mixers().into()).map(|index| view.nth(index));
    let others: usize = others.map(|mixer| turn_of(key, mixer, &view.coin(mixer))).sum();
    let mut coins = (0_u32..).map(|seed| *blake3::hash(&seed.to_le_bytes()).as_bytes());
    coins.find(|coin| (others + turn_of(key, view.nth(0), coin)) % (2 * CELLS) == total).unwrap()
}

fn evaluate(layout: &SlotLayout, step: Step, needed: u16, store: &mut dyn Store) -> Evaluated {
    let circuit = Circuit { layout, step, candidates: &layout.order, needed: needed.into() };
    circuit.evaluate(store).unwrap().unwrap()
}

/// The plaintext modulo `q0`, and the noise.
fn decrypt(evaluated: &Evaluated, secret: &Poly<Ntt>) -> (Vec<i128>, Vec<i128>) {
    let (phase, q1) = (centred(&evaluated.ciphertext.phase(secret)), i128::from(Q1));
    let split = |&x: &i128| {
        let value = (x + q1 / 2).div_euclid(q1);
        (value.rem_euclid(Q0.into()), x - value * q1)
    };
    phase.iter().map(split).unzip()
}

#[test]
fn the_coins_choose_the_cell_and_only_its_owner_matches() {
    // The first and the last party own one cell each.
    let (mut group, stakes) = (group(4, 2), [1, 1023, 1023, 1]);
    for (total, winner) in [(0, 1), (1, 2), (1024, 3), (2046, 3), (2047, 4)] {
        for total in [total, total + CELLS] {
            let mut coin = [0; 32];
            let report = elect(&mut group, &stakes, |view| match (view.phase, view.nth(0)) {
                (Phase::Mix, first) => {
                    coin = coin_for(view, total);
                    view.mix(first, &Prepared::new(&view.election.key, first, &coin));
                }
                (Phase::Open, first) => view.open(first, coin),
                _ => {}
            });
            let leader = report.outcome.leader().unwrap();
            assert_eq!((leader.party(), leader.claimed()), (party(winner), true), "{total}");
            assert_eq!(report.recognised_by, [party(winner)]);
        }
    }
}

/// Each party's re-randomised and tagged ticket, unreduced.
fn cells_by_party(election: &Progress, coins: &[[u8; 32]], sample_sum: &Ticket) -> Vec<[i128; 4]> {
    let (layout, mixers) = (&election.layout, election.layout.order.iter().zip(coins));
    let mixers = Vec::from_iter(mixers.map(|(&i, coin)| Prepared::new(&election.key, i, coin)));
    let cell = |(owner, tag): (PartyId, [u64; 4])| {
        let terms = mixers.iter().map(|mixer| mixer.blinding.cell(layout.ticket(owner).unwrap()));
        let terms = Vec::from_iter(terms.chain([tag]));
        [0, 1, 2, 3].map(|k| terms.iter().map(|term| i128::from(term[k])).sum())
    };
    election.key.committee().members().zip(layout.tags(sample_sum)).map(cell).collect()
}

#[test]
fn each_mixer_alone_moves_the_whole_table_and_every_tag() {
    let mut group = group(5, 3);
    let secret = joint_secret(&group);
    elect(&mut group, &[1, 2, 3, 4, 5], |view| {
        let (Phase::Decrypt, election) = (view.phase, view.election) else { return };
        let (key, layout, step) = (&election.key, &election.layout, election.mixed().step);
        let mut all_tags = std::collections::BTreeSet::new();
        for changed in [None, Some(0), Some(1), Some(2)] {
            let (mut coins, mut store) =
                ([0, 1, 2].map(|i| view.coin(view.nth(i))), view.round_one());
            if let Some(i) = changed {
                coins[i][0] ^= 1;
                let message = Prepared::new(key, view.nth(i), &coins[i]).message(layout);
                store.insert(step, view.nth(i), message);
            }
            let evaluated = evaluate(layout, step, 3, &mut store);
            assert!(layout.tags(&evaluated.sample_sum).into_iter().all(|tag| all_tags.insert(tag)));

            let total: usize = (0..3).map(|i| turn_of(key, view.nth(i), &coins[i])).sum();
            let cells = cells_by_party(election, &coins, &evaluated.sample_sum);
            let expected = (total..total + CELLS).flat_map(|from| {
                let sign = if from % (2 * CELLS) < CELLS { 1 } else { -1 };
                cells[layout.owners[from % CELLS].index()].map(|x| (sign * x).rem_euclid(Q0.into()))
            });
            assert!(expected.eq(decrypt(&evaluated, &secret).0), "{changed:?}");
        }
    });
}

/// Makes each mixer's message when it is asked for, and keeps none.
struct Mixers<'a> {
    key: &'a PublicKey,
    layout: &'a SlotLayout,
}

impl Store for Mixers<'_> {
    fn senders(&mut self, _: Step) -> io::Result<Vec<PartyId>> {
        Ok(self.layout.order.clone())
    }

    fn message(&mut self, _: Step, sender: PartyId) -> io::Result<Option<Cow<'_, [u8]>>> {
        Ok(Some(Prepared::new(self.key, sender, &[7; 32]).message(self.layout).into()))
    }
}

/// Runs a real circuit under a key whose pieces the test adds up, and gives the most bytes that a
/// signer's state and round 1 took.
fn check_noise(parties: u16, mixers: u16) -> u64 {
    let (committee, mut rng) = (committee(parties, mixers), rng(parties.into()));
    let scheme = crate::keys::scheme(&[1; 32]);
    let (mut public, mut secret) = (Poly::zero(&RINGS.wide), Poly::zero(&RINGS.narrow));
    for piece in committee.members().map(|_| scheme.key_piece(&mut rng)) {
        public += piece.public();
        secret += &secret_of(&piece);
    }
    let unused = Commitment { key_piece: [0; 32], root: [0; 32] };
    let key = PublicKey::new(
        committee,
        [1; 32],
        committee.members().map(|j| (j, unused)).collect(),
        public,
    );

    let mut evaluated = None;
    let memory = allocation_counter::measure(|| {
        let ticket =
            |j| Registered { ticket: Ticket::from_coin(j, 0, &[2; 32]).0, origin: [0; 32] };
        let tickets = committee.members().map(|j| Some(ticket(j))).collect();
        // Three stakes keep the tables cheap, and noise does not depend on the plaintext.
        let stakes = Vec::from_iter((0..parties).map(|j| u64::from(j < 3)));
        let layout = SlotLayout::new(&key, 1, &[3; 32], &stakes, tickets).unwrap();
        let step = Step { slot: 1, number: 0, phase: Phase::Mix };
        evaluated =
            Some(evaluate(&layout, step, mixers, &mut Mixers { key: &key, layout: &layout }));
    });

    let (_, noise) = decrypt(&evaluated.unwrap(), &secret);
    let variance = noise.iter().map(|&e| (e * e) as f64).sum::<f64>() / DEGREE as f64;
    let predicted = DEGREE as f64 * (7.0 * f64::from(mixers) * f64::from(parties) / 3.0).sqrt();
    let gap = (variance.sqrt() / predicted).log2();
    assert!(gap.abs() < 0.2, "the noise is {gap:.2} bits from its prediction");
    assert!(10.0 * variance.sqrt() < NOISE_BOUND as f64);
    assert!(noise.iter().all(|e| e.abs() << 44 < FLOOD));
    memory.bytes_max
}

#[test]
fn noise_is_as_predicted_and_memory_does_not_grow_with_the_mixers() {
    for (parties, mixers) in [(32, 17), (128, 65)] {
        assert!(check_noise(parties, mixers) < 8 << 20);
    }
}

#[test]
#[ignore = "slow: run by cargo xtask test-slow"]
fn the_deepest_circuit_stays_under_the_flooding_and_within_memory() {
    assert!(check_noise(2048, 2048) < 48 << 20);
}

#[test]
fn tokens_of_one_winner_look_uniform() {
    let (mut group, mut samples, mut tokens) = (group(2, 1), Vec::new(), Vec::<Poly<Coeff>>::new());
    for _ in 0..40 {
        // Without a claim the ticket stays the same, which is when tokens could be linked.
        let report = elect(&mut group, &[0, 1], |view| {
            if let (Phase::Claim, Some(token)) = (view.phase, &view.election.token) {
                samples.push(token.sample_sum.to_poly());
                tokens.push(token.value.clone());
            }
            if view.phase == Phase::Claim || (view.phase == Phase::Open && view.nth(0) != party(2))
            {
                view.send(party(2), None);
            } else if view.phase == Phase::Open {
                view.open(party(2), view.coin(party(2)));
            }
        });
        assert_eq!(report.recognised_by, [party(2)]);
    }
    let modulus = u128::from(Q0) * u128::from(Q1);
    let lift = |token: &Poly<Coeff>| {
        centred(token).iter().map(|x| x.rem_euclid(modulus as i128) as u128).collect::<Vec<_>>()
    };
    assert!(chi_square(tokens.iter().flat_map(lift), modulus) < 50.0);
    let differences = samples.windows(2).map(|pair| &pair[0] - &pair[1]);
    for polys in [differences.collect(), samples] {
        let residues = polys.iter().flat_map(|poly: &Poly<Coeff>| poly.residues());
        assert!(chi_square(residues.map(|&x| x.into()), Q0.into()) < 50.0);
    }
}
