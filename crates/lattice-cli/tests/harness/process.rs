//! A child process, and what it printed.

use std::io::{BufRead, BufReader, Read};
use std::process::{Child, Command};
use std::sync::Mutex;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;
use std::{iter, thread};

use serde_json::Value;
use tripwire_mixnet::net::Remote;

use super::assert_says;

/// Turns a hang into a failure. It is less than `PATIENT`, so no test passes by waiting for that.
pub(crate) const WATCHDOG: Duration = Duration::from_secs(500);

/// A pipe that a thread drains, so that it never holds the child up.
struct Lines {
    coming: Mutex<Receiver<Vec<u8>>>,
    seen: String,
}

impl Lines {
    fn of(pipe: Option<impl Read + Send + 'static>) -> Self {
        let (sender, lines) = mpsc::channel();
        if let Some(mut pipe) = pipe.map(BufReader::new) {
            thread::spawn(move || {
                let mut line = Vec::new();
                while pipe.read_until(b'\n', &mut line).unwrap() > 0 {
                    let _ = sender.send(std::mem::take(&mut line));
                }
            });
        }
        Self { coming: Mutex::new(lines), seen: String::new() }
    }

    fn next(&mut self) -> Option<String> {
        let line = self.coming.get_mut().unwrap().recv_timeout(WATCHDOG);
        assert_ne!(line, Err(RecvTimeoutError::Timeout), "the command hangs after: {}", self.seen);
        let line = String::from_utf8(line.ok()?).unwrap();
        self.seen += &line;
        Some(line)
    }

    fn all(&mut self) -> String {
        while self.next().is_some() {}
        self.seen.clone()
    }
}

/// Killed when dropped, so that a failed test leaves none behind.
pub(crate) struct Process {
    pub(crate) child: Child,
    words: Vec<String>,
    stdout: Lines,
    stderr: Lines,
}

impl Process {
    pub(crate) fn spawn(command: &mut Command) -> Self {
        let words = command.get_args().map(|word| word.to_string_lossy().into()).collect();
        let mut child = command.spawn().unwrap();
        let (stdout, stderr) = (Lines::of(child.stdout.take()), Lines::of(child.stderr.take()));
        Self { child, words, stdout, stderr }
    }

    /// Waits for a line of standard error that has this text, and gives it.
    #[track_caller]
    pub(crate) fn await_note(&mut self, text: &str) -> String {
        let note = iter::from_fn(|| self.stderr.next()).find(|note| note.contains(text));
        note.unwrap_or_else(|| panic!("it ended without saying {text:?}: {}", self.stderr.seen))
    }

    /// Waits for a line of standard output that is such a value, and gives it.
    #[cfg(target_os = "linux")]
    #[track_caller]
    pub(crate) fn await_json(&mut self, is_wanted: impl Fn(&Value) -> bool) -> Value {
        let values = iter::from_fn(|| self.stdout.next()).map(|line| line.parse().unwrap());
        let found = values.filter(|value: &Value| value["ok"] != false).find(is_wanted);
        found.unwrap_or_else(|| panic!("it ended too soon: {}", self.stdout.seen))
    }

    #[cfg(unix)]
    pub(crate) fn signal(&self, name: &str) -> bool {
        let kill = format!("kill -{name} {}", self.child.id());
        Command::new("sh").args(["-c", &kill]).status().unwrap().success()
    }

    /// With SIGKILL, on Unix. It may be dead already.
    pub(crate) fn kill(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }

    /// Also checks, for every run of every test, that events appear only under `-v`.
    #[track_caller]
    pub(crate) fn finish(&mut self) -> Output {
        let (stdout, stderr) = (self.stdout.all(), self.stderr.all());
        let output = Output { status: self.child.wait().unwrap().code(), stdout, stderr };
        let is_verbose = self.words.join(" ").contains(" -v");
        assert!(is_verbose || output.events().is_empty(), "{:?}: {}", self.words, output.stderr);
        output
    }

    #[track_caller]
    pub(crate) fn ends_with(mut self, status: i32) -> Output {
        let output = self.finish();
        let Output { stdout, stderr, .. } = &output;
        assert_eq!(output.status, Some(status), "{:?} said: {stdout}{stderr}", self.words);
        output
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.kill();
    }
}

pub(crate) struct Output {
    /// None after a signal.
    pub(crate) status: Option<i32>,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

impl Output {
    /// The one value that was printed.
    #[track_caller]
    pub(crate) fn json(&self) -> Value {
        self.stdout.parse().unwrap_or_else(|_| panic!("not JSON: {}", self.stdout))
    }

    /// The lines that `-v` adds, from their level on.
    pub(crate) fn events(&self) -> String {
        let lines = self.stderr.split_inclusive('\n').filter_map(|line| line.split_once("Z "));
        let is_event =
            |rest: &&str| ["WARN ", "INFO ", "DEBUG "].iter().any(|l| rest.starts_with(l));
        lines.map(|(_time, rest)| rest.trim_start()).filter(is_event).collect()
    }

    /// There is each expected event, and none has a piece of a secret as text, hex or numbers.
    #[track_caller]
    pub(crate) fn assert_events(&self, expected: &[&str], secrets: &[&[u8]]) {
        let events = self.events();
        expected.iter().for_each(|event| assert_says(&events, event));
        let events = events.to_lowercase();
        for piece in secrets.iter().flat_map(|secret| secret.chunks_exact(secret.len().min(12))) {
            let numbers = format!("{piece:?}").replace(['[', ']'], "");
            let text = String::from_utf8_lossy(piece).to_lowercase();
            for spelling in [text, hex::encode(piece), numbers] {
                assert!(!events.contains(&spelling), "{spelling:?} is in:\n{events}");
            }
        }
    }
}

/// A `board serve --json` that has begun to listen.
pub(crate) struct BoardProcess {
    pub(crate) process: Process,
    pub(crate) greeting: Value,
    pub(crate) remote: Remote,
}

impl BoardProcess {
    pub(crate) fn spawn(command: &mut Command) -> Self {
        let mut process = Process::spawn(command);
        let greeting = process.stdout.next().and_then(|line| line.parse::<Value>().ok());
        let greeting = greeting.filter(|greeting| greeting["url"].is_string());
        let greeting = greeting.unwrap_or_else(|| panic!("{}", process.stderr.all()));
        let remote = Remote::new(greeting["url"].as_str().unwrap()).unwrap();
        Self { process, greeting, remote }
    }

    pub(crate) fn url(&self) -> &str {
        self.greeting["url"].as_str().unwrap()
    }

    pub(crate) fn kill(&mut self) -> Output {
        self.process.kill();
        self.process.finish()
    }
}
