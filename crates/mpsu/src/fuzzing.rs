//! What the fuzz targets need to reach private decoders. It is no part of the API.

use std::sync::Mutex;

use lattice_net::Bytes;
use lattice_wire::Reader;

use crate::batch::Manifest;
use crate::material::Material;
use crate::session::lock;
use crate::{Plan, Settings, handshake};

/// Takes a sender's position and its message, and may give other bytes to send.
pub type Tamper = Box<dyn FnMut(usize, &[u8]) -> Option<Vec<u8>> + Send>;

/// Sees every message of every run in this process.
pub static TAMPER: Mutex<Option<Tamper>> = Mutex::new(None);

pub(crate) fn carry(sender: usize, message: Bytes) -> Bytes {
    let changed = lock(&TAMPER).as_mut().and_then(|tamper| tamper(sender, &message));
    changed.map_or(message, Bytes::from)
}

pub fn decoders(bytes: &[u8]) {
    drop(handshake::read(bytes, &[("variant", "sk".to_owned())]));
    drop(Manifest::read_body(2, &mut Reader::new(bytes)));
    let plan = Plan::new(&Settings::new("text", 8), &[1, 1]).expect("the settings are valid");
    drop(Material::from_bytes(bytes, &plan, 0));
}
