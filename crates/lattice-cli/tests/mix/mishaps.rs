//! Litter, witnesses' lines, stale backups, small or modeless disks, and interrupts.

use std::fs;
use std::net::TcpListener;
use std::os::unix::fs::PermissionsExt;
use std::process::{Command, Stdio};

use base64::prelude::{BASE64_STANDARD, Engine};
use bulletin_board::{Checkpoint, SigningKey};

use crate::hall::*;

fn litter(hall: &Hall, directory: &str) {
    for folder in ["System Volume Information", "lost+found", ".Trashes"] {
        fs::create_dir_all(hall.path(directory).join(folder)).unwrap();
    }
    for file in [".DS_Store", "._log", "._receipt-keys.txt", "Thumbs.db", "desktop.ini"] {
        hall.write(&format!("{directory}/{file}"), "junk");
    }
}

fn hidden(hall: &Hall, directory: &str) -> Vec<String> {
    let names = fs::read_dir(hall.path(directory)).unwrap().map(|it| it.unwrap().file_name());
    names.map(|name| name.into_string().unwrap()).filter(|name| name.contains("lattice-")).collect()
}

#[test]
fn litter_damages_no_directory_and_changes_no_verdict() {
    let mut hall = Hall::new("");
    for directory in ["export", "auditor-1", "ada", "second"] {
        litter(&hall, directory);
    }
    hall.all(&INIT);
    litter(&hall, "auditor-1/board");
    drop(Board::serve(&hall.path("second")));
    hall.all(&SETUP);
    hall.hand_out_credentials();
    hall.vote("ada", "alder");
    litter(&hall, "board/files");
    hall.switch_board("board");
    hall.all(&COUNT);
    hall.run("fetch $BOARD export", 0);
    assert_eq!(hall.json("verify export", 0), hall.json("verify $BOARD", 0));

    // Litter stands in for no file, and excuses no other.
    fs::rename(hall.path("export/result"), hall.path("export/._result")).unwrap();
    assert_eq!(hall.json("verify export", 1)["file"], "result");
    fs::copy(hall.path("export/._result"), hall.path("export/result")).unwrap();
    hall.write("export/result-2", "");
    assert_eq!(hall.json("verify export", 1)["file"], "result-2");
}

#[test]
fn the_lines_of_witnesses_are_ignored() {
    let hall = Hall::voting("");
    hall.vote("ada", "alder");
    hall.all(&[&COUNT[..], &["fetch $BOARD export"]].concat());
    let verdict = hall.json("verify export", 0);
    for name in ["checkpoint", "checkpoint-start", "checkpoint-close", "checkpoint-result"] {
        let note = hall.read(&format!("export/{name}"));
        let statement = Checkpoint::from_bytes(note.as_bytes()).unwrap().statement;
        let stranger = SigningKey::from_seed(&[9; 32]);
        let ed25519 = format!("\u{2014} witness.example {}", BASE64_STANDARD.encode([1; 76]));
        let namesake = statement.sign(&statement.origin, &stranger, 1);
        let last = statement.sign("other.example", &stranger, 1);
        let note = note.replace("\n\n", &format!("\n\n{ed25519}\n{namesake}\n"));
        hall.write(&format!("export/{name}"), &format!("{note}{last}\n"));
    }
    assert_eq!(hall.json("verify export", 0), verdict);
    hall.write("pasted", &hall.read("export/checkpoint").replace('\n', " \r\n"));
    assert_eq!(hall.json("verify $BOARD --evidence pasted", 0), verdict);
    assert_eq!(hall.json("verify $BOARD --mirror export", 0), verdict);
    hall.run("cosign export --state auditor-1 --out none.bundle", 0);
}

#[test]
fn a_backup_whose_ledger_is_empty_or_stale_fails() {
    let hall = Hall::new("");
    hall.all(&INIT);
    let unused = fs::read(hall.path("auditor-1/ledger")).unwrap();
    hall.all(&SETUP[..4]);
    let check = |state| format!("check-key $BOARD --state {state}");
    for (ledger, reason) in [
        (unused, "does not know of the `keys`"),
        (fs::read(hall.path("server-1/ledger")).unwrap(), "does not know of the `keys`"),
        (Vec::new(), "bad/ledger: "),
    ] {
        hall.copy("auditor-1", "bad");
        fs::write(hall.path("bad/ledger"), ledger).unwrap();
        hall.refuses(&check("bad"), 1, reason);
    }

    hall.copy("auditor-1", "backup");
    fs::set_permissions(hall.path("backup/ledger"), fs::Permissions::from_mode(0o400)).unwrap();
    hall.all(&[&SETUP[4..], &[&check("backup")]].concat());
}

