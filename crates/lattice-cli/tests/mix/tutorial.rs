//! Runs the very commands of `docs/mix-tutorial.md`, and looks for the output that it shows.

use crate::harness::{BoardProcess, Port, Process, Scratch};

const TUTORIAL: &str = include_str!("../../../../docs/mix-tutorial.md");

#[test]
fn the_tutorial_runs_as_written() {
    let (dir, ports) = (Scratch::new(), [Port::on_loopback(), Port::on_loopback()]);
    let [board, mirror] = ports.each_ref().map(|port| port.address.to_string());
    let tutorial = TUTORIAL.replace("127.0.0.1:8750", &board).replace("127.0.0.1:8751", &mirror);
    let (mut servers, mut jobs, mut printed, mut outputs) = (vec![], vec![], String::new(), 0);
    let mut variables = "";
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
            ("sh", line) if line.starts_with("BOARD=") => variables = line,
            // The demonstration has tests of its own, and web servers are other programs.
            ("console", "lattice demo booth\n") | ("caddyfile", _) => {}
            // The test owns what the shell would leave in the background, so that a failure ends it.
            ("sh", script) if script.ends_with("&\n") => {
                let spawn = |job| Process::spawn(&mut dir.shell(&format!("{variables}exec {job}")));
                jobs.extend(script.split_terminator("&\n").map(spawn));
            }
            ("sh", "wait\n") => jobs.drain(..).for_each(|job| drop(job.ends_with(0))),
            ("sh", script) => {
                let script = script.split("python3 -m http.server").next().unwrap();
                printed = dir.run_shell(&format!("set -e\n{variables}{script}"), 0).stdout;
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
    assert!(outputs == 3 && jobs.is_empty() && dir.exists("site/index.html"));
}
