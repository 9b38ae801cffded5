//! What every phase builds on: the rings, BGV encryption, BDLOP commitments, hashing and sampling.

mod bgv;
mod crs;
mod hash;
mod integer;
mod rings;
mod sampling;

pub(crate) use bgv::Ciphertext;
pub(crate) use crs::{Commitment, Crs, OPENING_LEN, expand_a, short_combination};
pub(crate) use hash::{Digest, Fields, Seed, hash, read_digests};
pub(crate) use integer::Integer;
pub(crate) use lattice_core::SecretVec;
pub(crate) use rings::{Challenge, Rings, norm_is_within, squared_norm};
pub(crate) use sampling::{Coins, gaussian, join, sampler, ternary};
