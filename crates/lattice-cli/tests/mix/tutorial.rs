//! Runs the very commands of `docs/mix-tutorial.md`, and looks for the output that it shows.

use crate::harness::{BoardProcess, Port, Process, Scratch};

const TUTORIAL: &str = include_str!("../../../../docs/mix-tutorial.md");

#[test]
fn the_tutorial_runs_as_written() {
    let (mut dir, ports) = (Scratch::new(), [Port::on_loopback(), Port::on_loopback()]);
    let [board, mirror] = ports.each_ref().map(|port| port.address.to_string());
    let tutorial = TUTORIAL.replace("127.0.0.1:8750", &board).replace("127.0.0.1:8751", &mirror);
    let (mut servers, mut jobs, mut printed, mut outputs) = (vec![], vec![], String::new(), 0);
    for block in tutorial.split("```").skip(1).step_by(2) {
        match block.split_once('\n').unwrap() {
            ("sh", line) if line.starts_with("lattice board serve") => {
                let line = format!("exec {} --listen {board}", line.trim());
                servers.push(Process::spawn(&mut dir.shell(&line)));
                servers[0].await_note("waiting for a mirror");
            }
            ("sh", line) if line.starts_with("lattice board mirror") => {
                let line = format!("exec {} --listen {mirror} --json", line.trim());
                servers.push(BoardProcess::spawn(&mut dir.shell(&line)).process);
            }
            ("sh", line) if line.starts_with("BOARD=") => dir.board_url = line[6..].trim().into(),
            // The test owns what the shell would leave in the background, so that a failure ends it.
            ("sh", script) if script.ends_with("&\n") => {
                let spawn = |job| Process::spawn(&mut dir.shell(&format!("exec {job}")));
                jobs.extend(script.split_terminator("&\n").map(spawn));
            }
            ("sh", "wait\n") => jobs.drain(..).for_each(|job| drop(job.ends_with(0))),
            ("sh", script) => {
                let expected = if script.starts_with("lattice mix status") { 4 } else { 0 };
                printed = dir.run_shell(&format!("set -e\n{script}"), expected).stdout;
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
    assert!(outputs >= 5 && jobs.is_empty());
}
