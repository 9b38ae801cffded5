//! TLS 1.3 with X25519MLKEM768 and AES-256-GCM only. Both ends show raw ML-DSA-65 keys (RFC 7250).

use std::sync::{Arc, OnceLock};

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{AlwaysResolvesClientRawPublicKeys, Resumption};
use rustls::crypto::{CryptoProvider, aws_lc_rs};
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::server::danger::{ClientCertVerified, ClientCertVerifier};
use rustls::server::{AlwaysResolvesServerRawPublicKeys, NoServerSessionStorage};
use rustls::sign::{CertifiedKey, Signer, SigningKey};
use rustls::{
    AlertDescription, CertificateError, ClientConfig, DigitallySignedStruct, DistinguishedName,
    ServerConfig, SignatureAlgorithm, SignatureScheme,
};
use tokio::net::TcpStream;
use tokio_rustls::{TlsAcceptor, TlsConnector, TlsStream};

use crate::link::{BATCH_LEN, Socket, socket};
use crate::{Identity, PublicIdentity};

pub(super) type Connection = Box<TlsStream<Socket>>;

const SCHEME: SignatureScheme = SignatureScheme::ML_DSA_65;
const VERSIONS: &[&rustls::SupportedProtocolVersion] = &[&rustls::version::TLS13];

/// Why a handshake, or the greeting after it, failed.
pub(super) enum Refusal {
    /// We refused this key.
    TheirKey(PublicIdentity),
    /// They refused ours.
    OurKey,
    Other(std::io::Error),
}

impl From<std::io::Error> for Refusal {
    fn from(error: std::io::Error) -> Self {
        match error.get_ref().and_then(|inner| inner.downcast_ref()) {
            Some(rustls::Error::AlertReceived(AlertDescription::AccessDenied)) => Self::OurKey,
            _ => Self::Other(error),
        }
    }
}

pub(super) struct Tls {
    pub(super) provider: Arc<CryptoProvider>,
    pub(super) key: Arc<CertifiedKey>,
}

impl Tls {
    pub(super) fn new(identity: &Identity) -> Self {
        let provider = CryptoProvider {
            cipher_suites: vec![aws_lc_rs::cipher_suite::TLS13_AES_256_GCM_SHA384],
            kx_groups: vec![aws_lc_rs::kx_group::X25519MLKEM768],
            ..aws_lc_rs::default_provider()
        };
        let key = CertifiedKey::new(
            vec![identity.public().to_spki().into()],
            Arc::new(IdentitySigner(identity.clone())),
        );
        Self { provider: Arc::new(provider), key: Arc::new(key) }
    }

    /// In TLS 1.3 the caller finishes first, so a refusal of our key shows at the first read.
    pub(super) async fn call(
        &self,
        tcp: TcpStream,
        expected: &PublicIdentity,
    ) -> Result<Connection, Refusal> {
        let pins = Pins::new(vec![expected.clone()]);
        let mut config = ClientConfig::builder_with_provider(self.provider.clone())
            .with_protocol_versions(VERSIONS)
            .expect("the provider has TLS 1.3")
            .dangerous()
            .with_custom_certificate_verifier(pins.clone())
            .with_client_cert_resolver(Arc::new(AlwaysResolvesClientRawPublicKeys::new(
                self.key.clone(),
            )));
        config.resumption = Resumption::disabled();
        let name = ServerName::from(tcp.peer_addr()?.ip());
        let stream = TlsConnector::from(Arc::new(config))
            .connect_with(name, socket(tcp)?, |tls| tls.set_buffer_limit(Some(BATCH_LEN)))
            .await;
        let stream = stream.map_err(|error| match pins.explain(error) {
            // We have shown no key yet, and anyone could have sent this alert.
            Refusal::OurKey => Refusal::Other(std::io::Error::other("the handshake was refused")),
            refusal => refusal,
        })?;
        Ok(Box::new(stream.into()))
    }

