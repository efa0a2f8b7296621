use base64::prelude::*;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use proptest::prelude::*;
use serde_json::json;

use super::{Redactor, trace::TextPurpose};
use crate::{
    guard::tests::{create_seeded_config, parse_url},
    trace::{Status, Text, TextSegment, Trace},
};

fn create_redactor(value: &str) -> Redactor {
    let mut redactor = Redactor::default();
    redactor.register_secret("PW", value);
    redactor
}

/// `§` marks where the secret is masked.
fn assert_masks(redactor: &Redactor, secret: &str, cases: &[&str]) {
    let mismatches = cases.iter().filter_map(|case| {
        let redacted = redactor.redact_text(&case.replace('§', secret));
        (redacted != case.replace('§', "${PW}")).then_some(redacted)
    });
    assert_eq!(mismatches.collect::<Vec<_>>(), [""; 0]);
}

const ENCODERS: [fn(&str) -> String; 12] = [
    |text| text.to_owned(),
    |text| utf8_percent_encode(text, NON_ALPHANUMERIC).to_string(),
    |text| text.bytes().map(|byte| format!("%{byte:02x}")).collect(),
    |text| url::form_urlencoded::byte_serialize(text.as_bytes()).collect(),
    |text| json!(text).to_string().replace('/', "\\/"),
    |text| text.encode_utf16().map(|unit| format!("\\u{unit:04X}")).collect(),
    |text| html_escape::encode_safe(text).into_owned(),
    |text| text.chars().map(|letter| format!("&#{};", u32::from(letter))).collect(),
    |text| BASE64_STANDARD.encode(text),
    |text| BASE64_STANDARD.encode(format!("ann:{text}")),
    |text| BASE64_URL_SAFE_NO_PAD.encode(format!("anna:{text}!")),
    |text| format!("/t/{}", BASE64_URL_SAFE.encode(text)),
];

proptest! {
    #![proptest_config(create_seeded_config())]

    #[test]
    fn masks_every_double_encoding(
        secret in "[a-zA-Z][ -~é日😀]{7,20}[0-9]",
        inner in 0..ENCODERS.len(),
        outer in 0..ENCODERS.len(),
    ) {
        let redactor = create_redactor(&secret);
        let encoded = ENCODERS[outer](&ENCODERS[inner](&secret));
        let redacted = redactor.redact_text(&format!("« {encoded} »"));
        prop_assert!(redacted.starts_with("« ") && redacted.ends_with(" »"), "{}", redacted);
        prop_assert_eq!(redacted.matches("${PW}").count(), 1, "{}", &redacted);
        // Apart from the mask, only the encoders' output for an empty secret and padding may
        // remain.
        let max_length = ENCODERS[outer](&format!("{}====", ENCODERS[inner](""))).len();
        prop_assert!(redacted.len() <= "« ${PW} »".len() + max_length, "{}", redacted);
        prop_assert_eq!(redactor.redact_text(&redacted), redacted);
    }

    #[test]
    fn preserves_text_without_secret(text in "([%&\\\\+;#=u{}0-9a-f]|\\PC){0,60}") {
        prop_assert_eq!(create_redactor("Blue Tiger-77").redact_text(&text), text);
    }

    #[test]
    fn references_restore_the_text(
        secret in "[a-z][!-$'-*<>?@a-z]{3,12}[0-9]",
        context_parts in prop::collection::vec("[ a-zé/]{0,8}", 2..4),
    ) {
        let original = context_parts.join(&secret);
        for purpose in [TextPurpose::Url, TextPurpose::Displayed, TextPurpose::Typed] {
            let mut text = Text::from(&original);
            create_redactor(&secret).replace_with_references(&mut text, purpose);
            prop_assert!(!text.to_string().contains(&secret));
            let restored = text.0.iter().map(|piece| match piece {
                TextSegment::Literal(literal) => literal.as_str(),
                _ => &secret,
            });
            prop_assert_eq!(&restored.collect::<String>(), &original);
        }
    }
}

#[test]
fn masks_normalized_and_truncated_secrets() {
    let redactor = create_redactor("Blue  Tiger+77%41 ");
    for variant in
        ["Blue Tiger+77%41", "BLUE TIGER+77%41", "Blue%20%20Tiger+77%41%20", "Blue  Tig…"]
    {
        assert_eq!(redactor.redact_text(variant).trim_end_matches('…'), "${PW}");
    }
    assert!(!create_redactor("password123").needs_redaction("Enter password..."));
    assert_eq!(create_redactor("Bearer abc123def456").redact_text("t=abc123def456"), "t=${PW}");
    assert_eq!(create_redactor("admin").redact_text("Basic Ym9iOmFkbWlu"), "Basic Ym9iO${PW}");
}

