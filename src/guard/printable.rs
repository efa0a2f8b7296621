//! Escapes page text for output to a terminal.

/// Escapes each character of `text` that could move the cursor, start an escape sequence or
/// reorder the line. Keeps line feeds and tabs.
pub fn escape_for_terminal(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for character in text.replace("\r\n", "\n").chars() {
        let reorders = matches!(
            character,
            '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}'
        );
        if reorders || (character.is_control() && !matches!(character, '\n' | '\t')) {
            escaped.extend(character.escape_unicode());
        } else {
            escaped.push(character);
        }
    }
    escaped
}

#[cfg(test)]
mod tests {
    use super::escape_for_terminal;

    #[test]
    fn escapes_control_and_bidi_characters() {
        assert_eq!(
            escape_for_terminal("\x1b[2Jok\rno\u{9b}\x07"),
            r"\u{1b}[2Jok\u{d}no\u{9b}\u{7}"
        );
        assert_eq!(escape_for_terminal("a\u{202e}gpj.exe\u{2066}"), r"a\u{202e}gpj.exe\u{2066}");
    }

    #[test]
    fn preserves_printable_text() {
        assert_eq!(escape_for_terminal("Größe\t名前 👩‍💻\r\nשלום"), "Größe\t名前 👩‍💻\nשלום");
    }
}
