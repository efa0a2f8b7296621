//! The writes that the recorded run suppressed, which its spec suppresses too.

use std::collections::BTreeSet;

use crate::trace::{Endpoint, Text, TextSegment};

/// The method and pattern of each suppressed write, sorted because request order varies.
#[derive(Default)]
pub struct SuppressedWrites(pub BTreeSet<(String, String)>);

impl SuppressedWrites {
    pub fn new(writes: &[Endpoint]) -> Self {
        SuppressedWrites(
            writes
                .iter()
                .map(|write| (write.method.clone(), to_wildcard_pattern(&write.pattern)))
                .collect(),
        )
    }

    /// Returns whether a rule could block `write`, which a step has to send.
    pub fn may_block(&self, write: &Endpoint) -> bool {
        let sent = to_wildcard_pattern(&write.pattern);
        self.0
            .iter()
            .any(|(method, pattern)| *method == write.method && may_overlap(pattern, &sent))
    }
}

fn may_overlap(one: &str, other: &str) -> bool {
    fn split_segments(pattern: &str) -> Vec<&str> {
        pattern.split(['?', '#']).next().unwrap_or_default().split('/').collect()
    }
    let (one, other) = (split_segments(one), split_segments(other));
    let segments_match =
        |(one, other): (&&str, &&str)| one == other || one.contains('*') || other.contains('*');
    one.len() == other.len() && one.iter().zip(&other).all(segments_match)
}

/// Replaces each reference in `pattern` with `*`, as rules are set before any value exists.
fn to_wildcard_pattern(pattern: &Text) -> String {
    let pieces = pattern.0.iter().map(|piece| match piece {
        TextSegment::Literal(text) => text,
        TextSegment::Secret { .. } | TextSegment::Variable { .. } => "*",
    });
    pieces.collect()
}
