//! The endpoints of the tenants that their file has now.

use std::{collections::HashMap, path::PathBuf};

use tokio_util::sync::DropGuard;

use crate::{
    Digest, Error, Result,
    host::{SessionSpec, Stamps},
    mcp::{
        endpoint::{Endpoint, Holder, Listening},
        keys::Keys,
    },
    policy::tenants::{self, Tenant},
};

pub(super) struct Tenants {
    file: PathBuf,
    listening: Listening,
    stamps: Stamps,
    by_token: HashMap<Digest, Entry>,
    /// While the file cannot be read, nobody is let in: the operator may have been taking a tenant out.
    fault: Option<Error>,
}

struct Entry {
    tenant: Tenant,
    /// From its first request on.
    open: Option<(Endpoint, DropGuard)>,
}

impl Tenants {
    pub fn load(file: PathBuf, listening: Listening) -> Result<Self> {
        let mut tenants = Self { file, listening, stamps: Stamps::default(), by_token: HashMap::new(), fault: None };
        tenants.read().map(|()| tenants)
    }

    /// A tenant whose entry has changed, or is gone, loses its sessions and its running calls.
    fn read(&mut self) -> Result<()> {
        self.stamps = Stamps::take(vec![self.file.clone()]);
        let (now, mut before) = (tenants::load(&self.file)?, std::mem::take(&mut self.by_token));
        for tenant in now {
            let token = tenant.token_digest()?;
            let same = before.remove(&token).filter(|entry| entry.tenant == tenant);
            self.by_token.insert(token, same.unwrap_or(Entry { tenant, open: None }));
        }
        Ok(())
    }

    pub fn catch_up(&mut self) {
        if !self.stamps.are_current() {
            self.fault = self.read().err();
            self.fault.iter().for_each(|error| tracing::warn!("no tenant is let in until this is mended: {error}"));
        }
    }

    pub fn endpoint(&mut self, token: Digest) -> Result<Option<Endpoint>> {
        self.catch_up();
        self.fault.clone().map_or(Ok(()), Err)?;
        let Some(Entry { tenant, open }) = self.by_token.get_mut(&token) else { return Ok(None) };
        let (endpoint, _) = open.get_or_insert_with(|| {
            let (spec, keys) = (SessionSpec::of_tenant(tenant), Keys::from_token(&token.hex()));
            Endpoint::open(&self.listening, Holder::Tenant, keys, move |session| spec.apply(session))
        });
        Ok(Some(endpoint.clone()))
    }
}
