//! Members whose signatures cost nothing.

use lattice_net::{Identity, Roster};

use crate::keys::{Keys, Scheme, Verifier};
use crate::members::Members;

/// A fixed identity, which is no secret.
pub fn identity(index: usize) -> Identity {
    let mut seed = [0x5a; 32];
    seed[..8].copy_from_slice(&(index as u64).to_le_bytes());
    Identity::from_seed(&seed)
}

/// The keys of that identity, with signatures that cost nothing and that anyone could forge.
pub fn keys(index: usize) -> Keys {
    Keys::with_scheme(identity(index), Scheme::Forgeable)
}

/// What accepts those signatures.
pub fn verifier() -> Verifier {
    Verifier(Scheme::Forgeable)
}

/// Those identities as members named `node0`, `node1` and so on.
///
/// # Panics
/// If there are none or too many, or if one is given twice.
pub fn members(indices: impl IntoIterator<Item = usize>) -> Members {
    let mut roster = Roster::new();
    for index in indices {
        let address = format!("node{index}.invalid:1").parse().expect("it is an address");
        let added = roster.add(&format!("node{index}"), address, identity(index).public().clone());
        added.expect("no index is given twice");
    }
    Members::new(&roster).expect("their number is allowed")
}
