//! Against the recursive definitions of RFC 9162, section 2.1.

use lattice_wire::merkle::{self, Hash, Tree, leaf_hash, verify_consistency, verify_inclusion};
use sha2::{Digest, Sha256};

fn split(leaves: &[Hash]) -> (&[Hash], &[Hash]) {
    leaves.split_at(leaves.len().next_power_of_two() / 2)
}

fn mth(leaves: &[Hash]) -> Hash {
    match leaves {
        [] => Sha256::digest([]).into(),
        [leaf] => *leaf,
        _ => {
            Sha256::digest([&[1][..], &mth(split(leaves).0), &mth(split(leaves).1)].concat()).into()
        }
    }
}

fn path(m: usize, leaves: &[Hash]) -> Vec<Hash> {
    match split(leaves) {
        ([], _) => Vec::new(),
        (left, right) if m < left.len() => [path(m, left), vec![mth(right)]].concat(),
        (left, right) => [path(m - left.len(), right), vec![mth(left)]].concat(),
    }
}

fn subproof(m: usize, leaves: &[Hash], whole: bool) -> Vec<Hash> {
    match split(leaves) {
        _ if m == leaves.len() => Vec::from_iter((!whole).then(|| mth(leaves))),
        (left, right) if m <= left.len() => [subproof(m, left, whole), vec![mth(right)]].concat(),
        (left, right) => [subproof(m - left.len(), right, false), vec![mth(left)]].concat(),
    }
}

fn leaves() -> Vec<Hash> {
    (0..35).map(|item| leaf_hash(&[item])).collect()
}

/// The proof with one hash changed, one too many, or one too few.
fn spoilt(proof: &[Hash]) -> Vec<Vec<Hash>> {
    let changed = (0..proof.len()).map(|i| [&proof[..i], &[[0; 32]], &proof[i + 1..]].concat());
    let shorter = proof.split_last().map(|(_, rest)| rest.to_vec());
    changed.chain(shorter).chain([[proof, &[[0; 32]]].concat()]).collect()
}

#[test]
fn the_root_matches_certificate_transparencys_test_tree() {
    let items = [
        "",
        "00",
        "10",
        "2021",
        "3031",
        "40414243",
        "5051525354555657",
        "606162636465666768696a6b6c6d6e6f",
    ];
    let root = merkle::root(&items.map(|item| leaf_hash(&hex::decode(item).unwrap())));
    assert_eq!(
        hex::encode(root),
        "5dc9da79a70659a9ad559cb701ded9a2ab9d823aad2f4960cfe370eff4604328"
    );
}

#[test]
fn inclusion_proofs_match_and_only_they_verify() {
    let (leaves, tree) = (leaves(), Tree::from_iter(leaves()));
    for size in 0..=leaves.len() {
        let (root, n) = (mth(&leaves[..size]), size as u64);
        assert_eq!((tree.root_at(n), merkle::root(&leaves[..size])), (Some(root), root));
        assert_eq!(tree.inclusion_proof(n, n), None);
        for (index, leaf) in leaves[..size].iter().enumerate() {
            let (proof, i) = (path(index, &leaves[..size]), index as u64);
            assert_eq!(tree.inclusion_proof(i, n).as_ref(), Some(&proof));
            assert!(verify_inclusion(leaf, i, n, &proof, &root));
            assert!(!verify_inclusion(&[0; 32], i, n, &proof, &root));
            assert!(!verify_inclusion(leaf, i ^ 1, n, &proof, &root));
            assert!(!verify_inclusion(leaf, u64::MAX - 1, u64::MAX, &proof, &root));
            assert!(spoilt(&proof).iter().all(|bad| !verify_inclusion(leaf, i, n, bad, &root)));
        }
    }
    assert_eq!((tree.root_at(36), tree.consistency_proof(0, 36)), (None, None));
}

#[test]
fn consistency_proofs_match_and_only_they_verify() {
    let (leaves, tree) = (leaves(), Tree::from_iter(leaves()));
    for new in 1..=leaves.len() {
        for old in 0..=new {
            let proof = if old == 0 { Vec::new() } else { subproof(old, &leaves[..new], true) };
            let (m, n, before, after) =
                (old as u64, new as u64, mth(&leaves[..old]), mth(&leaves[..new]));
            assert_eq!(tree.consistency_proof(m, n).as_ref(), Some(&proof));
            assert!(verify_consistency(m, &before, n, &after, &proof));
            assert!(!verify_consistency(m, &[0; 32], n, &after, &proof));
            assert!(old == 0 || !verify_consistency(m, &before, n, &[0; 32], &proof));
            assert!(old == new || !verify_consistency(n, &after, m, &before, &proof));
            assert!(
                spoilt(&proof).iter().all(|bad| !verify_consistency(m, &before, n, &after, bad))
            );
        }
    }
}

#[test]
fn an_inclusion_proof_gives_the_tree_before_its_leaf() {
    let leaves = leaves();
    for size in 1..=leaves.len() {
        for index in 0..size {
            let proof = path(index, &leaves[..size]);
            let before = merkle::Frontier::before(index as u64, size as u64, &proof);
            assert_eq!(before, Some(leaves[..index].iter().copied().collect()));
        }
    }
    assert_eq!(merkle::Frontier::before(1, 1, &[]), None);
    assert_eq!(merkle::Frontier::before(1, 2, &[]), None);
}
