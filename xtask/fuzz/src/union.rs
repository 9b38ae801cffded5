//! A union trusts its parties for its result, but must not panic or hang on what they send.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use lattice_net::Network;
use mpsu::fuzzing::{Tamper, run_tampered};
use mpsu::{Bounds, Party, Recipients, Set, Settings, Variant};

use crate::damage::Damage;

const VARIANTS: [Variant; 3] = [Variant::Sk, Variant::SkPaper, Variant::Pk];
/// A run of two parties has fewer messages.
const MESSAGES: usize = 64;

pub(crate) fn run(damage: Damage<'_>) {
    let choice = damage.choice(VARIANTS.len() * MESSAGES);
    let (variant, chosen) = (VARIANTS[choice / MESSAGES], choice % MESSAGES);
    let (edits, count) = (damage.edits().to_vec(), Arc::new(AtomicUsize::new(0)));
    let counted = count.clone();
    let tamper: Tamper = Arc::new(move |message| match count.fetch_add(1, Relaxed) == chosen {
        true => Damage::of_edits(&edits).apply(&message).into(),
        false => message,
    });

    let settings = Settings::new("text", 8).variant(variant).recipients(Recipients::Everyone);
    let party = Party::new(settings.bounds(Bounds::Same(2)));
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build().unwrap();
    runtime.block_on(async {
        let networks = Network::in_memory(2, &mpsu::options()).unwrap();
        let start = |(network, items)| {
            let set = Set::new(items).unwrap();
            tokio::spawn(run_tampered(party.clone(), network, set, tamper.clone()))
        };
        for run in Vec::from_iter(networks.into_iter().zip([["a", "b"], ["b", "c"]]).map(start)) {
            run.await.unwrap();
        }
    });
    assert!(counted.load(Relaxed) <= MESSAGES, "some messages are never damaged");
}
