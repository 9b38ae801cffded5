//! The building blocks. They turn bytes into bytes, and take their randomness as an argument.

pub(crate) mod bits;
pub(crate) mod cuckoo;
pub(crate) mod hash;
pub(crate) mod okvs;
pub(crate) mod opprf;
pub(crate) mod peqt;
pub(crate) mod rot;
pub(crate) mod waksman;
