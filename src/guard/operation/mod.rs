//! Infers a request's operation from the names in its URL and body, if its method is ambiguous.

mod name;
#[cfg(test)]
mod tests;
pub(super) mod vocabulary;

use serde_json::{Value, json};
use url::{Url, form_urlencoded};

use super::pattern::percent_decode;
use crate::scenario::ActionKind;
pub use name::CommandStrength;
pub(super) use name::{OperationIntent, OperationName};
use vocabulary::*;

const MAX_PARAMETER_DEPTH: usize = 4;
const MAX_NAME_LENGTH: usize = 100;
const PAGE_EXTENSIONS: &str = "php html htm json xml asp aspx jsp do action cgi";

/// The names and parameters of one request.
pub(super) struct RequestOperation {
    /// The path segments, and those of a `#/` route.
    segments: Vec<OperationName>,
    /// The procedures in the last non-id path segment. tRPC joins a batch with commas.
    path_names: Vec<OperationName>,
    /// The parameters of the query string and the body.
    parameters: Vec<(OperationName, String)>,
    /// The path with `*` for each id.
    path_template: String,
    /// The path has an encoded `..`, which servers resolve differently.
    has_encoded_traversal: bool,
}

impl RequestOperation {
    pub fn parse(url: &Url, body: &str) -> RequestOperation {
        let route = url.fragment().filter(|route| route.contains('/')).unwrap_or_default();
        let route = route.split('?').next().unwrap_or_default();
        let mut texts = Vec::new();
        for text in percent_decode(&format!("{}/{route}", url.path())).split('/') {
            match text {
                "" | "." => {}
                ".." => drop(texts.pop()),
                _ => texts.push(strip_page_extension(text)),
            }
        }
        let segments: Vec<_> = texts.iter().map(|text| OperationName::parse(text)).collect();
        let last_name = texts.iter().zip(&segments).rfind(|(_, segment)| !segment.is_id());
        let template = texts.iter().zip(&segments).map(|(text, segment)| match segment.is_id() {
            true => "*",
            false => text.as_str(),
        });
        let query =
            url.query_pairs().map(|(key, value)| (OperationName::parse(&key), value.into_owned()));
        RequestOperation {
            has_encoded_traversal: percent_decode(url.path())
                .split('/')
                .any(|segment| segment == ".."),
            path_names: last_name.map_or(Vec::new(), |(text, _)| {
                text.split(',').map(OperationName::parse).collect()
            }),
            parameters: query.chain(parse_body(body)).collect(),
            path_template: format!("{}/{}", url.authority(), Vec::from_iter(template).join("/")),
            segments,
        }
    }

    /// Returns the values of the parameters in `keys`, as operation names.
    fn get_parameter_names(&self, keys: &str) -> Vec<OperationName> {
        let named = self.parameters.iter().filter(|(key, value)| {
            key.is_any_of(keys) && (1..=MAX_NAME_LENGTH).contains(&value.len())
        });
        named.map(|(_, value)| OperationName::parse(value)).collect()
    }

    /// Returns the name by which the parameters select an operation of a shared endpoint.
    pub fn get_selector(&self) -> Option<&str> {
        let named = self.parameters.iter().filter(|(key, _)| key.is_any_of(OPERATION_KEYS));
        let names = named.map(|(_, value)| value.as_str()).filter(|value| {
            value.len() <= MAX_NAME_LENGTH
                && value
                    .chars()
                    .all(|character| character.is_ascii_alphabetic() || "._-".contains(character))
        });
        names.max_by_key(|name| OperationName::parse(name).get_intent())
    }

    fn get_names(&self) -> Vec<OperationName> {
        [self.path_names.clone(), self.get_parameter_names(OPERATION_KEYS)].concat()
    }

    fn has_parameter(&self, predicate: impl Fn(&OperationName) -> bool) -> bool {
        self.parameters.iter().any(|(key, _)| predicate(key))
    }

    pub fn has_record_id(&self) -> bool {
        self.segments.iter().any(OperationName::is_id)
            || self.has_parameter(|key| key.ends_with_any("id"))
    }

    /// Checks for a path such as `/orders/1042`, with no query string.
    pub fn is_record_path(&self) -> bool {
        self.parameters.is_empty() && self.segments.last().is_some_and(OperationName::is_id)
    }

    /// Checks for a path such as `/orders/1042/close`.
    pub fn is_record_action(&self) -> bool {
        matches!(&self.segments[..], [.., id, action] if id.is_id() && !action.is_id())
    }

    pub fn has_nonce(&self) -> bool {
        self.has_parameter(|key| key.is_any_of(NONCE_KEYS))
    }

