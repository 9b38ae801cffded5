//! Identities and rosters.

use std::fs;

use lattice_net::{Identity, Message, system_rng};
use serde_json::json;

use crate::harness::*;

fn alice_and_bob() -> Scratch {
    Scratch::new().with_identities(&NAMES[..2])
}

fn add(name: &str) -> String {
    format!("roster add r.toml --name {name} --address {name}.example:7000 --public {name}.id.pub")
}

fn fingerprint(name: &str) -> String {
    identity(name).public().fingerprint().to_string()
}

/// As Unix, Notepad and PowerShell save text.
const SAVERS: [fn(&str) -> Vec<u8>; 4] = [
    |text| text.into(),
    |text| windows(text).into(),
    |text| windows(text).encode_utf16().flat_map(u16::to_le_bytes).collect(),
    |text| windows(text).encode_utf16().flat_map(u16::to_be_bytes).collect(),
];

fn windows(text: &str) -> String {
    format!("\u{feff}{}", text.replace('\n', "\r\n"))
}

#[test]
fn a_new_identity_has_two_halves_that_show_one_fingerprint() {
    let dir = alice_and_bob();
    let made = dir.json("id new --out erin.id", 0);
    let secret = Identity::from_bytes(&dir.read("erin.id")).unwrap();
    let fingerprint = secret.public().fingerprint().to_string();
    assert_eq!(
        made,
        json!({ "secret": "erin.id", "public": "erin.id.pub", "fingerprint": fingerprint })
    );
    assert_eq!(dir.text("erin.id.pub"), format!("{}\n", secret.public()));
    assert_eq!(dir.prints("id show erin.id --public", 0), dir.text("erin.id.pub"));
    for file in ["erin.id", "erin.id.pub"] {
        assert_eq!(dir.prints(&format!("id show {file}"), 0).trim(), fingerprint);
    }
    assert_ne!(dir.json("id new --out frank", 0)["fingerprint"], fingerprint);
}

#[test]
fn a_new_identity_overwrites_nothing_and_leaves_no_half() {
    let dir = alice_and_bob();
    for (out, taken, other) in [("x", "x", "x.pub"), ("y", "y.pub", "y")] {
        dir.write(taken, "kept");
        dir.refuses(&format!("id new --out {out}"), 2, &format!("{taken}: it already exists"));
        assert_eq!(dir.text(taken), "kept");
        assert!(!dir.exists(other));
    }
    dir.refuses("id new --out -", 2, "needs a file name");
    dir.refuses("id new --out nowhere/x", 2, "no such file or directory");
}

#[test]
fn an_identity_can_have_a_passphrase() {
    let dir = alice_and_bob();
    dir.write("right", "open sesame\n");
    dir.write("wrong", "open barley\n");
    let made = dir.json("id new --out erin.id --passphrase-file right", 0);
    let shown = dir.json("id show erin.id --passphrase-file right", 0);
    assert_eq!(shown["fingerprint"], made["fingerprint"]);
    dir.refuses("id show erin.id", 2, "a passphrase is needed");
    dir.refuses("id show erin.id --passphrase-file wrong", 2, "wrong passphrase");
    dir.refuses(&add("erin").replace(".pub", ""), 2, "this is a secret");
    dir.run(&add("erin"), 0);
    let check = "net check --roster r.toml --id erin.id --passphrase-file right";
    dir.refuses(check, 2, "you are the only party");
}

#[test]
fn a_roster_is_created_and_shown() {
    let dir = alice_and_bob();
    dir.run(&add("alice"), 0);
    let added = dir.json("roster add r.toml --name 東京 --address [::1]:1 --public bob.id.pub", 0);
    let whole = dir.roster().fingerprint().to_string();
    let (alice, bob) = (fingerprint("alice"), fingerprint("bob"));
    let second = json!({ "party": 2, "name": "東京", "address": "[::1]:1", "fingerprint": bob });
    assert_eq!(added, json!({ "fingerprint": whole, "added": second }));
    let shown = dir.json("roster show r.toml", 0);
    assert_eq!((&shown["fingerprint"], &shown["parties"][1]), (&json!(whole), &second));
    assert_eq!(
        dir.prints("roster show r.toml", 0),
        format!(
            "party  name   address             key\n\
             1      alice  alice.example:7000  {alice}\n\
             2      東京   [::1]:1             {bob}\n\nroster fingerprint: {whole}\n"
        )
    );
}

