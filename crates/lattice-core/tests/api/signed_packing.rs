use std::fmt::Debug;

use lattice_core::arith::{Signed, SignedPacking};
use lattice_core::{DecodeError, Reader};
use rand_chacha::ChaCha8Rng;
use rand_core::{Rng, SeedableRng};

fn bit_by_bit(bits: u32, values: &[i128]) -> Vec<u8> {
    let stream: Vec<u8> = values
        .iter()
        .flat_map(|value| (0..bits).map(move |bit| (value >> bit & 1) as u8))
        .collect();
    stream.chunks(8).map(|byte| byte.iter().rev().fold(0, |sum, bit| 2 * sum + bit)).collect()
}

fn matches_the_model<T>(type_bits: u32)
where
    T: Signed + Default + PartialEq + Debug + TryFrom<i128, Error: Debug>,
{
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    for bits in 1..=127 {
        let (packing, spare) = (SignedPacking::of_width(bits), 128 - bits.min(type_bits));
        for count in [0, 1, 7, 64, 1031] {
            let draw = |_| match rng.next_u32() % 8 {
                choice @ 0..4 => [0, -1, i128::MIN, i128::MAX][choice as usize] >> spare,
                _ => (i128::from(rng.next_u64()) << 64 | i128::from(rng.next_u64())) >> spare,
            };
            let wide: Vec<i128> = (0..count).map(draw).collect();
            let values: Vec<T> = wide.iter().map(|&value| value.try_into().unwrap()).collect();
            let mut bytes = vec![0xFF; packing.len(count)];
            packing.pack(&values, &mut bytes).unwrap();
            assert!(bytes == bit_by_bit(bits, &wide), "{count} values of {bits} bits");
            if bits <= type_bits {
                let mut read = vec![T::default(); count];
                packing.unpack(&mut Reader::new(&bytes), &mut read).unwrap();
                assert!(read == values, "{count} values of {bits} bits");
            }
        }
        if bits < type_bits {
            let (half, top) = (1_i128 << (bits - 1), i128::MAX >> (128 - type_bits));
            for outside in [half, -half - 1, top, -top - 1] {
                let mut values = vec![T::default(); 70];
                values[37] = outside.try_into().unwrap();
                let error = packing.pack(&values, &mut vec![0; packing.len(70)]).unwrap_err();
                assert_eq!((error.index, error.bits), (37, bits));
            }
        }
    }
}

#[test]
fn every_width_and_type_matches_a_bit_by_bit_model() {
    matches_the_model::<i8>(8);
    matches_the_model::<i16>(16);
    matches_the_model::<i32>(32);
    matches_the_model::<i64>(64);
    matches_the_model::<i128>(128);
}

#[test]
fn stray_bits_and_short_input_are_refused() {
    for bits in [1, 21, 63, 65, 127] {
        let packing = SignedPacking::of_width(bits);
        let read = |bytes: &[u8]| packing.unpack(&mut Reader::new(bytes), &mut [0_i128; 3]);
        let len = packing.len(3);
        assert!(matches!(read(&vec![0; len - 1]), Err(DecodeError::Truncated { .. })));
        for bit in 0..8 * len {
            let mut bytes = vec![0; len];
            bytes[bit / 8] = 1 << (bit % 8);
            assert_eq!(read(&bytes).is_ok(), bit < 3 * bits as usize);
        }
    }
}

#[test]
#[should_panic(expected = "narrower than the packing")]
fn reading_into_too_narrow_a_type_panics() {
    let _ = SignedPacking::of_width(33).unpack(&mut Reader::new(&[0; 5]), &mut [0_i32]);
}
