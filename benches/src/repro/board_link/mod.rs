//! The part of `cargo xtask repro board` that shows how well transfers fill a distant link.

mod relay;

use std::fs::File;
use std::io::{BufWriter, Write};
use std::net::TcpListener;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::ensure;
use bulletin_board::merkle::{Frontier, leaf_hash};
use bulletin_board::{
    Attachment, Board, Client, Error, Inspection, Limits, Logged, Past, Published, Refusal, Rules,
    Server, SigningKey, fetch_digests, fetch_file, fetch_records,
};
use clap::value_parser;
use lattice_net::Shape;

use self::relay::Relay;
use super::Report;
use super::process::scratch;
use super::units::{size, time};

const TARGET_SHARE: f64 = 0.8;
/// About those of an `lwe1024` election with three auditors and three servers.
const ITEM_LEN: usize = 15_000;
const RECORD_LEN: usize = 30_000;
const POSTERS: u64 = 32;

#[derive(Debug, clap::Args)]
#[group(id = "link")]
pub(super) struct Options {
    /// Measure only the transfers
    #[arg(long)]
    pub(super) only_link: bool,
    /// The link's bandwidth in each direction, in Mbit/s
    #[arg(long, value_name = "N", default_value_t = 400, value_parser = value_parser!(u64).range(1..=100_000))]
    link_mbits: u64,
    /// Its delay in each direction, in milliseconds
    #[arg(long, value_name = "N", default_value_t = 80, value_parser = value_parser!(u64).range(..=5000))]
    link_delay: u64,
    /// The size of the file and of the log that cross it, in MB
    #[arg(long, value_name = "N", default_value_t = 600, value_parser = value_parser!(u64).range(1..=1_000_000))]
    link_megabytes: u64,
}

/// Takes any record. One of 40 bytes gives the count and the root of a file.
struct Anything;

impl Rules for Anything {
    type Facts = ();

    fn inspect(record: &[u8]) -> Result<Inspection<()>, Refusal> {
        let mut inspection = Inspection::new(leaf_hash(record), ());
        inspection.file = file_of(record);
        Ok(inspection)
    }

    fn admit(&self, (): &(), _: &Past<'_>) -> Result<(), Refusal> {
        Ok(())
    }

    fn apply(&mut self, _: &Logged<'_>) -> Result<(), Error> {
        Ok(())
    }

    fn origin(&self) -> String {
        "example.org/link".to_owned()
    }

    fn max_record_len(&self) -> usize {
        RECORD_LEN
    }
}

fn file_of(record: &[u8]) -> Option<Attachment> {
    let (count, root) = record.split_first_chunk()?;
    let (count, root) = (u64::from_le_bytes(*count), root.try_into().ok()?);
    Some(Attachment { name: "list".to_owned(), count, item_len: ITEM_LEN, root })
}

fn numbered(number: u64, length: usize) -> Vec<u8> {
    number.to_le_bytes().repeat(length / size_of::<u64>())
}

pub(super) fn run(options: &Options, report: &Report) -> anyhow::Result<()> {
    let bytes = options.link_megabytes * 1_000_000;
    let (items, records) = (bytes / ITEM_LEN as u64, bytes / RECORD_LEN as u64);
    let scratch = scratch(report, 5 * bytes)?;
    let new_file = || tempfile::tempfile_in(scratch.path());
    let (list, digests, copy) = (new_file()?, new_file()?, new_file()?);
    let record = write_list(&list, items)?;
    let file = file_of(&record).expect("it has 40 bytes");

    let board = Board::open(scratch.path(), SigningKey::from_seed(&[0; 32]), Anything, || 1)?;
    thread::scope(|scope| {
        let post = |first| {
            let mut numbers = (first..records).step_by(POSTERS as usize);
            numbers.try_for_each(|number| board.append(numbered(number, RECORD_LEN)).map(drop))
        };
        let posters = Vec::from_iter((0..POSTERS).map(|first| scope.spawn(move || post(first))));
        posters.into_iter().try_for_each(|poster| poster.join().expect("no poster panics"))
    })?;
    let root = board.checkpoint()?.map(|head| head.statement.root);
    let listener = TcpListener::bind("127.0.0.1:0")?;
    let server = Server::start(board, listener, Limits::default(), |_| ())?;
    let shape =
        Shape::new(options.link_mbits * 1_000_000, Duration::from_millis(options.link_delay));
    let relay = Relay::to(server.address(), &shape)?;

    let row = |name: &str, bytes: u64, work: &dyn Fn(&Client) -> anyhow::Result<()>| {
        let start = Instant::now();
        work(&Client::new(&relay.url)?)?;
        let seconds = start.elapsed().as_secs_f64();
        let share = 8.0 * bytes as f64 / seconds / shape.bits_per_second() as f64;
        let verdict = if share >= TARGET_SHARE { "meets" } else { "MISSES" };
        let share = format!("{:.0}% ({verdict} {:.0}%)", 100.0 * share, 100.0 * TARGET_SHARE);
        anyhow::Ok(vec![name.to_owned(), size(bytes), time(seconds), share])
    };
    let rows = [
        row("Upload of a file", file.byte_len(), &|client| {
            Ok(client.append_with_file(&record, &file, &list, |_, _| ()).map(drop)?)
        })?,
        row("Download of a file", file.byte_len(), &|client| {
            fetch_digests(client, &file, &digests)?;
            Ok(fetch_file(client, &file, &digests, &copy, |_, _| ())?)
        })?,
        row("Download of the log", records * RECORD_LEN as u64, &|client| {
            let mut tree = Frontier::new();
            fetch_records(client, 0..records, |record| {
                tree.push(leaf_hash(&record));
                anyhow::Ok(())
            })?;
            ensure!(Some(tree.root()) == root, "the records do not match the checkpoint");
            Ok(())
        })?,
    ];
    let note = format!(
        "Each time is that of a whole call from a new client, with all hashing, the digest file, \
         and the board's syncs. The link is a relay on loopback, which loses nothing and has no \
         slow start. It shares {} cores with the board and the client.",
        thread::available_parallelism()?,
    );
    report.table(
        &format!("Transfers at {} Mbit/s, {} ms each way", options.link_mbits, options.link_delay),
        &["Transfer", "Bytes", "Time", "Share of the link"],
        &rows,
        &note,
    );
    Ok(())
}

/// Gives the file's record.
fn write_list(file: &File, items: u64) -> anyhow::Result<Vec<u8>> {
    let (mut writer, mut tree) = (BufWriter::new(file), Frontier::new());
    for item in (0..items).map(|number| numbered(number, ITEM_LEN)) {
        writer.write_all(&item)?;
        tree.push(leaf_hash(&item));
    }
    writer.flush()?;
    Ok([&items.to_le_bytes()[..], &tree.root()].concat())
}
