//! The audit of recovered seeds, and of lists made by proxy.

use super::scene::*;
use super::watched::Watched;
use crate::RecordType::{Close, Deal, Gate, List, Open, Release};
use crate::audit::{Evidence, Fault};
use crate::board::log::KeyUse;
use crate::board::record::Body;
use crate::onion::{Listing, StepOutcome};
use crate::params::Seed;
use crate::recovery::Dealing;
use crate::*;

impl Scene {
    fn with_recovery() -> Self {
        Self::new(recovery_terms(), PARTIES, 1)
    }

    /// The other mixers summon this one, and post so many of their shares each.
    fn share(&mut self, dealer: Party, shares: usize) {
        let holders: Vec<_> = self.board.log.shape().mixers().filter(|&it| it != dealer).collect();
        let log = self.board.store().clone();
        if let Some(summons) = self.official(holders[0]).summon(dealer, &log).unwrap() {
            self.post(&(summons, Vec::new())).unwrap();
        }
        let confirmed = (dealer, self.official(dealer).verifying_key().digest());
        for _ in 0..shares {
            for &holder in &holders {
                let (log, escrow, now) =
                    (self.board.store().clone(), self.escrow(holder), self.now);
                let share = self.official(holder).share(
                    &escrow,
                    confirmed,
                    &Evidence::default(),
                    &log,
                    now,
                );
                self.post(&(share.unwrap().unwrap(), Vec::new())).unwrap();
            }
        }
    }

    fn proxy(&mut self, author: Party, dealer: Party) -> Bundle {
        let (log, mut file) = (self.board.store().clone(), Vec::new());
        (self.official(author).proxy(dealer, &log, &mut file).unwrap().unwrap(), file)
    }

    /// A mixer deals sound shares, but of another secret than this seed.
    fn with_false_deal(dealer: Party, seed: Seed) -> Self {
        let mut scene = Self::with_recovery().until(Deal, dealer);
        let mut seeds = scene.seeds(dealer);
        seeds[seed as usize] = scene.secret();
        let log = &scene.board.log;
        let dealing = Dealing { election: log.fingerprint().unwrap(), shape: log.shape(), dealer };
        let key = |holder| log.public_key(holder, KeyUse::Escrow);
        let deal = dealing.deal(&Vec::from_iter(&seeds), 3, key).unwrap();
        scene.cheat(dealer, &Body::Deal(deal), Vec::new());
        scene
    }
}

#[test]
fn a_proxy_is_repeated_and_adds_only_the_input_of_its_run() {
    let digests = "#list-auditor-2";
    for (dealer, read) in [
        (SERVER_1, format!("{digests} #list-server-2 #proxy-3 list-server-2")),
        (SERVER_2, format!("{digests} #list-server-1 #proxy-4 list-server-1 proxy-4")),
    ] {
        let mut scene = Scene::with_recovery().until(List, dealer);
        scene.share(dealer, 1);
        let proxy = scene.proxy(AUDITOR_2, dealer);
        scene.post(&proxy).unwrap();
        scene.play_on().unwrap();
        let Verdict::Qualified(report) = scene.verdict() else { panic!() };
        assert_eq!((report.valid, report.shared), (5, vec![dealer]));
        let watched = Watched::new(scene.board.store());
        assert!(Audit::new().short().verify(&watched).unwrap().report().is_some());
        assert_eq!(watched.touched(), read);
    }
}

#[test]
fn a_wrong_proxy_blames_its_author_and_never_the_absent_mixer() {
    for (dealer, step) in [(AUDITOR_1, 0), (SERVER_1, 2), (SERVER_2, 3)] {
        for (extra, rule, fault) in [(0, 5, Fault::ExplicitStep), (1, 2, Fault::ItemSize)] {
            let mut scene = Scene::with_recovery().until(List, dealer);
            scene.share(dealer, 1);
            let (_, file) = scene.proxy(AUDITOR_2, dealer);
            let length = scene.board.log.shape().item_len(step + 1);
            let file = [&file[..length], &vec![0; extra]].concat();
            let output = Listing::of(&file, length + extra);
            let outcome = StepOutcome { output, rejected: 10, duplicates: 0 };
            scene.cheat(AUDITOR_2, &Body::Proxy(step as u16, outcome), file);
            assert_blames(scene.verdict(), AUDITOR_2, rule, fault);
            scene.assert_stops_and_blames(AUDITOR_2, rule, fault);
        }
    }
}

