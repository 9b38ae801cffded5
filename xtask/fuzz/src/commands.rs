//! The files that only `lattice` reads, through commands that write nothing and open no socket.

use std::path::Path;
use std::process::ExitCode;
use std::sync::LazyLock;
use std::{env, fs};

use crate::damage::Damage;
use crate::samples::{MIX, MIX_2, golden, path};

/// A file, and a command that reads it.
const CASES: [(&str, &str); 16] = [
    ("election.toml", "mix show election.toml"),
    ("v2/election.toml", "mix show v2/election.toml"),
    ("voters.csv", "mix show voters.csv"),
    ("admin.pub", "mix show admin.pub"),
    ("ada.txt", "mix show ada.txt"),
    ("list.bundle", "mix show list.bundle"),
    ("ada/ballot-1.bundle", "mix show ada/ballot-1.bundle"),
    ("ada/receipt-1.txt", "mix check-receipt export ada/receipt-1.txt"),
    ("ada/trace-1.secret", "mix trace export ada/trace-1.secret"),
    ("evidence", "mix verify export --evidence evidence"),
    ("v2/share.bundle", "mix verify v2/export --evidence v2/share.bundle"),
    ("ballot.txt", "mix vote export ada.txt ballot.txt --dry-run"),
    ("roster.toml", "roster show roster.toml"),
    ("stakes.csv", "elect stakes --roster roster.toml --stakes stakes.csv"),
    ("alice.id.pub", "id show alice.id.pub"),
    ("app.key", "sign show app.key"),
];

/// The files' contents. They are also in the working directory, which is a scratch one.
static SAMPLES: LazyLock<Vec<Vec<u8>>> = LazyLock::new(|| {
    let folder = tempfile::tempdir().unwrap().keep();
    copy_tree(&path(MIX), &folder);
    copy_tree(&path(MIX_2), &folder.join("v2"));
    env::set_current_dir(folder).unwrap();
    for (name, bytes) in [
        ("evidence", golden(&format!("{MIX}/export/checkpoint-start"))),
        ("ballot.txt", "[Tree]\n1. Alder = Cèdre\n".into()),
        ("roster.toml", golden("lattice-net/tests/golden/roster-v1.toml")),
        ("stakes.csv", "name;stake\nalice;1 200\nSeán;5,00\n3;0\n".into()),
        ("alice.id.pub", golden("lattice-net/tests/golden/public-identity-v1.txt")),
        ("app.key", golden("gks23/tests/golden/small-public-key-v1.bin")),
    ] {
        fs::write(name, bytes).unwrap();
    }
    let sample = |&(file, command): &(&str, &str)| {
        let is_read = [0, 4, 5].map(ExitCode::from).contains(&lattice(command));
        assert!(is_read, "`{command}` refuses its sample");
        fs::read(file).unwrap()
    };
    CASES.iter().map(sample).collect()
});

pub(crate) fn run(damage: Damage<'_>) {
    let case = damage.choice(CASES.len());
    let ((file, command), sample) = (CASES[case], &SAMPLES[case]);
    fs::write(file, damage.apply(sample)).unwrap();
    lattice(command);
    fs::write(file, sample).unwrap();
}

fn lattice(command: &str) -> ExitCode {
    lattice_cli::main(["lattice"].into_iter().chain(command.split(' ')).map(Into::into))
}

fn copy_tree(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for entry in fs::read_dir(from).unwrap().flatten() {
        let (from, to) = (entry.path(), to.join(entry.file_name()));
        if from.is_dir() {
            copy_tree(&from, &to);
        } else {
            fs::copy(from, to).unwrap();
        }
    }
}
