//! From a user's file to a party's set.

use std::io;
use std::path::Path;

use list_files::{
    Column, Encoding, ErrorKind, Filter, HostBits, ItemType, List, NoteKind, Options, Remedy,
};
use mpsu::{MAX_ITEMS, Set};
use serde::Serialize;

use super::setup::Setup;
use crate::console::Console;
use crate::failure::{Failure, Status};
use crate::files;

#[derive(clap::Args)]
#[group(id = "reading")]
#[command(next_help_heading = "Reading a list")]
pub(super) struct Flags {
    /// Take the CSV column with this heading or this number from 1, or this member of JSON lines
    #[arg(long, value_name = "COLUMN")]
    column: Option<Column>,
    /// Take only the rows with one of these values in a column, as in type=domain,hostname
    #[arg(long = "where", value_name = "COLUMN=VALUES")]
    filters: Vec<Filter>,
    /// Take every row, even if its other cells, or AdBlock rules around it, put it in doubt
    #[arg(long)]
    all_rows: bool,
    /// For the type ip, read 192.0.2.1:443 as 192.0.2.1
    #[arg(long)]
    drop_ports: bool,
    /// For the type ip, read 192.000.002.010 as 192.0.2.10
    #[arg(long)]
    zero_padded: bool,
    /// For the type ip, read 192.0.2.9/24 as the whole block or as the one address
    #[arg(long, value_name = "block|address")]
    host_bits: Option<HostBits>,
    /// Skip and count the lines that are not of the type, instead of refusing the file
    #[arg(long)]
    skip_invalid: bool,
    /// For the type text, read lines that start with "# " as items
    #[arg(long)]
    keep_comments: bool,
    /// The file's encoding, such as windows-1250 [default: UTF-8, or what a byte-order mark says]
    #[arg(long)]
    encoding: Option<Encoding>,
}

/// What was read from one file.
#[derive(Serialize)]
pub(super) struct Input {
    file: String,
    items: usize,
    skipped: u64,
    notes: Vec<String>,
}

impl Flags {
    /// Reads the list of the party at `position`, and tells the user what was found.
    pub(super) fn read(
        &self,
        path: &Path,
        setup: &Setup,
        position: usize,
        console: &Console,
    ) -> Result<(Set, Input), Failure> {
        let mut options = Options::new(setup.item_type);
        options.column.clone_from(&self.column);
        (options.filters, options.all_rows) = (self.filters.clone(), self.all_rows);
        options.addresses.drop_ports = self.drop_ports;
        options.addresses.zero_padded = self.zero_padded;
        options.addresses.host_bits = self.host_bits;
        (options.skip_invalid, options.keep_comments) = (self.skip_invalid, self.keep_comments);
        (options.encoding, options.max_length) = (self.encoding, setup.settings.max_length);
        options.max_items = setup.settings.stated_bound(position).unwrap_or(MAX_ITEMS);

        let file = files::name(path).display().to_string();
        let list = if files::is_standard_input(path) {
            List::read(&file, io::stdin(), &options)
        } else {
            List::open(path, &options)
        };
        let list = list.map_err(|error| explain(error, &options))?;

        let (items, skipped) = (list.len(), list.summary().skipped());
        console.note(format_args!("{file}: {}", super::output::items(items)));
        let mut notes = Vec::new();
        for note in list.summary().notes() {
            let remedy = match note.kind {
                NoteKind::Comments => " (--keep-comments reads such lines as items)",
                NoteKind::Member => " (--column chooses another)",
                _ => "",
            };
            console.note(format_args!("{file}: {note}{remedy}"));
            notes.push(note.to_string());
        }
        if setup.item_type == ItemType::Text && self.column.is_none() && is_named_as_table(path) {
            console.note(format_args!(
                "{file}: took each whole row for an item (--column chooses a column)"
            ));
        }
        Ok((Set::new(list.iter())?, Input { file, items, skipped, notes }))
    }
}

fn is_named_as_table(path: &Path) -> bool {
    path.extension()
        .is_some_and(|end| end.eq_ignore_ascii_case("csv") || end.eq_ignore_ascii_case("tsv"))
}

/// Names the flag that bears on a refusal.
fn explain(error: list_files::Error, options: &Options) -> Failure {
    let has_column = options.column.is_some();
    let remedy = match error.kind() {
        _ if let Some(remedy) = error.remedy() => match remedy {
            Remedy::Filters if has_column => {
                "--where COLUMN=VALUE chooses rows, or --all-rows takes all"
            }
            Remedy::Filters => {
                "--column chooses the items' column and --where COLUMN=VALUE the rows, or --all-rows takes all"
            }
            Remedy::AllRows => "--skip-invalid; or --all-rows takes bare names as domains",
            Remedy::DropPorts => "--drop-ports takes the address",
            Remedy::ZeroPadded => "--zero-padded reads it as decimal",
            Remedy::HostBits => "--host-bits block or --host-bits address says which",
            _ => "--column chooses one",
        },
        ErrorKind::Invalid if has_column => {
            "--where chooses rows, and --skip-invalid skips such lines"
        }
        ErrorKind::Invalid => "--column reads CSV, and --skip-invalid skips such lines",
        ErrorKind::AllSkipped if !options.filters.is_empty() => "check --where and --column",
        ErrorKind::AllSkipped => "check --type and --column",
        ErrorKind::TooLong if options.max_length < options.item_type.max_length() => "--max-length",
        ErrorKind::TooMany if options.max_items < MAX_ITEMS => {
            "--max-items, --pad-to or the prepared batch sets it"
        }
        ErrorKind::Encoding if options.item_type == ItemType::Text && !has_column => {
            "--encoding, or --type bytes to keep each line exactly"
        }
        ErrorKind::Encoding => "--encoding",
        _ => return error.into(),
    };
    Failure::input(format_args!("{error} ({remedy})"))
}

impl From<list_files::Error> for Failure {
    fn from(error: list_files::Error) -> Self {
        match error.kind() {
            ErrorKind::Io(kind) => Self::new(Status::of_io(kind), error),
            _ => Self::input(error),
        }
    }
}
