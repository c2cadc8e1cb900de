//! The authority that signs for the hosts that the broker stands in for. It is made for one call, and trusted only there.

use std::{
    collections::HashMap,
    sync::{Arc, OnceLock},
};

use parking_lot::Mutex;
use rcgen::{
    BasicConstraints, CertificateParams, CertifiedIssuer, DnType, ExtendedKeyUsagePurpose, IsCa, KeyPair,
    KeyUsagePurpose,
};
use tokio_rustls::rustls::{ServerConfig, pki_types::PrivateKeyDer};

use crate::{base::tls, terms::Target};

type Signer = CertifiedIssuer<'static, KeyPair>;

const MAX_KEPT: usize = 256;

#[derive(Default)]
pub(in crate::native::linux) struct Authority {
    signer: OnceLock<Option<Signer>>,
    servers: Mutex<HashMap<String, Arc<ServerConfig>>>,
}

impl Authority {
    /// As PEM.
    pub fn certificate(&self) -> String {
        self.signer().map(Signer::pem).unwrap_or_default()
    }

    pub(super) fn server_for(&self, host: &Target) -> Option<Arc<ServerConfig>> {
        let names = match host {
            Target::Name(name) => vec![name.clone()],
            Target::Address(address) if address.is_loopback() => vec![address.to_string(), "localhost".into()],
            Target::Address(address) => vec![address.to_string()],
        };
        let mut servers = self.servers.lock();
        if let Some(server) = servers.get(&names[0]) {
            return Some(server.clone());
        }
        if servers.len() == MAX_KEPT {
            servers.clear();
        }
        let server = Arc::new(self.new_server(&names)?);
        servers.insert(names[0].clone(), server.clone());
        Some(server)
    }

    fn new_server(&self, names: &[String]) -> Option<ServerConfig> {
        let (mut leaf, key) = (CertificateParams::new(names).ok()?, KeyPair::generate().ok()?);
        leaf.distinguished_name.push(DnType::CommonName, "a host, as a cell sees it");
        leaf.extended_key_usages = vec![ExtendedKeyUsagePurpose::ServerAuth];
        leaf.use_authority_key_identifier_extension = true;
        let certificate = leaf.signed_by(&key, self.signer()?).ok()?;
        let builder =
            ServerConfig::builder_with_provider(tls::provider()).with_safe_default_protocol_versions().ok()?;
        let key = PrivateKeyDer::Pkcs8(key.serialize_der().into());
        let mut server = builder.with_no_client_auth().with_single_cert(vec![certificate.der().clone()], key).ok()?;
        server.alpn_protocols = vec![b"http/1.1".into()];
        Some(server)
    }

    fn signer(&self) -> Option<&Signer> {
        let make = || {
            let mut own = CertificateParams::default();
            own.distinguished_name.push(DnType::CommonName, "skillcell, for one call");
            own.is_ca = IsCa::Ca(BasicConstraints::Constrained(0));
            own.key_usages = vec![KeyUsagePurpose::KeyCertSign, KeyUsagePurpose::CrlSign];
            Signer::self_signed(own, KeyPair::generate().ok()?).ok()
        };
        self.signer.get_or_init(make).as_ref()
    }
}
