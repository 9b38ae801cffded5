//! Tests that need a cheater's powers, or a look at secrets.

mod circuit;
mod claims;
mod dealers;
mod layout;
mod mixers;
mod records;
mod shares;
mod signers;
mod support;