#[test]
fn adding_keeps_comments_encoding_and_line_ends() {
    let dir = alice_and_bob();
    let table = |name: &str| {
        let key = identity(name).public().to_string();
        format!(
            "[[party]]\nname = \"{name}\"\naddress = \"{name}.example:7000\"\npublic = \"{key}\""
        )
    };
    let edited = format!("# Café\nversion=1\n{}  # no line end", table("alice"));
    for save in SAVERS {
        dir.write("bob.id.pub", save(&format!("# Bob\n{}\n", identity("bob").public())));
        for (old, added) in [(&*edited, "\n\n"), ("# Our roster\n", "version = 1\n\n")] {
            dir.write("r.toml", save(old));
            dir.run(&add("bob"), 0);
            assert_eq!(dir.read("r.toml"), save(&format!("{old}{added}{}\n", table("bob"))));
        }
    }
}

#[test]
fn a_refused_party_leaves_the_roster_as_it_was() {
    let dir = alice_and_bob();
    dir.refuses(&add("alice").replace("--name alice", "--name 7"), 2, "party's number");
    assert!(!dir.exists("r.toml"));
    dir.run(&add("alice"), 0);
    let before = dir.read("r.toml");
    for (old, new, message) in [
        ("--name bob", "--name ALICE", "same name as party 1 (alice)"),
        ("bob.example", "Alice.example", "same address as party 1"),
        ("bob.id.pub", "alice.id.pub", "same key as party 1"),
        ("bob.example:7000", "bob.example", "needs a port"),
        ("bob.example", "0.0.0.0", "only good for --listen"),
        ("bob.id.pub", "missing", "missing: no such file"),
        ("bob.id.pub", "r.toml", "r.toml: not a public identity"),
        ("bob.id.pub", "-", "standard input: not a public identity: it is empty"),
        ("r.toml", "-", "needs a file name"),
        ("r.toml", ".", "not a regular file"),
        ("r.toml", "bob.id", "bob.id: expected a roster, found secret identity"),
    ] {
        dir.refuses(&add("bob").replace(old, new), 2, message);
    }
    assert_eq!(dir.read("r.toml"), before);
    assert_eq!(dir.read("bob.id"), identity("bob").to_bytes());
}

#[test]
fn a_secret_given_as_public_is_refused_and_not_repeated() {
    let said = alice_and_bob().refuses(&add("bob").replace(".pub", ""), 2, "secret");
    let expected = "this is a secret, which must stay with its owner; give its .pub file";
    assert_eq!(said, format!("error: bob.id: {expected}\n"));
}

#[test]
fn a_roster_that_cannot_be_added_to_is_explained_and_kept() {
    let dir = alice_and_bob();
    for (bytes, message) in [
        (&b"version = 1\n# Caf\xe9\n"[..], "r.toml: line 2: this is not UTF-8"),
        (b"version = 1\n\n[[party]]\n", "r.toml: line 3: missing field"),
        (b"version = 1\nparty = []\n", "as [[party]] tables"),
    ] {
        dir.write("r.toml", bytes);
        dir.refuses(&add("bob"), 2, message);
        assert_eq!(dir.read("r.toml"), bytes);
    }
}

#[test]
fn simultaneous_adds_all_arrive() {
    let dir = alice_and_bob();
    let names: Vec<String> = (1..=16).map(|number| format!("p{number}")).collect();
    for name in &names {
        let key = Identity::generate(&mut system_rng()).public().to_string();
        dir.write(&format!("{name}.id.pub"), key);
    }
    let adds: Vec<_> = names.iter().map(|name| dir.start(&(add(name) + " --json"))).collect();
    let added: Vec<_> = adds.into_iter().map(|add| add.ends_with(0).json()).collect();
    let roster = dir.roster();
    for (name, added) in names.iter().zip(added) {
        assert_eq!(added["added"]["party"], roster.find(name).expect(name).party.number());
    }
}

#[cfg(unix)]
#[test]
fn secrets_are_private_and_a_roster_keeps_its_mode_and_links() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let dir = alice_and_bob();
    dir.run("id new --out erin.id", 0);
    assert_eq!(dir.mode("erin.id"), 0o600);

    symlink("shared.toml", dir.path("r.toml")).unwrap();
    dir.refuses(&add("alice"), 2, "already exists");
    dir.write("shared.toml", "");
    fs::set_permissions(dir.path("shared.toml"), PermissionsExt::from_mode(0o660)).unwrap();
    dir.run(&add("alice"), 0);
    assert!(dir.path("r.toml").is_symlink() && dir.text("shared.toml").contains("alice"));
    assert_eq!(dir.mode("shared.toml"), 0o660);
}