#[test]
fn a_server_that_returns_after_its_seed_is_public_has_its_step_repeated() {
    let mut scene = Scene::with_recovery().until(List, SERVER_2);
    let mut items = scene.honest_list(SERVER_2);
    scene.share(SERVER_2, 1);
    items[0] = scene.wrap(5..=5, b"nay");
    scene.cheat_list(SERVER_2, items, 0);
    scene.assert_stops_and_blames(SERVER_2, 5, Fault::ExplicitStep);
}

#[test]
fn a_recovered_seed_that_is_wrong_blames_its_dealer() {
    for (dealer, seed, kind, rule, fault) in [
        (AUDITOR_2, Seed::Gate, Gate, 3, Fault::OpenedKey),
        (AUDITOR_2, Seed::Mixing, List, 3, Fault::OpenedKey),
        (SERVER_1, Seed::Mixing, List, 3, Fault::OpenedKey),
        (AUDITOR_2, Seed::Wires, Open, 4, Fault::Wires),
        (AUDITOR_2, Seed::Repetition, Release, 7, Fault::ReleasedKey),
    ] {
        let mut scene = Scene::with_false_deal(dealer, seed).until(kind, dealer);
        scene.share(dealer, Seed::behind(kind).len());
        assert_blames(scene.verdict(), dealer, rule, fault);
        scene.assert_stops_and_blames(dealer, rule, fault);
    }
}

#[test]
fn a_dealer_who_returns_with_the_true_seed_is_still_blamed_for_the_false_one() {
    let mut scene = Scene::with_false_deal(AUDITOR_2, Seed::Mixing).until(Open, AUDITOR_2);
    let open = scene.act(Open, AUDITOR_2, None).unwrap();
    scene.share(AUDITOR_2, 1);
    scene.post(&open).unwrap();
    assert_blames(scene.verdict(), AUDITOR_2, 3, Fault::OpenedKey);
}

#[test]
fn neither_a_recovered_auditors_cosignature_nor_any_on_the_result_is_awaited() {
    let mut scene = Scene::with_recovery().until(Close, AUDITOR_1);
    scene.all_vote();
    let close = scene.act(Close, AUDITOR_1, None).unwrap();
    scene.post(&close).unwrap();
    let line = scene.auditors[0].cosign(scene.board.store(), Milestone::Close, scene.now).unwrap();
    scene.board.add_cosignature(Milestone::Close, line).unwrap();
    let awaited = |scene: &Scene| match scene.verdict() {
        Verdict::Incomplete(waiting) => waiting.to_string(),
        other => panic!("{other:?}"),
    };
    assert!(awaited(&scene).contains("auditor 2 to cosign `close`"));

    while let Some(&(kind, party)) = scene.board.log.due().first() {
        if party == AUDITOR_2 {
            scene.share(party, scene.board.log.missing_seeds(kind, party).len());
            assert!(!awaited(&scene).contains("cosign"));
        }
        let bundle = match (kind, party) {
            (List, AUDITOR_2) => scene.proxy(AUDITOR_1, party),
            (_, AUDITOR_2) => continue,
            _ => scene.act(kind, party, None).unwrap(),
        };
        scene.post(&bundle).unwrap();
    }
    let Verdict::Qualified(report) = scene.verdict() else { panic!() };
    assert_eq!((report.valid, report.missing_cosigners), (5, vec![AUDITOR_1, AUDITOR_2]));
}
