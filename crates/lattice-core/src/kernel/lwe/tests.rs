use rand_core::Rng;

use super::{Matrix, Residues, multiply_rows_add, noise};
use crate::Backend;
use crate::sample::AesPrg;

fn random(rng: &mut AesPrg, len: usize) -> Vec<i16> {
    (0..len).map(|_| rng.next_u32() as i16).collect()
}

fn aligned(values: &[i16]) -> Residues {
    let mut residues = Residues::zeroed(values.len());
    residues.copy_from_slice(values);
    residues
}

fn check_product(columns: usize, entries: &[i16], vectors: &[i16], start: &[i16]) {
    let rows = entries.len() / columns;
    let products = vectors.chunks(columns).flat_map(|vector| {
        entries.chunks(columns).map(move |row| {
            row.iter().zip(vector).map(|(&a, &x)| i64::from(a) * i64::from(x)).sum::<i64>()
        })
    });
    let expected: Vec<i16> = products.zip(start).map(|(p, &s)| (p + i64::from(s)) as i16).collect();

    let vectors = aligned(vectors);
    for backend in Backend::available() {
        let matrix = Matrix::new(backend, rows, columns, aligned(entries));
        let mut sums = start.to_vec();
        matrix.multiply_add(vectors.len() / columns, &vectors, &mut sums);
        assert_eq!(sums, expected, "{backend}, {} vectors", vectors.len() / columns);
        // The back end picks one of these by the CPU's vendor.
        #[cfg(target_arch = "x86_64")]
        if let Some(simd) = crate::kernel::simd::Avx512::new(backend) {
            let (mut direct, mut winograd) = (start.to_vec(), start.to_vec());
            super::strips::Kernel::run_tiles(
                super::avx512::Direct(simd),
                &matrix,
                &vectors,
                &mut direct,
            );
            super::winograd::multiply_add(
                super::avx512::Winograd(simd),
                &matrix,
                &vectors,
                &mut winograd,
            );
            assert_eq!([&direct, &winograd], [&expected; 2]);
        }
    }
}

#[test]
fn every_tile_shape_matches_the_schoolbook_product() {
    let rng = &mut AesPrg::new(&[1; 32]);
    let (rows, columns) = (128, 192);
    let entries = random(rng, rows * columns);
    for count in (0..=7).chain([13]) {
        check_product(columns, &entries, &random(rng, count * columns), &random(rng, count * rows));
    }
}

#[test]
fn extreme_entries_wrap_and_never_saturate() {
    for a in [i16::MIN, -1, i16::MAX] {
        for x in [i16::MIN, -1, i16::MAX] {
            check_product(64, &[a; 64 * 64], &[x; 6 * 64], &[x; 6 * 64]);
        }
    }
}

#[test]
fn the_product_from_the_left_matches_the_schoolbook_product() {
    let rng = &mut AesPrg::new(&[3; 32]);
    let (left, right, start) = (random(rng, 3 * 64), random(rng, 64 * 64), random(rng, 3 * 64));
    let term = |at: usize, k: usize| left[at / 64 * 64 + k].wrapping_mul(right[k * 64 + at % 64]);
    let entry = |at| (0..64).map(|k| term(at, k)).fold(start[at], i16::wrapping_add);
    let expected: Vec<i16> = (0..start.len()).map(entry).collect();
    for backend in Backend::available() {
        let mut sums = start.clone();
        multiply_rows_add(backend, 64, &left, &right, &mut sums);
        assert_eq!(sums, expected, "{backend}");
    }
}

#[test]
fn noise_matches_a_count_bit_by_bit() {
    let mut bytes = [0; 8 * 150 + noise::SLACK];
    AesPrg::new(&[2; 32]).fill_bytes(&mut bytes);
    bytes[..8].fill(0xFF);
    for eta in 1..=32_usize {
        let ones = |field: &[u8]| (0..2 * eta).filter(|i| field[i / 8] >> (i % 8) & 1 == 1).count();
        let fields = bytes.chunks(eta.div_ceil(4)).take(150);
        let expected: Vec<i16> = fields.map(|field| ones(field) as i16 - eta as i16).collect();
        for backend in Backend::available() {
            let mut values = [0_i16; 150];
            noise::count_ones_centred(backend, &bytes, eta as u32, &mut values);
            assert_eq!(values[..], expected, "{backend}, eta {eta}");
        }
    }
}
