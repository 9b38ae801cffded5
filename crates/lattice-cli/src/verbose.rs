//! `--verbose`: the libraries' `tracing` events, on standard error.

use std::{fmt, io};

use safe_text::printable;
use tracing::Level;
use tracing::field::Field;
use tracing_subscriber::field::MakeExt;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::fmt::format;
use tracing_subscriber::layer::SubscriberExt;
use tracing_subscriber::util::SubscriberInitExt;

pub(crate) fn print_events(verbosity: u8) {
    let level = match verbosity {
        0 => return,
        1 => Level::INFO,
        _ => Level::DEBUG,
    };
    // Only the fuzzer, which calls `main` again, finds a subscriber in place.
    let _ = tracing_subscriber::fmt()
        .with_max_level(level)
        .fmt_fields(format::debug_fn(write_field).delimited(" "))
        .log_internal_errors(false)
        .with_writer(io::stderr)
        .finish()
        // Malachite would add a line for every vote.
        .with(Targets::new().with_default(level).with_target("arc_malachitebft", Level::WARN))
        .try_init();
}

/// Fields hold names and reasons that other parties chose.
fn write_field(out: &mut format::Writer<'_>, name: &Field, value: &dyn fmt::Debug) -> fmt::Result {
    let value = printable(&format!("{value:?}"));
    if name.name() == "message" { out.write_str(&value) } else { write!(out, "{name}={value}") }
}

#[test]
fn a_field_stays_on_its_line() {
    let span = tracing::subscriber::with_default(tracing_subscriber::fmt().finish(), || {
        tracing::info_span!("", reason = 0)
    });
    let (name, mut line) = (span.field("reason").unwrap(), String::new());
    write_field(&mut format::Writer::new(&mut line), &name, &format_args!("a\n\x1b[2J")).unwrap();
    assert_eq!(line, r"reason=a\n\u{1b}[2J");
}
