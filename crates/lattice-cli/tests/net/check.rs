//! `lattice net check` among separate processes on loopback.

use std::net::{TcpListener, ToSocketAddrs};
use std::thread;

use serde_json::Value;

use crate::desk::{Desk, Ended, NAMES, Process, identity};
use crate::port::Port;

/// Only an answer from every peer ends a check with this timeout.
const PATIENT: &str = "--timeout 600";
/// For a check that has to time out. Its party starts last, when the others are already calling.
const BRIEF: &str = "--timeout 4";

/// A desk whose `r.toml` lists the first `count` of [`NAMES`].
fn committee(count: usize) -> (Desk, Vec<Port>) {
    let (desk, ports) = (Desk::new(), Vec::from_iter((0..count).map(|_| Port::on_loopback())));
    for (name, Port { address, .. }) in NAMES.iter().zip(&ports) {
        desk.output(&format!(
            "roster add r.toml --name {name} --address {address} --public {name}.id.pub"
        ));
    }
    (desk, ports)
}

fn edit_roster(desk: &Desk, copy: &str, old: impl ToString, new: impl ToString) {
    desk.write(copy, desk.text("r.toml").replace(&old.to_string(), &new.to_string()));
}

/// Returns once the party listens.
fn join(desk: &Desk, roster: &str, name: &str, flags: &str) -> Process {
    let mut party = desk.start(&format!("net check --roster {roster} --id {name}.id {flags}"));
    let note = party.next_note();
    assert!(note.contains("is listening on"), "{note}");
    party
}

#[track_caller]
fn assert_measured(link: &Value, name: &str) {
    assert!(link["name"] == name && link["ok"] == true, "{link}");
    for figure in ["round_trip_ms", "sent_bits_per_second", "received_bits_per_second"] {
        assert!(link[figure].as_f64().unwrap() > 0.0, "{link}");
    }
}

#[track_caller]
fn assert_says(ended: &Ended, words: &str) {
    assert!(ended.result.contains(words), "expected {words:?} in:\n{}", ended.result);
}

#[test]
fn three_parties_pass_in_any_order() {
    let run = |order: [usize; 3]| {
        let (desk, _ports) = committee(3);
        let flags = format!("{PATIENT} --json --threads 1");
        let parties = order.map(|index| (index, join(&desk, "r.toml", NAMES[index], &flags)));
        for (index, party) in parties {
            let report = party.ends_with(0).json();
            assert!(report["ok"] == true && report["me"]["party"] == index + 1, "{report}");
            let peers = (0..3).filter(|&peer| peer != index);
            for (position, peer) in peers.enumerate() {
                assert_measured(&report["links"][position], NAMES[peer]);
            }
        }
    };
    thread::scope(|scope| {
        for order in [[0, 1, 2], [2, 1, 0], [1, 2, 0]] {
            scope.spawn(move || run(order));
        }
    });
}

/// Dave takes a party's place, with a roster that has his key for it.
fn with_impostor_for(name: &str) -> (Desk, Vec<Port>, String) {
    let ((desk, ports), dave) = (committee(2), identity("dave"));
    edit_roster(&desk, "forged.toml", identity(name).public(), dave.public());
    (desk, ports, dave.public().fingerprint().to_string())
}

#[test]
fn a_caller_with_the_wrong_key_is_refused() {
    let (desk, _ports, key) = with_impostor_for("bob");
    let caller = join(&desk, "forged.toml", "dave", PATIENT);
    let answerer = join(&desk, "r.toml", "alice", BRIEF);
    assert_says(&answerer.ends_with(3), &format!("key {key} is not in the roster"));
    assert_says(&caller.ends_with(2), "alice  failed: it refused our key");
}

#[test]
fn an_answerer_with_the_wrong_key_is_refused() {
    let (desk, _ports, key) = with_impostor_for("alice");
    let caller = join(&desk, "r.toml", "bob", PATIENT);
    let answerer = join(&desk, "forged.toml", "dave", BRIEF);
    assert_says(&answerer.ends_with(3), "refused our key");
    assert_says(&caller.ends_with(2), &format!("the key there is {key}, not the roster's"));
}

#[test]
fn differing_rosters_are_named_with_both_fingerprints() {
    let (desk, _ports) = committee(2);
    edit_roster(&desk, "other.toml", "\"alice\"", "\"Alice\"");
    let parties = [("r.toml", "alice"), ("other.toml", "bob")];
    for party in parties.map(|(roster, name)| join(&desk, roster, name, PATIENT)) {
        let ended = party.ends_with(2);
        assert_says(&ended, "disagrees on the roster");
        for (roster, _) in parties {
            let shown = desk.json(&format!("roster show {roster}"));
            assert_says(&ended, shown["fingerprint"].as_str().unwrap());
        }
    }
}

