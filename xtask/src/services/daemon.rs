//! A server that ends when this process does, in whatever way.

use std::fs::{File, Permissions};
use std::io::{Read, Seek};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::bail;
use tempfile::TempDir;

/// Runs the server until its own input closes, which even a kill of this process brings about.
const WATCH: &str = r#"
signal=$1 data=$2 litter=$3; shift 3
exec 3<&0
"$@" </dev/null 3<&- & server=$!
{ read -r _ <&3; kill -s "$signal" "$server"; } & watch=$!
wait "$server"
kill "$watch" 2>/dev/null
cd / && rm -rf -- "$data" && rm -f -- $litter
"#;
const PATIENCE: Duration = Duration::from_secs(120);

pub(super) struct Daemon {
    watch: Child,
    log: File,
    pub(super) data: TempDir,
}

pub(super) fn data_directory(name: &str) -> anyhow::Result<TempDir> {
    let mut builder = tempfile::Builder::new();
    Ok(builder.prefix(name).permissions(Permissions::from_mode(0o700)).tempdir()?)
}

/// A command that runs in `data`, as `user` if there is one, with none of our environment.
pub(super) fn command_in(program: &Path, data: &Path, user: Option<u32>) -> Command {
    let mut command = Command::new(program);
    command.current_dir(data).env_clear().env("PATH", "/usr/bin:/bin").env("HOME", data);
    if let Some(user) = user {
        command.uid(user).gid(user);
    }
    command
}

impl Daemon {
    /// Starts `program`, which `signal` stops at once, and removes `data` and the files in
    /// `litter` after it. Their paths hold no spaces.
    pub(super) fn start(
        program: &Path,
        arguments: &[String],
        signal: &str,
        data: TempDir,
        litter: &[String],
        user: Option<u32>,
    ) -> anyhow::Result<Self> {
        let log = tempfile::tempfile()?;
        let mut watch = command_in(Path::new("/bin/sh"), data.path(), user);
        watch.args(["-c", WATCH, "sh", signal]).arg(data.path()).arg(litter.join(" "));
        watch.arg(program).args(arguments);
        // In a group of its own, Ctrl-C does not end the watch before it has cleaned up.
        watch.process_group(0).stdin(Stdio::piped());
        let watch = watch.stdout(log.try_clone()?).stderr(log.try_clone()?).spawn()?;
        Ok(Self { watch, log, data })
    }

    pub(super) fn wait_until(&mut self, mut is_ready: impl FnMut() -> bool) -> anyhow::Result<()> {
        let start = Instant::now();
        while !is_ready() {
            if self.watch.try_wait()?.is_some() || start.elapsed() > PATIENCE {
                let mut said = Vec::new();
                self.log.rewind().and_then(|()| self.log.read_to_end(&mut said))?;
                bail!("it is not ready, and said:\n{}", String::from_utf8_lossy(&said));
            }
            thread::sleep(Duration::from_millis(200));
        }
        Ok(())
    }
}

impl Drop for Daemon {
    fn drop(&mut self) {
        // This closes its input first.
        let _ = self.watch.wait();
    }
}
