use lattice_wire::{DecodeError, Message};
use oblivious_transfer::{Mode, ReceiverVoles, SenderVoles};

use crate::pair::*;

pub(crate) fn packed(count: usize, bits: usize) -> (SenderVoles, ReceiverVoles) {
    let mut pair = Pair::new(Mode::SoftSpoken);
    drop(pair.cots(1000));
    let (sent, received) = pair.cots(count * bits);
    (sent.into_voles(bits), received.into_voles(bits))
}

#[test]
fn stored_voles_keep_their_correlation_and_their_hash() {
    for (count, bits) in [(0, 8), (300, 72), (5, 128)] {
        let (sent, received) = packed(count, bits);
        let restored = (
            SenderVoles::from_bytes(&sent.to_secret_bytes()).unwrap(),
            ReceiverVoles::from_bytes(&received.to_secret_bytes()).unwrap(),
        );
        check_voles(&restored, bits);
        let (positions, mut hashes): (Vec<_>, _) = ((0..count as u32).collect(), vec![0; count]);
        restored.0.hash_at(&positions, received.scalars(), &mut hashes);
        assert_eq!([&hashes, &*restored.1.hashes()], [&*received.hashes(); 2]);
    }
}

fn check_refusals<T: Message>(bytes: &[u8]) {
    let refusal = |bytes: &[u8]| T::from_bytes(bytes).map(drop).unwrap_err();
    (0..bytes.len()).for_each(|len| drop(refusal(&bytes[..len])));
    assert_eq!(refusal(&[bytes, &[0]].concat()), DecodeError::TrailingBytes(1));

    let body = 7 + T::KIND.name().len();
    let with =
        |place: usize, byte| refusal(&[&bytes[..place], &[byte], &bytes[place + 1..]].concat());
    for bits in [0, 7, 68, 136] {
        assert_eq!(with(body - 1, bits), DecodeError::UnknownParameterSet(bits));
    }
    assert!(with(body + 23, 0xff).to_string().contains("index of the first VOLE"));
    assert!(matches!(with(body + 27, 0xff), DecodeError::TooLong { .. }));
    assert!(matches!(with(body + 27, 0x3f), DecodeError::Truncated { .. }));
}

#[test]
fn damaged_voles_are_refused() {
    let (sent, received) = packed(3, 72);
    check_refusals::<SenderVoles>(&sent.to_bytes());
    check_refusals::<ReceiverVoles>(&received.to_bytes());
    let error = ReceiverVoles::from_bytes(&sent.to_bytes()).unwrap_err();
    assert!(matches!(error, DecodeError::WrongKind { .. }));
}

#[cfg(feature = "serde")]
#[test]
fn serde_round_trips() {
    let (sent, received) = packed(30, 72);
    let sent = serde_json::from_str(&serde_json::to_string(&sent).unwrap()).unwrap();
    let received = postcard::from_bytes(&postcard::to_allocvec(&received).unwrap()).unwrap();
    check_voles(&(sent, received), 72);
}
