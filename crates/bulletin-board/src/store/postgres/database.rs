//! How a PostgreSQL server is reached.

use std::fmt;
use std::time::Duration;

use lattice_store::Zeroizing;
use postgres::config::{Host, SslMode};
use postgres::{Client, Config};
use rustls::{ClientConfig, RootCertStore};
use tokio_postgres_rustls::MakeRustlsConnect;

use crate::protocol::is_loopback;
use crate::{Error, UsageError};

const TIMEOUT: Duration = Duration::from_secs(20);

/// The address of a PostgreSQL database. One schema of it holds one log.
///
/// A server on another machine must show a certificate that the system trusts, or one under those
/// in `SSL_CERT_FILE`, unless the URL says `sslmode=disable`. On loopback and on a Unix socket there
/// is no TLS, unless it says `sslmode=require`.
#[derive(Clone)]
pub struct Database {
    config: Config,
    password: Option<Zeroizing<Vec<u8>>>,
    /// Without the user or the password.
    name: String,
}

impl Database {
    /// Reads a URL such as `postgres://board@db.example.org/election`. Without a password in it,
    /// that in `PGPASSWORD` is used. It does not connect yet.
    pub fn new(url: &str) -> Result<Self, Error> {
        // Both modes ask for no more than what `require` means here.
        let url = Zeroizing::new(url.replace("sslmode=verify-full", "sslmode=require"));
        let url = Zeroizing::new(url.replace("sslmode=verify-ca", "sslmode=require"));
        let is_url = ["postgres://", "postgresql://"].iter().any(|it| url.starts_with(it));
        let config = url.parse::<Config>().ok().filter(|it| is_url && !it.get_hosts().is_empty());
        let mut config = config.ok_or(UsageError::Database)?;
        let hosts = config.get_hosts().iter().map(|host| match host {
            Host::Tcp(name) => (name.clone(), is_loopback(name)),
            #[cfg(unix)]
            Host::Unix(path) => (path.display().to_string(), true),
        });
        let (hosts, are_local): (Vec<_>, Vec<_>) = hosts.unzip();
        let name = format!("postgres://{}/{}", hosts.join(","), config.get_dbname().unwrap_or(""));
        // An `@` that is not escaped would make a part of the password pass for the host.
        // All before the first one is read as the user, even if that is in `?password=`.
        if name.contains('@') || url.split_once('@').is_some_and(|(user, _)| user.contains('?')) {
            return Err(UsageError::Database.into());
        }
        let is_local = !are_local.contains(&false)
            && config.get_hostaddrs().iter().all(|address| address.is_loopback());
        if config.get_ssl_mode() == SslMode::Prefer {
            config.ssl_mode(if is_local { SslMode::Disable } else { SslMode::Require });
        }
        if config.get_connect_timeout().is_none() {
            config.connect_timeout(TIMEOUT);
        }
        config.tcp_user_timeout(3 * TIMEOUT).keepalives_idle(TIMEOUT).keepalives_interval(TIMEOUT);
        let password = std::env::var_os("PGPASSWORD").filter(|_| config.get_password().is_none());
        Ok(Self { config, password: password.map(|it| it.into_encoded_bytes().into()), name })
    }

    /// Uses this password in place of any other.
    pub fn set_password(&mut self, password: &[u8]) {
        self.password = Some(password.to_vec().into());
    }

    pub(super) fn connect(&self) -> Result<Client, postgres::Error> {
        let (mut config, mut roots) = (self.config.clone(), RootCertStore::empty());
        if let Some(password) = &self.password {
            config.password(password);
        }
        if config.get_ssl_mode() != SslMode::Disable {
            roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
        }
        let provider = rustls::crypto::aws_lc_rs::default_provider();
        let tls = (ClientConfig::builder_with_provider(provider.into()))
            .with_safe_default_protocol_versions()
            .expect("the provider has the default versions")
            .with_root_certificates(roots)
            .with_no_client_auth();
        config.connect(MakeRustlsConnect::new(tls))
    }
}

impl fmt::Display for Database {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)
    }
}

impl fmt::Debug for Database {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Database({self})")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_this_machine_is_reached_without_tls_by_default() {
        for (url, mode) in [
            ("postgres://me:secret@db.invalid/a", SslMode::Require),
            ("postgres://db.invalid/a?sslmode=prefer", SslMode::Require),
            ("postgres://localhost,db.invalid/a", SslMode::Require),
            ("postgres://localhost/a?hostaddr=192.0.2.1", SslMode::Require),
            ("postgres://db.invalid/a?sslmode=disable", SslMode::Disable),
            ("postgres://127.0.0.1/a?password=secret", SslMode::Disable),
            ("postgres://[::1]/a?sslmode=verify-full", SslMode::Require),
        ] {
            let database = Database::new(url).unwrap();
            assert_eq!(database.config.get_ssl_mode(), mode, "{url}");
            assert!(!format!("{database:?}").contains("secret"));
        }
        for bad in [
            "host=a password=secret",
            "postgres://me:a@secret@db.invalid/a",
            "postgres://db.invalid/a?password=a@secret",
            "postgres://",
        ] {
            assert!(!Database::new(bad).unwrap_err().to_string().contains("secret"));
        }
    }
}
