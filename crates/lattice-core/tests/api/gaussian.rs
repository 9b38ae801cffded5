//! The digests come from a Python model of the documented sampler, which takes its table and its
//! exponentials from 90-digit decimals.

use lattice_core::sample::{AesPrg, Gaussian};
use lattice_core::{Backend, ParameterError};
use proptest::prelude::*;

use crate::sampling::{digest, fits, seed};

fn draw(sigma: u128, count: usize) -> Vec<i128> {
    let mut values = vec![0; count];
    Gaussian::new(sigma).unwrap().fill(&mut AesPrg::new(&seed()), &mut values);
    values
}

#[test]
fn every_back_end_matches_the_model() {
    for backend in Backend::available() {
        let sampler = |sigma| Gaussian::new(sigma).unwrap().with_backend(backend);
        let narrow = [4, 13, 62, 7_555_337_660, 35_510_087_002, 1 << 59];
        let expected = "8234a7ccfa1ce246a11e358de6339e674ab4bddf2255bae4b5394feecb01ad7f";
        assert_eq!(digest(&narrow, |rng, sigma, out| sampler(sigma).fill(rng, out)), expected);
        assert_eq!(digest(&narrow, |rng, sigma, out| sampler(sigma).fill_i64(rng, out)), expected);
        let wide = [(1 << 66) - 1, 1 << 66, 1 << 76, 1 << 100, 1 << 120];
        assert_eq!(
            digest(&wide, |rng, sigma, out| sampler(sigma).fill(rng, out)),
            "b08bd01c8c1e631950c76903ea8356c81c3d7e26a2de11e27f721c77a4e73e74"
        );
    }
}

/// Whether the values fit a Gaussian of width `sigma`. Each cell expects at least 20 of them.
fn fits_gaussian(values: &[i128], sigma: f64) -> bool {
    // A narrow Gaussian is summed over the integers, and a wide one over the midpoints of a grid.
    let (step, per_cell, middle) =
        if sigma < 1e3 { (1.0, 1, 0.0) } else { (sigma / 1024.0, 64, 0.5) };
    let weight = |point: i64| (-0.5 * ((point as f64 + middle) * step / sigma).powi(2)).exp();
    let reach = (14.0 * sigma / step) as i64;
    let total: f64 = (-reach..=reach).map(weight).sum();
    let expected =
        |cell: i64| weight(cell * per_cell) * (per_cell as usize * values.len()) as f64 / total;
    let edge = (1..).find(|&cell| expected(cell + 1) < 20.0).unwrap();
    let cell = |point: i64| (point.div_euclid(per_cell).clamp(-edge, edge) + edge) as usize;
    let mut weights = vec![0.0; 2 * edge as usize + 1];
    (-reach..=reach).for_each(|point| weights[cell(point)] += weight(point));
    fits(values.iter().map(|&z| cell((z as f64 / step).floor() as i64)), &weights)
}

fn check_shape(draws: usize) {
    for sigma in [4, 13, 62, 598, 53_687_092, 7_555_337_660, 35_510_087_002, 1 << 76, 1 << 100] {
        let values = draw(sigma, draws);
        assert!(fits_gaussian(&values, sigma as f64), "width {sigma}");
        assert!(!fits_gaussian(&values, 1.04 * sigma as f64), "width {sigma}");
    }
}

#[test]
fn values_pass_chi_square() {
    check_shape(1 << 18);
}

#[test]
#[ignore = "slow: run by cargo xtask test-slow"]
fn many_values_pass_chi_square() {
    check_shape(1 << 24);
}

#[test]
fn all_bits_below_the_width_are_uniform() {
    for sigma in [7_555_337_660_u128, 1 << 76, 1 << 100] {
        let values = draw(sigma, 1 << 16);
        for shift in 0..=sigma.ilog2() - 6 {
            let cells = values.iter().map(|z| (z >> shift & 63) as usize);
            assert!(fits(cells, &[1.0; 64]), "width {sigma}, bit {shift}");
        }
    }
}

#[test]
fn neighbours_are_independent() {
    let sextile = |z: i128| [-967, -431, 0, 431, 967].iter().filter(|&&at| z >= at << 70).count();
    let values = draw(1000 << 70, 1 << 17);
    let cells = values.chunks(2).map(|pair| 6 * sextile(pair[0]) + sextile(pair[1]));
    assert!(fits(cells, &[1.0; 36]));
}

#[test]
fn widths_out_of_range_are_refused() {
    for sigma in [0, 3, (1 << 120) + 1, u128::MAX] {
        assert_eq!(Gaussian::new(sigma).unwrap_err(), ParameterError::GaussianWidth(sigma));
    }
}

#[test]
#[should_panic(expected = "needs 128 bits")]
fn values_that_would_not_fit_are_refused() {
    Gaussian::new((1 << 59) + 1).unwrap().fill_i64(&mut AesPrg::new(&seed()), &mut [0]);
}

proptest! {
    #![proptest_config(crate::seeded(64))]

    #[test]
    fn any_width_is_met_within_two_percent(word: u128, shift in 8..126_u32) {
        let sigma = (word >> shift).max(4);
        let values = draw(sigma, 1 << 15);
        let moment = |power| {
            let terms = values.iter().map(|&z| (z as f64 / sigma as f64).powi(power));
            terms.sum::<f64>() / values.len() as f64
        };
        prop_assert!(moment(1).abs() < 0.03);
        prop_assert!((moment(2).sqrt() - 1.0).abs() < 0.02);
    }

    #[test]
    fn a_short_call_gives_the_start_of_a_long_one(length in 0..400_usize) {
        prop_assert_eq!(&draw(62, length), &draw(62, 400)[..length]);
    }
}
