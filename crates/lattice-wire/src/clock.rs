//! Time as it is written in records.

use std::time::{SystemTime, UNIX_EPOCH};

/// The POSIX time by this machine's clock.
pub fn now() -> u64 {
    posix_time(SystemTime::now())
}

/// Whole seconds since 1970, or 0 for an earlier time.
pub fn posix_time(time: SystemTime) -> u64 {
    time.duration_since(UNIX_EPOCH).unwrap_or_default().as_secs()
}
