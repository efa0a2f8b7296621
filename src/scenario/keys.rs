//! The keys of a scenario file. One table serves the parser, its suggestions and the JSON Schema.

use serde_json::{Map, Value, json};

/// The Jaro-Winkler similarity above which a known key is suggested for an unknown one.
const MIN_KEY_SIMILARITY: f64 = 0.8;

pub(super) struct KeyDefinition {
    name: &'static str,
    /// The entry of the schema's `definitions` that describes its value.
    definition: &'static str,
    /// Misnomers for which this key is suggested, separated by spaces.
    aliases: &'static str,
    description: &'static str,
}

macro_rules! keys {
    ($($name:literal $definition:literal $aliases:literal $description:literal;)*) => {
        &[$(KeyDefinition {
            name: $name,
            definition: $definition,
            aliases: $aliases,
            description: $description,
        }),*]
    };
}

pub(super) const SCENARIO: &[KeyDefinition] = keys! {
    "name" "text" "title" "The name in reports. Default: the file's name.";
    "url" "text" "baseurl site address" "Where the app starts.";
    "serve" "text" "start command webserver" "A shell command that starts the app.";
    "reset" "text" "" "A shell command that makes the app's data fresh.";
    "data" "labelled" "values variables" "Values that qa may type, matched to fields by meaning.";
    "secrets" "labelled" "credentials" "Like data, but never shown to a model or written anywhere.";
    "setup" "sentences" "before preconditions login" "Steps before each goal and before exploration.";
    "goals" "goals" "tests steps do expect ask" "What to reach, each in a clean browser context.";
    "guardrails" "sentences" "rules forbid deny" "What qa must never do.";
    "explore" "duration" "roam budget" "Then roam and look for bugs, for at most this long.";
    "areas" "sentences" "focus features" "What to roam first, and to report by name.";
    "always" "sentences" "invariants properties" "What must be true in every state that roaming reaches.";
    "accept" "texts" "known ignore accepted" "The ids of known findings, which do not fail the run.";
    "origins" "texts" "hosts domains" "Origins that pages may load from besides url's own, or `any`.";
    "trusted_origins" "texts" "" "Origins that may also receive secrets and headers.";
    "allow" "texts" "" "Consequential controls that qa may press on its own initiative.";
    "disposable" "flag" "" "Whether the app's data may be changed at will.";
    "reads" "texts" "" "Requests that change nothing, such as `POST /api/search`.";
    "writes" "texts" "" "Requests that change something, such as `GET /unsubscribe/*`.";
    "storage_state" "text" "session cookies" "A saved sign-in, in Playwright's format.";
    "basic_auth" "login" "auth httpcredentials" "The user and password for HTTP basic authentication.";
    "headers" "labelled" "extrahttpheaders" "Headers sent to url's origin and the trusted ones.";
    "proxy" "text" "" "The URL of an HTTP proxy, perhaps with credentials.";
    "ignore_https_errors" "flag" "insecure" "Whether to accept self-signed certificates.";
    "device" "text" "" "One of Playwright's device names.";
    "viewport" "size" "size window" "The page's size, such as 1280x720.";
    "locale" "text" "language" "The browser's language, such as de-DE.";
    "timezone" "text" "timezoneid" "The browser's time zone, such as Europe/Berlin.";
    "timeout" "duration" "wait" "How long a step or expectation waits for the page. Default: 5s.";
};

pub(super) const GOAL: &[KeyDefinition] = keys! {
    "name" "text" "title goal" "The name of the goal and of its test. Default: its first sentence.";
    "do" "sentences" "steps actions when" "The steps. Without them, qa searches for a way.";
    "expect" "sentences" "assert verify check then" "What must be true afterwards.";
    "ask" "sentences" "questions report" "Questions, answered with what the page showed.";
};

pub(super) const LOGIN: &[KeyDefinition] = keys! {
    "user" "text" "name login" "The user name.";
    "username" "text" "" "The same as `user`.";
    "password" "text" "pass" "The password.";
};

pub(super) const SIZE: &[KeyDefinition] = keys! {
    "width" "text" "w" "In CSS pixels.";
    "height" "text" "h" "In CSS pixels.";
};

