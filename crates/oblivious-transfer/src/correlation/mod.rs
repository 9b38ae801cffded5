//! The COTs and VOLEs that an end has made, and the ways to spend them.

mod cots;
mod encoding;
mod queue;
mod voles;

pub use cots::{ReceiverCots, SenderCots};
pub(crate) use queue::{CotGroup, Cots, Deferred, End, GROUP};
pub use voles::{ReceiverVoles, SenderVoles};
pub(crate) use voles::{VoleColumns, Voles};
