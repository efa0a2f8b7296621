use proptest::{prelude::*, test_runner::RngSeed};

use super::*;

fn get_parse_error(text: &str) -> ScenarioError {
    try_load(&format!("{URL}{text}"), &[], &Overrides::default()).expect_err(text)
}

#[test]
fn reports_line_cause_and_suggestion() {
    for (text, line, words) in [
        ("guardrail: Do not click \"A\"", 2, "Did you mean `guardrails`?"),
        ("goals:\n- name: A\n  steps: Reload", 4, "Did you mean `do`?"),
        ("expect: A", 2, "belongs to a goal"),
        ("goals:\n- do: Reload\n  guardrails: A", 4, "top level"),
        ("URL: http://b.test", 2, "twice"),
        ("data:\n  A: 1\n  a: 2", 4, "twice"),
        ("basic_auth: a:b\nbasicAuth: a:c", 3, "twice"),
        ("goals:\n- expect:\n  - \"Done\" is visible", 4, "single quotes"),
        ("setup:\n- Open invoice #1042", 3, "comment"),
        ("data:\n  Colour: #fff", 3, "comment"),
        ("data:\n  A: !b", 3, "tag"),
        ("data:\n  A: &b", 3, "anchor"),
        ("data:\n  A: {{unique}}", 3, "quotes"),
        ("data:\n\tA: b", 3, "spaces"),
        ("data:\n  A:b", 3, "space after the colon"),
        ("setup: |\n  Reload\n  Open ${NOPE}", 4, "NOPE is not set"),
        ("name: ${a b}", 2, "${NAME}"),
        ("secrets:\n  Key: ${KEY:-}", 3, "empty"),
        ("```", 2, "Markdown"),
        ("explore: 60", 2, "unit"),
        ("areas: Checkout", 2, "without `explore`"),
        ("always: '\"NaN\" is not visible'", 2, "without `explore`"),
        ("explore: 9s\nalways:\n- The total is 3\n- Click Save", 5, "not a condition"),
        ("explore: 9s\nalways: Do not click \"Pay\"", 3, "under `guardrails`"),
        ("accept: The total is wrong", 2, "id"),
        ("timeout: 999y", 2, "24h"),
        ("disposable: maybe", 2, "true or false"),
        ("origins:\n- https://a.test\n- cdn.test", 4, "https://"),
        ("origins: https://cdn.test/lib.js", 2, "only the scheme"),
        ("trusted_origins: any", 2, "https://"),
        ("viewport: 0x0", 2, "1280x720"),
        ("headers:\n  X: \"a\\nb\"", 3, "line break"),
        ("guardrails: |\n  Do not click \"A\"\n  Be careful", 4, "cannot be enforced"),
        ("setup: |\n  Reload\n  Do not click anything dangerous", 4, "cannot be enforced"),
        ("goals:\n- name: A", 3, "asks for nothing"),
        ("goals:\n- {name: A, do: Reload}\n- {name: A, do: Reload}", 4, "same name"),
        ("---\nurl: http://b.test", 3, "second document"),
    ] {
        let error = get_parse_error(text);
        assert_eq!(error.line, line, "{text}\n{error:?}");
        assert!(format!("{} {}", error.message, error.help).contains(words), "{text}\n{error:?}");
    }
}

#[test]
fn rejects_deep_nesting_and_alias_bombs() {
    let levels =
        (1..30).map(|level| format!("x-{level}: &a{level} [*a{0}, *a{0}, *a{0}]\n", level - 1));
    let bomb = format!("x-0: &a0 [a]\n{}", levels.collect::<String>());
    assert!(get_parse_error(&bomb).message.contains("1024 KiB"));
    assert!(
        get_parse_error(&format!("setup:\n{}a", "- ".repeat(10_000))).message.contains("nested")
    );
    let chain =
        (1..400).map(|level| format!("x-{level}: &a{level} [[[[[[[[*a{}]]]]]]]]\n", level - 1));
    assert!(
        get_parse_error(&format!("x-0: &a0 [a]\n{}", chain.collect::<String>()))
            .message
            .contains("KiB")
    );
}

#[test]
fn masks_secrets_in_parse_errors() {
    for text in [
        "secrets:\n  Key: *hunter2",
        "secrets:\n  Key: !hunter2",
        "secrets:\n  Key: @hunter2",
        "secrets:\n  Key: \"hunter2",
        "secrets:\n  Key: x: hunter2",
        "secrets:\n  Key: x #hunter2",
        "secrets:\n  Key:hunter2",
        "secrets:\n\tKey: hunter2",
        "secrets:\n  Key: a\n  Key: hunter2",
        "secrets:\n  Key: ${hunter2",
        "secrets:\n  url: [hunter2]",
        "secrets:\n  Key: a\n    hunter2: b",
        "secrets:\nKey: hunter2",
        "secrets: hunter2",
        "secrets: {Key: hunter2, Key: b}",
        "secrts: {Key: hunter2}",
        "secrets:\n  Key: hunter2\nguardrails: Never say hunter2",
        "password: hunter2",
        "data: {Password: hunter2, A: '${NOPE}'}",
        "basic_auth: hunter2",
        "headers:\n  Bad name: hunter2",
        "proxy: socks5://bob:hunter2@proxy.test",
        "origins: https://bob:hunter2@cdn.test",
        "serve: run ${KEY:-hunter2} ${NOPE}",
        "serve: KEY=1 DB_PASSWORD=hunter2 run ${NOPE}",
        "setup: Sign in as ${NOPE} / hunter2",
        "setup: Type \"hunter2\" into Password on ${NOPE}",
        "setup: Enter password: hunter2",
        "setup: |\n  Locate the Password field.\n  Enter \"hunter2\". Open ${NOPE}",
        "setup:\n- Password: hunter2: x",
    ] {
        let error = get_parse_error(text);
        assert!(!format!("{error:?}").contains("hunter2"), "{text}\n{error:?}");
    }
}

#[test]
fn quotes_non_secret_lines_unmasked() {
    assert_eq!(
        *get_parse_error("secrets:\n  Key: hunter2\nexplore: 60 # ä").quoted,
        ["explore: ", "60", " # ä"]
    );
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 2000, failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn reports_valid_error_line_for_any_text(pieces in prop::collection::vec(prop::sample::select(&[
        "\n", "\n  ", "\n- ", "\r", "\t", " ", ": ", ":", "- ", "|", ">", "\"", "'", "“", "”", "#", "[", "]", "{", "}",
        "&a ", "*a", "${", "${A:-", "é", "\u{a0}", "\nsecrets:", "\nsetup: ", "\ngoals:", "\nguardrails: ", "password",
        "Do not click ", " or ", ",", "://", "@", "x",
    ][..]), 0..14)) {
        let text = format!("{URL}{}", pieces.concat());
        if let Err(error) = try_load(&text, &[], &Overrides::default()) {
            prop_assert!(error.line <= text.split(['\n', '\r']).count());
        }
    }
}