#[test]
fn wires_that_no_disk_holds_are_refused_before_the_work() {
    let hall = Hall::new("");
    let description = hall.read("election.toml").replace("tripwires = 2", "tripwires = 4000000000");
    hall.write("election.toml", &description.replace("mlkem768", "lwe1024"));
    hall.all(&[&INIT[..], &SETUP[..5]].concat());
    // Should the check be missing, the limit on a file's size stops the command.
    let mut shell = Command::new("sh");
    shell.args(["-c", "trap '' XFSZ; ulimit -f 20000; exec \"$0\" \"$@\"", LATTICE]);
    let output = shell.args(hall.words(SETUP[6])).current_dir(hall.path("")).output().unwrap();
    let said = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.code() == Some(3) && said.contains("000000000 bytes there"), "{said}");
    assert!(hidden(&hall, "auditor-1").is_empty());
}

#[test]
fn an_interrupt_leaves_nothing_hidden_and_a_retry_clears_up_after_a_kill() {
    let hall = Hall::voting("");
    let lines = [("verify $BOARD", 4), ("cosign $BOARD --state auditor-1 --out a.bundle", 0)];
    for (line, status) in lines {
        for signal in ["INT", "TERM", "KILL"] {
            let silent = TcpListener::bind("127.0.0.1:0").unwrap();
            let url = format!("http://{}", silent.local_addr().unwrap());
            let stalled = line.replace("$BOARD", &url);
            let mut child = hall.command(&stalled).stderr(Stdio::null()).spawn().unwrap();
            let _asked = silent.accept().unwrap();
            assert_eq!(hidden(&hall, "").len(), 1);
            let kill = format!("kill -{signal} {}", child.id());
            assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
            assert_eq!(child.wait().unwrap().code(), None);
            if signal == "KILL" {
                hall.run(line, status);
            }
            assert_eq!(hidden(&hall, ""), [""; 0], "{line}, {signal}");
        }
    }
}

#[test]
fn where_modes_are_ignored_only_a_secret_without_a_passphrase_is_refused() {
    let hall = Hall::new("");
    hall.write("shim.c", include_str!("../mishaps/shim.c"));
    let mut compiler = Command::new("cc");
    compiler.args(["-shared", "-fPIC", "-o", "shim.so", "shim.c"]).current_dir(hall.path(""));
    assert!(compiler.status().unwrap().success());
    let on_fat = |line: &str, status| {
        let mut command = hall.command(line);
        let output = command.env("LD_PRELOAD", hall.path("shim.so")).env("SHIM", "fat").output();
        let output = output.unwrap();
        let said = String::from_utf8_lossy(&output.stderr);
        assert_eq!(output.status.code(), Some(status), "{line}\n{said}");
        assert!(status == 0 || said.contains("ignores file modes"), "{said}");
    };
    hall.write("phrase", "correct horse\n");
    let locked = |line: &str| format!("{line} --passphrase-file phrase");
    on_fat(INIT[3], 2);
    assert!(!hall.path("server-1").exists());
    on_fat(&locked(INIT[3]), 0);
    hall.all(&[&INIT[..3], &SETUP[..3]].concat());
    on_fat(&locked(SETUP[3]), 0);
    hall.all(&SETUP[4..]);
    hall.hand_out_credentials();

    let traced = vote("ada", "alder") + " --keep-secret";
    on_fat(&traced, 2);
    on_fat(&locked(&traced), 0);
    on_fat(&(vote("bo", "birch") + " --out ballot.bundle"), 0);
    for line in ["post $BOARD ballot.bundle", "fetch $BOARD export", COUNT[0], COUNT[1]] {
        on_fat(line, 0);
    }
    // A key that someone copied there must still be erased.
    on_fat("abort $BOARD --state auditor-1 --reason flood", 0);
    hall.refuses("check-key $BOARD --state auditor-1", 1, "erased");
}

#[test]
fn json_says_why_a_status_is_not_zero_and_who_is_awaited() {
    let hall = Hall::new("");
    let awaits = |line: &str, role: &str| {
        let answer = hall.json(line, 4);
        assert!(answer["error"].is_string() && answer["ok"] == false, "{answer}");
        assert_eq!(answer["missing"].as_array().unwrap().len(), 1, "{answer}");
        assert_eq!(answer["missing"][0]["role"], role);
    };
    awaits("status $BOARD", "administrator");
    hall.all(&[&INIT[..], &SETUP].concat());
    hall.hand_out_credentials();
    hall.all(&[&(vote("ada", "alder") + " --keep-secret"), COUNT[0]]);
    for line in [
        "status $BOARD",
        "verify $BOARD",
        "export $BOARD",
        "trace $BOARD ada/trace-1.secret",
        COUNT[2],
    ] {
        awaits(line, "auditor");
    }
    hall.all(&[&COUNT[1..], &["fetch $BOARD export"]].concat());
    assert_eq!(hall.json("verify export", 0).get("error"), None);
    hall.write("export/roll", "");
    let damaged = hall.json("verify export", 1);
    assert_eq!(damaged["verdict"], "damaged");
    assert!(damaged["error"].as_str().unwrap().starts_with("roll: "));
}
