//! Results go to standard output. Notes, errors and progress bars go to standard error.

use std::fmt::Display;
use std::io::{self, ErrorKind, Write};
use std::sync::atomic::{AtomicBool, Ordering};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use safe_text::printable;
use serde::Serialize;
use unicode_width::UnicodeWidthStr;

use crate::failure::Failure;

pub(crate) struct Console {
    json: bool,
    is_quiet: bool,
    /// Whether the result is out, so that a failure must not add a second one.
    answered: AtomicBool,
}

impl Console {
    pub(crate) fn new(json: bool) -> Self {
        Self { json, is_quiet: false, answered: AtomicBool::new(false) }
    }

    /// For a command that another runs behind the scenes. It prints nothing.
    pub(crate) fn quiet() -> Self {
        Self { is_quiet: true, ..Self::new(false) }
    }

    pub(crate) fn is_quiet(&self) -> bool {
        self.is_quiet
    }

    pub(crate) fn wants_json(&self) -> bool {
        self.json
    }

    /// Prints a command's result: `json` on one line under `--json`, and `text` otherwise. If
    /// the command then fails, `json` must have said why in `error`.
    pub(crate) fn result(&self, text: impl Display, json: &impl Serialize) -> Result<(), Failure> {
        self.answered.store(true, Ordering::Relaxed);
        self.event(text, json)
    }

    /// As [`result`](Self::result), for a command that goes on. A failure is then the last line.
    pub(crate) fn event(&self, text: impl Display, json: &impl Serialize) -> Result<(), Failure> {
        self.stream(|out| {
            if self.json {
                serde_json::to_writer(&mut *out, json)?;
                writeln!(out)
            } else {
                writeln!(out, "{}", printable_lines(text))
            }
        })
    }

    /// Lends standard output for a long result. A reader that stops early, as `head` does, is no
    /// fault.
    pub(crate) fn stream(
        &self,
        write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<(), Failure> {
        if self.is_quiet {
            return Ok(());
        }
        let mut out = io::BufWriter::new(io::stdout().lock());
        match write(&mut out).and_then(|()| out.flush()) {
            Err(error) if error.kind() != ErrorKind::BrokenPipe => {
                Err(Failure::system(error).about("standard output"))
            }
            _ => Ok(()),
        }
    }

    /// Prints a time, a warning or a word on what comes next.
    pub(crate) fn note(&self, text: impl Display) {
        if self.is_quiet {
            return;
        }
        // If standard error is closed, there is nowhere left to complain.
        let _ = writeln!(io::stderr(), "{}", printable_lines(text));
    }

    pub(crate) fn error(&self, failure: &Failure) {
        self.note(format_args!("error: {failure}"));
        self.error_object(failure);
    }

    /// Under `--json`, prints a failure in place of the result.
    pub(crate) fn error_object(&self, failure: &Failure) {
        if self.json && !self.answered.load(Ordering::Relaxed) {
            // The failure matters more than a standard output that cannot be written.
            let _ = self.result("", &failure.to_json());
        }
    }

    /// A bar that shows only on a terminal, and clears itself when dropped.
    pub(crate) fn progress(&self, label: impl Display, total: u64) -> ProgressBar {
        if self.is_quiet {
            return ProgressBar::hidden();
        }
        let style = ProgressStyle::with_template("{msg:28} {wide_bar} {human_pos}/{human_len}")
            .expect("the template is well formed");
        ProgressBar::new(total)
            .with_style(style)
            .with_message(printable(&label.to_string()))
            .with_finish(ProgressFinish::AndClear)
    }
}

/// Columns under a header. A row's last cell may run on past its column.
pub(crate) fn table(header: &[&str], rows: impl Iterator<Item = Vec<String>>) -> String {
    let header: Vec<String> = header.iter().map(|&title| title.to_owned()).collect();
    let mut widths = vec![0; header.len()];
    let rows: Vec<Vec<String>> = [header].into_iter().chain(rows).collect();
    for row in &rows {
        for (width, cell) in widths.iter_mut().zip(row).take(row.len().saturating_sub(1)) {
            *width = cell.width().max(*width);
        }
    }
    let padded = |(cell, width): (&String, &usize)| {
        cell.clone() + &" ".repeat(width.saturating_sub(cell.width()) + 2)
    };
    let line = |row: &Vec<String>| {
        let cells = row.iter().zip(&widths).map(padded);
        cells.collect::<String>().trim_end().to_owned()
    };
    rows.iter().map(line).collect::<Vec<_>>().join("\n")
}

/// Names come from strangers' files, so nothing but our line breaks may steer the terminal.
fn printable_lines(text: impl Display) -> String {
    text.to_string().split('\n').map(printable).collect::<Vec<_>>().join("\n")
}
