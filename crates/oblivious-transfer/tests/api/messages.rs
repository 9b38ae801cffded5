//! Messages that are cut short, foreign or damaged.

use std::collections::HashSet;

use lattice_core::rand_core::Rng;
use lattice_wire::DecodeError;
use oblivious_transfer::passive::{
    OFFER_LEN, REVERSAL_COTS, Receiver, Sender, answer_len, reversal_len,
};
use oblivious_transfer::{Error, Mode};

use crate::pair::*;

fn other(mode: Mode) -> Mode {
    if mode == Mode::Silent { Mode::SoftSpoken } else { Mode::Silent }
}

/// Checks that `accept` takes a setup message, and no copy that is cut, extended or misaddressed.
fn check_refusals(message: &[u8], kind: &str, mut accept: impl FnMut(&[u8]) -> Result<(), Error>) {
    let (expected, header_len) = (message.len(), 7 + kind.len());
    assert_eq!(accept(message), Ok(()));
    for found in [100, expected - 1, expected + 1] {
        let mut resized = message.to_vec();
        resized.resize(found, 0);
        assert_eq!(accept(&resized), Err(Error::Length { expected, found }));
    }
    for found in [0, 6, header_len + 31] {
        let result = accept(&message[..found]);
        assert!(matches!(result, Err(Error::Decode(DecodeError::Truncated { .. }))), "{result:?}");
    }
    for (place, complaint) in [
        (0, "header is missing"),
        (5, "wrong kind"),
        (header_len - 2, "format version 3"),
        (header_len - 1, "disagree"),
        (header_len + 31, "disagree"),
    ] {
        let mut damaged = message.to_vec();
        damaged[place] ^= 2;
        let error = accept(&damaged).unwrap_err().to_string();
        assert!(error.contains(complaint), "byte {place}: {error}");
    }
}

#[test]
fn bad_offers_and_answers_are_refused() {
    for mode in MODES {
        let offer = |seed| Sender::offer(config(mode), &mut rng(seed));
        let answer = |offer: &[u8]| Receiver::answer(config(mode), offer, &mut rng(9));
        let offered = offer(1).1;
        let answered = answer(&offered).unwrap().1;
        assert_eq!((offered.len(), answered.len()), (OFFER_LEN, answer_len(mode)));

        check_refusals(&offered, "ot offer", |message| answer(message).map(drop));
        check_refusals(&answered, "ot answer", |message| offer(1).0.finish(message).map(drop));
        assert_eq!(offer(2).0.finish(&answered).unwrap_err(), Error::Mismatch);
        for foreign in [
            config_of(1, [1, 2], mode),
            config_of(0, [2, 1], mode),
            config_of(0, [1, 3], mode),
            config_of(0, [3, 2], mode),
            config(other(mode)),
        ] {
            let error = Receiver::answer(foreign, &offered, &mut rng(9)).unwrap_err();
            assert_eq!(error, Error::Mismatch);
        }
    }
}

#[test]
fn an_unreduced_coefficient_is_refused() {
    let (_, offer) = Sender::offer(config(Mode::SoftSpoken), &mut rng(1));
    for vector in [1, 2] {
        let answer = |coefficient: u16| {
            let mut offer = offer.clone();
            offer[OFFER_LEN - 32 - 1152 * vector..][..2]
                .copy_from_slice(&coefficient.to_le_bytes());
            Receiver::answer(config(Mode::SoftSpoken), &offer, &mut rng(2)).map(drop)
        };
        assert_eq!(answer(3328), Ok(()));
        assert!(answer(3329).unwrap_err().to_string().contains("base OT 128 has a coefficient"));
    }
}

#[test]
fn bad_reversals_are_refused() {
    for mode in MODES {
        let batches = || Pair::new(Mode::SoftSpoken).cots(2 * REVERSAL_COTS);
        let (_, message) = Receiver::reversed(batches().0.take(REVERSAL_COTS), mode, &mut rng(1));
        assert_eq!(message.len(), reversal_len(mode));
        let accept =
            |cots, message: &[u8]| Sender::reversed(cots, mode, message, &mut rng(2)).map(drop);
        check_refusals(&message, "ot reversal", |bytes| {
            accept(batches().1.take(REVERSAL_COTS), bytes)
        });

        let mut later = batches().1;
        drop(later.take(REVERSAL_COTS));
        assert_eq!(accept(later, &message), Err(Error::Mismatch));
    }
}

#[test]
fn a_request_of_the_wrong_length_is_refused_and_changes_nothing() {
    for mode in MODES {
        let mut pair = Pair::new(mode);
        macro_rules! refuses {
            ($end:ident.$call:ident, $length:ident) => {
                let expected = pair.$end.$length(5000);
                for found in [0, 1, expected / 2, expected.saturating_sub(1), expected + 1] {
                    if found != expected {
                        let error = pair.$end.$call(5000, &vec![0; found]).unwrap_err();
                        assert_eq!(error, Error::Length { expected, found });
                    }
                }
            };
        }
        refuses!(sender.cots, cots_incoming_len);
        refuses!(receiver.cots, cots_incoming_len);
        refuses!(sender.voles, voles_incoming_len);
        refuses!(receiver.voles, voles_incoming_len);
        check_cots(pair.cots(5000));
        check_voles(&pair.voles(5000), 128);
    }
}

#[test]
fn noise_of_the_right_length_gives_wrong_correlations_but_no_panic() {
    let mut pair = Pair::new(Mode::Silent);
    let mut noise = vec![0; pair.receiver.voles_incoming_len(3000)];
    rng(5).fill_bytes(&mut noise);
    let (sent, _) = pair.sender.voles(3000, &[]).unwrap();
    let (received, _) = pair.receiver.voles(3000, &noise).unwrap();
    let expected = sent.keys()[0] ^ schoolbook(received.scalars()[0], sent.delta());
    assert_ne!(received.macs()[0], expected);
}

#[test]
fn no_block_on_the_wire_repeats_or_is_a_secret() {
    let mut pair = Pair::new(Mode::Silent);
    let (voles, first) = pair.sender.voles(10_000, &[]).unwrap();
    let (cots, second) = pair.sender.cots(3_000_000, &[]).unwrap();
    let mut seen: HashSet<_> = voles.keys().iter().copied().chain([0, voles.delta()]).collect();
    seen.extend({ cots }.take(10_000).into_keys().1.iter());
    for &block in [first, second].concat().as_chunks().0 {
        let block = u128::from_le_bytes(block);
        assert!(seen.insert(block) && !seen.contains(&(block ^ voles.delta())));
    }
}
