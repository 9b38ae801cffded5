//! Keys and command lines that the tests share.

use gks23::KeyShare;
use lattice_net::Message;

use crate::harness::*;

impl Scratch {
    /// Holds the file `app`, and a key in `keys` that was made with these flags.
    pub(crate) fn with_key(flags: &str) -> Self {
        let dir = Self::new().with("app", "release 1.0");
        dir.run(&format!("sign keygen --local --out keys {flags}"), 0);
        dir
    }

    pub(crate) fn share(&self, party: usize) -> KeyShare {
        KeyShare::from_bytes(&self.read(&format!("keys/share-{party}.key"))).unwrap()
    }

    pub(crate) fn remaining(&self, party: usize) -> u64 {
        self.json(&format!("sign show keys/share-{party}.key"), 0)["remaining"].as_u64().unwrap()
    }

    #[track_caller]
    pub(crate) fn assert_verifies(&self, signature: &str) {
        self.run(&format!("sign verify app --public keys/public.key --signature {signature}"), 0);
    }
}

/// The command that signs `app` with these shares on one machine.
pub(crate) fn create(shares: &[usize], out: &str) -> String {
    let shares: String = shares.iter().map(|i| format!(" --share keys/share-{i}.key")).collect();
    format!("sign create app --out {out}{shares}")
}
