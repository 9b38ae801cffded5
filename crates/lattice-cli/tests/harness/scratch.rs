//! A directory to run `lattice` in.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value;
use tempfile::TempDir;

use super::{BoardProcess, Output, Port, Process};

pub(crate) const LATTICE: &str = env!("CARGO_BIN_EXE_lattice");
pub(crate) const SERVE: &str = "board serve --listen 127.0.0.1:0 --json --dir";

pub(crate) struct Scratch {
    directory: TempDir,
    template: String,
    /// What `$BOARD` stands for.
    pub(crate) board_url: String,
    /// Reserved until the test ends, such as those of `r.toml`.
    pub(crate) ports: Vec<Port>,
}

impl Scratch {
    pub(crate) fn new() -> Self {
        Self::with_template("{}")
    }

    /// Each command line will stand in place of the template's `{}`.
    pub(crate) fn with_template(template: &str) -> Self {
        let (directory, template) = (TempDir::new().unwrap(), template.into());
        Self { directory, template, board_url: String::new(), ports: Vec::new() }
    }

    pub(crate) fn with(self, name: &str, bytes: impl AsRef<[u8]>) -> Self {
        self.write(name, bytes);
        self
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.directory.path().join(name)
    }

    pub(crate) fn exists(&self, name: &str) -> bool {
        self.path(name).exists()
    }

    pub(crate) fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    pub(crate) fn text(&self, name: &str) -> String {
        String::from_utf8(self.read(name)).unwrap()
    }

    pub(crate) fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::write(self.path(name), bytes).unwrap();
    }

    pub(crate) fn remove(&self, name: &str) {
        fs::remove_file(self.path(name)).unwrap();
    }

    #[cfg(unix)]
    pub(crate) fn mode(&self, name: &str) -> u32 {
        std::os::unix::fs::MetadataExt::mode(&self.path(name).metadata().unwrap()) & 0o777
    }

    /// Every name in a folder, hidden ones too.
    pub(crate) fn entries(&self, folder: &str) -> Vec<String> {
        let names = self.path(folder).read_dir().unwrap().map(|entry| entry.unwrap().file_name());
        let mut names: Vec<_> = names.map(|name| name.into_string().unwrap()).collect();
        names.sort();
        names
    }

    /// Copies a folder with all that it holds. `from` may be absolute.
    pub(crate) fn copy(&self, from: impl AsRef<Path>, to: impl AsRef<Path>) {
        let (from, to) = (self.path("").join(from), self.path("").join(to));
        fs::create_dir_all(&to).unwrap();
        for entry in from.read_dir().unwrap().map(Result::unwrap) {
            if entry.path().is_dir() {
                self.copy(entry.path(), to.join(entry.file_name()));
            } else {
                fs::copy(entry.path(), to.join(entry.file_name())).unwrap();
            }
        }
    }

    fn program(&self, name: &str) -> Command {
        let mut command = Command::new(name);
        command.current_dir(&self.directory).env("TMPDIR", self.directory.path());
        command.env("XDG_STATE_HOME", self.path("state")).env("BOARD", &self.board_url);
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    /// A script that has `lattice` on its path.
    #[cfg(unix)]
    pub(crate) fn shell(&self, script: &str) -> Command {
        let programs = Path::new(LATTICE).parent().unwrap().display();
        let (mut shell, path) = (self.program("sh"), std::env::var("PATH").unwrap());
        shell.args(["-c", script]).env("PATH", format!("{programs}:{path}"));
        shell
    }

    #[cfg(unix)]
    #[track_caller]
    pub(crate) fn run_shell(&self, script: &str, status: i32) -> Output {
        Process::spawn(&mut self.shell(script)).ends_with(status)
    }

    /// Builds `shim.so`, which stands for a broken system when it is preloaded.
    #[cfg(target_os = "linux")]
    pub(crate) fn build_shim(&self) {
        self.write("shim.c", include_str!("../mishaps/shim.c"));
        self.run_shell("cc -shared -fPIC shim.c -o shim.so", 0);
    }

    /// The command with these words alone, whatever the template. Quotes join words.
    pub(crate) fn lattice(&self, line: &str) -> Command {
        let line = line.replace("$BOARD", &self.board_url).replace('\\', "\\\\");
        let mut command = self.program(LATTICE);
        command.args(shlex::split(&line).unwrap());
        command
    }

    pub(crate) fn command(&self, line: &str) -> Command {
        self.lattice(&self.template.replace("{}", line))
    }

    pub(crate) fn start(&self, line: &str) -> Process {
        Process::spawn(&mut self.command(line))
    }

    pub(crate) fn serve(&self, folder: &str) -> BoardProcess {
        BoardProcess::spawn(&mut self.lattice(&format!("{SERVE} {folder}")))
    }

    #[track_caller]
    pub(crate) fn run(&self, line: &str, status: i32) -> Output {
        self.start(line).ends_with(status)
    }

    #[track_caller]
    pub(crate) fn run_with_input(&self, line: &str, input: &[u8], status: i32) -> Output {
        let mut process = Process::spawn(self.command(line).stdin(Stdio::piped()));
        process.child.stdin.take().unwrap().write_all(input).unwrap();
        process.ends_with(status)
    }

    #[track_caller]
    pub(crate) fn prints(&self, line: &str, status: i32) -> String {
        self.run(line, status).stdout
    }

    #[track_caller]
    pub(crate) fn json(&self, line: &str, status: i32) -> Value {
        self.run(&format!("{line} --json"), status).json()
    }

    /// The command must print no result, and give this reason. Returns all that it said.
    #[track_caller]
    pub(crate) fn refuses(&self, line: &str, status: i32, reason: &str) -> String {
        let Output { stdout, stderr, .. } = self.run(line, status);
        assert!(stdout.is_empty() && stderr.contains(reason), "`{line}` said: {stdout}{stderr}");
        stderr
    }
}
