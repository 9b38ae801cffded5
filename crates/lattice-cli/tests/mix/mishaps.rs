//! Litter, witnesses' lines, stale backups, small or modeless disks, and interrupts.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use base64::prelude::{BASE64_STANDARD, Engine};
use bulletin_board::{Checkpoint, SigningKey};

use super::election::*;
use super::proxies::Relay;
use crate::harness::*;

fn litter(test: &TestElection, directory: &str) {
    for folder in ["System Volume Information", "lost+found", ".Trashes"] {
        fs::create_dir_all(test.path(directory).join(folder)).unwrap();
    }
    for file in [".DS_Store", "._log", "._receipt-keys.txt", "Thumbs.db", "desktop.ini"] {
        test.write(&format!("{directory}/{file}"), "junk");
    }
}

fn hidden(test: &TestElection, directory: &str) -> Vec<String> {
    test.entries(directory).into_iter().filter(|name| name.contains("lattice-")).collect()
}

#[test]
fn litter_damages_no_directory_and_changes_no_verdict() {
    let mut test = TestElection::new("");
    for directory in ["export", "auditor-1", "ada", "second"] {
        litter(&test, directory);
    }
    test.all(&INIT);
    litter(&test, "auditor-1/board");
    drop(test.serve("second"));
    test.all(&SETUP);
    test.hand_out_credentials();
    test.vote("ada", "alder");
    litter(&test, "board/files");
    test.switch_board("board");
    test.all(&COUNT);
    test.run("fetch $BOARD export", 0);
    assert_eq!(test.json("verify export", 0), test.json("verify $BOARD --full", 0));

    // Litter stands in for no file, and excuses no other.
    fs::rename(test.path("export/result"), test.path("export/._result")).unwrap();
    assert_eq!(test.json("verify export", 1)["file"], "result");
    fs::copy(test.path("export/._result"), test.path("export/result")).unwrap();
    test.write("export/result-2", "");
    assert_eq!(test.json("verify export", 1)["file"], "result-2");
}

#[test]
fn the_lines_of_witnesses_are_ignored() {
    let test = TestElection::voting("");
    test.vote("ada", "alder");
    test.all(&[&COUNT[..], &["fetch $BOARD export"]].concat());
    let verdict = test.json("verify export", 0);
    for name in ["checkpoint", "checkpoint-start", "checkpoint-close", "checkpoint-result"] {
        let note = test.text(&format!("export/{name}"));
        let statement = Checkpoint::from_bytes(note.as_bytes()).unwrap().statement;
        let stranger = SigningKey::from_seed(&[9; 32]);
        let ed25519 = format!("\u{2014} witness.example {}", BASE64_STANDARD.encode([1; 76]));
        let namesake = statement.sign(&statement.origin, &stranger, 1);
        let last = statement.sign("other.example", &stranger, 1);
        let note = note.replace("\n\n", &format!("\n\n{ed25519}\n{namesake}\n"));
        test.write(&format!("export/{name}"), format!("{note}{last}\n"));
    }
    assert_eq!(test.json("verify export", 0), verdict);
    test.write("pasted", test.text("export/checkpoint").replace('\n', " \r\n"));
    assert_eq!(test.json("verify $BOARD --full --evidence pasted", 0), verdict);
    assert_eq!(test.json("verify $BOARD --full --mirror export", 0), verdict);
    test.run("cosign export --state auditor-1 --out none.bundle", 0);
}

#[test]
fn a_backup_whose_ledger_is_empty_or_stale_fails() {
    let test = TestElection::voting("");
    let check = |state| format!("check-key $BOARD --state {state}");
    test.copy("auditor-1", "backup");
    fs::set_permissions(test.path("backup/ledger"), fs::Permissions::from_mode(0o400)).unwrap();
    test.vote("ada", "alder");
    test.run(&check("backup"), 0);

    test.all(&COUNT[..2]);
    for (ledger, reason) in [
        (test.read("backup/ledger"), "does not know of the `gate`"),
        (test.read("server-1/ledger"), "does not know of the `gate`"),
        (Vec::new(), "bad/ledger: "),
    ] {
        test.copy("auditor-1", "bad");
        test.write("bad/ledger", ledger);
        test.refuses(&check("bad"), 1, reason);
    }
}

