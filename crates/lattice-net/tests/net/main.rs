//! The crate through its public interface, on loopback sockets and in memory.

mod channels;
mod connecting;
mod events;
mod names;
mod rounds;
mod shaping;
mod standing;
mod support;
mod whole_runs;
