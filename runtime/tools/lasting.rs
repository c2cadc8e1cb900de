//! A cell that outlasts its calls, as an upstream server's does.

use std::time::Duration;

use crate::{Call, CellKind};

/// The kernel tells of a file's closing a moment after the program has gone on.
const TRIES: usize = 20;
const PAUSE: Duration = Duration::from_millis(1);

impl Call {
    /// Take what the cell has done and been refused since its last call for this call's own.
    pub(crate) async fn take_over_from(&self, cell: &Call) {
        let mut changes = cell.cut_changes();
        for _ in 0..TRIES {
            if changes.is_none() {
                tokio::time::sleep(PAUSE).await;
                changes = cell.cut_changes();
            }
        }
        let (theirs, trail) = (cell.record(std::mem::take), cell.trail().take_requests());
        self.trail().add(trail, CellKind::Native);
        self.record(|outcome| {
            theirs.denials.iter().for_each(|denial| _ = outcome.add_denial(denial));
            theirs.suggestions.into_iter().for_each(|hint| outcome.add_suggestion(hint));
            outcome.add_changes(changes.unwrap_or_default());
        });
    }
}