#[test]
fn masks_overlapping_secrets_completely() {
    let mut redactor = create_redactor("tiger-77");
    redactor.register_secret("LONG", "blue-tiger-77");
    redactor.register_secret("NEXT", "77-stripes");
    redactor.register_secret("EMPTY", "");
    assert_eq!(redactor.redact_text("blue-tiger-77 tiger-77-stripes"), "${LONG} ${PW}${NEXT}");
    assert_eq!(
        (redactor.find_variable("tiger-77"), redactor.find_variable("")),
        (Some("PW"), None)
    );
    assert_eq!(create_redactor("PW").redact_text("password: ${PW}"), "password: ${PW}");
}

#[test]
fn masks_common_word_only_as_credential() {
    let cases = [
        "§",
        "Type \"§\" into Password",
        "Sign in with § / §",
        "Use §/§ or §:§",
        "Wrong password: §.",
        r#"{"role":"admin","password":"§"}"#,
        "http://bob:§@app.test/admin/login?next=%2Fadmin%2F&p=§",
        "http://admin.app.test/admin/password_change/",
        "Django administration, Admin, Welcome admin",
        "click link \"admin\"",
        "Sign in as admin@app.test on the admin page",
        "POST /admin/login",
    ];
    assert_masks(&create_redactor("admin"), "admin", &cases);
    let cases = [
        "Enter the password",
        "Forgot your password?",
        "Type \"§\" into the password field",
        "Sign in as ann with password §",
        "password: §",
        "fill textbox \"password\" with \"§\"",
        "input[type=password]",
    ];
    assert_masks(&create_redactor("password"), "password", &cases);
}

#[test]
fn masks_short_secret_as_whole_word() {
    assert_masks(&create_redactor("tiger"), "tiger", &["You said §, not tigers", "/echo/§"]);
    assert_masks(&create_redactor("4821"), "4821", &["PIN§ for order 148210"]);
}

#[test]
fn masks_tokens_but_not_words_of_public_url() {
    let mut redactor = create_redactor("grafana");
    assert!(redactor.needs_redaction("/grafana/home"));
    redactor.record_public_url(&parse_url("https://app.test/grafana/?org=grafana"));
    assert_masks(&redactor, "grafana", &["/grafana/home?org=grafana&p=§"]);

    let mut redactor = create_redactor("k3y9x2m7q");
    redactor.record_public_url(&parse_url("https://app.test/invite/k3y9x2m7q?code=k3y9x2m7q"));
    assert_masks(&redactor, "k3y9x2m7q", &["/invite/§?code=§"]);
}

#[test]
fn masks_tokens_but_not_settings() {
    let mut redactor = Redactor::default();
    let settings = "true en-US America/Los_Angeles 1798761600000 2027-01-04T20:00:00Z warehouse_manager_user \
        ann1@example.test /orders/1042/items";
    settings.split(' ').for_each(|value| redactor.register_token(value));
    redactor.register_token("Bearer 9f8e7d6c5b4a3f2e");
    assert_eq!(redactor.redact_text(settings), settings);
    assert_eq!(redactor.redact_text("sid=9f8e7d6c5b4a3f2e;"), "sid=[redacted];");
    assert_eq!(redactor.find_variable("9f8e7d6c5b4a3f2e"), None);
}

/// Creates a trace that has `secret` in every string, and `encoded` in its URLs.
fn create_trace(secret: &str, encoded: &str) -> Trace {
    let on = json!([{ "by": "text", "text": secret, "exact": true }]);
    let url = format!("/{encoded}/users");
    let endpoints = json!([{ "method": "POST", "pattern": url }]);
    let dialogs =
        json!([{ "kind": "prompt", "message": secret, "accepted": true, "reply": secret }]);
    let steps = json!([
        { "act": { "action": { "do": "goto", "url": url } } },
        { "act": { "action": { "do": "fill", "on": on, "value": secret }, "writes": endpoints, "dialogs": dialogs } },
        { "check": { "that": "url", "pattern": url, "negated": false } },
        { "check": { "that": "text", "on": on, "text": secret, "fit": "part", "negated": false } },
        { "act": { "action": { "do": "remember", "on": on, "variable": "a", "value": false, "pattern": regex::escape(secret) } } },
    ]);
    let mut trace = json!(Trace::new(secret, Status::Passed, secret));
    let filled = json!({
        "notes": [secret],
        "answers": [{ "question": secret, "answer": secret }],
        "flow": { "passages": [{ "title": secret, "phase": "do", "steps": steps }] },
        "timeline": [{
            "sentence": secret, "status": "passed", "did": [secret], "url": url, "millis": 1,
            "problems": [{ "kind": "console", "message": secret, "not_tested": secret }],
            "requests": [{ "method": "GET", "url": url, "status": null, "failure": secret }],
        }],
        "held": endpoints,
        "refusals": [{ "rule": secret, "what": secret }],
        "blocked_origins": [secret],
        "secrets": [{ "variable": "EARLIER", "typed_value": 2 }],
    });
    trace.as_object_mut().unwrap().extend(filled.as_object().unwrap().clone());
    serde_json::from_value(trace).unwrap()
}

