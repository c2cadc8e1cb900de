//! A cell that outlasts its calls, as an upstream server's does.

use std::time::Duration;

use crate::{Call, CellKind};

/// The kernel tells of a file's closing a moment after the program has gone on.
const TRIES: usize = 20;
const PAUSE: Duration = Duration::from_millis(1);

impl Call {
    /// Take what the cell has done and been refused since its last call for this call's own. `input` is this call's JSON.
    pub(crate) async fn take_over_from(&self, cell: &Call, input: &str) {
        let mut changes = cell.cut_changes();
        for _ in 0..TRIES {
            if changes.is_none() {
                tokio::time::sleep(PAUSE).await;
                changes = cell.cut_changes();
            }
        }
        let (theirs, trail) = (cell.record(std::mem::take), cell.trail().take_requests());
        self.trail().add(trail, CellKind::Native);
        // Programs list the folders on the way to a file. That a list is partial matters where it was asked for.
        let is_asked_for =
            |folder: &str| input.contains(&format!("{folder}\"")) || input.contains(&format!("{folder}/\""));
        for denial in theirs.denials.iter().filter(|denial| denial.listed_in_part.as_deref().is_none_or(is_asked_for)) {
            self.record(|outcome| outcome.add_denial(denial));
        }
        self.record(|outcome| {
            theirs.suggestions.into_iter().for_each(|hint| outcome.add_suggestion(hint));
            outcome.add_changes(changes.unwrap_or_default());
        });
    }
}
