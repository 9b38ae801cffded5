//! `--verbose`: the libraries' `tracing` events, on standard error.

use std::io;

use safe_text::printable;
use tracing::Level;
use tracing_subscriber::field::MakeExt;
use tracing_subscriber::fmt::format;

pub(crate) fn print_events(verbosity: u8) {
    let level = match verbosity {
        0 => return,
        1 => Level::INFO,
        _ => Level::DEBUG,
    };
    // Fields hold names and reasons that other parties chose.
    let fields = format::debug_fn(|out, field, value| {
        let value = printable(&format!("{value:?}"));
        match field.name() {
            "message" => out.write_str(&value),
            name => write!(out, "{name}={value}"),
        }
    });
    // Only the fuzzer, which calls `main` again, finds a subscriber in place.
    let _ = tracing_subscriber::fmt()
        .with_max_level(level)
        .fmt_fields(fields.delimited(" "))
        .log_internal_errors(false)
        .with_writer(io::stderr)
        .try_init();
}
