//! Equations over rings, with all that a threshold signer proves: several moduli and degrees, wide
//! bounds, nested products, and windows.

use lattice_core::arith::{Modulus, ntt_primes};
use lattice_core::ring::{Coeff, Ntt, Poly, Ring, Window};
use lattice_core::sample::{self, Blake3Prg};
use lattice_proof::{Error, Form, Relation, Statement, StatementError, Sum, prove, verify};

use crate::bridge::verdict;
use crate::rng;

const UNKNOWNS: [(usize, u32); 5] = [(64, 0), (64, 2), (16, 100), (16, 100), (16, 7)];

#[derive(Clone)]
struct Instance {
    name: &'static str,
    context: &'static str,
    window: Window,
    factor: i128,
    /// `a`, `b` and `u` in the large ring, and `f` modulo another prime.
    public: Vec<Poly<Ntt>>,
    targets: Vec<Poly<Ntt>>,
}

fn witness() -> Vec<Vec<i128>> {
    let mut rng = rng(1);
    Vec::from_iter(UNKNOWNS.map(|(degree, bits)| {
        let mut block = vec![0; degree];
        sample::boxed(&mut rng, bits, &mut block);
        block
    }))
}

impl Instance {
    /// The targets come from the rings' own products and cuts, in the forward direction.
    fn new() -> Self {
        let large = Ring::new(64, ntt_primes(50, 64).take(3)).unwrap();
        let other = Ring::new(16, ntt_primes(28, 16).take(1)).unwrap();
        let (window, mut rng) = (Window::interleaved(&large, 16, 2).unwrap(), rng(2));
        let public = [&large, &large, &large, &other].map(|ring| Poly::uniform(ring, &mut rng));
        let ([a, b, u, f], witness, factor) = (&public, witness(), 257);
        let lift =
            |ring, index: usize| Poly::<Coeff>::from_signed(ring, &witness[index]).into_ntt();

        let (x, y) = (lift(&large, 0), lift(&large, 1));
        let mut targets = vec![a * &x + &y];
        let parts = window.cut(&(u * &(b * &x - &y)).into_coeff()).into_ntt();
        for (part, cut) in parts.iter().enumerate() {
            let mut flood = lift(window.ring(), 2 + part);
            flood.scale(factor);
            targets.push(cut - &flood + &lift(window.ring(), 4));
        }
        targets.push(f * &lift(&other, 4));
        Self { name: "test", context: "alice", window, factor, public: public.into(), targets }
    }

    fn relation(&self) -> Relation<'_> {
        let mut relation = Relation::new(self.name, self.context.as_bytes());
        let [x, y, e0, e1, r] = UNKNOWNS.map(|(degree, bits)| relation.unknown(degree, 1 << bits));
        let [a, b, u, f] = &self.public[..] else { unreachable!() };
        let cut = |part, e| (u * (b * x - y)).cut(&self.window, part) - e * self.factor + r;
        let forms = [a * x + y, cut(0, e0), cut(1, e1), f.clone() * r];
        for (form, target) in forms.into_iter().zip(&self.targets) {
            relation = relation.require(target.ring(), form, target).unwrap();
        }
        relation
    }

    /// Each instance that differs from this one in one public value.
    fn neighbours(&self) -> Vec<Self> {
        let bump =
            |poly: &mut Poly<Ntt>| *poly += &Poly::from_signed(poly.ring(), &[0, 1]).into_ntt();
        let mut neighbours = vec![self.clone(); 9];
        for index in 0..4 {
            bump(&mut neighbours[index].public[index]);
            bump(&mut neighbours[4 + index].targets[index]);
        }
        neighbours[8].factor += 1;
        neighbours
    }
}

/// How many sums the witness misses.
fn misses(relation: &Relation<'_>, witness: &[Vec<i128>]) -> usize {
    let sums = relation.fold(&mut Blake3Prg::new(&[3; 32])).into_iter().zip(relation.moduli());
    let is_missed = |(sum, q): &(Sum, _)| {
        let Sum::Narrow { coefficients, target } = sum else { unreachable!() };
        let q = i128::try_from(crate::bridge::big(q)).unwrap();
        let terms = coefficients.iter().zip(witness.concat()).map(|(&c, x)| c as i128 * (x % q));
        terms.sum::<i128>().rem_euclid(q) != *target as i128
    };
    sums.filter(is_missed).count()
}