#[test]
fn an_absent_party_is_named_and_the_other_link_is_measured() {
    let (desk, ports) = committee(3);
    let flags = "--timeout 6 --json";
    let mut alice = desk.start(&format!("net check --roster r.toml --id alice.id {flags}"));
    let carol = desk.start(&format!("net check --roster r.toml --id carol.id {flags}"));
    assert!(alice.next_note().ends_with("waits up to 6 s for bob, carol\n"));
    let unreachable = format!("cannot be reached at {}", ports[1].address);
    for (party, present, (working, failed), why) in
        [(alice, "carol", (1, 0), "has not connected"), (carol, "alice", (0, 1), &unreachable)]
    {
        let ended = party.ends_with(3);
        assert!(ended.notes.ends_with("error: no working link to bob\n"), "{}", ended.notes);
        let report = ended.json();
        assert_measured(&report["links"][working], present);
        let link = &report["links"][failed];
        assert!(report["ok"] == false && link["name"] == "bob" && link["status"] == 3, "{report}");
        assert!(link["error"].as_str().unwrap().starts_with(why), "{link}");
    }
}

#[test]
fn a_subset_is_chosen_by_names_or_numbers() {
    let (desk, _ports) = committee(4);
    let bob = join(&desk, "r.toml", "bob", &format!("{PATIENT} --parties Dave,2"));
    let dave = join(&desk, "r.toml", "dave", &format!("{PATIENT} --parties bob --parties 4"));
    for (party, row) in [(bob, "4      dave  "), (dave, "2      bob  ")] {
        let table = party.ends_with(0).result;
        let lines: Vec<&str> = table.lines().collect();
        assert!(lines[1].starts_with(row) && lines[2].is_empty(), "{table}");
        assert!(lines[1].contains(" ms ") && lines[1].matches("bit/s").count() == 2, "{table}");
    }
}

#[test]
fn a_port_in_use_is_named_and_listen_moves_off_it() {
    let (desk, ports) = committee(2);
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = taken.local_addr().unwrap();
    // Nobody calls the last party, so its address in the roster stays unused.
    edit_roster(&desk, "r.toml", ports[1].address, address);
    let ended = desk.start("net check --roster r.toml --id bob.id").ends_with(3);
    assert!(ended.notes.starts_with(&format!("error: cannot listen on {address}: ")));

    let bob = join(&desk, "r.toml", "bob", &format!("{PATIENT} --listen {}", ports[1].address));
    join(&desk, "r.toml", "alice", PATIENT).ends_with(0);
    bob.ends_with(0);
}

fn check_with_alice_at(address: impl ToString) {
    let (desk, ports) = committee(2);
    edit_roster(&desk, "r.toml", ports[0].address, address);
    for party in ["alice", "bob"].map(|name| join(&desk, "r.toml", name, PATIENT)) {
        assert_says(&party.ends_with(0), "bit/s");
    }
}

#[test]
fn a_party_is_reached_by_host_name() {
    let first = ("localhost", 0).to_socket_addrs().unwrap().next().unwrap();
    let port = Port::reserve(first).unwrap_or_else(|_| Port::on_loopback());
    check_with_alice_at(format!("LocalHost:{}", port.address.port()));
}

#[test]
#[ignore = "needs IPv6 loopback, which containers often lack"]
fn a_party_is_reached_over_ipv6() {
    let port = Port::reserve("[::1]:0".parse().unwrap()).expect("this test needs IPv6 loopback");
    check_with_alice_at(port.address);
}

#[test]
fn mistakes_are_refused_before_any_wait() {
    let (desk, _ports) = committee(3);
    for (flags, message) in [
        ("--id dave.id", "is not in r.toml"),
        ("--id alice.id.pub", "alice.id.pub: this is the public half"),
        ("--id r.toml", "r.toml: this is not a Latticework key"),
        ("--id - --passphrase-file -", "only one file can be -"),
        ("--id alice.id --parties alice,4", "--parties: the roster has no party \"4\""),
        ("--id alice.id --parties alice,bob,2", "party 2 (bob) is listed twice"),
        ("--id alice.id --parties bob,carol", "must include you, party 1 (alice)"),
        ("--id alice.id --parties alice", "you are the only party"),
        ("--id alice.id --listen 7000", "needs a port, as in host:7000"),
        ("--id alice.id --timeout 0", "seconds above 0"),
        ("--id alice.id --timeout NaN", "seconds above 0"),
        ("--id alice.id --timeout 1e99", "seconds above 0"),
    ] {
        desk.assert_refused(&format!("net check --roster r.toml {flags}"), message);
    }
}
