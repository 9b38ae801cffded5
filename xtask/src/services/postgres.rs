//! A fresh PostgreSQL cluster.

use std::fs;
use std::os::unix::fs::{MetadataExt, chown};

use anyhow::Context;

use super::daemon::{Daemon, command_in, data_directory};
use super::{LOOPBACK, folder_of, free_ports, password};
use crate::shell::read;

/// PostgreSQL refuses to run as root.
const NOBODY: u32 = 65_534;

/// Also gives the URL of a user who may create databases.
pub(super) fn start() -> anyhow::Result<(Daemon, String)> {
    let programs = folder_of(&["postgres", "initdb", "pg_isready"])?;
    let (data, password) = (data_directory("lattice-postgres-")?, password()?);
    let user = (data.path().metadata()?.uid() == 0).then_some(NOBODY);
    let password_file = data.path().join("password");
    fs::write(&password_file, &password)?;
    chown(&password_file, user, user)?;
    chown(data.path(), user, user)?;

    let mut initdb = command_in(&programs.join("initdb"), data.path(), user);
    initdb.args(["--pgdata=cluster", "--username=lattice", "--pwfile=password", "--no-sync"]);
    read(initdb.args(["--auth=scram-sha-256", "--encoding=UTF8", "--locale=C"])).with_context(
        || format!("initdb failed; under root, every user must reach {}", programs.display()),
    )?;

    let [port] = free_ports()?.map(|port| port.to_string());
    let mut probe = command_in(&programs.join("pg_isready"), data.path(), user);
    probe.args(["-q", "-h", LOOPBACK, "-p", &port, "-U", "lattice", "-d", "postgres"]);
    let arguments = ["-D", "cluster", "-h", LOOPBACK, "-p", &port, "-k", ""].map(str::to_owned);
    let mut server =
        Daemon::start(&programs.join("postgres"), &arguments, "QUIT", data, &[], user)?;
    server.wait_until(|| probe.status().is_ok_and(|status| status.success()))?;
    Ok((server, format!("postgres://lattice:{password}@{LOOPBACK}:{port}/postgres")))
}
