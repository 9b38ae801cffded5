//! What a view need not check again. Its log only grows, so what has passed stays true.

use std::collections::HashSet;

use lattice_wire::merkle::Hash;

use super::result::Opened;
use crate::RecordId;

#[derive(Clone, Default)]
pub(super) struct Passed {
    /// The records whose files this process has hashed. It is not saved, as a disk can decay.
    pub(super) whole: HashSet<RecordId>,
    /// The lists that are in order.
    pub(super) ascending: HashSet<RecordId>,
    /// The root that each `gate` must state.
    pub(super) ballots_root: Option<Hash>,
    /// The voters whose last ballot the gate dropped, ascending.
    pub(super) gate_drops: Option<Vec<u32>>,
    /// The stage of the mix at which rules 2 to 6 last held.
    pub(super) mixing: u32,
    /// The digests of all wires in the last list, sorted.
    pub(super) last_wires: Option<Vec<Hash>>,
    /// What the last list holds. It is not saved, as a result's file needs the list anyway.
    pub(super) opened: Option<Opened>,
}
