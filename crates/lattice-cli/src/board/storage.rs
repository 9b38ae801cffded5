//! `--database` and `--files`, which only a build with the feature `large` has.

#[cfg(feature = "large")]
use std::path::PathBuf;

use tripwire_mixnet::net::Storage;
#[cfg(feature = "large")]
use tripwire_mixnet::net::{Database, FileStore, S3Files};

use crate::failure::Failure;

#[derive(clap::Args)]
pub(super) struct Storing {
    /// Keep the log in PostgreSQL, as in postgres://USER@HOST/DATABASE; the password may be in
    /// PGPASSWORD
    #[cfg(feature = "large")]
    #[arg(long, value_name = "URL")]
    database: Option<String>,
    /// The database's password is the one line of FILE (- for standard input)
    #[cfg(feature = "large")]
    #[arg(long, value_name = "FILE", requires = "database")]
    database_password_file: Option<PathBuf>,
    /// Keep the files in an S3-compatible store, as in s3://BUCKET/PREFIX; the keys are in
    /// AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY
    #[cfg(feature = "large")]
    #[arg(long, value_name = "URL")]
    files: Option<String>,
}

impl Storing {
    #[cfg(not(feature = "large"))]
    pub(super) fn open(&self) -> Result<Storage, Failure> {
        Ok(Storage::default())
    }

    #[cfg(feature = "large")]
    pub(super) fn open(&self) -> Result<Storage, Failure> {
        let about =
            |flag| move |error| Failure::from(tripwire_mixnet::Error::from(error)).about(flag);
        let mut storage = Storage::default();
        if let Some(url) = &self.database {
            let database =
                storage.database.insert(Database::new(url).map_err(about("--database"))?);
            if let Some(path) = &self.database_password_file {
                database.set_password(crate::files::read_passphrase(path)?.as_bytes());
            }
        }
        if let Some(url) = &self.files {
            storage.files = Some(FileStore::new(S3Files::open(url).map_err(about("--files"))?));
        }
        Ok(storage)
    }
}
