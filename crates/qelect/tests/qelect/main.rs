//! The public interface, as a host uses it.

mod elections;
mod formats;
mod host;
mod restarts;
mod support;
