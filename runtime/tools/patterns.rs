//! What a schema's regular expression will cost, worked out without compiling it.

use regex_syntax::hir::{Class, Hir, HirKind};

/// The most memory that the engine is allowed for one compiled expression.
pub(super) const MAX_COMPILED: usize = 1 << 20;
const MAX_LENGTH: usize = 4096;
/// A state of the automaton, with its share of the caches.
const STATE_BYTES: usize = 64;
/// What backtracking counts as for each byte of text.
const BACKTRACKING: usize = 2000;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct PatternCost {
    pub memory: usize,
    /// At worst, for each byte of text.
    pub steps: usize,
}

pub(super) fn cost(pattern: &str) -> PatternCost {
    // Each lookaround is compiled by itself, and matched by backtracking.
    let lookarounds = ["(?=", "(?!", "(?<=", "(?<!"];
    let groups: usize = lookarounds.iter().map(|start| pattern.matches(start).count()).sum();
    let plain = lookarounds.iter().fold(pattern.to_owned(), |text, start| text.replace(start, "(?:"));
    // In JSON Schema these classes are ASCII. Inside brackets the replacement is a nested class, which parses too.
    let plain = plain.replace(r"\d", "[0-9]").replace(r"\w", "[0-9A-Z_a-z]");
    match (pattern.len() <= MAX_LENGTH).then(|| regex_syntax::parse(&plain).ok()).flatten() {
        Some(parsed) => {
            let most = MAX_COMPILED * (1 + groups);
            let memory =
                states(&parsed, true).saturating_mul(STATE_BYTES).saturating_add(4096 * (1 + groups)).min(most);
            let steps = states(&parsed, false).min(most / STATE_BYTES);
            PatternCost { memory, steps: steps + if groups > 0 { BACKTRACKING } else { 0 } }
        }
        None => PatternCost { memory: MAX_COMPILED * (1 + pattern.matches('(').count()), steps: BACKTRACKING },
    }
}

/// With `ranges`, a class counts as all its ranges, as it does in memory. In time it counts as one.
fn states(pattern: &Hir, ranges: bool) -> usize {
    let sum = |parts: &[Hir]| parts.iter().fold(0usize, |sum, part| sum.saturating_add(states(part, ranges)));
    match pattern.kind() {
        HirKind::Literal(text) => text.0.len(),
        HirKind::Class(Class::Unicode(class)) if ranges => class.ranges().len(),
        HirKind::Repetition(repeated) => {
            let times = repeated.max.unwrap_or(repeated.min).max(1);
            states(&repeated.sub, ranges).saturating_mul(times as usize)
        }
        HirKind::Capture(group) => states(&group.sub, ranges),
        HirKind::Concat(parts) | HirKind::Alternation(parts) => sum(parts),
        HirKind::Empty | HirKind::Look(_) | HirKind::Class(_) => 1,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn everyday_patterns_are_cheap_and_large_classes_are_not() {
        for pattern in [r"^[\w-]{1,64}$", r"^\d{4}-\d{2}-\d{2}$", "^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$"] {
            assert!(cost(pattern).memory < 32 << 10 && cost(pattern).steps < 100, "{pattern}");
        }
        assert!(cost(r"^\p{L}{10}$").memory > 256 << 10);
        assert!(cost("((a{99}){99}){99}").memory == MAX_COMPILED);
        assert!(cost(r"(a)\1").steps >= BACKTRACKING && cost("^(?!a)b").steps >= BACKTRACKING);
    }
}
