use num_bigint::{BigInt, Sign};

use super::field::{self, P, accumulate, add, div, dot, product, sub};
use super::{Claim, Hash, Messages, Stream, column_leaf, leaf, modulo, weights};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Cheat {
    None,
    /// Changes the masked inner products so that they meet the targets.
    FitSums,
    /// The same, and then changes each `g` so that it has those sums.
    FitSumsAndLinearTest,
    /// Moves `2^b` from the first limb's value to the second's.
    Carry,
    /// Commits to the first value as the first mask, but counts it as the second, which is congruent.
    Wrap(u64, i64),
    /// Commits to other values in a quarter of this row's entries.
    Scramble(usize),
}

/// The top digit if the others cannot reach, and balanced ternary for the rest.
pub(crate) fn digits(claim: &Claim<'_>, witness: &[Vec<i128>]) -> Vec<i8> {
    let mut digits = Vec::new();
    for (block, &(_, bound)) in witness.iter().zip(&claim.blocks) {
        let weights = weights(bound);
        let last = *weights.last().unwrap() as i128;
        let top = |x: i128| if x.abs() > bound as i128 - last { x.signum() } else { 0 };
        let mut rest = Vec::from_iter(block.iter().map(|&x| x - top(x) * last));
        for _ in 1..weights.len() {
            for x in &mut rest {
                let digit = (*x + 1).rem_euclid(3) - 1;
                digits.push(digit as i8);
                *x = (*x - digit) / 3;
            }
        }
        digits.extend(block.iter().map(|&x| top(x) as i8));
    }
    digits
}

/// One pass through the prover's steps.
pub(crate) struct Attempt {
    pub(crate) messages: Messages,
    /// Whether an honest prover would go on with these masks.
    pub(crate) is_safe: bool,
    pub(crate) masks: Vec<u64>,
    pub(crate) salts: Vec<Hash>,
    pub(crate) code_words: Vec<Vec<u64>>,
}

pub(crate) fn attempt(
    claim: &Claim<'_>,
    digits: &[i8],
    cheat: Cheat,
    coins: &mut dyn FnMut(&mut [u8]),
) -> Attempt {
    let (m, residue) = (claim.digit_rows(), |x: i64| x.rem_euclid(P as i64) as u64);
    let mut masks = draw(coins, claim.limbs().len());
    let mut counted = Vec::from_iter(masks.iter().map(|&mask| mask as i64));
    if let Cheat::Wrap(committed, congruent) = cheat {
        (masks[0], counted[0]) = (committed, congruent);
    }
    let rows =
        draw_rows(m, Vec::from_iter(digits.iter().map(|&w| residue(w.into()))), &masks, coins);
    let mut code_words = Vec::from_iter(rows.iter().map(|row| field::code_word(row)));
    if let Cheat::Scramble(row) = cheat {
        code_words[row].iter_mut().step_by(4).for_each(|entry| *entry = add(*entry, 1));
    }
    let mut salts = vec![[0; 32]; 8192];
    coins(salts.as_flattened_mut());
    let column = |x: usize| Vec::from_iter(code_words.iter().map(|word| word[x]));
    let levels = tree((0..8192).map(|x| column_leaf(&salts[x], &column(x))).collect());
    let mut proof =
        Messages { cap: levels[7].clone(), masks: claim.join(&counted), ..<_>::default() };

    let (vectors, targets) = claim.limb_vectors(&proof.digests(claim)[0]);
    let inner = |c: &[u64]| c.iter().zip(digits).map(|(&c, &w)| c as i64 * w as i64).sum::<i64>();
    let z = Vec::from_iter(vectors.iter().zip(&counted).map(|(c, mask)| inner(c) + mask));
    let is_safe =
        z.iter().all(|z| (claim.margin() as i64..(P - claim.margin()) as i64).contains(z));
    proof.z = z.into_iter().map(residue).collect();
    match cheat {
        Cheat::Carry => {
            (proof.z[0], proof.z[1]) = (proof.z[0] - (1 << claim.limb_bits()), proof.z[1] + 1)
        }
        Cheat::FitSums | Cheat::FitSumsAndLinearTest => {
            let joined = claim.join(&proof.z);
            for (z, (e, place)) in proof.z.iter_mut().zip(claim.limbs()) {
                let short = modulo(&targets[e] + &proof.masks[e] - &joined[e], &claim.moduli[e]);
                *z += claim.limb(&short, place);
            }
        }
        _ => {}
    }

    let mut stream = Stream::new(&proof.digests(claim)[1]);
    let (lambda, beta) = (stream.residues(3, masks.len()), stream.residues(3, m));
    let quotients = Vec::from_iter(rows[..m].iter().map(|f| cubic_quotient(f)));
    for r in 0..3 {
        let (mut g, mut h) = (vec![0; 1092], vec![0; 1226]);
        for (cells, f) in claim.test_cells(&vectors, &lambda[r]).iter().zip(&rows) {
            accumulate(&mut g, 1, 0, &product(&field::interpolate(cells), f));
        }
        quotients.iter().zip(&beta[r]).for_each(|(q, &beta)| accumulate(&mut h, beta, 0, q));
        for (shift, first) in [(0, 10), (512, 1)] {
            accumulate(&mut g, 1, shift, &rows[m + first + r]);
        }
        for (shift, first) in [(0, 13), (512, 4), (646, 7)] {
            accumulate(&mut h, 1, shift, &rows[m + first + r]);
        }
        if cheat == Cheat::FitSumsAndLinearTest {
            fit_linear_test(&mut g, &lambda[r], &proof.z);
        }
        proof.g.push(g);
        proof.h.push(h);
    }

    let alpha = Stream::new(&proof.digests(claim)[2]).residues(4, m + 16);
    for (alpha, mask) in alpha.iter().zip(&rows[m + 16..]) {
        let coefficient = |k: usize| add(mask[k], dot(alpha, rows.iter().map(|row| row[k])));
        proof.v.push((0..580).map(coefficient).collect());
    }

    for x in Stream::new(&proof.digests(claim)[3]).columns() {
        proof.entries.push(column(x)[..m + 10].to_vec());
        proof.paths.push(path(&levels, x, salts[x]));
    }
    Attempt { messages: proof, is_safe, masks, salts, code_words }
}