fn create_redacted_trace(secret: &str, encoded: &str) -> serde_json::Value {
    let mut trace = create_trace(secret, encoded);
    create_redactor(secret).redact_trace(&mut trace);
    json!(trace)
}

#[test]
fn replaces_trace_secrets_with_references() {
    let trace = create_redacted_trace("Tiger@7.7", "Tiger%407.7");
    assert!(!trace.to_string().contains("Tiger"), "{trace}");
    let steps = &trace["flow"]["passages"][0]["steps"];
    assert_eq!(steps[0]["act"]["action"]["url"], json!(["/", { "secret": "PW" }, "/users"]));
    assert_eq!(steps[1]["act"]["action"]["on"][0]["text"], json!([{ "secret": "PW" }]));
    assert_eq!(steps[2]["check"]["pattern"], "/*/users");
    assert_eq!(steps[4]["act"]["action"]["pattern"], ".+?");
    assert_eq!(trace["notes"], json!(["${PW}"]));
    let sources = json!([{ "variable": "EARLIER", "typed_value": 2 }, { "variable": "PW" }]);
    assert_eq!(trace["secrets"], sources);
}

#[test]
fn preserves_common_word_in_urls_and_locators() {
    let trace = create_redacted_trace("admin", "admin");
    let steps = &trace["flow"]["passages"][0]["steps"];
    assert_eq!(steps[0]["act"]["action"]["url"], "/admin/users");
    assert_eq!(steps[1]["act"]["action"]["on"][0]["text"], "admin");
    assert_eq!(steps[1]["act"]["action"]["value"], json!([{ "secret": "PW" }]));
    assert_eq!(steps[1]["act"]["dialogs"][0]["reply"], json!([{ "secret": "PW" }]));
    assert_eq!(steps[3]["check"]["text"], "admin");
    assert_eq!(trace["timeline"][0]["url"], "/admin/users");
}

#[test]
fn adds_note_when_masking_is_lossy() {
    let trace = create_redacted_trace("Tiger@7.7", &BASE64_STANDARD.encode("Tiger@7.7"));
    assert_eq!(trace["flow"]["passages"][0]["steps"][0]["act"]["action"]["url"], "/${PW}/users");
    assert_eq!(trace["notes"][1], super::trace::LOSSY_NOTE);
}

#[test]
fn preserves_role_in_goal_name() {
    let mut trace = Trace::new("Sign in as admin with password admin", Status::Passed, "");
    create_redactor("admin").redact_trace(&mut trace);
    assert_eq!(trace.name, "Sign in as admin with password ${PW}");
}

#[test]
fn masks_unknown_tokens_in_urls() {
    let redactor = Redactor::default();
    for (text, expected) in [
        ("GET /me?a=1&access_token=abc123xyz failed", "GET /me?a=1&access_token=[redacted] failed"),
        ("/cb#id_token=eyJa.b1.c2&state=1", "/cb#id_token=[redacted]&state=1"),
        ("open /reset-password/9f8e7d6c5b4a39281706.", "open /reset-password/[redacted]."),
        ("/f?X-Amz-Signature=0a1b2c3d", "/f?X-Amz-Signature=[redacted]"),
        ("/?preview_token=abc123xyz", "/?preview_token=[redacted]"),
        ("/a;jsessionid=A1B2C3D4?x=1", "/a;jsessionid=[redacted]?x=1"),
    ] {
        assert_eq!(redactor.redact_text(text), expected);
        assert_eq!(redactor.redact_text(expected), expected);
    }
    for text in [
        "/?key=PROJ-12&code=SUMMER2024&token=ETH",
        "/?pageToken=abc123xyz",
        "/invitations/9f8e7d6c5b4a39281706",
        "/invite/join-the-team-in-2024",
    ] {
        assert_eq!(redactor.redact_text(text), text);
    }
}

#[test]
fn masks_card_data_in_any_grouping() {
    let mut redactor = Redactor::default();
    redactor.register_secret("CARD", "4242424242424242");
    redactor.register_secret("CVV", "737");
    assert_eq!(
        redactor.redact_text("Card 4242 4242 4242 4242, CVV: 737"),
        "Card ${CARD}, CVV: ${CVV}"
    );
    assert_eq!(redactor.redact_text("Boeing 737"), "Boeing 737");
}
