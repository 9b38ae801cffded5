//! The private decoders, for the fuzz targets.

use crate::{Message, audit, board};

/// Runs each on these bytes.
pub fn fuzz_decoders(bytes: &[u8]) {
    board::record::fuzz_decoders(bytes);
    audit::fuzz_saved_view(bytes);
    crate::light::fuzz_answers(&String::from_utf8_lossy(bytes));
    drop(crate::roles::Disclosure::from_bytes(bytes));
    drop(audit::Complaint::read_body(0, &mut lattice_wire::Reader::new(bytes)));
}
