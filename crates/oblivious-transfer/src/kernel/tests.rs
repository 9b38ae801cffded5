//! Every engine against published vectors, plain models and the portable twins.

use std::array;

use lattice_core::Backend;
use lattice_core::rand_core::Rng;
use lattice_core::sample::AesPrg;

use super::aes::Cipher;
use super::gather::{self, Positions, ROWS, WEIGHT, WORDS};
use super::{Engine, Quad, clmul, stretch, transpose, tree};
use crate::Block;

fn engines() -> impl Iterator<Item = Engine> {
    Engine::within(Backend::available().last().unwrap())
}

fn random<T: bytemuck::Pod>(seed: u8, len: usize) -> Vec<T> {
    let mut values = bytemuck::zeroed_vec(len);
    AesPrg::new(&[seed; 32]).fill_bytes(bytemuck::cast_slice_mut(&mut values));
    values
}

/// Runs `kernel` on every engine, and returns the result that all give.
#[track_caller]
fn agreed<T: PartialEq>(kernel: impl Fn(Engine) -> T) -> T {
    let expected = kernel(Engine::new(Backend::PORTABLE));
    for engine in engines().skip(1) {
        assert!(kernel(engine) == expected, "{engine:?} differs from its portable twin");
    }
    expected
}

fn product(mut a: Block, b: Block) -> Block {
    (0..128).fold(0, |sum, t| {
        let term = a * (b >> t & 1);
        a = a << 1 ^ (0x87 * (a >> 127));
        sum ^ term
    })
}

#[test]
fn a_back_end_caps_the_engine() {
    for backend in Backend::available() {
        let unit = format!("{:?}", Engine::new(backend).unit);
        assert!(backend != Backend::PORTABLE || unit == "Portable");
        assert!(backend.name() == "avx512" || !unit.contains("512"));
    }
}

/// FIPS 197, appendices B and C.1, and the first block of SP 800-38A, F.1.1.
#[test]
fn aes_gives_the_published_ciphertexts() {
    let vectors: [[Block; 3]; 3] = [
        [
            0x2b7e151628aed2a6abf7158809cf4f3c,
            0x3243f6a8885a308d313198a2e0370734,
            0x3925841d02dc09fbdc118597196a0b32,
        ],
        [
            0x000102030405060708090a0b0c0d0e0f,
            0x00112233445566778899aabbccddeeff,
            0x69c4e0d86a7b0430d8cdb78070b4c55a,
        ],
        [
            0x2b7e151628aed2a6abf7158809cf4f3c,
            0x6bc1bee22e409f96e93d7e117393172a,
            0x3ad77bb40d7a3660a89ecaf32466ef97,
        ],
    ];
    for [key, plain, encrypted] in vectors.map(|vector| vector.map(Block::swap_bytes)) {
        for engine in engines() {
            let mut out = [0; 39];
            Cipher::new(engine, key).encrypt(&[plain ^ 9; 39], 9, &mut out);
            assert_eq!(out, [encrypted; 39], "{engine:?}");
        }
    }
}

/// Test case 2 of McGrew and Viega's GCM specification. GHASH numbers its bits from the top.
#[test]
fn products_give_the_published_ghash() {
    let [key, ciphertext, lengths, hash] = [
        0x66e94bd4ef8a2c3b884cfa59ca342b2e,
        0x0388dace60b6a392f328c2b971b2fe78,
        0x80,
        0xf38cbb1ad69223dcc3457ae5b6b0f885,
    ]
    .map(Block::reverse_bits);
    for engine in engines() {
        let mut states = [0; 5];
        for block in [ciphertext, lengths] {
            states = states.map(|state| state ^ block);
            clmul::scale(engine, &mut states, key);
        }
        assert_eq!(states, [hash; 5], "{engine:?}");
    }
}

