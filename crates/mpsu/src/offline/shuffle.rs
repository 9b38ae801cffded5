//! The share correlation of the secret-shared shuffle, made with no dealer. It lets each party
//! permute shared rows with one message.

use std::collections::BTreeMap;
use std::sync::Arc;

use futures_util::future::{try_join, try_join_all};
use lattice_core::SecretVec;
use lattice_net::Bytes;
use oblivious_transfer::{ReceiverCots, SenderCots};

use super::material::Shuffle;
use super::permute;
use crate::endpoint::Comm;
use crate::primitives::bits::{gather, xor, xor_into};
use crate::primitives::waksman::{Waksman, random_order};
use crate::{Error, Plan, Variant};

/// For each peer, our OTs for its switches, and its settings under their choice bits.
type Others = BTreeMap<usize, (SenderCots, Bytes)>;

/// Our own permutation, and the OTs with each peer whose rows it moves.
pub(super) struct Permuter {
    order: SecretVec<u32>,
    settings: Arc<SecretVec>,
    cots: Vec<(usize, ReceiverCots)>,
}

impl Permuter {
    /// Draws the permutation, and sends its masked settings. Each switch depends on earlier ones,
    /// so the peers need them all first.
    pub(super) async fn announce(
        comm: &Comm<'_>,
        plan: &Plan,
        mut cots: Vec<(usize, ReceiverCots)>,
    ) -> Result<Self, Error> {
        let (rows, mut rng) = (plan.permuted_rows(comm.me), comm.rng("permutation"));
        let order = comm.work(move || random_order(rows, &mut rng)).await;
        let (settings, order) =
            comm.work(move || (Arc::new(Waksman::new(rows).route(&order)), order)).await;
        cots.retain(|(_, cots)| !cots.is_empty());
        let announce = async |(peer, cots): (usize, ReceiverCots)| {
            let settings = settings.clone();
            let (masked, cots) = comm.work(move || (xor(&settings, &cots.choices()), cots)).await;
            comm.send(peer, masked).await.map(|()| (peer, cots))
        };
        let cots = try_join_all(cots.into_iter().map(announce)).await?;
        Ok(Self { order, settings, cots })
    }
}

pub(super) async fn make(
    comm: &Comm<'_>,
    plan: &Plan,
    Permuter { order, settings, cots }: Permuter,
    others: Others,
) -> Result<Shuffle, Error> {
    let (rows, row_len) = (order.len(), plan.row_len());
    let choose = |(peer, cots)| permute::as_chooser(comm, peer, cots, &settings, (rows, row_len));
    let send = async {
        match plan.variant() {
            Variant::Sk => masks_for_sk(comm, plan, others).await,
            Variant::SkPaper => masks_for_paper(comm, plan, others).await,
            Variant::Pk => Ok(ShuffleMasks::default()),
        }
    };
    let (shares, masks) = try_join(try_join_all(cots.into_iter().map(choose)), send).await?;
    let job = move || {
        let mut correction = gather(&masks.before_our_turn, row_len, &order);
        shares.iter().chain(&masks.after_our_turn).for_each(|mask| xor_into(&mut correction, mask));
        Shuffle { order, entry_masks: masks.entry, correction, exit_mask: masks.exit }
    };
    Ok(comm.work(job).await)
}

/// Our part of what hides the rows, at each point of their way.
#[derive(Default)]
struct ShuffleMasks {
    entry: SecretVec,
    before_our_turn: SecretVec,
    after_our_turn: Option<SecretVec>,
    exit: SecretVec,
}

async fn random_mask(comm: &Comm<'_>, len: usize) -> SecretVec {
    let mut rng = comm.rng("shuffle mask");
    comm.work(move || SecretVec::random(len, &mut rng)).await
}

/// The later parties permute from the last down, each putting its block in front. After its turn a
/// party hides nothing.
async fn masks_for_sk(
    comm: &Comm<'_>,
    plan: &Plan,
    mut others: Others,
) -> Result<ShuffleMasks, Error> {
    let (me, row_len) = (comm.me, plan.row_len());
    let entry = random_mask(comm, plan.rows_from(me + 1) * row_len).await;
    let mut mask = SecretVec::default();
    for (peer, theirs) in others.split_off(&me).into_iter().rev() {
        let rows = SecretVec::concat(&[&entry[plan.block_bytes(me + 1, peer)], &mask]);
        mask = permute::as_sender(comm, peer, theirs, rows, row_len).await?;
    }
    if me == 0 {
        return Ok(ShuffleMasks { entry, exit: mask, ..ShuffleMasks::default() });
    }
    let before_our_turn = SecretVec::concat(&[&vec![0; plan.bins(me) * row_len], &mask]);
    Ok(ShuffleMasks { entry, before_our_turn, ..ShuffleMasks::default() })
}

/// Every party permutes all rows in turn. The first has nothing to hide before its turn, nor the
/// last after it.
async fn masks_for_paper(
    comm: &Comm<'_>,
    plan: &Plan,
    mut earlier: Others,
) -> Result<ShuffleMasks, Error> {
    let (me, row_len) = (comm.me, plan.row_len());
    let later = earlier.split_off(&me);
    let through = async |turns: Others, is_needed: bool| {
        let len = plan.rows_from(0) * row_len;
        let start = if is_needed { random_mask(comm, len).await } else { SecretVec::zeroed(len) };
        let mut mask = start.clone();
        for (peer, theirs) in turns {
            mask = permute::as_sender(comm, peer, theirs, mask, row_len).await?;
        }
        Ok::<_, Error>((start, mask))
    };
    let (before, after) = (through(earlier, me > 0), through(later, me + 1 < plan.parties()));
    let ((entry, before_our_turn), (fresh, exit)) = try_join(before, after).await?;
    Ok(ShuffleMasks { entry, before_our_turn, after_our_turn: Some(fresh), exit })
}
