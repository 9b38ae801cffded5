//! One request, and what carries it.

use std::fmt::Debug;
use std::ops::Range;
use std::time::Duration;

use crate::{Checkpoint, NetworkFault};

/// A checkpoint and a proof.
const MAX_TEXT_LEN: usize = Checkpoint::MAX_LEN + 4096;

/// What carries the requests of a [`Client`](super::Client), such as a browser.
pub trait Transport: Debug + Send + Sync {
    /// The status and body of the answer. Every request may be repeated, and the board may be
    /// silent for `timeout`.
    fn send(&self, call: &Call<'_>, timeout: Duration) -> Result<(u16, Vec<u8>), NetworkFault>;
}

/// An HTTP method.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "they are HTTP's")]
pub enum Method {
    Get,
    Post,
    Put,
}

impl Method {
    /// As HTTP spells it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Get => "GET",
            Self::Post => "POST",
            Self::Put => "PUT",
        }
    }
}

/// One request to a board.
#[derive(Debug)]
pub struct Call<'a> {
    /// Only `Get` has no body.
    pub method: Method,
    /// What follows `/v1/`.
    pub path: &'a str,
    /// What is sent.
    pub body: &'a [u8],
    /// The bytes that are wanted of a file.
    pub range: Option<Range<u64>>,
    pub(super) limit: usize,
}

impl<'a> Call<'a> {
    pub(super) fn get(path: &'a str) -> Self {
        Self::send(Method::Get, path, &[])
    }

    pub(super) fn send(method: Method, path: &'a str, body: &'a [u8]) -> Self {
        Self { method, path, body, range: None, limit: MAX_TEXT_LEN }
    }

    /// No board's answer to it has more bytes, be that a refusal.
    pub fn longest_answer(&self) -> usize {
        self.limit.max(MAX_TEXT_LEN)
    }
}
