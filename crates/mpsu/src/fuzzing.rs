//! What the fuzz targets need to reach private decoders. It is no part of the API.

use std::sync::Arc;

use lattice_net::{Bytes, Channel, Network};
use lattice_wire::Reader;

use crate::endpoint::{Duplex, Pending};
use crate::net::manifest::Manifest;
use crate::offline::material::Material;
use crate::party::handshake;
use crate::{Party, Plan, Set, Settings};

/// Sees each message of the protocol, and gives what is sent in its place.
pub type Tamper = Arc<dyn Fn(Bytes) -> Bytes + Send + Sync>;

struct Tampered(Channel, Tamper);

impl Duplex for Tampered {
    fn write(&self, message: Bytes) -> Pending<'_, ()> {
        self.0.write(self.1(message))
    }

    fn read(&self, limit: usize) -> Pending<'_, Bytes> {
        self.0.read(limit)
    }
}

pub async fn run_tampered(party: Party, network: Network, set: Set, tamper: Tamper) {
    let mut endpoint = party.endpoint(network);
    endpoint.adapter = Box::new(move |channel, name| match name {
        "status" => Arc::new(channel),
        _ => Arc::new(Tampered(channel, tamper.clone())),
    });
    drop(party.run_on(endpoint, &set, None).await);
}

pub fn decoders(bytes: &[u8]) {
    drop(handshake::read(bytes, &[("variant", "sk".to_owned())]));
    drop(Manifest::read_body(2, &mut Reader::new(bytes)));
    let plan = Plan::new(&Settings::new("text", 8), &[1, 1]).expect("the settings are valid");
    drop(Material::from_bytes(bytes, &plan, 0));
}
