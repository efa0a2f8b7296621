//! Prompts, reply schemas and token estimates.

use serde_json::{Value, json};

/// The tokens that a server's chat template adds to the messages.
const TEMPLATE_TOKENS: usize = 50;
const IMAGE_TOKENS: usize = 1200;

pub struct Prompt {
    /// The purpose of the call, as recorded in traces.
    pub purpose: &'static str,
    /// The same on every call for a purpose, so that servers can cache it.
    pub rules: &'static str,
    pub text: String,
    pub schema: Value,
    pub max_reply_tokens: usize,
    pub screenshot_jpeg: Option<Vec<u8>>,
}

impl Prompt {
    /// Estimates the tokens of the prompt plus `max_reply_tokens`.
    pub fn estimate_total_tokens(&self) -> usize {
        let image_tokens = if self.screenshot_jpeg.is_some() { IMAGE_TOKENS } else { 0 };
        TEMPLATE_TOKENS
            + estimate_tokens(self.rules)
            + estimate_tokens(&self.text)
            + image_tokens
            + self.max_reply_tokens
    }

    /// Returns a lower bound for any tokenizer. A server that counts fewer truncated the prompt.
    pub(super) fn estimate_min_tokens(&self) -> u64 {
        (self.rules.split_whitespace().chain(self.text.split_whitespace()).count() * 3 / 4) as u64
    }
}

/// Returns a high estimate for `text`, since tokenizers differ: one token for each digit, symbol
/// and non-ASCII byte, and about one for each syllable.
pub fn estimate_tokens(text: &str) -> usize {
    let (mut tokens, mut letters, mut consonants, mut last) = (0, 0, 0, b'\n');
    for byte in text.bytes() {
        let is_vowel = b"aeiouy".contains(&byte.to_ascii_lowercase());
        consonants = if is_vowel { 0 } else { consonants + 1 };
        let continues_token = byte.is_ascii_lowercase()
            && last.is_ascii_alphabetic()
            && letters < 5
            && consonants < 3;
        if continues_token {
            letters += 1;
        } else {
            (letters, consonants) = (1, usize::from(!is_vowel));
            let joins_space = last == b' ' && byte.is_ascii_alphabetic();
            tokens += usize::from(!joins_space);
        }
        last = byte;
    }
    tokens
}

/// The subset of JSON Schema that every server can compile to a grammar.
pub mod schema {
    use super::{Value, json};

    pub fn build_object_schema<const N: usize>(fields: [(&str, Value); N]) -> Value {
        let required = fields.each_ref().map(|(name, _)| *name).to_vec();
        let properties: serde_json::Map<_, _> =
            fields.into_iter().map(|(name, schema)| (name.to_owned(), schema)).collect();
        json!({ "type": "object", "properties": properties, "required": required, "additionalProperties": false })
    }

    pub fn build_enum_schema<'a>(names: impl IntoIterator<Item = &'a str>) -> Value {
        json!({ "type": "string", "enum": Vec::from_iter(names) })
    }

    pub fn build_union_schema(variants: Vec<Value>) -> Value {
        json!({ "anyOf": variants })
    }

    pub fn build_string_schema(max_length: usize) -> Value {
        json!({ "type": "string", "maxLength": max_length })
    }

    pub fn build_array_schema(item: Value, min_items: usize, max_items: usize) -> Value {
        json!({ "type": "array", "items": item, "minItems": min_items, "maxItems": max_items })
    }
}
