//! A union trusts its parties for its result, but must not panic or hang on what they send.

use std::sync::mpsc;

use mpsu::fuzzing::TAMPER;
use mpsu::{Local, Party, Recipients, Set, Settings, Variant};

use crate::damage::Damage;

const VARIANTS: [Variant; 3] = [Variant::Sk, Variant::SkPaper, Variant::Pk];
/// A run of two parties has fewer messages.
const MESSAGES: usize = 64;

pub(crate) fn run(damage: Damage<'_>) {
    let choice = damage.choice(VARIANTS.len() * MESSAGES);
    let (variant, mut ahead) = (VARIANTS[choice / MESSAGES], choice % MESSAGES);
    let (edits, (count, counted)) = (damage.edits().to_vec(), mpsc::channel());
    *TAMPER.lock().unwrap() = Some(Box::new(move |_, message| {
        _ = count.send(());
        let is_chosen = ahead == 0;
        ahead = ahead.wrapping_sub(1);
        is_chosen.then(|| Damage::of_edits(&edits).apply(message))
    }));

    let settings = Settings::new("text", 8).variant(variant).recipients(Recipients::Everyone);
    let sets = [["a", "b"], ["b", "c"]].map(|items| Set::new(items).unwrap());
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build().unwrap();
    drop(runtime.block_on(mpsu::local(&Party::new(settings), &sets, &Local::in_memory())));
    assert!(counted.try_iter().count() <= MESSAGES, "some messages are never damaged");
}
