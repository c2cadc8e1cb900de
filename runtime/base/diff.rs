use std::time::Duration;

use similar::TextDiff;

/// The hunks of a unified diff. Past a second's search they are longer than need be, and still right.
pub(crate) fn unified(before: &str, after: &str) -> String {
    TextDiff::configure().timeout(Duration::from_secs(1)).diff_lines(before, after).unified_diff().to_string()
}
