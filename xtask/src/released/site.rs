//! A folder in which the released command and today's take turns.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::rc::Rc;

use anyhow::{Context, ensure};

use super::kinds;
use crate::shell::run;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Code {
    Released,
    Today,
}

#[derive(Clone)]
pub(super) struct Site {
    root: PathBuf,
    programs: [PathBuf; 2],
    kinds: Rc<RefCell<BTreeSet<String>>>,
}

impl Site {
    pub(super) fn new(root: &Path, released: PathBuf, today: PathBuf) -> Self {
        Self { root: root.to_owned(), programs: [released, today], kinds: Rc::default() }
    }

    pub(super) fn folder(&self, name: &str) -> anyhow::Result<Self> {
        eprintln!("-- {name}");
        fs::create_dir(self.path(name))?;
        Ok(Self { root: self.path(name), ..self.clone() })
    }

    /// A new folder of `parent` that holds all that this one does, with the same modes.
    pub(super) fn copy_to(&self, parent: &Self, name: &str) -> anyhow::Result<Self> {
        let copy = parent.folder(name)?;
        run(Command::new("cp").arg("-a").arg(self.path(".")).arg(copy.path("")))?;
        Ok(copy)
    }

    pub(super) fn path(&self, name: &str) -> PathBuf {
        self.root.join(name)
    }

    pub(super) fn write(&self, name: &str, text: &str) -> anyhow::Result<()> {
        Ok(fs::write(self.path(name), text)?)
    }

    pub(super) fn read(&self, name: &str) -> anyhow::Result<String> {
        fs::read_to_string(self.path(name)).context(name.to_owned())
    }

    /// Records the kinds of file that are here. Call it before today's code has written any.
    pub(super) fn note_kinds(&self) -> anyhow::Result<()> {
        self.kinds.borrow_mut().extend(kinds::stored_in(&self.root)?);
        Ok(())
    }

    pub(super) fn kinds(&self) -> BTreeSet<String> {
        self.kinds.borrow().clone()
    }

    pub(super) fn command(&self, code: Code, line: &str) -> Command {
        let mut command = Command::new(&self.programs[code as usize]);
        command.args(line.split_whitespace()).current_dir(&self.root);
        command.env("XDG_STATE_HOME", &self.root);
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    /// The standard output of a command that must succeed.
    pub(super) fn run(&self, code: Code, line: &str) -> anyhow::Result<String> {
        Ok(self.together(code, &[line.to_owned()], 0)?.remove(0))
    }

    /// The standard output of a command that must give the same under both programs.
    pub(super) fn alike(&self, line: &str) -> anyhow::Result<String> {
        let (then, now) = (self.run(Code::Released, line)?, self.run(Code::Today, line)?);
        ensure!(then == now, "`lattice {line}` printed\n{then}\nand now prints\n{now}");
        Ok(now)
    }

    /// Runs commands at once. Each must end with `status`.
    pub(super) fn together(
        &self,
        code: Code,
        lines: &[String],
        status: i32,
    ) -> anyhow::Result<Vec<String>> {
        let children = Vec::from_iter(lines.iter().map(|line| self.command(code, line).spawn()));
        let ended = Vec::from_iter(children.into_iter().map(|child| child?.wait_with_output()));
        let mut results = Vec::new();
        for (line, output) in lines.iter().zip(ended) {
            let output = output?;
            let [result, notes] = [output.stdout, output.stderr].map(String::from_utf8);
            ensure!(
                output.status.code() == Some(status),
                "{code:?}: `lattice {line}` ended with {}, not {status}:\n{}{}",
                output.status,
                result?,
                notes?
            );
            results.push(result?);
        }
        Ok(results)
    }
}