#[test]
fn a_true_witness_is_proved_for_its_name_and_context_alone_with_the_bytes_of_version_1() {
    let (instance, witness) = (Instance::new(), witness());
    let blocks = Vec::from_iter(witness.iter().map(Vec::as_slice));
    let proof = prove(&instance.relation(), &blocks, &mut rng(1)).unwrap();
    assert_eq!(verdict(&instance.relation(), proof.as_raw()), Ok(()));
    assert_eq!(
        blake3::hash(proof.as_raw()).to_string(),
        "f1b8dba3b8b8a41441c400aac6c0b2e9561bd28cb03a80b32a8e6edb0a0b5653"
    );
    for other in
        [Instance { context: "bob", ..instance.clone() }, Instance { name: "b", ..instance }]
    {
        assert!(matches!(verify(&other.relation(), &proof), Err(Error::Rejected(_))));
    }
}

#[test]
fn each_sum_and_each_equation_has_its_own_randomness() {
    let instance = Instance::new();
    let sums =
        [1, 2].map(|seed| instance.relation().fold(&mut Blake3Prg::new(&[seed; 32]))).concat();
    assert!((1..sums.len()).all(|index| !sums[..index].contains(&sums[index])));

    // Under one multiplier, these errors in two equations would cancel.
    let mut opposite = witness();
    opposite[2][0] += 1;
    opposite[3][0] -= 1;
    assert_eq!(misses(&instance.relation(), &opposite), 9);
}

#[test]
fn the_fold_misses_after_a_change_to_any_unknown_or_public_value() {
    let instance = Instance::new();
    assert_eq!(misses(&instance.relation(), &witness()), 0);
    for (block, (degree, _)) in UNKNOWNS.into_iter().enumerate() {
        for index in [0, 1, degree - 1] {
            let mut changed = witness();
            changed[block][index] += 1;
            assert_eq!(misses(&instance.relation(), &changed), if block < 4 { 9 } else { 14 });
        }
    }
    for neighbour in instance.neighbours() {
        assert!([5, 9].contains(&misses(&neighbour.relation(), &witness())));
        assert_ne!(neighbour.relation().digest(), instance.relation().digest());
    }
}

#[test]
fn the_digest_tells_all_forms_apart() {
    let ring = Ring::new(8, ntt_primes(20, 16).take(1)).unwrap();
    let (whole, a) = (ring.with_degree(16).unwrap(), Poly::uniform(&ring, &mut rng(1)));
    let windows = [Window::head(&whole, 8), Window::interleaved(&whole, 8, 2)].map(Result::unwrap);
    let mut empty = Relation::new("test", b"");
    let [x, y, long] = [8, 8, 16].map(|degree| empty.unknown(degree, 1));
    let cut = |window, part| Form::from(long).cut(&windows[window as usize], part);
    let forms = [
        x.into(),
        y.into(),
        x + y,
        x - y,
        &a * x + y,
        &a * (x + y),
        cut(0, 0),
        cut(1, 0),
        cut(1, 1),
    ];
    let digests = forms.map(|form| empty.clone().require(&ring, form, &a).unwrap().digest());
    assert_eq!(std::collections::HashSet::from(digests).len(), digests.len());
}

#[test]
fn the_least_prime_sets_the_number_of_sums() {
    let large = (1 << 50) - 16383;
    for (primes, sums) in
        [(&[large][..], 3), (&[268_369_921], 5), (&[12289], 11), (&[large, 17], 70)]
    {
        let ring = Ring::new(8, primes.iter().map(|&q| Modulus::new(q).unwrap())).unwrap();
        let mut relation = Relation::new("test", b"");
        let x = relation.unknown(8, 1);
        assert_eq!(relation.require(&ring, x, &Poly::zero(&ring)).unwrap().moduli().len(), sums);
    }
}

#[test]
fn an_equation_that_does_not_fit_its_ring_is_refused() {
    let Instance { window, public, targets, .. } = &Instance::new();
    let mut relation = Relation::new("test", b"");
    let [x, short] = [64, 16].map(|degree| relation.unknown(degree, 1));
    let stranger = Relation::new("test", b"").unknown(64, 1);
    let later = relation.clone().unknown(64, 1);
    for (form, target, error) in [
        (x + short, 0, StatementError::Unknown),
        (x + stranger, 0, StatementError::Unknown),
        (x + later, 0, StatementError::Unknown),
        (Form::from(short).cut(window, 0), 1, StatementError::Unknown),
        (&public[3] * short, 1, StatementError::Ring),
        (Form::from(x).cut(window, 0), 0, StatementError::Ring),
        (Form::from(x).cut(window, 2), 1, StatementError::Ring),
    ] {
        let target = &targets[target];
        assert_eq!(relation.clone().require(target.ring(), form, target).unwrap_err(), error);
    }
    let of_another_modulus = relation.clone().require(window.ring(), short, &targets[3]);
    assert_eq!(of_another_modulus.unwrap_err(), StatementError::Ring);
    let nothing = prove(&relation, &[&[0; 64], &[0; 16]], &mut rng(1));
    assert_eq!(nothing, Err(StatementError::Empty.into()));
}
