//! Whole runs of honest parties.

use gks23::signature::Verifier;

use crate::{MESSAGE, signed};

#[test]
fn signatures_verify_in_both_rings() {
    for (share, signature) in signed() {
        assert!(share.public_key().verify(MESSAGE, signature).is_ok());
    }
}
