//! Residues and polynomials modulo `p`. Every point is a power of `θ`, and is named by its exponent.

use std::sync::LazyLock;

pub(crate) const P: u64 = (1 << 50) - 16383;
const ORDER: usize = 16384;

static POWERS: LazyLock<Vec<u64>> = LazyLock::new(|| {
    let theta = pow(11, (P - 1) / ORDER as u64);
    std::iter::successors(Some(1), |&power| Some(mul(power, theta))).take(ORDER).collect()
});

/// The cells lie at the odd powers of the least root of `X^512 + 1`, in bit-reversed order.
static CELLS: LazyLock<Vec<usize>> = LazyLock::new(|| {
    let least = (16..ORDER).step_by(32).min_by_key(|&exponent| POWERS[exponent]).unwrap();
    (0..512_u16).map(|t| least * (2 * usize::from(t.reverse_bits() >> 7) + 1) % ORDER).collect()
});

pub(crate) fn point(exponent: usize) -> u64 {
    POWERS[exponent % ORDER]
}

pub(crate) fn column_exponent(column: usize) -> usize {
    (2 * (column / 512) + 1 + CELLS[column % 512]) % ORDER
}

pub(crate) fn add(a: u64, b: u64) -> u64 {
    (a + b) % P
}

pub(crate) fn sub(a: u64, b: u64) -> u64 {
    (a + P - b) % P
}

pub(crate) fn mul(a: u64, b: u64) -> u64 {
    dot(&[a], [b])
}

pub(crate) fn div(a: u64, b: u64) -> u64 {
    mul(a, pow(b, P - 2))
}

fn pow(base: u64, exponent: u64) -> u64 {
    let step =
        |power, bit: u32| mul(mul(power, power), if exponent >> bit & 1 == 1 { base } else { 1 });
    (0..50).rev().fold(1, step)
}

pub(crate) fn dot(a: &[u64], b: impl IntoIterator<Item = u64>) -> u64 {
    (a.iter().zip(b).map(|(&a, b)| u128::from(a) * u128::from(b)).sum::<u128>() % P as u128) as u64
}

pub(crate) fn evaluate(poly: &[u64], exponent: usize) -> u64 {
    dot(poly, (0..).map(|k| point(k * exponent)))
}

pub(crate) fn sum_of_cells(poly: &[u64]) -> u64 {
    CELLS.iter().fold(0, |sum, &cell| add(sum, evaluate(poly, cell)))
}

/// The 512 coefficients with these cells.
pub(crate) fn interpolate(cells: &[u64]) -> Vec<u64> {
    let scale = div(1, 512);
    let coefficient = |k| dot(cells, CELLS.iter().map(|cell| point(k * (ORDER - cell))));
    (0..512).map(|k| mul(scale, coefficient(k))).collect()
}

pub(crate) fn product(a: &[u64], b: &[u64]) -> Vec<u64> {
    let coefficient = |k: usize| {
        let first = (k + 1).saturating_sub(b.len());
        dot(&a[first..], b[..=k - first].iter().rev().copied())
    };
    (0..a.len() + b.len() - 1).map(coefficient).collect()
}

/// `sum += factor · X^shift · poly`
pub(crate) fn accumulate(sum: &mut [u64], factor: u64, shift: usize, poly: &[u64]) {
    for (k, &coefficient) in poly.iter().enumerate() {
        sum[shift + k] = add(sum[shift + k], mul(factor, coefficient));
    }
}

pub(crate) fn code_word(poly: &[u64]) -> Vec<u64> {
    let values = at_all_powers(poly, 1);
    (0..8192).map(|column| values[column_exponent(column)]).collect()
}

/// The values at the powers of `θ^step`, by halving.
fn at_all_powers(poly: &[u64], step: usize) -> Vec<u64> {
    let len = ORDER / step;
    if let [constant] = poly {
        return vec![*constant; len];
    }
    let half = |first| Vec::from_iter(poly.iter().copied().skip(first).step_by(2));
    let [even, odd] = [0, 1].map(|first| at_all_powers(&half(first), 2 * step));
    (0..len).map(|i| add(even[i % (len / 2)], mul(point(i * step), odd[i % (len / 2)]))).collect()
}