/// Normalises `key`, so that `Trusted origins`, `trusted-origins` and `trustedOrigins` are equal.
fn normalize_key(key: &str) -> String {
    key.chars().filter(|c| !" \t_-\"'".contains(*c)).flat_map(char::to_lowercase).collect()
}

pub(super) fn find_key(keys: &'static [KeyDefinition], input_key: &str) -> Option<&'static str> {
    let input_key = normalize_key(input_key);
    keys.iter().map(|key| key.name).find(|name| normalize_key(name) == input_key)
}

/// Returns whether `input_key` is a known key whose value is not itself a secret.
pub(super) fn is_public(input_key: &str) -> bool {
    let name = find_key(SCENARIO, input_key).or_else(|| find_key(GOAL, input_key));
    name.is_some_and(|name| !["data", "secrets", "basic_auth", "headers", "proxy"].contains(&name))
}

pub(super) fn suggest_key(keys: &'static [KeyDefinition], input_key: &str) -> String {
    if let Some(name) = find_key(GOAL, input_key).filter(|_| find_key(keys, "goals").is_some()) {
        return format!("`{name}` belongs to a goal: put it in an item under `goals`.");
    }
    if let Some(name) = find_key(SCENARIO, input_key) {
        return format!("`{name}` belongs at the top level: remove its indentation.");
    }
    let input_key = normalize_key(input_key);
    let similarity =
        |key: &KeyDefinition| match key.aliases.split(' ').any(|word| word == input_key) {
            true => 1.0,
            false => strsim::jaro_winkler(&normalize_key(key.name), &input_key),
        };
    match keys.iter().max_by(|a, b| similarity(a).total_cmp(&similarity(b))) {
        Some(key) if similarity(key) > MIN_KEY_SIMILARITY => {
            format!("Did you mean `{}`?", key.name)
        }
        _ => format_key_list(keys),
    }
}

pub(super) fn format_key_list(keys: &[KeyDefinition]) -> String {
    let names: Vec<_> = keys.iter().map(|key| key.name).collect();
    format!("The keys here are {}.", names.join(", "))
}

/// Returns the JSON Schema of a scenario file, as `qa schema` prints it.
pub fn build_schema() -> String {
    let text = build_reference("text");
    let mut scenario = build_object_schema(SCENARIO);
    scenario["$schema"] = json!("http://json-schema.org/draft-07/schema#");
    scenario["title"] = json!("qa scenario");
    scenario["required"] = json!(["url"]);
    scenario["definitions"] = json!({
        "text": { "type": ["string", "number", "boolean", "null"] },
        "texts": { "anyOf": [text, { "type": "array", "items": text }] },
        "flag": { "type": ["boolean", "string", "null"] },
        "duration": { "type": ["string", "boolean", "null"], "examples": ["500ms", "60s", "5m"] },
        "labelled": { "type": ["object", "array", "null"], "additionalProperties": text },
        "sentences": { "type": ["string", "array", "object", "null"] },
        "login": { "anyOf": [text, build_object_schema(LOGIN)] },
        "size": { "anyOf": [text, build_object_schema(SIZE)] },
        "goal": { "anyOf": [text, build_object_schema(GOAL)] },
        "goals": { "anyOf": [{ "type": "array", "items": build_reference("goal") }, build_reference("goal")] },
    });
    format!("{scenario:#}\n")
}

fn build_reference(definition: &str) -> Value {
    json!({ "$ref": format!("#/definitions/{definition}") })
}

fn build_object_schema(keys: &[KeyDefinition]) -> Value {
    // In draft 7, which editors use, a `$ref` overrides its sibling keywords.
    let property = |key: &KeyDefinition| json!({ "description": key.description, "allOf": [build_reference(key.definition)] });
    let properties: Map<_, _> = keys.iter().map(|key| (key.name.into(), property(key))).collect();
    json!({
        "type": "object",
        "properties": properties,
        "patternProperties": { "^(x-|\\$schema$)": true },
        "additionalProperties": false,
    })
}
