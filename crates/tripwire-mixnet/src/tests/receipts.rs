//! What a receipt shows of a ballot, and of the board.

use lattice_wire::merkle::{Tree, leaf_hash};

use super::scene::*;
use crate::RecordType::{Close, Wires};
use crate::archive::Memory;
use crate::audit::{Evidence, Fault, Receipt, Standing};
use crate::board::record::TreeHead;
use crate::*;

fn voting() -> Scene {
    Scene::new(revoting_terms(), PARTIES, 1).until(Close, ADMINISTRATOR)
}

fn receipt_at(scene: &Scene, id: RecordId, position: u64) -> Receipt {
    let (mut tree, leaves) = (Tree::new(), &scene.board.log.leaves);
    leaves.iter().for_each(|&leaf| tree.push(leaf));
    let proof = tree.inclusion_proof(position, tree.len()).unwrap();
    let checkpoint = scene.board.checkpoint().unwrap().clone();
    Receipt::new(id, leaves[position as usize], position, proof, checkpoint)
}

fn vote(scene: &mut Scene, voter: usize, sequence: u32) -> Receipt {
    let ballot = scene.ballot(&scene.election(), voter, sequence, b"aye");
    let position = scene.board.post(&ballot, scene.now).unwrap();
    assert_eq!(scene.board.log.leaves.last(), Some(&leaf_hash(ballot.as_bytes())));
    receipt_at(scene, ballot.id(), position)
}

fn check(export: &Memory, receipt: &Receipt) -> Result<Standing, Error> {
    Audit::new().check_receipt(export, receipt)
}

#[test]
fn only_a_voters_last_ballot_is_counted() {
    let mut scene = voting();
    let [first, other, last] =
        [(0, 0), (1, 0), (0, 1)].map(|(v, number)| vote(&mut scene, v, number));
    let open = Standing::Counted { closed: false, cosigners: Vec::new() };
    assert_eq!(check(scene.board.store(), &last).unwrap(), open);

    let close = scene.act(Close, ADMINISTRATOR, None).unwrap();
    scene.post(&close).unwrap();
    let line = scene.auditors[1].cosign(scene.board.store(), Milestone::Close, 0).unwrap();
    scene.board.add_cosignature(Milestone::Close, line).unwrap();
    let counted = Standing::Counted { closed: true, cosigners: vec![AUDITOR_2] };
    let standings = [first, other, last].map(|one| check(scene.board.store(), &one).unwrap());
    assert_eq!(standings, [Standing::Superseded, counted.clone(), counted]);
}

#[test]
fn a_receipt_convicts_a_board_that_drops_its_ballot_but_not_a_stale_copy() {
    let (mut scene, election) = (voting(), voting().election());
    let stale = scene.board.store().clone();
    scene.now += 1;
    let swapped = scene.forced(&[(scene.ballot(&election, 1, 0, b"nay"), Vec::new())]);
    let rival = scene.ballot(&election, 2, 0, b"nay");
    scene.now += 5;
    let cut = scene.forced(&[(rival.clone(), Vec::new())]);
    scene.now -= 5;
    scene.board.post(&rival, scene.now).unwrap();
    let (early, late) = (receipt_at(&scene, rival.id(), 9), vote(&mut scene, 0, 0));

    for (export, receipt, fault) in
        [(&swapped, &early, Fault::Fork), (&cut, &late, Fault::Truncation)]
    {
        let Ok(Standing::Missing(blame)) = check(export, receipt) else { panic!("{fault}") };
        assert_eq!((blame.party, blame.fault), (Party::BOARD, fault));
    }
    assert!(matches!(check(&stale, &late), Err(Error::Damaged(_))));
}

#[test]
fn no_changed_receipt_is_counted_or_blames_the_board() {
    let mut scene = voting();
    let bytes = vote(&mut scene, 0, 0).to_bytes();
    // Every field, and the start of the board's signature.
    for at in (0..600).step_by(7) {
        let mut changed = bytes.clone();
        changed[at] ^= 1;
        if let Ok(receipt) = Receipt::from_bytes(&changed) {
            assert!(matches!(check(scene.board.store(), &receipt), Err(Error::Damaged(_))), "{at}");
        }
    }
    let wires = scene.board.log.post(Wires, AUDITOR_1).unwrap();
    let official = receipt_at(&scene, wires.id, wires.after.size - 1);
    assert_misuse!(check(scene.board.store(), &official), OfficialsReceipt(..));
}

#[test]
fn a_board_cannot_hide_behind_a_checkpoint_from_the_future() {
    let mut scene = voting();
    let (election, position) = (scene.election(), scene.board.log.leaves.len() as u64);
    let dropped = scene.ballot(&election, 0, 0, b"aye");
    let leaf = leaf_hash(dropped.as_bytes());
    let invented = |scene: &Scene, position: u64, size: u64| {
        let mut tree = Tree::new();
        (0..size).for_each(|at| tree.push(if at == position { leaf } else { [0; 32] }));
        let statement = TreeHead { manifest: scene.manifest.id(), size, root: tree.root() };
        let checkpoint = Checkpoint::sign(statement, &scene.board.key, u64::MAX);
        let proof = tree.inclusion_proof(position, size).unwrap();
        Receipt::new(dropped.id(), leaf, position, proof, checkpoint)
    };
    let (displaced, beyond) = (invented(&scene, position, position + 9), invented(&scene, 99, 100));
    let is_missing = |scene: &Scene, receipt| match check(scene.board.store(), receipt) {
        Ok(Standing::Missing(blame)) => blame.party == Party::BOARD,
        Err(Error::Damaged(_)) => false,
        other => panic!("{other:?}"),
    };
    assert!(!is_missing(&scene, &displaced));
    vote(&mut scene, 1, 0);
    assert!(is_missing(&scene, &displaced) && !is_missing(&scene, &beyond));
    let verdict = Audit::new().receipt(displaced.clone()).verify(scene.board.store());
    assert_blames(verdict.unwrap(), Party::BOARD, 1, Fault::Fork);

    vote(&mut scene, 2, 0);
    let close = scene.act(Close, ADMINISTRATOR, None).unwrap();
    scene.post(&close).unwrap();
    assert!(is_missing(&scene, &beyond));
    let shown = Evidence { receipts: vec![displaced], ..Evidence::default() };
    let refusal = scene.auditors[0].release(scene.board.store(), &shown);
    assert!(matches!(refusal, Err(Error::Blame(_))));
    assert_fails!(scene.auditors[0].cosign(scene.board.store(), Milestone::Start, 0), Suspended(_));
}

#[test]
fn no_ballot_counts_after_an_abort() {
    let mut scene = voting();
    let (receipt, abort) = (vote(&mut scene, 0, 0), scene.abort(SERVER_1));
    scene.board.post(&abort, scene.now).unwrap();
    assert!(matches!(check(scene.board.store(), &receipt), Err(Error::NotReady(_))));
}