    /// Returns how certainly a GET of this URL changes state.
    pub fn get_command_strength(&self) -> CommandStrength {
        let is_asset = self.segments.last().is_some_and(|name| name.is_any_of(ASSET_EXTENSIONS));
        let is_article = self.segments.iter().any(|segment| segment.is_any_of(ARTICLE_SEGMENTS))
            && !self.is_record_action();
        let is_consent = self.segments.iter().any(|segment| segment.has_word("cookie cookies"));
        let is_exempt = is_asset || is_article || is_consent;
        let path_names = self.path_names.iter().filter(|_| !is_exempt).cloned();
        // In `?approve=7` and `?add-to-cart=7` the key is the command. `?enable_x=true` is an
        // option.
        let keys = self.parameters.iter().filter(|(key, value)| {
            key.is_any_of(COMMAND_VERBS) && value.parse::<u64>().is_ok_and(|id| id > 0)
        });
        let names = path_names
            .chain(self.get_parameter_names(OPERATION_KEYS))
            .chain(keys.map(|(key, _)| key.clone()));
        names.map(|name| name.get_command_strength()).max().unwrap_or_default()
    }

    /// Returns what this request does as a POST.
    pub fn get_intent(&self) -> OperationIntent {
        let get_max_intent =
            |names: &[OperationName]| names.iter().map(OperationName::get_intent).max();
        let path_intent = self.get_path_intent();
        let named_intent = get_max_intent(&self.get_parameter_names(OPERATION_KEYS));
        let secondary_intent = get_max_intent(&self.get_parameter_names(SECONDARY_OPERATION_KEYS));
        match (path_intent, named_intent) {
            _ if self.renews_session() => OperationIntent::Read,
            _ if self.has_sql_write() => OperationIntent::Write,
            (OperationIntent::Write, _) | (_, Some(OperationIntent::Write)) => {
                OperationIntent::Write
            }
            (OperationIntent::Read, _) | (_, Some(OperationIntent::Read)) => OperationIntent::Read,
            _ if secondary_intent == Some(OperationIntent::Write) || self.carries_changes() => {
                OperationIntent::Write
            }
            _ if self.has_ambiguous_command() => OperationIntent::Write,
            _ => OperationIntent::Unknown,
        }
    }

    fn get_path_intent(&self) -> OperationIntent {
        let intent = self
            .path_names
            .iter()
            .map(OperationName::get_intent)
            .max()
            .unwrap_or(OperationIntent::Unknown);
        let has_name = |list| self.path_names.iter().any(|name| name.has_word(list));
        match &self.segments[..] {
            _ if self.has_encoded_traversal => intent.max(OperationIntent::Unknown),
            // `/api/list` may be the collection that a POST adds to.
            [.., parent, name]
                if name.is_any_of("list filter count") && parent.is_any_of("api") =>
            {
                OperationIntent::Unknown
            }
            [name] if name.is_any_of("list") => OperationIntent::Unknown,
            // `/queries` may also be a collection that a POST adds to.
            [.., name]
                if name.is_any_of("queries suggestions") && !self.has_only_query_parameters() =>
            {
                OperationIntent::Unknown
            }
            [.., parent, _]
                if intent == OperationIntent::Unknown
                    && parent.is_any_of("search query")
                    && !has_name(STORED_SEARCH_WORDS) =>
            {
                OperationIntent::Read
            }
            _ => intent,
        }
    }

    /// Checks for `/messages/7/read`, `/jobs/7/run` or `action=archive` with an id.
    fn has_ambiguous_command(&self) -> bool {
        let is_command =
            |name: &OperationName| name.is_any_of(AMBIGUOUS_VERBS) || name.is_any_of(VISIT_WORDS);
        self.has_record_id() && self.path_names.iter().any(is_command)
            || self
                .get_parameter_names(OPERATION_KEYS)
                .iter()
                .any(|name| name.is_any_of(AMBIGUOUS_VERBS))
    }

    /// Checks whether the parameters hold authored content, or the new state of one record.
    fn carries_changes(&self) -> bool {
        let is_for_one_record = self.segments.last().is_some_and(OperationName::is_id)
            || self.has_parameter(|key| key.is_any_of("id"))
                && !self.has_parameter(|key| key.is_any_of("jsonrpc"));
        self.has_parameter(|key| key.is_any_of(CONTENT_KEYS))
            || is_for_one_record && self.has_parameter(|key| key.ends_with_any(STATE_KEYS))
    }

    fn has_sql_write(&self) -> bool {
        const STATEMENTS: [&str; 6] =
            ["insert into", "delete from", "update ", "drop table", "alter table", "create table"];
        self.parameters.iter().filter(|(key, _)| key.is_any_of("sql query statement")).any(
            |(_, sql)| {
                let sql = sql.trim_start().to_lowercase();
                STATEMENTS.iter().any(|statement| sql.starts_with(statement))
                    && (!sql.starts_with("update ") || sql.contains(" set "))
            },
        )
    }

    /// Checks for a token refresh, which changes no data and without which a session expires.
    fn renews_session(&self) -> bool {
        let has_word = |list| self.segments.iter().any(|segment| segment.has_word(list));
        has_word(SESSION_WORDS) && self.path_names.iter().any(|name| name.has_word("refresh"))
    }

    pub fn is_sign_in(&self) -> bool {
        self.segments.iter().any(|segment| segment.is_any_of(SIGN_IN_NAMES))
            || self.path_names.iter().any(|name| name.is_any_of(SESSION_WORDS))
                && self.has_parameter(|key| key.has_word("password"))
    }

