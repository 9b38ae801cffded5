//! The one parameter set, which serves every committee.

mod steps;

use std::sync::LazyLock;

use lattice_core::arith::Modulus;
use lattice_core::ring::{Coeff, Poly, Ring, Window};
use lattice_core::threshold::{Decryption, Flooding};
use zeroize::Zeroizing;

pub(crate) use self::steps::DKG_STEPS;
pub use self::steps::{Phase, Step};

pub(crate) const MAX_PARTIES: u16 = 2048;

const fn prime(k: u64) -> u64 {
    (1 << 50) - (k << 14) + 1
}

/// The modulus of tickets and plaintexts.
pub(crate) const Q0: u64 = prime(67);
/// The factor that lifts a plaintext above the noise.
pub(crate) const Q1: u64 = prime(91);
/// The primes that an external product divides away.
const P: [u64; 2] = [prime(1), prime(13)];

pub(crate) const DEGREE: usize = 8192;
pub(crate) const TICKET_DEGREE: usize = 2048;
pub(crate) const CELL_WIDTH: usize = 4;
pub(crate) const CELLS: usize = DEGREE / CELL_WIDTH;
pub(crate) const ETA: u32 = 21;

pub(crate) const FLOOD_BITS: u32 = 72;
/// Flooding is uniform on `[-FLOOD, FLOOD)`.
pub(crate) const FLOOD: i128 = 1 << FLOOD_BITS;
/// Over ten deviations of the circuit's noise, for the largest committee.
pub(crate) const NOISE_BOUND: i128 = 1 << 28;

// The noise's variance is `7·N²·K·|D| / 3`, and one flood hides a cell's noise to within 2^-43.
const _: () = {
    let (n, most) = (DEGREE as i128, MAX_PARTIES as i128);
    assert!(100 * (7 * n * n * most * most / 3) < NOISE_BOUND * NOISE_BOUND);
    assert!((CELL_WIDTH as i128 * NOISE_BOUND) << 43 <= 2 * FLOOD);
};

/// The bytes of `count` residues, for a multiple of four.
pub(crate) const fn packed_len(count: usize) -> usize {
    count * 50 / 8
}

/// The rings, and what is fixed in them.
pub(crate) struct Rings {
    /// Modulo `QP`, for the joint key and the rotors.
    pub(crate) wide: Ring,
    /// Modulo `Q = q0·q1`, for tables, escrows and key shares.
    pub(crate) narrow: Ring,
    /// Modulo `q0`, for tickets.
    pub(crate) ticket: Ring,
    /// `Z_q0^8`, in which a dealer shares its coin.
    pub(crate) coin: Ring,
    /// Reveals the first cell of a table.
    pub(crate) token: Decryption,
    /// Reveals the 32 bytes of a coin.
    pub(crate) escrow: Decryption,
}

pub(crate) static RINGS: LazyLock<Rings> = LazyLock::new(|| {
    let ring = |degree, primes: &[u64]| {
        let moduli = primes.iter().map(|&q| Modulus::new(q).expect("a 50-bit prime"));
        Ring::new(degree, moduli).expect("each prime is 1 modulo 2^14")
    };
    let narrow = ring(DEGREE, &[Q0, Q1]);
    let head = |count| {
        let window = Window::head(&narrow, count).expect("a power of two");
        Decryption::new(window, 1, Flooding::Uniform { bits: FLOOD_BITS }).expect("in range")
    };
    Rings {
        wide: ring(DEGREE, &[Q0, Q1, P[0], P[1]]),
        ticket: ring(TICKET_DEGREE, &[Q0]),
        coin: ring(8, &[Q0]),
        token: head(CELL_WIDTH),
        escrow: head(32),
        narrow,
    }
});

/// The values that one cell holds, modulo `q0`.
pub(crate) type Cell = [u64; CELL_WIDTH];

pub(crate) fn q0() -> &'static Modulus {
    &RINGS.ticket.moduli()[0]
}

pub(crate) fn add_cells(a: Cell, b: Cell) -> Cell {
    let q = q0();
    std::array::from_fn(|k| q.add(a[k], b[k]))
}

/// `q1·v` in a ring modulo `Q`, for cells `v` from the first coefficient up.
pub(crate) fn encode(ring: &Ring, cells: impl IntoIterator<Item = Cell>) -> Poly<Coeff> {
    let mut residues = Zeroizing::new(vec![0; 2 * ring.degree()]);
    let (modulo_q0, _) = residues[..ring.degree()].as_chunks_mut();
    modulo_q0.iter_mut().zip(cells).for_each(|(target, cell)| *target = cell);
    let mut poly = Poly::from_residues(ring, &residues).expect("cells are reduced");
    poly.scale(Q1.into());
    poly
}

/// The coefficients of a polynomial modulo `Q`, in `(-Q/2, Q/2)`.
pub(crate) fn centred(poly: &Poly<Coeff>) -> Zeroizing<Vec<i128>> {
    poly.centred().expect("Q has 100 bits")
}

/// Whether no centred coefficient is above `bound` in size, in constant time.
pub(crate) fn is_within(poly: &Poly<Coeff>, bound: i128) -> subtle::Choice {
    let signs = centred(poly).iter().fold(0, |signs, c| signs | (bound - c) | (bound + c));
    !subtle::Choice::from((signs as u128 >> 127) as u8)
}
