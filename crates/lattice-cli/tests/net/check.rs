//! `lattice net check` among separate processes on loopback.

use std::net::{TcpListener, ToSocketAddrs};
use std::thread;

use serde_json::Value;

use crate::harness::*;

/// For a check that has to time out. Its party starts last, when the others are already calling.
const BRIEF: &str = "--timeout 4";

/// `r.toml` lists the first `count` of [`NAMES`], and all have identities.
fn committee(count: usize) -> Scratch {
    Scratch::new().with_roster(&NAMES[..count]).with_identities(&NAMES)
}

fn edit_roster(dir: &Scratch, copy: &str, old: impl ToString, new: impl ToString) {
    dir.write(copy, dir.text("r.toml").replace(&old.to_string(), &new.to_string()));
}

/// Returns once the party listens.
fn join(dir: &Scratch, roster: &str, name: &str, flags: &str) -> Process {
    let mut party = dir.start(&format!("net check --roster {roster} --id {name}.id {flags}"));
    party.await_note("is listening on");
    party
}

#[track_caller]
fn assert_measured(link: &Value, name: &str) {
    assert!(link["name"] == name && link["ok"] == true, "{link}");
    for figure in ["round_trip_ms", "sent_bits_per_second", "received_bits_per_second"] {
        assert!(link[figure].as_f64().unwrap() > 0.0, "{link}");
    }
}

#[test]
fn three_parties_pass_in_any_order() {
    let run = |order: [usize; 3]| {
        let dir = committee(3);
        let flags = format!("{PATIENT} --json --threads 1 -v");
        let parties = order.map(|index| (index, join(&dir, "r.toml", NAMES[index], &flags)));
        for (index, party) in parties {
            let ended = party.ends_with(0);
            let secret = dir.read(&format!("{}.id", NAMES[index]));
            ended.assert_events(&["link up peer=", "closing the run"], &[&secret]);
            assert!(!ended.events().contains("DEBUG"), "{}", ended.stderr);
            let report = ended.json();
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
fn with_impostor_for(name: &str) -> (Scratch, String) {
    let (dir, dave) = (committee(2), identity("dave"));
    edit_roster(&dir, "forged.toml", identity(name).public(), dave.public());
    (dir, dave.public().fingerprint().to_string())
}

#[test]
fn a_caller_with_the_wrong_key_is_refused() {
    let (dir, key) = with_impostor_for("bob");
    let caller = join(&dir, "forged.toml", "dave", PATIENT);
    let answerer = join(&dir, "r.toml", "alice", BRIEF);
    assert_says(&answerer.ends_with(3).stdout, &format!("key {key} is not in the roster"));
    assert_says(&caller.ends_with(2).stdout, "alice  failed: it refused our key");
}

#[test]
fn an_answerer_with_the_wrong_key_is_refused() {
    let (dir, key) = with_impostor_for("alice");
    let caller = join(&dir, "r.toml", "bob", PATIENT);
    let answerer = join(&dir, "forged.toml", "dave", BRIEF);
    assert_says(&answerer.ends_with(3).stdout, "refused our key");
    assert_says(&caller.ends_with(2).stdout, &format!("the key there is {key}, not the roster's"));
}

#[test]
fn differing_rosters_are_named_with_both_fingerprints() {
    let dir = committee(2);
    edit_roster(&dir, "other.toml", "\"alice\"", "\"Alice\"");
    let parties = [("r.toml", "alice"), ("other.toml", "bob")];
    for party in parties.map(|(roster, name)| join(&dir, roster, name, PATIENT)) {
        let ended = party.ends_with(2);
        assert_says(&ended.stdout, "disagrees on the roster");
        for (roster, _) in parties {
            let shown = dir.json(&format!("roster show {roster}"), 0);
            assert_says(&ended.stdout, shown["fingerprint"].as_str().unwrap());
        }
    }
}

#[test]
fn an_absent_party_is_named_and_the_other_link_is_measured() {
    let dir = committee(3);
    let flags = "--timeout 6 --json";
    let mut alice = dir.start(&format!("net check --roster r.toml --id alice.id {flags}"));
    let carol = dir.start(&format!("net check --roster r.toml --id carol.id {flags}"));
    alice.await_note("waits up to 6 s for bob, carol\n");
    let unreachable = format!("cannot be reached at {}", dir.ports[1].address);
    for (party, present, (working, failed), why) in
        [(alice, "carol", (1, 0), "has not connected"), (carol, "alice", (0, 1), &unreachable)]
    {
        let ended = party.ends_with(3);
        assert!(ended.stderr.ends_with("error: no working link to bob\n"), "{}", ended.stderr);
        let report = ended.json();
        assert_measured(&report["links"][working], present);
        let link = &report["links"][failed];
        assert!(report["ok"] == false && link["name"] == "bob" && link["status"] == 3, "{report}");
        assert!(link["error"].as_str().unwrap().starts_with(why), "{link}");
    }
}

#[test]
fn a_subset_is_chosen_by_names_or_numbers() {
    let dir = committee(4);
    let bob = join(&dir, "r.toml", "bob", &format!("{PATIENT} --parties Dave,2"));
    let dave = join(&dir, "r.toml", "dave", &format!("{PATIENT} --parties bob --parties 4"));
    for (party, row) in [(bob, "4      dave  "), (dave, "2      bob  ")] {
        let table = party.ends_with(0).stdout;
        let lines: Vec<&str> = table.lines().collect();
        assert!(lines[1].starts_with(row) && lines[2].is_empty(), "{table}");
        assert!(lines[1].contains(" ms ") && lines[1].matches("bit/s").count() == 2, "{table}");
    }
}

#[test]
fn a_port_in_use_is_named_and_listen_moves_off_it() {
    let dir = committee(2);
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = taken.local_addr().unwrap();
    // Nobody calls the last party, so its address in the roster stays unused.
    edit_roster(&dir, "r.toml", dir.ports[1].address, address);
    let ended = dir.run("net check --roster r.toml --id bob.id", 3);
    assert!(ended.stderr.starts_with(&format!("error: cannot listen on {address}: ")));

    let bob = join(&dir, "r.toml", "bob", &format!("{PATIENT} --listen {}", dir.ports[1].address));
    join(&dir, "r.toml", "alice", PATIENT).ends_with(0);
    bob.ends_with(0);
}

fn check_with_alice_at(address: impl ToString) {
    let dir = committee(2);
    edit_roster(&dir, "r.toml", dir.ports[0].address, address);
    for party in ["alice", "bob"].map(|name| join(&dir, "r.toml", name, PATIENT)) {
        assert_says(&party.ends_with(0).stdout, "bit/s");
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
    let dir = committee(3);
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
        dir.refuses(&format!("net check --roster r.toml {flags}"), 2, message);
    }
}
