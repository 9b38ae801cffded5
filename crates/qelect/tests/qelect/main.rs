//! The public interface, as a host uses it.

mod elections;
mod support;
