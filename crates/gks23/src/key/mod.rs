//! What key generation leaves: the public record, each party's share, and that share's budget.

pub(crate) mod account;
pub(crate) mod group;
pub(crate) mod share;
