//! Random faults, by parties that pool their keys.

use futures_util::future::join_all;
use lattice_net::{Error, Fault, Round};
use proptest::prelude::*;
use proptest::sample::subsequence;
use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::SeedableRng;
use tokio::time::{Instant, sleep};

use super::broker::{Broker, Parcel, Port, ROSTER};
use super::forge::{extended, said};
use super::{TIMEOUT, agree, broadcast, me, message, named, round};
use crate::support::seeded;

#[derive(Clone, Debug)]
struct Schedule {
    count: u16,
    faults: usize,
    faulty: Vec<u16>,
    /// One in so many of their messages is tampered with.
    rarity: u32,
    /// Whether the first of them is merely late and on bad links.
    first_is_unlucky: bool,
    tight_budget: bool,
    seed: u64,
}

fn schedules() -> impl Strategy<Value = Schedule> {
    let sizes = (2..=7u16).prop_flat_map(|count| (Just(count), 1..usize::from(count)));
    sizes.prop_flat_map(|(count, faults)| {
        let faulty =
            subsequence(Vec::from_iter(1..=count), faults.saturating_sub(1).max(1)..=faults);
        (faulty, 1..6u32, any::<(bool, bool, u64)>()).prop_map(
            move |(faulty, rarity, (first_is_unlucky, tight_budget, seed))| Schedule {
                count,
                faults,
                faulty,
                rarity,
                first_is_unlucky,
                tight_budget,
                seed,
            },
        )
    })
}

impl Schedule {
    fn round(&self) -> Round {
        if self.tight_budget { round(1).budget(0) } else { round(1) }
    }

    fn cheaters(&self) -> &[u16] {
        &self.faulty[usize::from(self.first_is_unlucky)..]
    }

    fn port(&self, broker: &Broker, me: u16) -> Port {
        let mut rng = ChaCha8Rng::seed_from_u64(self.seed ^ u64::from(me));
        let (schedule, reaper) = (self.clone(), broker.clone());
        broker.port(me).tampered(move |parcel| {
            let mut below = |bound: usize| rng.next_u32() % bound as u32;
            if !schedule.faulty.contains(&me) || below(schedule.rarity as usize) > 0 {
                return vec![parcel.after(TIMEOUT * below(100) / 1000)];
            }
            let (cheaters, step) = (schedule.cheaters(), parcel.tag.step);
            let (long, variant) = (TIMEOUT * below(300) / 100, [below(3) as u8]);
            match below(if cheaters.contains(&me) { 40 } else { 13 }) {
                0 => {
                    reaper.kill(me);
                    vec![]
                }
                1..5 => vec![],
                5..9 => vec![parcel.after(long)],
                9..13 => vec![parcel.taking(long)],
                13..15 => vec![parcel.clone(), parcel],
                15..18 => vec![parcel.holding("")],
                18..21 if !parcel.bytes.is_empty() => {
                    let (mut bytes, index) = (parcel.bytes.to_vec(), below(parcel.bytes.len()));
                    bytes[index as usize] ^= 1;
                    vec![parcel.holding(bytes)]
                }
                _ if step == 0 => vec![parcel.holding(said(me, &variant).announced())],
                _ if step % 2 == 1 => {
                    let forged = said(cheaters[below(cheaters.len()) as usize], &variant);
                    let others = cheaters.iter().filter(|&&signer| signer != forged.sender);
                    let signers = Vec::from_iter(others.copied().take(usize::from(step / 2 + 1)));
                    let supply = Parcel::new(parcel.to, step + 1, forged.relayed(&signers));
                    let (list, end) = (extended(&parcel.bytes, forged), supply.clone().holding(""));
                    vec![parcel.holding(list), supply.after(long), end]
                }
                _ => vec![parcel],
            }
        })
    }

    /// The outcome of each party that does not cheat.
    fn run<T>(
        &self,
        play: impl AsyncFn(&Port, Instant) -> Result<T, Error>,
    ) -> Vec<(u16, Option<T>)> {
        let mut builder = tokio::runtime::Builder::new_current_thread();
        let runtime = builder.enable_time().start_paused(true).build().unwrap();
        let broker = Broker::new(self.count);
        let outcomes = runtime.block_on(async {
            let start = Instant::now();
            join_all((1..=self.count).map(async |number| {
                if self.first_is_unlucky && self.faulty[0] == number {
                    sleep(TIMEOUT * (self.seed % 8) as u32 / 3).await;
                }
                let port = self.port(&broker, number);
                (me(&port), play(&port, start).await)
            }))
            .await
        });
        let honest = outcomes.into_iter().filter(|(number, _)| !self.cheaters().contains(number));
        let checked = |(number, outcome): (u16, Result<T, Error>)| {
            for (accused, fault) in outcome.as_ref().err().map(named).unwrap_or_default() {
                assert!(!fault.is_cheating() || self.cheaters().contains(&accused), "{fault}");
                assert!(!matches!(fault, Fault::Equivocated(proof) if !proof.verify(&ROSTER)));
            }
            (number, outcome.ok())
        };
        honest.map(checked).collect()
    }

    fn check_broadcast(&self) {
        let outcomes = self.run(async |port, _| broadcast(&self.round(), port).await);
        let finished = Vec::from_iter(outcomes.iter().filter_map(|(_, outcome)| outcome.as_ref()));
        for messages in &finished {
            assert_eq!(messages, &finished[0]);
            assert!(outcomes.iter().all(|(sender, _)| messages[sender] == message(*sender)));
        }
    }

    fn check_broadcast_by_deadline(&self) {
        let outcomes =
            self.run(async |port, start| agree(&self.round(), port, start, self.faults).await);
        let (unlucky, timely): (Vec<_>, Vec<_>) =
            outcomes.into_iter().partition(|(number, _)| self.faulty.contains(number));
        let verdict = timely[0].1.as_ref().unwrap();
        assert!(verdict.equivocators.iter().all(|sender| self.cheaters().contains(sender)));
        for (number, outcome) in &timely {
            assert_eq!(outcome.as_ref(), Some(verdict));
            assert_eq!(verdict.delivered[number], message(*number));
        }
        if 2 * self.faults < usize::from(self.count) {
            unlucky
                .iter()
                .flat_map(|(_, outcome)| outcome)
                .for_each(|own| assert_eq!(own, verdict));
        }
    }
}

proptest! {
    #![proptest_config(seeded(150))]

    #[test]
    fn all_that_finish_a_broadcast_agree_and_only_cheaters_are_accused(schedule in schedules()) {
        schedule.check_broadcast();
    }

    #[test]
    fn all_in_time_agree_by_the_deadline_and_are_delivered(schedule in schedules()) {
        schedule.check_broadcast_by_deadline();
    }
}

proptest! {
    #![proptest_config(seeded(3000))]

    #[test]
    #[ignore = "slow: run by cargo xtask test-slow"]
    fn both_broadcasts_hold_under_thousands_of_schedules(schedule in schedules()) {
        schedule.check_broadcast();
        schedule.check_broadcast_by_deadline();
    }
}
