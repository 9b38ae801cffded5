//! A verifier written from the manual: big integers, schoolbook products, one bit at a time, and
//! none of this workspace's code.

use num_bigint::BigInt;

fn hash(label: &str, fields: &[&[u8]]) -> [u8; 32] {
    let mut hasher = blake3::Hasher::new_derive_key(&format!("gks23 {label}"));
    for field in fields {
        hasher.update(&(field.len() as u64).to_le_bytes()).update(field);
    }
    hasher.finalize().into()
}

/// The stream of a digest, as little-endian integers of so many bytes.
fn expand(digest: [u8; 32], width: usize) -> impl Iterator<Item = u64> {
    let mut stream = blake3::Hasher::new_keyed(&digest).finalize_xof();
    std::iter::repeat_with(move || {
        let mut bytes = [0; 8];
        stream.fill(&mut bytes[..width]);
        u64::from_le_bytes(bytes)
    })
}

struct Bits<'a>(&'a [u8], usize);

impl Bits<'_> {
    fn take(&mut self, count: u32) -> u64 {
        let bit = |place| {
            self.1 += 1;
            u64::from(self.0[(self.1 - 1) / 8] >> ((self.1 - 1) % 8) & 1) << place
        };
        (0..count).map(bit).sum()
    }

    fn bytes(&mut self, count: usize) -> Vec<u8> {
        (0..count).map(|_| self.take(8) as u8).collect()
    }

    /// Checks the header, and gives its ring.
    fn header(&mut self, kind: &str) -> u8 {
        let expected = [b"LTWK", &[kind.len() as u8][..], kind.as_bytes(), &[1]].concat();
        assert_eq!(self.bytes(expected.len()), expected);
        self.take(8) as u8
    }

    fn rice(&mut self, degree: usize) -> Vec<BigInt> {
        let k = self.take(8) as u32;
        let mut values: Vec<u64> = (0..degree).map(|_| self.take(k)).collect();
        for value in &mut values {
            while self.take(1) == 0 {
                *value += 1 << k;
            }
        }
        self.1 = self.1.next_multiple_of(8);
        let signed =
            |x: u64| BigInt::from(x.div_ceil(2)) * if x.is_multiple_of(2) { 1 } else { -1 };
        values.into_iter().map(signed).collect()
    }
}

fn add_product(sum: &mut [BigInt], a: &[BigInt], b: &[BigInt]) {
    for (i, a) in a.iter().enumerate().filter(|(_, a)| **a != BigInt::ZERO) {
        for (j, b) in b.iter().enumerate() {
            match (i + j).checked_sub(sum.len()) {
                None => sum[i + j] += a * b,
                Some(wrapped) => sum[wrapped] -= a * b,
            }
        }
    }
}

fn ceil_root(square: BigInt, divisor: u32) -> BigInt {
    ((square - 1_u8).sqrt() + divisor) / divisor
}

/// Takes well-formed encodings of the same ring.
pub(crate) fn verifies(key: &[u8], message: &[u8], signature: &[u8]) -> bool {
    let (mut key, mut signature) = (Bits(key, 0), Bits(signature, 0));
    let ring = key.header("gks23 public key");
    assert_eq!(signature.header("gks23 signature"), ring);
    let (degree, bits, q, kappa, rho): (usize, u32, u64, usize, u64) = match ring {
        1 => (1024, 28, (1 << 28) - 65535, 23, 26_215),
        _ => (2048, 50, (1 << 50) - 99 * 16384 + 1, 20, 53_687_092),
    };
    let (terms, context) = (key.bytes(3), key.bytes(32));
    let y: Vec<BigInt> = (0..degree).map(|_| key.take(bits).into()).collect();
    let (challenge, e) = (signature.bytes(32), [(); 3].map(|()| signature.rice(degree)));

    let (budget, t, n) = ([1, 365, 1_u64 << 48][usize::from(terms[0]) - 1], terms[1], terms[2]);
    let nonce = 13 * kappa * ceil_root(BigInt::from(budget) * (n - t + 1), 1);
    let norm = |percent: u32, width: BigInt| ceil_root((width * percent).pow(2) * 2 * degree, 100);
    let bound = t * (2_u8 * norm(550, nonce) + norm(115, rho.into()))
        + 2 * usize::from(n) * kappa * norm(550, 13.into());
    if e.iter().flatten().map(|x| x * x).sum::<BigInt>() > bound.pow(2) {
        return false;
    }

    let words = |poly: &[BigInt]| -> Vec<u8> {
        poly.iter().flat_map(|x| u64::try_from((x % q + q) % q).unwrap().to_le_bytes()).collect()
    };
    let uniform = |digest| -> Vec<BigInt> {
        let candidates = expand(digest, bits.div_ceil(8) as usize).map(|x| x % (1 << bits));
        candidates.filter(|&x| x < q).take(degree).map(BigInt::from).collect()
    };
    let parameters = [b"LTWK\x10gks23 parameters\x01", &[ring][..], &terms].concat();
    let fingerprint = hash("public key", &[&parameters, &context, &words(&y)]);
    let mu = blake3::derive_key("gks23 message", message);

    let (mut minus_c, mut draws) =
        (vec![BigInt::ZERO; degree], expand(hash("sparse challenge", &[&challenge]), 4));
    while minus_c.iter().filter(|&x| *x != BigInt::ZERO).count() < kappa {
        let exponent = draws.next().unwrap() as usize % (2 * degree);
        if minus_c[exponent % degree] == BigInt::ZERO {
            minus_c[exponent % degree] = BigInt::from(if exponent < degree { -1 } else { 1 });
        }
    }
    let mut commitment = e[1].clone();
    add_product(&mut commitment, &uniform(hash("signature multiplier", &[&context])), &e[0]);
    add_product(&mut commitment, &uniform(hash("commitment key", &[&fingerprint, &mu])), &e[2]);
    add_product(&mut commitment, &minus_c, &y);
    challenge == hash("signature challenge", &[&fingerprint, &mu, &words(&commitment)])
}
