//! The served roots and proofs against the recursive definitions in section 2.1 of RFC 9162.

use aws_lc_rs::digest::{SHA256, digest};
use bulletin_board::*;
use tempfile::TempDir;

use crate::notices::*;

fn hash(parts: &[&[u8]]) -> Hash {
    digest(&SHA256, &parts.concat()).as_ref().try_into().unwrap()
}

fn split(records: &[Vec<u8>]) -> (&[Vec<u8>], &[Vec<u8>]) {
    records.split_at(records.len().next_power_of_two() / 2)
}

fn root(records: &[Vec<u8>]) -> Hash {
    match records {
        [only] => hash(&[&[0], only]),
        _ => hash(&[&[1], &root(split(records).0), &root(split(records).1)]),
    }
}

fn path(m: usize, records: &[Vec<u8>]) -> Vec<Hash> {
    match split(records) {
        ([], _) => Vec::new(),
        (left, right) if m < left.len() => [path(m, left), vec![root(right)]].concat(),
        (left, right) => [path(m - left.len(), right), vec![root(left)]].concat(),
    }
}

fn subproof(m: usize, records: &[Vec<u8>], is_known: bool) -> Vec<Hash> {
    match split(records) {
        _ if m == records.len() => Vec::from_iter((!is_known).then(|| root(records))),
        (left, right) if m <= left.len() => {
            [subproof(m, left, is_known), vec![root(right)]].concat()
        }
        (left, right) => [subproof(m - left.len(), right, false), vec![root(left)]].concat(),
    }
}

#[test]
fn every_root_and_proof_is_that_of_the_standard() {
    let directory = TempDir::new().unwrap();
    let (server, client) = serve(open(&directory, 1), Limits::default());
    let records: Vec<_> = (0..18).map(|at| format!("notice {at}").into_bytes()).collect();
    for (at, record) in records.iter().enumerate() {
        let posted = client.append(record).unwrap();
        assert_eq!(posted.checkpoint.statement.root, root(&records[..=at]));
        assert_eq!(posted.proof, path(at, &records[..=at]));
    }
    // The tree that answers is rebuilt from the disk.
    drop(server);
    let (_server, client) = serve(open(&directory, 2), Limits::default());
    for n in 1..=records.len() {
        for m in 0..n {
            assert_eq!(client.inclusion_proof(m as u64, n as u64).unwrap(), path(m, &records[..n]));
            let (old_root, path) = (root(&records[..=m]), subproof(m + 1, &records[..n], true));
            let served = client.consistency_proof(m as u64 + 1, n as u64).unwrap();
            assert_eq!(served, Consistency { old_root, path });
        }
    }
    for (first, second) in [(3, 2), (0, 19), (u64::MAX, u64::MAX)] {
        assert_eq!(cause(client.inclusion_proof(first, second)), Cause::NotFound);
        assert_eq!(cause(client.consistency_proof(first, second)), Cause::NotFound);
    }
}
