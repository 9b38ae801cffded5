use lattice_wire::{DecodeError, Header, Kind, Message, PartyId, Reader, Writer};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

/// One field of each sort. Version 1 had only the text.
#[derive(Clone, Debug, Default, PartialEq)]
struct Sample {
    text: String,
    flag: bool,
    numbers: Vec<u64>,
}

impl Message for Sample {
    const KIND: Kind = Kind::new("sample");
    const VERSION: u8 = 2;

    fn body_len(&self) -> usize {
        9 + self.text.len() + 8 * self.numbers.len()
    }

    fn write_body(&self, writer: &mut Writer) {
        writer.prefixed(self.text.as_bytes()).bool(self.flag).count(self.numbers.len());
        for &number in &self.numbers {
            writer.u64(number);
        }
    }

    fn read_body(_: u8, reader: &mut Reader<'_>) -> Result<Self, DecodeError> {
        let (text, flag) = (reader.text(64)?.to_owned(), reader.bool()?);
        let mut numbers = vec![0; reader.count(1 << 24, 8)?];
        numbers.iter_mut().try_for_each(|number| reader.u64().map(|read| *number = read))?;
        Ok(Self { text, flag, numbers })
    }

    fn read_older_body(_: Header<'_>, reader: &mut Reader<'_>) -> Result<Self, DecodeError> {
        Ok(Self { text: reader.text(64)?.to_owned(), ..Self::default() })
    }
}

const GOLDEN: &[u8] = b"LTWK\x06sample\x02\x00\x02\0\0\0hi\x01\x01\0\0\0\x02\x01\0\0\0\0\0\0";

fn sample() -> Sample {
    Sample { text: "hi".into(), flag: true, numbers: vec![0x0102] }
}

#[test]
fn the_layout_is_pinned_and_old_versions_open() {
    assert_eq!(sample().to_bytes(), GOLDEN);
    assert_eq!(Sample::from_bytes(GOLDEN), Ok(sample()));
    assert_eq!(Sample::from_bytes(b"LTWK\x06sample\x01\x00\x02\0\0\0hi").unwrap().text, "hi");
}

#[test]
fn each_fault_is_named() {
    let changed = |at: usize, byte| {
        let mut bytes = GOLDEN.to_vec();
        bytes[at] = byte;
        Sample::from_bytes(&bytes).unwrap_err().to_string()
    };
    for (at, byte, message) in [
        (0, b'X', "not a Latticework key"),
        (5, 0x1B, "not a Latticework key"),
        (6, b'i', "expected sample, found simple"),
        (11, 0, "format version 0"),
        (11, 3, "format version 3"),
        (12, 1, "unknown parameter set 1"),
        (13, 65, "above its limit of 64"),
        (17, 0xFF, "not UTF-8"),
        (19, 2, "not 0 or 1"),
        (20, 0, "8 unexpected byte"),
        (20, 2, "ends after 32 bytes, but at least 40"),
    ] {
        assert!(changed(at, byte).contains(message), "{}", changed(at, byte));
    }
    for length in 0..GOLDEN.len() {
        assert!(matches!(
            Sample::from_bytes(&GOLDEN[..length]),
            Err(DecodeError::Truncated { .. })
        ));
    }
}

#[test]
fn a_kind_without_parameter_sets_refuses_one() {
    let version = |bytes| {
        Header::expect_plain(&mut Reader::new(bytes), Sample::KIND, 2).map(|header| header.version)
    };
    assert_eq!(version(b"LTWK\x06sample\x01\x00"), Ok(1));
    assert_eq!(version(b"LTWK\x06sample\x01\x07"), Err(DecodeError::UnknownParameterSet(7)));
}

#[test]
fn a_count_is_no_more_than_the_input_can_hold() {
    let count = |element_len| Reader::new(&[2, 0, 0, 0, 7, 7]).count(9, element_len);
    assert!(count(1) == Ok(2) && matches!(count(2), Err(DecodeError::Truncated { .. })));
}

#[test]
fn a_huge_count_reserves_nothing() {
    for count in [1 << 24, u32::MAX] {
        let bytes = [&GOLDEN[..20], &count.to_le_bytes()].concat();
        let usage = allocation_counter::measure(|| drop(Sample::from_bytes(&bytes).unwrap_err()));
        assert!(usage.bytes_total < 64);
    }
}

#[test]
fn a_party_outside_the_run_is_refused() {
    let read = |number: u16| PartyId::read(&mut Reader::new(&number.to_le_bytes()), 3).ok();
    assert_eq!(
        [0, 1, 3, 4].map(read),
        [None, PartyId::from_index(0), PartyId::from_index(2), None]
    );
}

#[cfg(feature = "serde")]
lattice_wire::impl_serde!(Sample);

#[cfg(feature = "serde")]
#[test]
fn serde_carries_the_encoding_and_its_checks() {
    let json = serde_json::to_string(&sample()).unwrap();
    assert_eq!(json, format!("\"{}\"", hex::encode(GOLDEN)));
    assert_eq!(serde_json::from_str::<Sample>(&json).unwrap(), sample());
    assert_eq!(postcard::from_bytes(&postcard::to_allocvec(&sample()).unwrap()), Ok(sample()));
    let error = serde_json::from_str::<Sample>("\"4c54\"").unwrap_err();
    assert!(error.to_string().contains("truncated"));
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn each_value_has_one_encoding(
        text in ".{0,12}", flag: bool, numbers: Vec<u64>, at: prop::sample::Index, flip in 1..=255_u8,
    ) {
        let value = Sample { text, flag, numbers };
        let mut bytes = value.to_bytes();
        prop_assert_eq!(Sample::from_bytes(&bytes), Ok(value.clone()));
        *at.get_mut(&mut bytes) ^= flip;
        prop_assert_ne!(Sample::from_bytes(&bytes), Ok(value));
    }
}
