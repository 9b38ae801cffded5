//! The PostgreSQL server and the S3 store that `cargo xtask with-services` has started.

use std::env;
use std::path::PathBuf;

use anyhow::Context;

pub(super) struct Services {
    database: String,
    files: String,
    /// Where they keep their data.
    pub(super) directories: Vec<PathBuf>,
}

impl Services {
    pub(super) fn from_environment() -> anyhow::Result<Self> {
        let variable = |name| {
            env::var(name).with_context(|| {
                format!(
                    "{name}: run `cargo xtask with-services -- cargo xtask repro mix --national`"
                )
            })
        };
        Ok(Self {
            database: variable("LATTICE_TEST_DATABASE")?,
            files: variable("LATTICE_TEST_FILES")?,
            directories: env::split_paths(&variable("LATTICE_TEST_DIRECTORIES")?).collect(),
        })
    }

    /// The options of `lattice board serve` for a new board of this size.
    pub(super) fn storage(&self, ballots: u32) -> anyhow::Result<Vec<String>> {
        let name = format!("national_{}_{ballots}", std::process::id());
        let mut client = postgres::Client::connect(&self.database, postgres::NoTls)?;
        client.batch_execute(&format!("CREATE SCHEMA {name}"))?;
        let joint = if self.database.contains('?') { '&' } else { '?' };
        Ok(vec![
            format!("--database={}{joint}options=-csearch_path%3D{name}", self.database),
            format!("--files={}/{name}", self.files),
        ])
    }
}