#[test]
fn wires_that_no_disk_holds_are_refused_before_the_work() {
    let test = TestElection::new("");
    let description = test.text("election.toml").replace("tripwires = 2", "tripwires = 4000000000");
    test.write("election.toml", description.replace("mlkem768", "lwe1024"));
    test.all(&[&INIT[..], &SETUP[..5]].concat());
    // Should the check be missing, the limit on a file's size stops the command.
    let script = format!("trap '' XFSZ; ulimit -f 20000; exec lattice mix {}", SETUP[6]);
    assert_says(&test.run_shell(&script, 3).stderr, "000000000 bytes there");
    assert!(hidden(&test, "auditor-1").is_empty());
}

#[test]
fn an_interrupt_leaves_nothing_hidden_and_a_retry_clears_up_after_a_kill() {
    let test = TestElection::voting("");
    test.vote("ada", "alder");
    test.all(&COUNT[..3]);
    for (line, status) in [("verify $BOARD", 4), ("shuffle $BOARD --state server-1 --out a", 0)] {
        for signal in ["INT", "TERM", "KILL"] {
            let (relay, asked) = Relay::stalling(&test, "/list-auditor-1");
            let mut stalled = test.start(&line.replace("$BOARD", &relay.url));
            asked.recv_timeout(WATCHDOG).unwrap();
            assert_eq!(hidden(&test, "").len(), 1);
            assert!(stalled.signal(signal) && stalled.finish().status.is_none());
            if signal == "KILL" {
                test.run(line, status);
            }
            assert_eq!(hidden(&test, ""), [""; 0], "{line}, {signal}");
        }
    }
}

#[test]
fn where_modes_are_ignored_only_a_secret_without_a_passphrase_is_refused() {
    let test = TestElection::new("");
    test.build_shim();
    let on_fat = |line: &str, status| {
        let script = format!("SHIM=fat LD_PRELOAD=$PWD/shim.so lattice mix {line}");
        let said = test.run_shell(&script, status).stderr;
        assert!(status == 0 || said.contains("ignores file modes"), "{said}");
    };
    test.write("phrase", "correct horse\n");
    let locked = |line: &str| format!("{line} --passphrase-file phrase");
    on_fat(INIT[3], 2);
    assert!(!test.exists("server-1"));
    on_fat(&locked(INIT[3]), 0);
    test.all(&[&INIT[..3], &SETUP[..3]].concat());
    on_fat(&locked(SETUP[3]), 0);
    test.all(&SETUP[4..]);
    test.hand_out_credentials();

    let traced = vote("ada", "alder") + " --keep-secret";
    on_fat(&traced, 2);
    on_fat(&locked(&traced), 0);
    on_fat(&(vote("bo", "birch") + " --out ballot.bundle"), 0);
    for line in ["post $BOARD ballot.bundle", "fetch $BOARD export", COUNT[0], COUNT[1], COUNT[2]] {
        on_fat(line, 0);
    }
    // A key that someone copied there must still be erased.
    on_fat("abort $BOARD --state auditor-1 --reason flood", 0);
    test.refuses("check-key $BOARD --state auditor-1", 1, "erased");
}

#[test]
fn json_says_why_a_status_is_not_zero_and_who_is_awaited() {
    let test = TestElection::new("");
    let awaits = |line: &str, role: &str| {
        let answer = test.json(line, 4);
        assert!(answer["error"].is_string() && answer["ok"] == false, "{answer}");
        assert_eq!(answer["missing"].as_array().unwrap().len(), 1, "{answer}");
        assert_eq!(answer["missing"][0]["role"], role);
    };
    awaits("status $BOARD", "administrator");
    test.all(&[&INIT[..], &SETUP].concat());
    test.hand_out_credentials();
    test.all(&[&(vote("ada", "alder") + " --keep-secret"), COUNT[0]]);
    for line in [
        "status $BOARD",
        "verify $BOARD",
        "export $BOARD",
        "trace $BOARD ada/trace-1.secret",
        COUNT[3],
    ] {
        awaits(line, "auditor");
    }
    test.all(&[&COUNT[1..], &["fetch $BOARD export"]].concat());
    assert_eq!(test.json("verify export", 0).get("error"), None);
    test.write("export/roll", "");
    let damaged = test.json("verify export", 1);
    assert_eq!(damaged["verdict"], "damaged");
    assert!(damaged["error"].as_str().unwrap().starts_with("roll: "));
}
