//! Putting a sentence model into the store.

use std::path::Path;

use crate::{
    Cause, Digest, Error, Home, Remedy, Result, SetupStep,
    base::{disk, staging::Staging, tls},
    provision::Report,
    search::embeddings::{self, Embeddings, FILES},
};

const REPOSITORY: &str = "sentence-transformers/all-MiniLM-L6-v2";
const REVISION: &str = "1110a243fdf4706b3f48f1d95db1a4f5529b4d41";
/// Of `FILES`, in their order.
const DIGESTS: [&str; 3] = [
    "sha256:953f9c0d463486b10a6871cc2fd59f223b2c70184f49815e7efbcab5d8908b41",
    "sha256:be50c3628f2bf5bb5e3a7f17b1f74611b2561a3a27eeab05e5aa30f411572037",
    "sha256:53aa51172d142c89d9012cce15ae4d6cc0ca6895895114379cacb4fab128d9db",
];

pub(crate) async fn set_up(home: &Home, from: Option<&Path>, again: bool, report: Report<'_>) -> Result<()> {
    let folder = embeddings::folder(home);
    if folder.is_dir() && from.is_none() && !again {
        return Ok(());
    }
    // Not in the store's own folder, whose turn an install would wait for.
    let staging = Staging::within(&home.store.join("downloads"))?;
    let staged = staging.path("model");
    disk::make_private_dir(&staged)?;
    for (file, digest) in FILES.into_iter().zip(DIGESTS) {
        match from.map(|from| from.join(file)) {
            Some(source) => {
                std::fs::copy(&source, staged.join(file)).map_err(|error| Error::unreadable(&source, error))?;
            }
            None => download(file, digest, &staged.join(file), report).await?,
        }
    }
    Embeddings::load(&staged, home)?;
    staging.publish("model", &folder)
}

async fn download(file: &str, digest: &str, to: &Path, report: Report<'_>) -> Result<()> {
    let hub = std::env::var("HF_ENDPOINT").unwrap_or_else(|_| "https://huggingface.co".into());
    let failed = |error: reqwest::Error| {
        Error::failed(Cause::Download, format!("cannot download {file}: {}", tls::with_causes(&error)))
            .remedy(Remedy::UseOwnModel, |how| format!("fetch the model yourself, and name its folder with {how}"))
    };
    report(SetupStep::Began(&format!("Downloading {file}")));
    let mut response = tls::client(true)?
        .get(format!("{hub}/{REPOSITORY}/resolve/{REVISION}/{file}"))
        .send()
        .await
        .and_then(|response| response.error_for_status())
        .map_err(failed)?;
    let mut bytes = Vec::new();
    while let Some(chunk) = response.chunk().await.map_err(failed)?.filter(|_| bytes.len() < 1 << 28) {
        bytes.extend_from_slice(&chunk);
        report(SetupStep::Downloaded { file, bytes: bytes.len() });
    }
    if Digest::of(&bytes).to_string() != digest {
        return Err(Error::failed(Cause::Download, format!("{file} is not the file that skillcell pins"))
            .remedy(Remedy::UseOwnModel, |how| format!("review the model, and name its folder with {how}")));
    }
    std::fs::write(to, bytes).map_err(|error| Error::unwritable(to, error))
}
