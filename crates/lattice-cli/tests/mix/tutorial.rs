//! Runs the very commands of `docs/mix-tutorial.md`, and looks for the output that it shows.

use crate::harness::Scratch;

const TUTORIAL: &str = include_str!("../../../../docs/mix-tutorial.md");
/// The test takes a free port in place of these two blocks.
const SERVE: &str = "lattice board serve --dir board\n";
const ADDRESS: &str = "BOARD=http://127.0.0.1:8750\n";

#[test]
fn the_tutorial_runs_as_written() {
    let mut dir = Scratch::new();
    let (mut board, mut printed, mut outputs) = (None, String::new(), 0);
    for block in TUTORIAL.split("```").skip(1).step_by(2) {
        match block.split_once('\n').unwrap() {
            ("sh", SERVE) => dir.board_url = board.insert(dir.serve("board")).url().into(),
            ("sh", ADDRESS) => {}
            ("sh", script) => {
                let expected = if script.starts_with("lattice mix status") { 4 } else { 0 };
                let output = dir.run_shell(&format!("set -e\n{script}"), expected);
                printed = output.stdout.replace(&dir.board_url, "http://127.0.0.1:8750");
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