#[test]
fn a_stream_is_the_encryption_of_its_counters() {
    let first = 7 << 64 | 0xffff_fff0;
    let counters: Vec<Block> = (first..first + 70).collect();
    for len in 0..=70 {
        agreed(|engine| {
            let (mut stream, mut encrypted) = (vec![0; len], vec![1; len]);
            let cipher = Cipher::new(engine, len as Block);
            cipher.stream(first, &mut stream);
            cipher.encrypt(&counters[..len], 0, &mut encrypted);
            assert_eq!(stream, encrypted);
            stream
        });
    }
}

#[test]
fn stretched_messages_agree_with_and_without_room_to_spill() {
    let inner = random(1, 37);
    for width in [1, 2, 9, 15, 16, 17, 32, 33, 64, 65, 256] {
        for (count, room) in [(0, 0), (1, 0), (32, 0), (32, 64), (37, 3)] {
            agreed(|engine| {
                let mut out = vec![0; count * width + room];
                let cipher = Cipher::new(engine, 3);
                stretch::stretch(&cipher, &inner[..count], 0xffff_fffa, width, &mut out);
                out[..count * width].to_vec()
            });
        }
    }
}

#[test]
fn products_and_packing_match_the_schoolbook() {
    let mut values: Vec<Block> = random(1, 256);
    values[..4].copy_from_slice(&[0, 1, 1 << 127, Block::MAX]);
    for &factor in &values[..8] {
        let scaled = agreed(|engine| {
            let mut scaled = values[..11].to_vec();
            clmul::scale(engine, &mut scaled, factor);
            scaled
        });
        assert!(scaled.into_iter().eq(values[..11].iter().map(|&value| product(value, factor))));
    }
    for width in [4, 60, 64, 68, 72, 128] {
        let packed = agreed(|engine| {
            let mut packed = [0; 2];
            clmul::pack(engine, &values[..2 * width], width, &mut packed);
            packed
        });
        let sum = |row: &[Block]| (0..width).fold(0, |sum, t| sum ^ product(row[t], 1 << t));
        assert_eq!(packed, [sum(&values), sum(&values[width..])]);
    }
}

#[test]
fn transposition_moves_every_bit() {
    let rows: Vec<Quad> = random(1, 128);
    let columns = agreed(|engine| {
        let mut matrix = rows.clone();
        transpose::transpose(engine, matrix.first_chunk_mut().unwrap());
        matrix
    });
    for (i, j, lane) in (0..1 << 16).map(|n| (n >> 9, n >> 2 & 127, n & 3)) {
        assert_eq!(rows[i].0[lane] >> j & 1, columns[j].0[lane] >> i & 1);
    }
}

#[test]
fn a_punctured_tree_differs_by_delta_at_its_hole_alone() {
    let [keys, left] = random::<Quad>(1, 2).try_into().unwrap();
    let delta = random::<Block>(2, 1)[0];
    for depth in [1, 2, 3, 7] {
        let (sums, leaves) = agreed(|engine| {
            let (mut sums, mut leaves) = (random(3, depth), random(4, 1 << depth));
            tree::grow(engine, &keys, [left, left ^ Quad([delta; 4])], &mut sums, &mut leaves);
            (sums, leaves)
        });
        let holes = [0, 127, 0b1010110, 0b0101001].map(|hole| hole % (1 << depth));
        let side = |level: usize| Quad(holes.map(|hole| delta * Block::from(!hole >> level & 1)));
        let side_sums: Vec<_> = (0..depth).map(|level| sums[level] ^ side(level)).collect();
        let mut punctured = agreed(|engine| {
            let mut leaves = random(5, 1 << depth);
            tree::grow_punctured(engine, &keys, &side_sums, holes, &mut leaves);
            leaves
        });
        let repaired = agreed(|engine| {
            let mut leaves = punctured.clone();
            tree::add_at(engine, &mut leaves, holes, &Quad([delta; 4]));
            leaves
        });
        (0..4).for_each(|lane| punctured[holes[lane] as usize].0[lane] ^= delta);
        assert_eq!([&punctured, &repaired], [&leaves; 2]);
    }
}

