//! `--metrics`: the validator's counters, in the text format that Prometheus scrapes.

use std::net::{SocketAddr, TcpListener, ToSocketAddrs};

use prometheus_client::encoding::text::encode;
use prometheus_client::metrics::counter::ConstCounter;
use prometheus_client::metrics::gauge::ConstGauge;
use prometheus_client::registry::Registry;
use qelect::net::{Handle, Metrics};

use crate::failure::Failure;
use crate::http::Page;

const FORMAT: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

pub(super) fn listen(address: &str) -> Result<TcpListener, Failure> {
    let about = |failure: Failure| failure.about(format_args!("--metrics {address}"));
    let resolved = address.to_socket_addrs().map(Vec::from_iter).map_err(|error| {
        about(Failure::input(format_args!("{error}; give host:port, as in 127.0.0.1:9100")))
    })?;
    TcpListener::bind(resolved.as_slice()).map_err(|error| match error.kind() {
        std::io::ErrorKind::AddrInUse => about(Failure::system(error)),
        _ => about(Failure::input(error)),
    })
}

/// Answers on a thread of its own for as long as the process lives, and gives its address.
pub(super) fn serve(listener: TcpListener, handle: Handle) -> Result<SocketAddr, Failure> {
    let text = Box::new(move || text(&handle.metrics()));
    let served = Page { path: "/metrics", content_type: FORMAT, text }.serve(listener);
    served.map_err(|error| Failure::system(error).about("--metrics"))
}

/// There are no labels, so no name that a party chose reaches the scraper.
fn text(metrics: &Metrics) -> String {
    let gauges = [
        ("height", "The height of the last block of the log", metrics.height),
        ("epoch", "The epoch of the key in use", metrics.epoch),
        ("last_slot", "The last slot that has ended", metrics.last_slot),
        ("validators", "The validators in the roster", metrics.validators),
        ("linked", "The other validators that have a link to this one", metrics.linked),
        ("holders", "The validators that hold a share of the key", metrics.holders),
        ("blamed", "The validators of the roster that have been blamed", metrics.blamed),
        ("has_share", "Whether this validator holds a share", metrics.has_share.into()),
        ("caught_up", "Whether it has caught up since its start", metrics.is_caught_up.into()),
    ];
    let counters = [
        ("slots_claimed", "Slots that their leader claimed", metrics.slots_claimed),
        ("slots_missed", "Slots that their leader did not claim", metrics.slots_missed),
        ("slots_void", "Slots with no leader", metrics.slots_void),
        ("keys", "Keys that were made", metrics.keys),
        ("timeouts", "Steps that this validator timed out", metrics.timeouts),
        ("equivocations", "Times that a validator signed twice", metrics.equivocations),
        ("sent_bytes", "Bytes of messages to all peers", metrics.bytes_sent),
        ("received_bytes", "Bytes of messages from all peers", metrics.bytes_received),
    ];
    let (mut registry, mut text) = (Registry::with_prefix("lattice_elect"), String::new());
    for (name, help, value) in gauges {
        registry.register(name, help, ConstGauge::new(value));
    }
    for (name, help, value) in counters {
        registry.register(name, help, ConstCounter::new(value));
    }
    encode(&mut text, &registry).expect("a string takes any text");
    text
}
