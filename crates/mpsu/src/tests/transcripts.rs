//! What crosses the links shows nothing of the sets.

use std::collections::HashSet;

use super::*;

fn run(variant: Variant, sets: &[Set], tap: fn() -> Tap) -> Vec<View> {
    let settings = Settings::new("test", 16).variant(variant).bounds(Bounds::Same(40));
    views(&settings, sets, |_| tap()).1
}

/// All that a party received after the handshake, without the public headers of the OTs' setup.
fn payloads(view: &View) -> impl Iterator<Item = &[u8]> {
    let messages = view.received.iter().filter(|message| message.channel != "hello");
    messages.map(|message| match &message.bytes[..] {
        setup if message.channel == "supply" && setup.starts_with(b"LTWK") => &setup[96..],
        bytes => bytes,
    })
}

#[test]
fn equal_bounds_give_equal_lengths_on_every_link() {
    let lengths = |view: &View| {
        let lengths = view.received.iter().map(|at| (at.peer, at.channel.clone(), at.bytes.len()));
        let mut lengths: Vec<_> = lengths.collect();
        lengths.sort_by(|left, right| (left.0, &left.1).cmp(&(right.0, &right.1)));
        lengths
    };
    for variant in variants() {
        let short = Set::new([[0], [1]]).unwrap();
        let inputs = [[0..0, 0..0, 0..0].map(items), [items(0..40), short, items(20..60)]];
        let [empty, full] = inputs
            .map(|sets| Vec::from_iter(run(variant, &sets, Tap::default).iter().map(lengths)));
        assert!(empty.iter().all(|messages| messages.len() > 10));
        assert_eq!(empty, full);
    }
}

#[test]
fn no_block_comes_twice_in_a_run_or_in_two_runs_on_the_same_sets() {
    for variant in variants() {
        let mut seen = HashSet::new();
        for sets in [[0..30, 0..30, 20..21], [0..30, 0..30, 20..21], [0..0, 0..0, 0..0]] {
            let views = run(variant, &sets.map(items), Tap::default);
            for block in views.iter().flat_map(payloads).flat_map(|bytes| bytes.as_chunks::<16>().0)
            {
                assert!(seen.insert(*block), "{variant}");
            }
        }
        assert!(seen.len() > 100_000);
    }
}

#[test]
fn no_item_or_digest_crosses_a_link() {
    for variant in variants() {
        let views = run(variant, &[0..30, 10..40, 20..60].map(items), Tap::stepped);
        let secrets =
            (0..60).map(item).flat_map(|item| [item, digest(&views[0].hash(&item)).to_le_bytes()]);
        let starts: HashSet<[u8; 8]> = secrets.map(|secret| padded(&secret)).collect();
        let shows = |bytes: &[u8]| bytes.windows(8).any(|window| starts.contains(window));
        let received = views.iter().flat_map(|view| &view.received);
        let mut online = received.filter(|message| message.is_online || message.channel == "hello");
        assert!(!online.any(|message| shows(&message.bytes)), "{variant}");
        assert!(shows(&views[0].opened));
    }
}

#[test]
#[cfg(feature = "pk")]
fn a_mixer_that_did_not_rerandomise_would_repeat_ciphertexts() {
    let settings = announced().variant(Variant::Pk);
    let weakness = |party| (party == 1).then_some(NO_RERANDOMISATION);
    let tap = |party| Tap { weakness: weakness(party), ..Tap::default() };
    let (_, views) = views(&settings, &[0..1, 1..2, 2..3].map(items), tap);
    let blocks: Vec<_> =
        views.iter().flat_map(payloads).flat_map(|bytes| bytes.chunks_exact(16)).collect();
    assert!(HashSet::<_>::from_iter(&blocks).len() < blocks.len());
}

/// The OT hides the offers on the link, but a party that picked one twice would see its matches.
#[test]
#[cfg(feature = "pk")]
fn each_offer_has_an_encryption_of_nothing_of_its_own() {
    let views = run(Variant::Pk, &[0..30, 10..40, 20..60].map(items), Tap::stepped);
    let plan = views[0].shard().plan();
    let offers = [(1, 0), (2, 0), (2, 1)].map(|(party, peer)| views[party].offered(peer));
    let erased = offers.iter().flat_map(|[_, erased]| erased.chunks(plan.row_ot_len()));
    assert_eq!(HashSet::<_>::from_iter(erased).len(), plan.bins(1) + 2 * plan.bins(2));
}
