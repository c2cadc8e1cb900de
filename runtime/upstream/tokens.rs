//! A server's OAuth tokens, in a file that only the user can read and no grant opens.

use std::path::{Path, PathBuf};

use async_trait::async_trait;
use rmcp::transport::auth::{
    AuthError, AuthorizationManager, CredentialRefreshGuard, CredentialStore, OAuthClientConfig, StoredCredentials,
};
use serde::{Deserialize, Serialize};

use crate::{Cause, Digest, Error, Result, base::disk, tools::aside};

#[derive(Serialize, Deserialize)]
struct Login {
    version: u32,
    /// Of the server's address. Another server that comes to have its name gets none of its tokens.
    address: Digest,
    client_secret: Option<String>,
    credentials: StoredCredentials,
}

#[derive(Clone)]
pub(super) struct Tokens {
    pub file: PathBuf,
    pub address: String,
    pub client_secret: Option<String>,
}

impl Tokens {
    pub fn file(folder: &Path, server: &str) -> PathBuf {
        folder.join(format!("{server}.json"))
    }

    fn read(&self) -> Result<Option<Login>> {
        let login = disk::read_optional(&self.file)?.and_then(|bytes| serde_json::from_slice::<Login>(&bytes).ok());
        Ok(login.filter(|login| login.version == 1 && login.address == Digest::of(&self.address)))
    }

    /// The authorization server may be a company's own, at a private address.
    pub async fn manager(&self) -> Result<AuthorizationManager> {
        // rmcp makes its own HTTP client, which takes the process's choice.
        let _ = crate::base::tls::provider().as_ref().clone().install_default();
        let mut manager = AuthorizationManager::new_allowing_private_addresses(&self.address).await.map_err(failed)?;
        manager.set_credential_store(self.clone());
        Ok(manager)
    }

    /// None if nobody has logged in.
    pub async fn logged_in(mut self) -> Result<Option<AuthorizationManager>> {
        let Some(login) = self.read()? else { return Ok(None) };
        self.client_secret = login.client_secret;
        let mut manager = self.manager().await?;
        if !manager.initialize_from_store().await.map_err(failed)? {
            return Ok(None);
        }
        if let Some(secret) = self.client_secret {
            let client = OAuthClientConfig::new(login.credentials.client_id, &self.address).with_client_secret(secret);
            manager.configure_client(client).map_err(failed)?;
        }
        Ok(Some(manager))
    }
}

pub(super) fn failed(error: AuthError) -> Error {
    Error::unreachable(crate::base::tls::with_causes(&error))
}

fn unstored(error: Error) -> AuthError {
    AuthError::CredentialStoreError(error.message)
}

#[async_trait]
impl CredentialStore for Tokens {
    async fn load(&self) -> Result<Option<StoredCredentials>, AuthError> {
        Ok(self.read().map_err(unstored)?.map(|login| login.credentials))
    }

    async fn save(&self, credentials: StoredCredentials) -> Result<(), AuthError> {
        let login = Login {
            version: 1,
            address: Digest::of(&self.address),
            client_secret: self.client_secret.clone(),
            credentials,
        };
        let json = serde_json::to_vec(&login).map_err(|error| Error::failed(Cause::Json, error.to_string()));
        json.and_then(|json| disk::write_private(&self.file, &json)).map_err(unstored)
    }

    async fn clear(&self) -> Result<(), AuthError> {
        std::fs::remove_file(&self.file).map_err(|error| unstored(Error::unwritable(&self.file, error)))
    }

    /// A refresh token may be good for one use, so processes take turns.
    async fn acquire_refresh_guard(&self) -> Result<Option<CredentialRefreshGuard>, AuthError> {
        let folder = self.file.parent().unwrap_or(&self.file).to_owned();
        aside(move || disk::lock_dir(&folder))
            .await
            .map(|lock| Some(CredentialRefreshGuard::new(lock)))
            .map_err(unstored)
    }
}
