use super::field::{self, P, add, div, dot, evaluate, mul, point, sub};
use super::{Claim, Hash, Messages, Stream, column_leaf, leaf};

/// Gives the number of the first check that fails.
pub(crate) fn verify(claim: &Claim<'_>, proof: &[u8]) -> Result<(), u8> {
    let messages = Messages::decode(claim, proof).ok_or(1)?;
    verify_with(claim, &messages, &messages.digests(claim))
}

/// The same with digests that a simulator may have programmed.
pub(crate) fn verify_with(claim: &Claim<'_>, proof: &Messages, d: &[Hash; 4]) -> Result<(), u8> {
    let (vectors, targets) = claim.limb_vectors(&d[0]);
    let sums = targets.iter().zip(&proof.masks).zip(&claim.moduli).map(|((t, m), q)| (t + m) % q);
    let safe = claim.margin()..P - claim.margin();
    if !proof.z.iter().all(|z| safe.contains(z)) || !sums.eq(claim.join(&proof.z)) {
        return Err(2);
    }

    for (g, lambda) in proof.g.iter().zip(Stream::new(&d[1]).residues(3, vectors.len())) {
        if field::sum_of_cells(g) != dot(&lambda, proof.z.iter().copied()) {
            return Err(3);
        }
    }

    let opened = whole_columns(claim, proof, &vectors, d).into_iter().zip(&proof.paths);
    for ((entries, path), mut index) in opened.zip(Stream::new(&d[3]).columns()) {
        let mut node = column_leaf(&path[0], &entries);
        for &sibling in &path[1..] {
            node = leaf(&if index % 2 == 0 { [node, sibling] } else { [sibling, node] }.concat());
            index /= 2;
        }
        if node != proof.cap[index] {
            return Err(4);
        }
    }
    Ok(())
}

/// Each opened column, with the ten entries that the tests leave no choice for.
pub(crate) fn whole_columns(
    claim: &Claim<'_>,
    proof: &Messages,
    vectors: &[Vec<u64>],
    d: &[Hash; 4],
) -> Vec<Vec<u64>> {
    let (m, mut stream) = (claim.digit_rows(), Stream::new(&d[1]));
    let (lambda, beta) = (stream.residues(3, vectors.len()), stream.residues(3, m));
    let alpha = Stream::new(&d[2]).residues(4, m + 16);
    let factors = Vec::from_iter(lambda.iter().map(|lambda| {
        Vec::from_iter(claim.test_cells(vectors, lambda).iter().map(|c| field::interpolate(c)))
    }));

    let complete = |(sent, column): (&Vec<u64>, usize)| {
        let (x, mut entries) = (field::column_exponent(column), sent.clone());
        let (g1, h1, h2) = (&sent[m + 1..], &sent[m + 4..], &sent[m + 7..]);
        for r in 0..3 {
            let products = dot(&sent[..=m], factors[r].iter().map(|c| evaluate(c, x)));
            entries.push(sub(evaluate(&proof.g[r], x), add(products, mul(point(512 * x), g1[r]))));
        }
        for r in 0..3 {
            let cubes = dot(&beta[r], sent.iter().map(|&f| sub(mul(f, mul(f, f)), f)));
            let masks = add(mul(point(512 * x), h1[r]), mul(point(646 * x), h2[r]));
            let known = add(div(cubes, add(point(512 * x), 1)), masks);
            entries.push(sub(evaluate(&proof.h[r], x), known));
        }
        for (v, alpha) in proof.v.iter().zip(&alpha) {
            entries.push(sub(evaluate(v, x), dot(alpha, entries.clone())));
        }
        entries
    };
    proof.entries.iter().zip(Stream::new(&d[3]).columns()).map(complete).collect()
}