    /// Checks whether it reports usage data, which no page waits for.
    pub fn is_telemetry(&self) -> bool {
        self.path_names
            .iter()
            .any(|name| name.has_word(TRACKING_WORDS) || name.is_any_of(METRICS_WORDS))
    }

    pub fn has_only_query_parameters(&self) -> bool {
        !self.has_parameter(|key| !is_query_key(key))
    }

    /// Returns a key that is equal for requests that differ only in the data that they select.
    pub fn get_signature(&self) -> String {
        let fixed = self.parameters.iter().filter(|(key, _)| !is_query_key(key));
        format!("{} {:?}", self.path_template, Vec::from_iter(fixed))
    }

    /// Checks whether a write with this `method` performs an action of this `kind`.
    pub fn performs_action(&self, kind: ActionKind, method: &str) -> bool {
        let (verbs, resources) = match kind {
            ActionKind::Delete => (DELETE_VERBS, ""),
            ActionKind::Pay => (PAY_VERBS, PAY_RESOURCES),
            ActionKind::Send => (SEND_VERBS, SEND_RESOURCES),
        };
        let has_verb = |name: &OperationName| {
            name.starts_with_any(verbs) || name.ends_with_any(verbs) || name.is_any_of(verbs)
        };
        let last_segment = self.segments.last();
        let creates_resource =
            method == "POST" && last_segment.is_some_and(|name| name.is_any_of(resources));
        let deletes_resource = kind == ActionKind::Delete
            && method == "DELETE"
            && !last_segment.is_some_and(|name| name.is_any_of(SESSION_WORDS));
        let mutation_fields = self.parameters.iter().filter(|(key, _)| key.is_any_of("query"));
        let mut mutation_fields = mutation_fields.filter_map(|(_, document)| {
            let selection = document.trim_start().strip_prefix("mutation")?.split_once('{')?.1;
            selection.split(['(', '{', '}']).next().map(OperationName::parse)
        });
        creates_resource
            || deletes_resource
            || self.get_names().iter().any(has_verb)
            || mutation_fields.any(|name| has_verb(&name))
    }
}

fn is_query_key(key: &OperationName) -> bool {
    key.starts_with_any(QUERY_KEYS) || key.is_any_of(QUERY_KEYS)
}

fn strip_page_extension(segment: &str) -> String {
    let parts =
        segment.rsplit_once('.').filter(|(_, extension)| contains_word(PAGE_EXTENSIONS, extension));
    parts.map_or(segment, |(stem, _)| stem).to_owned()
}

/// Parses a JSON, form or multipart `body`. Any other text is one parameter, `payload`.
fn parse_body(body: &str) -> Vec<(OperationName, String)> {
    let mut parameters = Vec::new();
    let is_form = body.contains('=') && !body.contains(char::is_whitespace);
    match serde_json::from_str(body) {
        Ok(json @ (Value::Object(_) | Value::Array(_))) => flatten_json(&json, 0, &mut parameters),
        _ if body.trim().is_empty() || body == "null" => {}
        _ if body.starts_with("--") => {
            parameters.extend(body.split("; name=\"").skip(1).filter_map(|part| {
                let value = part.split_once("\r\n\r\n")?.1.lines().next().unwrap_or_default();
                Some((OperationName::parse(part.split('"').next()?), value.to_owned()))
            }));
        }
        _ if is_form => {
            let fields = form_urlencoded::parse(body.as_bytes());
            parameters.extend(
                fields.map(|(key, value)| (OperationName::parse(&key), value.into_owned())),
            );
        }
        _ => parameters.push((OperationName::parse("payload"), body.to_owned())),
    }
    parameters
}

/// Appends the fields of `json` to `parameters`, looking through batches and `WRAPPER_KEYS`.
fn flatten_json(json: &Value, depth: usize, parameters: &mut Vec<(OperationName, String)>) {
    let format_value =
        |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    match json {
        Value::Array(items) => {
            items.iter().for_each(|item| flatten_json(item, depth + 1, parameters))
        }
        Value::Object(fields) if depth < MAX_PARAMETER_DEPTH => {
            for (key, value) in fields {
                let is_wrapper = contains_word(WRAPPER_KEYS, key) || key.parse::<u32>().is_ok();
                match is_wrapper && !value.is_string() {
                    true => flatten_json(value, depth + 1, parameters),
                    false => parameters.push((OperationName::parse(key), format_value(value))),
                }
            }
        }
        Value::Null => {}
        value => parameters.push((OperationName::parse("payload"), format_value(value))),
    }
}

/// Returns the word lists with which the page script classifies WebSocket messages.
pub(super) fn get_socket_vocabulary() -> Value {
    let split = |lists: &[&'static str]| -> Vec<&str> {
        lists.iter().flat_map(|list| list.split_ascii_whitespace()).collect()
    };
    json!({
        "keys": split(&[OPERATION_KEYS, SECONDARY_OPERATION_KEYS, "msg target"]),
        "protocol": split(&[SOCKET_PROTOCOL_WORDS]),
        "reads": split(&[READ_VERBS, SEARCH_WORDS]),
        "writes": split(&[COMMAND_VERBS, WRITE_WORDS]),
    })
}