    /// Answers any holder of one of these keys, and gives that key.
    pub(super) async fn answer(
        &self,
        tcp: TcpStream,
        callers: Vec<PublicIdentity>,
    ) -> Result<(Connection, PublicIdentity), Refusal> {
        let pins = Pins::new(callers);
        let mut config = ServerConfig::builder_with_provider(self.provider.clone())
            .with_protocol_versions(VERSIONS)
            .expect("the provider has TLS 1.3")
            .with_client_cert_verifier(pins.clone())
            .with_cert_resolver(Arc::new(AlwaysResolvesServerRawPublicKeys::new(self.key.clone())));
        config.session_storage = Arc::new(NoServerSessionStorage {});
        config.send_tls13_tickets = 0;
        let stream = TlsAcceptor::from(Arc::new(config))
            .accept_with(socket(tcp)?, |tls| tls.set_buffer_limit(Some(BATCH_LEN)))
            .await;
        let stream = stream.map_err(|error| pins.explain(error))?;
        let key =
            pins.shown.get().ok_or_else(|| std::io::Error::other("the caller showed no key"))?;
        Ok((Box::new(stream.into()), key.clone()))
    }
}

#[derive(Clone, Debug)]
struct IdentitySigner(Identity);

impl SigningKey for IdentitySigner {
    fn choose_scheme(&self, offered: &[SignatureScheme]) -> Option<Box<dyn Signer>> {
        offered.contains(&SCHEME).then(|| Box::new(self.clone()) as _)
    }

    /// Only TLS 1.2 has numbers for these.
    fn algorithm(&self) -> SignatureAlgorithm {
        SignatureAlgorithm::Unknown(0)
    }
}

impl Signer for IdentitySigner {
    fn sign(&self, message: &[u8]) -> Result<Vec<u8>, rustls::Error> {
        Ok(self.0.sign(message).as_bytes().to_vec())
    }

    fn scheme(&self) -> SignatureScheme {
        SCHEME
    }
}

/// Checks the other end of one handshake, and remembers the key that it showed.
#[derive(Debug)]
struct Pins {
    allowed: Vec<PublicIdentity>,
    shown: OnceLock<PublicIdentity>,
}

impl Pins {
    fn new(allowed: Vec<PublicIdentity>) -> Arc<Self> {
        Arc::new(Self { allowed, shown: OnceLock::new() })
    }

    fn explain(&self, error: std::io::Error) -> Refusal {
        let refused = self.shown.get().filter(|key| !self.allowed.contains(key));
        refused.map_or_else(|| error.into(), |key| Refusal::TheirKey(key.clone()))
    }

    fn check_key(&self, der: &[u8]) -> Result<(), rustls::Error> {
        let key = PublicIdentity::from_spki(der).ok_or(CertificateError::BadEncoding)?;
        let allowed = self.allowed.contains(self.shown.get_or_init(|| key));
        Ok(allowed.then_some(()).ok_or(CertificateError::ApplicationVerificationFailure)?)
    }
}

/// The methods that the two verifier traits have in common.
macro_rules! signature_methods {
    () => {
        fn verify_tls12_signature(
            &self,
            _: &[u8],
            _: &CertificateDer<'_>,
            _: &DigitallySignedStruct,
        ) -> Result<HandshakeSignatureValid, rustls::Error> {
            Err(rustls::PeerIncompatible::Tls12NotOffered.into())
        }

        fn verify_tls13_signature(
            &self,
            message: &[u8],
            _: &CertificateDer<'_>,
            signed: &DigitallySignedStruct,
        ) -> Result<HandshakeSignatureValid, rustls::Error> {
            let key = self.shown.get().filter(|_| signed.scheme == SCHEME);
            let valid = key.is_some_and(|key| key.verifies(message, signed.signature()));
            Ok(valid
                .then(HandshakeSignatureValid::assertion)
                .ok_or(CertificateError::BadSignature)?)
        }

        fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
            vec![SCHEME]
        }

        fn requires_raw_public_keys(&self) -> bool {
            true
        }
    };
}

impl ServerCertVerifier for Pins {
    fn verify_server_cert(
        &self,
        key: &CertificateDer<'_>,
        _: &[CertificateDer<'_>],
        _: &ServerName<'_>,
        _: &[u8],
        _: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        self.check_key(key).map(|()| ServerCertVerified::assertion())
    }

    signature_methods!();
}

impl ClientCertVerifier for Pins {
    fn root_hint_subjects(&self) -> &[DistinguishedName] {
        &[]
    }

    fn verify_client_cert(
        &self,
        key: &CertificateDer<'_>,
        _: &[CertificateDer<'_>],
        _: UnixTime,
    ) -> Result<ClientCertVerified, rustls::Error> {
        self.check_key(key).map(|()| ClientCertVerified::assertion())
    }

    signature_methods!();
}
