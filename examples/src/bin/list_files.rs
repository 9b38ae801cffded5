//! Prints a list's distinct items in canonical form: `list_files [FILE [TYPE [COLUMN]]]`. The type
//! is `domain` by default, and a small blocklist is built in.

use std::io::{self, BufWriter, IsTerminal, Write};
use std::{env, process::ExitCode};

use list_files::{Error, ItemType, List, Options};

const SAMPLE: &str = "\
127.0.0.1 localhost
0.0.0.0 Ads.Example.COM bücher.example # two names
0.0.0.0 ads.example.com.
||track.example.net^
192.168.1.10 nas.home.example
";

fn print() -> Result<(), Error> {
    let arguments: Vec<String> = env::args().skip(1).collect();
    let item_type = arguments.get(1).map_or(Ok(ItemType::Domain), |name| name.parse())?;
    let mut options = Options::new(item_type);
    options.column = arguments.get(2).map(|column| column.parse()).transpose()?;

    let list = match arguments.first() {
        Some(path) => List::open(path, &options)?,
        None => List::read("hosts", SAMPLE.as_bytes(), &options)?,
    };
    list.summary().notes().iter().for_each(|note| eprintln!("note: {note}"));
    let mut out = BufWriter::new(io::stdout().lock());
    if io::stdout().is_terminal() {
        list.iter().try_for_each(|item| writeln!(out, "{}", item_type.line(item)))?;
    } else {
        list.iter().try_for_each(|item| item_type.write_line(item, &mut out))?;
    }
    Ok(out.flush()?)
}

fn main() -> ExitCode {
    print().inspect_err(|error| eprintln!("error: {error}")).map_or(2, |()| 0).into()
}
