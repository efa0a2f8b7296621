//! Keys and chords, in Playwright's spelling.

use crate::text::token_slice::TokenSlice;

const MODIFIERS: [(&str, &str); 4] = [
    ("ctrl|control", "Control"),
    ("shift", "Shift"),
    ("alt|option", "Alt"),
    ("cmd|command|meta|win|⌘", "Meta"),
];

/// Key names that are not also button labels.
const KEYS: [(&str, &str); 12] = [
    ("enter|return", "Enter"),
    ("esc|escape", "Escape"),
    ("tab", "Tab"),
    ("space|spacebar", "Space"),
    ("backspace", "Backspace"),
    ("del", "Delete"),
    ("arrowup|uparrow|up", "ArrowUp"),
    ("arrowdown|downarrow|down", "ArrowDown"),
    ("arrowleft|leftarrow|left", "ArrowLeft"),
    ("arrowright|rightarrow|right", "ArrowRight"),
    ("pageup|pgup", "PageUp"),
    ("pagedown|pgdn", "PageDown"),
];

/// Names that denote keys only in a chord or beside "key": `Press Delete` means the button.
const BUTTON_LIKE_KEYS: [(&str, &str); 4] =
    [("delete", "Delete"), ("home", "Home"), ("end", "End"), ("insert", "Insert")];

pub fn parse_key_chord(words: TokenSlice) -> Option<String> {
    let words = words.strip_article();
    let called_key = words
        .strip_suffix("key|keys|on the keyboard|key on the keyboard")
        .or(words.strip_prefix("key|keys|shortcut"));
    let key_text = called_key.unwrap_or(words).to_value();
    let text = key_text.to_lowercase();
    let mut rest = text.trim_end_matches('!');
    let mut chord = Vec::new();
    while let Some((name, tail)) = rest.split_once(['+', '-', ' '])
        && let Some(modifier) = find_key(&MODIFIERS, name)
    {
        chord.push(modifier.to_owned());
        rest = tail.trim_start().strip_prefix("+ ").unwrap_or(tail).trim();
    }
    let is_explicit_key = called_key.is_some() || !chord.is_empty();
    let name = rest.replace([' ', '-'], "");
    let is_function_key = name
        .strip_prefix('f')
        .and_then(|number| number.parse().ok())
        .is_some_and(|n: u8| (1..=12).contains(&n));
    let key = match find_key(&KEYS, &name)
        .or(find_key(&BUTTON_LIKE_KEYS, &name).filter(|_| is_explicit_key))
    {
        Some(key) => key.to_owned(),
        None if is_function_key => name.to_uppercase(),
        // Playwright sends an upper-case letter literally, but `Ctrl+A` means the lower-case key.
        None if is_explicit_key
            && rest.chars().count() == 1
            && chord.iter().any(|key| key == "Shift") =>
        {
            rest.to_uppercase()
        }
        None if is_explicit_key && rest.chars().count() == 1 => rest.to_owned(),
        None => return None,
    };
    chord.push(key);
    Some(chord.join("+"))
}

fn find_key(table: &[(&str, &'static str)], name: &str) -> Option<&'static str> {
    table.iter().find(|(names, _)| names.split('|').any(|known| known == name)).map(|(_, key)| *key)
}
