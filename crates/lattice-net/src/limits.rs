//! The bounds on what a peer or a caller can make us hold, print or wait for.

use std::time::Duration;

/// The most bytes in one message of a channel or a round. A [`Stream`](crate::Stream) has no limit.
pub const MAX_MESSAGE_LEN: usize = 1 << 30;
/// The most bytes in the name of a channel, stream or topic.
pub(crate) const MAX_NAME_LEN: usize = 255;
/// The most bytes of a peer's own words that we send, accept or repeat.
pub(crate) const MAX_REASON_LEN: usize = 500;
/// Longer waits are cut to this, so that no deadline overflows the clock.
pub(crate) const LONGEST_WAIT: Duration = Duration::from_secs(365 * 24 * 3600);

/// The start of a text, short enough to send as a reason.
pub(crate) fn clipped(text: &str) -> &str {
    &text[..text.floor_char_boundary(MAX_REASON_LEN)]
}

/// A peer's words, short and with nothing that could steer a terminal.
pub(crate) fn quoted(text: &str) -> String {
    safe_text::printable(clipped(text))
}
