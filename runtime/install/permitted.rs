//! Holding installs to the policy's `sources`.

use crate::{
    Cause, Error, Result,
    base::{disk, text},
    install::source::{is_url, without_credentials},
    terms::SourceGlob,
};

/// With none, any source is permitted.
#[derive(Clone, Default)]
pub(crate) struct Permitted(pub Option<Vec<SourceGlob>>);

impl Permitted {
    pub(super) fn check(&self, location: &str, reference: Option<&str>) -> Result<()> {
        let Some(patterns) = &self.0 else { return Ok(()) };
        let place = match is_url(location) {
            true => without_credentials(location),
            false => disk::resolve(&disk::absolute(location.as_ref())?).to_string_lossy().into(),
        };
        if !patterns.iter().any(|pattern| pattern.matches(&place)) {
            return Err(Error::denied(Cause::Source, format!("`sources` in the policy does not allow {place}"))
                .hint(format!("the operator can add {} to it", text::quoted(&place))));
        }
        // Anyone can put such a reference into a public repository.
        let is_proposal = |reference: &&str| {
            let kind = reference.trim_start_matches("refs/").split('/').next();
            matches!(kind, Some("pull" | "merge-requests" | "pull-requests" | "changes"))
        };
        match reference.filter(is_proposal) {
            Some(reference) => Err(Error::denied(
                Cause::Source,
                format!("`{reference}` is a proposed change, which `sources` in the policy does not vouch for"),
            )
            .hint("install it once it is merged")),
            None => Ok(()),
        }
    }
}
