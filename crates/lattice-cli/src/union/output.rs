//! The union and its cost, for people and for programs.

use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};

use indicatif::DecimalBytes;
use lattice_store::{Access, AtomicFile};
use list_files::ItemType;
use mpsu::{Phase, Report, Set};
use serde::{Serialize, Serializer};
use serde_json::{Value, json};

use super::OWN_CHOICES;
use super::input::Input;
use super::rescue::{Rescue, fill};
use super::setup::Setup;
use crate::console::Console;
use crate::failure::Failure;
use crate::files;

#[derive(clap::Args)]
pub(super) struct Destination {
    /// Write the union to this new file, wholly or not at all, instead of printing it
    #[arg(long, value_name = "FILE", help_heading = OWN_CHOICES)]
    out: Option<PathBuf>,
}

/// A [`Destination`] that is ready for the union.
pub(super) struct Output(Option<AtomicFile>);

/// A finished run.
pub(super) struct Finished<'a> {
    pub(super) setup: &'a Setup,
    pub(super) inputs: &'a [Input],
    pub(super) union: Option<&'a Set>,
    pub(super) report: &'a Report,
}

/// The result under `--json`. The union is streamed, since it may have ten million items.
#[derive(Serialize)]
struct Answer<'a> {
    #[serde(flatten)]
    summary: Value,
    union: Option<Texts<'a>>,
}

struct Texts<'a>(ItemType, &'a Set);

impl Serialize for Texts<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.1.iter().filter_map(|item| self.0.text(item)))
    }
}

impl Destination {
    pub(super) fn file(&self) -> Option<&Path> {
        self.out.as_deref().filter(|path| !files::is_standard_input(path))
    }

    /// Starts the file and sets room aside for it, before a run is spent on it.
    pub(super) fn open(&self, room: u64) -> Result<Output, Failure> {
        let Some(path) = self.file() else { return Ok(Output(None)) };
        let mut file = AtomicFile::create(path, Access::PreferOwner)?;
        file.reserve(room).map_err(|error| {
            let room = DecimalBytes(room);
            Failure::from(error).about(format_args!("setting {room} aside for the largest union"))
        })?;
        Ok(Output(Some(file)))
    }
}

impl Output {
    /// With a `rescue`, a union that cannot be delivered is kept there.
    pub(super) fn deliver(
        self,
        run: &Finished<'_>,
        rescue: Option<Rescue>,
        console: &Console,
    ) -> Result<(), Failure> {
        let (item_type, empty) = (run.setup.item_type, Set::default());
        let (union, path) = (run.union.unwrap_or(&empty), self.0.as_ref().map(AtomicFile::path));
        // Only another program than this one sends such items, and no check can say whose they are.
        let foreign: Vec<&[u8]> =
            union.iter().filter(|item| item_type.text(item).is_none()).collect();
        let count = union.len() - foreign.len();
        let mut summary = summary(run.setup, run.report);
        summary["inputs"] = json!(run.inputs);
        summary["count"] = json!(run.union.map(|_| count));
        summary["out"] = json!(path.map(Path::to_string_lossy));
        summary["not_canonical"] = foreign.iter().map(hex::encode).collect();
        let texts = run.union.filter(|_| path.is_none()).map(|set| Texts(item_type, set));
        let answer = Answer { summary, union: texts };
        let outcome = match (run.union, path) {
            (None, _) => "the union went to the first party alone".to_owned(),
            (_, None) => format!("the union has {}", items(count)),
            (_, Some(path)) => {
                format!("the union has {}, and is in {}", items(count), path.display())
            }
        };

        let write_lines =
            |out: &mut dyn Write| union.iter().try_for_each(|item| item_type.write_line(item, out));
        let print = |out: &mut dyn Write| {
            if console.wants_json() {
                serde_json::to_writer(&mut *out, &answer)?;
                writeln!(out)
            } else if io::stdout().is_terminal() {
                // Exact bytes could steer a terminal.
                union.iter().try_for_each(|item| writeln!(out, "{}", item_type.line(item)))
            } else {
                write_lines(out)
            }
        };
        let (is_filed, rescue) = (self.0.is_some(), rescue.filter(|_| run.union.is_some()));
        let delivered = match (self.0, &rescue) {
            (Some(file), _) => fill(file, write_lines),
            (None, Some(rescue)) => rescue.print(print, write_lines, console),
            (None, None) => console.stream(print),
        };
        delivered.map_err(|failure| match rescue {
            Some(rescue) => rescue.after(&failure, write_lines),
            None => failure,
        })?;

        if !foreign.is_empty() {
            console.note(format_args!(
                "warning: left out {} from other parties, as not canonical for the type {item_type}",
                items(foreign.len())
            ));
        }
        console.note(outcome);
        console.note(describe_cost(run.report));
        if is_filed && console.wants_json() { console.result("", &answer) } else { Ok(()) }
    }
}

pub(super) fn items(count: usize) -> String {
    format!("{count} item{}", if count == 1 { "" } else { "s" })
}

/// The terms and the cost, as JSON.
pub(super) fn summary(setup: &Setup, report: &Report) -> Value {
    let phase = |phase: Phase| {
        json!({
            "seconds": phase.elapsed.map(|time| time.as_secs_f64()),
            "work_seconds": phase.work.as_secs_f64(),
            "sent_bytes": phase.sent,
            "received_bytes": phase.received,
        })
    };
    json!({
        "ok": true,
        "type": Some(&setup.settings.item_type).filter(|label| !label.is_empty()),
        "variant": setup.settings.variant.name(),
        "max_length": setup.settings.max_length,
        "max_items": report.bounds,
        "seconds": report.elapsed.as_secs_f64(),
        "offline": phase(report.offline),
        "online": phase(report.online),
    })
}

pub(super) fn describe_cost(report: &Report) -> String {
    let bounds: Vec<String> = report.bounds.iter().map(ToString::to_string).collect();
    let mut text = format!("took {:.2?} for lists padded to {}", report.elapsed, bounds.join(", "));
    for (name, Phase { work, sent, received, .. }) in
        [("offline:", report.offline), ("online:", report.online)]
    {
        if sent + received > 0 {
            let (sent, received) = (DecimalBytes(sent), DecimalBytes(received));
            text += &format!("\n  {name:8} {work:.2?} of work, {sent} sent, {received} received");
        }
    }
    text
}
