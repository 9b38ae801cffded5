//! Correlations that an end has made, and the ways to spend them.

mod cots;
mod encoding;
mod queue;
mod voles;

pub use cots::{ReceiverCots, SenderCots};
pub(crate) use queue::{Cots, GROUP, Group};
pub(crate) use voles::{Columns, Voles};
pub use voles::{ReceiverVoles, SenderVoles};