pub(crate) fn fit_linear_test(g: &mut [u64], lambda: &[u64], z: &[u64]) {
    let short = sub(dot(lambda, z.iter().copied()), field::sum_of_cells(g));
    g[0] = add(g[0], div(short, 512));
}

pub(crate) fn tree(leaves: Vec<Hash>) -> Vec<Vec<Hash>> {
    let above =
        |nodes: &Vec<Hash>| Some(nodes.chunks(2).map(|pair| leaf(&pair.concat())).collect());
    std::iter::successors(Some(leaves), above).take(8).collect()
}

pub(crate) fn path(levels: &[Vec<Hash>], column: usize, salt: Hash) -> Vec<Hash> {
    [salt].into_iter().chain((0..7).map(|height| levels[height][(column >> height) ^ 1])).collect()
}

fn draw(coins: &mut dyn FnMut(&mut [u8]), count: usize) -> Vec<u64> {
    let mut bytes = vec![0; 24 * count];
    coins(&mut bytes);
    let scaled = |bytes| (BigInt::from_bytes_le(Sign::Plus, bytes) * P) >> 192_u8;
    bytes.chunks(24).map(|bytes| scaled(bytes).try_into().unwrap()).collect()
}

fn draw_rows(
    m: usize,
    mut cells: Vec<u64>,
    masks: &[u64],
    coins: &mut dyn FnMut(&mut [u8]),
) -> Vec<Vec<u64>> {
    cells.resize(512 * m, 0);
    cells.extend(masks);
    cells.resize(512 * (m + 1), 0);
    let mut rows = Vec::new();
    for cells in cells.chunks(512) {
        let random = draw(coins, 68);
        let mut row = [field::interpolate(cells), random.clone()].concat();
        accumulate(&mut row, 1, 0, &random);
        rows.push(row);
    }
    rows.extend((0..19).map(|_| draw(coins, 580)));
    for r in 0..3 {
        let (g1, g0) = (m + 1 + r, m + 10 + r);
        rows[g0][0] = sub(add(rows[g0][512], rows[g1][0]), rows[g1][512]);
    }
    rows
}

/// `(f³ - f) / Z` by long division. A remainder is dropped.
fn cubic_quotient(f: &[u64]) -> Vec<u64> {
    let mut rest = product(&product(f, f), f);
    accumulate(&mut rest, P - 1, 0, f);
    for k in (512..rest.len()).rev() {
        rest[k - 512] = sub(rest[k - 512], rest[k]);
    }
    rest.split_off(512)
}