#[test]
fn a_left_child_is_the_hash_of_its_parent() {
    let (engine, parent) = (Engine::new(Backend::PORTABLE), 0xaa << 64 | 0x0f);
    let (mut sums, mut leaves) = ([Quad::default(); 2], [Quad::default(); 4]);
    tree::grow(engine, &Quad([1, 2, 3, 4]), [Quad([parent; 4]); 2], &mut sums, &mut leaves);
    for lane in 0..4 {
        let (mixed, mut encrypted) = (0xa5 << 64 | 0xaa, [0]);
        Cipher::new(engine, lane as Block + 1).encrypt(&[mixed], 0, &mut encrypted);
        assert_eq!(leaves[0].0[lane], encrypted[0] ^ mixed);
        assert_eq!(leaves[2].0[lane], encrypted[0] ^ mixed ^ parent);
    }
}

#[test]
fn positions_use_each_random_bit_once_and_repeats_are_found() {
    let cut = |words: &[Block], dimension| {
        agreed(|engine| {
            let (mut positions, mut gaps) = (vec![0; WEIGHT * ROWS / 4], [0; ROWS / 4]);
            let (words, out) = (words.first_chunk().unwrap(), positions.first_chunk_mut().unwrap());
            gather::cut_positions(engine, words, dimension, out, &mut gaps);
            (bytemuck::cast_slice::<_, u32>(&positions).to_vec(), gaps)
        })
    };
    // Row r has only random bit r set, so 170 of the rows must each set a bit of their own.
    let mut words = vec![0; WORDS * ROWS / 4];
    for row in 0..32 * WORDS {
        bytemuck::cast_slice_mut::<_, u32>(&mut words)[row / 32 * ROWS + row] = 1 << (row % 32);
    }
    let (positions, _) = cut(&words, 1 << 17);
    assert_eq!(positions.iter().map(|position| position.count_ones()).sum::<u32>(), 170);
    assert!(positions.chunks(ROWS).all(|entry| entry.iter().sum::<u32>() == (1 << 17) - 1));

    for dimension in [64, 1 << 16, 1 << 17] {
        let (positions, gaps) = cut(&random(1, WORDS * ROWS / 4), dimension);
        for (row, &gap) in bytemuck::cast_slice::<_, u32>(&gaps).iter().enumerate() {
            let row: [u32; WEIGHT] = array::from_fn(|k| positions[k * ROWS + row]);
            assert_eq!(gap == 0, (1..WEIGHT).any(|k| row[..k].contains(&row[k])));
        }
    }
}

#[test]
fn sparse_sums_match_the_schoolbook() {
    let positions: Positions = random(1, WEIGHT).try_into().unwrap();
    let coefficients: Vec<[Block; ROWS]> = random(2, WEIGHT);
    let (quads, blocks): ([Quad; 64], [Block; 64]) =
        (random(3, 64).try_into().unwrap(), random(4, 64).try_into().unwrap());
    let sums = |engine| {
        let (mut wide, mut narrow, mut scaled) = (random(5, ROWS), [1; ROWS], [2; ROWS]);
        gather::add_quads(engine, &positions, &quads, wide.first_chunk_mut().unwrap());
        gather::add_blocks(engine, &positions, &blocks, &mut narrow);
        let coefficients = coefficients.first_chunk().unwrap();
        clmul::add_products(engine, &positions, coefficients, &blocks, &mut scaled);
        (wide, narrow, scaled)
    };
    let (wide, narrow, scaled) = agreed(sums);
    for (row, start) in random::<Quad>(5, ROWS).into_iter().enumerate().step_by(17) {
        let mut expected = (start, 1, 2);
        for k in 0..WEIGHT {
            let at = positions[k][row] as usize % 64;
            let term = product(blocks[at], coefficients[k][row]);
            expected = (expected.0 ^ quads[at], expected.1 ^ blocks[at], expected.2 ^ term);
        }
        assert_eq!((wide[row], narrow[row], scaled[row]), expected);
    }
}
