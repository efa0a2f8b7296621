//! Validates the keys of a YAML map against a table from `keys`.

use super::{
    keys::{KeyDefinition, find_key, format_key_list, suggest_key},
    source::ParseError,
    yaml::{NodeContent, YamlNode, build_duplicate_key_error},
};

/// A map whose keys are all known.
pub(super) struct MappingFields<'a>(Vec<(&'static str, &'a YamlNode)>);

impl<'a> MappingFields<'a> {
    pub fn from_node(
        node: &'a YamlNode,
        keys: &'static [KeyDefinition],
    ) -> Result<Self, ParseError> {
        let NodeContent::Map(entries) = &node.content else {
            let help = format!("Write lines of `key: value`. {}", format_key_list(keys));
            return Err(ParseError::new(&node.span, "Keys were expected here", help));
        };
        let mut fields = Vec::new();
        // `x-` keys are reserved for YAML anchors.
        for entry in
            entries.iter().filter(|entry| !entry.key.starts_with("x-") && entry.key != "$schema")
        {
            let Some(name) = find_key(keys, &entry.key) else {
                return Err(ParseError::new(
                    &entry.span,
                    "Unknown key",
                    suggest_key(keys, &entry.key),
                ));
            };
            if fields.iter().any(|(seen, _)| *seen == name) {
                return Err(build_duplicate_key_error(&entry.span));
            }
            fields.push((name, &entry.value));
        }
        Ok(MappingFields(fields))
    }

    /// Returns the value of the key `name`. A key with no value counts as absent.
    pub fn get(&self, name: &str) -> Option<&'a YamlNode> {
        self.0.iter().find(|(key, node)| *key == name && !node.is_null()).map(|(_, node)| *node)
    }
}
