//! The served roots and proofs against a Merkle tree, which `lattice-wire` tests against RFC 9162.

use bulletin_board::merkle::{Tree, leaf_hash};
use bulletin_board::*;
use tempfile::TempDir;

use crate::notices::*;

#[test]
fn every_root_and_proof_is_that_of_the_standard() {
    let directory = TempDir::new().unwrap();
    let (server, client) = serve(open(&directory, 1), Limits::default());
    let mut tree = Tree::new();
    for at in 0..18 {
        let record = format!("notice {at}").into_bytes();
        let posted = client.append(&record).unwrap();
        tree.push(leaf_hash(&record));
        assert_eq!(posted.checkpoint.statement.root, tree.root());
        assert_eq!(Some(posted.proof), tree.inclusion_proof(at, at + 1));
    }
    // The tree that answers is rebuilt from the disk.
    drop(server);
    let (_server, client) = serve(open(&directory, 2), Limits::default());
    for n in 1..=tree.len() {
        for m in 0..n {
            assert_eq!(client.inclusion_proof(m, n).ok(), tree.inclusion_proof(m, n));
            let Consistency { old_root, path } = client.consistency_proof(m + 1, n).unwrap();
            assert_eq!(Some(old_root), tree.root_at(m + 1));
            assert_eq!(Some(path), tree.consistency_proof(m + 1, n));
        }
    }
    for (first, second) in [(3, 2), (0, 19), (u64::MAX, u64::MAX)] {
        assert_eq!(cause(client.inclusion_proof(first, second)), Cause::NotFound);
        assert_eq!(cause(client.consistency_proof(first, second)), Cause::NotFound);
    }
}
