//! Extracts the JSON from a reply and validates it, since a server may ignore the schema.

use serde_json::Value;

/// The reason why a reply is discarded. The message is sent back to the model.
#[derive(Debug, thiserror::Error)]
pub enum ReplyError {
    #[error("the reply was empty")]
    Empty,
    #[error("the reply held no whole JSON object")]
    MissingJson,
    #[error("{0}")]
    SchemaViolation(String),
    #[error("it ran past {max_tokens} tokens")]
    Truncated { max_tokens: usize },
}

/// Returns the last JSON object in the content of `message`, or else in its reasoning.
pub fn extract_json(message: &Value) -> Result<Value, ReplyError> {
    let text = |key: &str| message[key].as_str().filter(|value| !value.trim().is_empty());
    let content = text("content").or(text("reasoning_content")).or(text("reasoning"));
    let content = content.ok_or(ReplyError::Empty)?;
    // Reasoning may contain drafts, and page text quoted in the JSON may contain the tag.
    let answer = match content.split_once("</think>") {
        Some((_, answer)) if !content.trim_start().starts_with(['{', '`']) => answer,
        _ if content.trim_start().starts_with("<think>") => "",
        _ => content,
    };
    let (mut rest, mut last) = (answer, None);
    while let Some(start) = rest.find('{') {
        let mut values = serde_json::Deserializer::from_str(&rest[start..]).into_iter::<Value>();
        rest = match values.next() {
            Some(Ok(value)) => {
                last = Some(value);
                &rest[start + values.byte_offset()..]
            }
            Some(Err(error)) if error.is_eof() => break,
            _ => &rest[start + 1..],
        };
    }
    last.ok_or(ReplyError::MissingJson)
}

/// Returns the first violation of `schema` in `value`, which the message calls `path`. Supports
/// the schemas that [`super::schema`] builds. Extra keys are ignored.
pub fn find_schema_violation(value: &Value, schema: &Value, path: &str) -> Option<String> {
    if let Some(variants) = schema["anyOf"].as_array() {
        // The first field is the discriminator.
        let has_matching_tag = |variant: &&Value| {
            let tag = variant["required"][0].as_str().unwrap_or_default();
            find_schema_violation(&value[tag], &variant["properties"][tag], tag).is_none()
        };
        return match variants.iter().find(has_matching_tag) {
            Some(variant) => find_schema_violation(value, variant, path),
            None => Some(format!("{path} is none of the things that are possible now")),
        };
    }
    match (schema["type"].as_str().unwrap_or_default(), value) {
        ("object", Value::Object(_)) => {
            (schema["properties"].as_object()?.iter()).find_map(|(key, field_schema)| {
                find_schema_violation(&value[key], field_schema, &format!("\"{key}\""))
            })
        }
        ("array", Value::Array(items)) => {
            let count = Some(items.len() as u64);
            (count < schema["minItems"].as_u64() || count > schema["maxItems"].as_u64())
                .then(|| format!("{path} has too few or too many items"))
                .or_else(|| {
                    items
                        .iter()
                        .find_map(|item| find_schema_violation(item, &schema["items"], path))
                })
        }
        ("string", Value::String(text)) => {
            let start: String = text.chars().take(60).collect();
            (!schema["enum"].as_array()?.contains(value))
                .then(|| format!("{start:?} was not offered for {path}"))
        }
        (kind, _) => Some(format!("{path} is missing, or no {kind}")),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn ignores_drafts_and_quoted_tags() {
        let parse = |content: &str| extract_json(&json!({ "content": content })).ok();
        assert_eq!(parse(r#"<think>{"a":1}</think>{"a":2}"#), Some(json!({ "a": 2 })));
        assert_eq!(parse(r#"So {a} or {"a":1}? No: {"a":2}"#), Some(json!({ "a": 2 })));
        assert_eq!(parse(r#"{"a":"</think>{}"}"#), Some(json!({ "a": "</think>{}" })));
        assert_eq!(parse(r#"<think>{"a":1}"#), None);
        assert_eq!(parse(r#"{"a":{"b":1},"c":"cut o"#), None);
    }
}
