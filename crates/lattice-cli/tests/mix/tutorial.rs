//! Runs the very commands of `docs/mix-tutorial.md`, and looks for the output that it shows.

use std::path::Path;
use std::process::{Command, Stdio};

use crate::harness::{BoardProcess, LATTICE};

const TUTORIAL: &str = include_str!("../../../../docs/mix-tutorial.md");
/// The test takes a free port in place of these two blocks.
const SERVE: &str = "lattice board serve --dir board\n";
const ADDRESS: &str = "BOARD=http://127.0.0.1:8750\n";

#[test]
fn the_tutorial_runs_as_written() {
    let directory = tempfile::tempdir().unwrap();
    let programs = Path::new(LATTICE).parent().unwrap().display();
    let path = format!("{programs}:{}", std::env::var("PATH").unwrap());
    let (mut board, mut printed, mut outputs) = (None, String::new(), 0);
    for block in TUTORIAL.split("```").skip(1).step_by(2) {
        match block.split_once('\n').unwrap() {
            ("sh", SERVE) => board = Some(BoardProcess::serve(&directory.path().join("board"))),
            ("sh", ADDRESS) => {}
            ("sh", script) => {
                let mut shell = Command::new("sh");
                shell.args(["-ec", script]).current_dir(&directory).stdin(Stdio::null());
                let url = &board.as_ref().unwrap().url;
                let output = shell.env("PATH", &path).env("BOARD", url).output().unwrap();
                let expected = if script.starts_with("lattice mix status") { 4 } else { 0 };
                let said = String::from_utf8_lossy(&output.stderr);
                assert_eq!(output.status.code(), Some(expected), "{script}\n{said}");
                printed =
                    String::from_utf8_lossy(&output.stdout).replace(url, "http://127.0.0.1:8750");
            }
            ("text", shown) => {
                for piece in shown.lines().flat_map(|line| line.split("...")) {
                    assert!(printed.contains(piece), "{piece:?} is not in:\n{printed}");
                }
                outputs += 1;
            }
            (language, _) => panic!("a block of {language:?} would go untested"),
        }
    }
    assert!(outputs >= 5);
}
