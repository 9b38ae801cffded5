//! What a process costs: by GNU `time` if it ends by itself, and from `/proc` if it is a server.

use std::fs;
use std::io::{BufRead, BufReader};
use std::net::SocketAddr;
use std::process::{Child, Command, Stdio};

use anyhow::{Context, bail, ensure};
use serde_json::Value;

const TIME: &str = "/usr/bin/time";
/// The unit of `/proc/PID/stat` on every Linux.
const TICKS_A_SECOND: f64 = 100.0;
const BLOCK_BYTES: u64 = 512;

#[derive(Clone, Copy, Default)]
pub(super) struct Usage {
    /// The kernel's time included.
    pub(super) cpu_seconds: f64,
    pub(super) peak_bytes: u64,
    pub(super) disk_reads: u64,
}

impl Usage {
    /// Adds a process that ran after the others.
    pub(super) fn add(&mut self, more: Self) {
        self.cpu_seconds += more.cpu_seconds;
        self.peak_bytes = self.peak_bytes.max(more.peak_bytes);
        self.disk_reads += more.disk_reads;
    }
}

/// Runs a command, which must succeed, and gives its standard output.
pub(super) fn measure(command: &Command) -> anyhow::Result<(String, Usage)> {
    let figures = tempfile::NamedTempFile::new()?;
    let mut timed = Command::new(TIME);
    timed.args(["--quiet", "--format", "%U %S %M %I", "--output"]).arg(figures.path());
    timed.arg(command.get_program()).args(command.get_args()).stdin(Stdio::null());
    if let Some(directory) = command.get_current_dir() {
        timed.current_dir(directory);
    }
    let output = timed.output().with_context(|| format!("{TIME}: GNU time is needed"))?;
    let [stdout, stderr] = [&output.stdout, &output.stderr].map(|it| String::from_utf8_lossy(it));
    // That is how `status` ends during the vote.
    let is_unfinished =
        output.status.code() == Some(4) && command.get_args().any(|it| it == "status");
    ensure!(output.status.success() || is_unfinished, "{command:?} failed:\n{stdout}{stderr}");
    let figures = fs::read_to_string(figures.path())?;
    let [user, system, peak, blocks] = figures.split_whitespace().collect::<Vec<_>>()[..] else {
        bail!("{TIME} is not GNU time");
    };
    let usage = Usage {
        cpu_seconds: user.parse::<f64>()? + system.parse::<f64>()?,
        peak_bytes: peak.parse::<u64>()? << 10,
        disk_reads: blocks.parse::<u64>()? * BLOCK_BYTES,
    };
    Ok((stdout.into_owned(), usage))
}

/// A board or a mirror, which is stopped when this is dropped.
pub(super) struct Server {
    child: Child,
    pub(super) address: SocketAddr,
}

impl Server {
    /// Returns once it says that it listens.
    pub(super) fn start(command: &mut Command) -> anyhow::Result<Self> {
        let child = command.arg("--json").stdout(Stdio::piped()).spawn()?;
        let (mut server, mut line) =
            (Self { child, address: ([127, 0, 0, 1], 0).into() }, String::new());
        BufReader::new(server.child.stdout.as_mut().context("no pipe")?).read_line(&mut line)?;
        let said: Value = serde_json::from_str(&line).unwrap_or_default();
        let address =
            said["url"].as_str().and_then(|url| url.strip_prefix("http://")?.parse().ok());
        server.address =
            address.with_context(|| format!("a board or mirror did not start: {line}"))?;
        Ok(server)
    }

    pub(super) fn usage(&self) -> anyhow::Result<Usage> {
        let read = |name| fs::read_to_string(format!("/proc/{}/{name}", self.child.id()));
        let field = |name, label| -> anyhow::Result<u64> {
            let text = read(name)?;
            let rest = text.lines().find_map(|line| line.strip_prefix(label));
            Ok(rest
                .and_then(|it| it.split_whitespace().next())
                .context("it has stopped")?
                .parse()?)
        };
        let stat = read("stat")?;
        // After the program's name, the user's and the kernel's time are fields 12 and 13.
        let times = stat.rsplit(')').next().unwrap_or_default().split_whitespace().skip(11).take(2);
        let ticks = times.map(str::parse::<f64>).sum::<Result<f64, _>>()?;
        Ok(Usage {
            cpu_seconds: ticks / TICKS_A_SECOND,
            peak_bytes: field("status", "VmHWM:")? << 10,
            disk_reads: field("io", "read_bytes:")?,
        })
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        drop(self.child.kill());
        drop(self.child.wait());
    }
}
