//! Shortens text without splitting a character.

/// Returns the first `max_chars` characters of `text`.
pub fn take_chars(text: &str, max_chars: usize) -> &str {
    &text[..text.char_indices().nth(max_chars).map_or(text.len(), |(offset, _)| offset)]
}

/// Returns `text`, or its first `max_chars` characters without trailing whitespace and an ellipsis.
pub fn truncate_chars(text: &str, max_chars: usize) -> String {
    match take_chars(text, max_chars) {
        prefix if prefix.len() < text.len() => format!("{}…", prefix.trim_end()),
        _ => text.to_owned(),
    }
}

/// Returns `text`, or at most its first `max_bytes` bytes and an ellipsis.
pub fn truncate_bytes(text: &str, max_bytes: usize) -> String {
    match text.floor_char_boundary(max_bytes) {
        end if end < text.len() => format!("{}…", &text[..end]),
        _ => text.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::{truncate_bytes, truncate_chars};

    #[test]
    fn appends_ellipsis_only_when_truncated() {
        assert_eq!(truncate_chars("Größe M", 7), "Größe M");
        assert_eq!(truncate_chars("Größe M", 6), "Größe…");
        assert_eq!(truncate_bytes("Größe", 7), "Größe");
        assert_eq!(truncate_bytes("Größe", 3), "Gr…");
    }
}
