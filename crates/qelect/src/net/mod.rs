//! One validator on the network: Qelect as a replicated state machine on an ordered log.
//!
//! ```no_run
//! use qelect::Committee;
//! use qelect::net::{Event, Node, Settings};
//!
//! # fn run(identity: lattice_net::Identity, roster: lattice_net::Roster) -> Result<(), qelect::net::Error> {
//! let settings = Settings::new(Committee::new(4)?, vec![10, 20, 30, 40])?.last_slot(100);
//! Node::open("state", &identity, &roster, settings, None)?.run(|event| {
//!     if let Event::Slot(result) = event {
//!         println!("slot {}: {:?}", result.slot, result.leader);
//!     }
//!     Ok(())
//! })?;
//! # Ok(())
//! # }
//! ```
//!
//! The validators order their signed *transactions* with [`lattice_bft`], and each executes the same
//! blocks. So they agree on which messages made each step, without a shared clock. An *epoch* has one
//! key, roster and set of stakes. A new one follows by itself on blame, a lost share, a spent budget
//! or a [change](Settings::change), and slot numbers go on across epochs.
//!
//! | Part | Module |
//! |---|---|
//! | All that is public, as a pure function of blocks | `machine` |
//! | One validator's secrets, large messages, timeouts and events, without a socket or a clock | `process` |
//! | That process on real links and a real disk | `node`: [`Node`], [`Handle`] |
//! | Results, and checking them from certificates | `results`: [`SlotResult`], [`LightClient`] |
//! | The checkpoints of release 0.1.0 | `released` |
//!
//! # Assumptions
//!
//! - Fewer than a third of the validators are corrupt, down or just restored, counted together. So
//!   it takes four to go on without one. If more are only down, the slots wait.
//! - Fewer than the threshold pool what they know, or they can read leaders unseen.

mod codec;
mod error;
mod event;
mod machine;
mod node;
mod process;
mod released;
mod results;
mod settings;
mod terms;
#[cfg(test)]
mod tests;

pub use lattice_bft::{self, Certificate, ChainId, Handover};
pub use lattice_net;

pub use self::error::{Conflict, Error};
pub use self::event::{Blame, Difference, Ending, Event, Metrics, Reason};
pub use self::node::{Handle, Node};
pub use self::results::{LightClient, SlotResult, VerifyError};
pub use self::settings::Settings;

#[cfg(feature = "fuzzing")]
#[doc(hidden)]
pub fn fuzz_decoders(bytes: &[u8]) {
    use lattice_bft::Application;

    use self::codec::{Decoder, Field};
    use self::machine::{Machine, audit, election};

    // These skip the header and the checksum, which would stop nearly every input.
    let tickets = Some(std::collections::BTreeMap::new());
    let decoder = Decoder { tickets, ..Decoder::new(lattice_wire::Reader::new(bytes)) };
    drop(
        decoder
            .finish::<Machine>()
            .or_else(|_| Machine::restore(bytes))
            .map(|state| state.digest()),
    );
    drop((
        released::Released::decode(bytes),
        SlotResult::decode(bytes),
        terms::Terms::decode(bytes),
    ));
    drop((election::CertifiedMix::decode(bytes), election::Claim::decode(bytes)));
    drop((audit::Disclosure::decode(bytes), audit::Blamed::decode(bytes)));
    drop((machine::step::Subject::split(bytes), process::Note::parse(&bytes.to_vec().into())));
}
