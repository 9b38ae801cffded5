//! An ordered log for state machine replication.
