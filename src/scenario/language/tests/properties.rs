use fastrand::Rng;

use super::*;
use crate::text::token::MATCH_COUNT;

const PARSERS: [Parser; 3] = [parse_steps, parse_expectations, parse_questions];

const EDGE_CASE_FRAGMENTS: [&str; 30] = [
    "\"",
    "“",
    "”",
    "'",
    "’s",
    "`",
    "(",
    ")",
    "**",
    "${",
    "{{",
    "}",
    ":",
    ",",
    ";",
    ".",
    "?",
    "!",
    "\n",
    "\r",
    "\n\n- ",
    "|",
    "é",
    "İ",
    "日本語",
    "🙂",
    "\u{feff}",
    "1.",
    "99999999999999999999",
    "/",
];

/// Concatenates random substrings of `texts` with `EDGE_CASE_FRAGMENTS`.
fn generate_fuzz_text(rng: &mut Rng, texts: &[String]) -> String {
    let mut text = String::new();
    for _ in 0..rng.usize(1..5) {
        let words: Vec<&str> = texts[rng.usize(..texts.len())].split(' ').collect();
        let start = if rng.bool() { 0 } else { rng.usize(..words.len()) };
        text += &words[start..rng.usize(start..=words.len())].join(" ");
        for _ in 0..rng.usize(..3) {
            text += if rng.bool() {
                " "
            } else {
                EDGE_CASE_FRAGMENTS[rng.usize(..EDGE_CASE_FRAGMENTS.len())]
            };
        }
    }
    text
}

#[test]
fn produces_ordered_valid_spans_for_any_text() {
    let texts: Vec<String> = cases().map(|(text, ..)| text).collect();
    let mut rng = Rng::with_seed(7);
    for _ in 0..1500 {
        let text = generate_fuzz_text(&mut rng, &texts);
        parse_target(&text).to_string();
        assert!(parse_amount(&text).is_none_or(|(amount, _)| amount.is_finite()), "{text:?}");
        for parse in PARSERS {
            let mut end = 0;
            for sentence in parse(&text) {
                assert!(sentence.span.start >= end, "{text:?}");
                assert!(
                    text.get(sentence.span.clone()).is_some_and(|words| !words.is_empty()),
                    "{text:?}"
                );
                assert!(!sentence.clauses.is_empty(), "{text:?}");
                assert!(
                    sentence.clauses.iter().all(|clause| !clause.to_string().is_empty()),
                    "{text:?}"
                );
                end = sentence.span.end;
            }
        }
    }
}

#[test]
fn preserves_password_verbatim() {
    let alphabet: Vec<char> = "aZ09!?.,;:/\\\"'`()[]{}<>$#%&*+-=@^_|~é".chars().collect();
    let mut rng = Rng::with_seed(11);
    for _ in 0..400 {
        // One that begins with a quotation mark or a bracket would have to be quoted.
        let password: String = std::iter::once('p')
            .chain((0..rng.usize(1..8)).map(|_| alphabet[rng.usize(..alphabet.len())]))
            .collect();
        let expected = format!("sign in as \"ann\" with password \"{password}\"");
        if !password.ends_with("..") {
            assert_eq!(
                format_sentences(&parse_steps(&format!("Log in as ann / {password}."))),
                expected
            );
            assert_eq!(
                format_sentences(&parse_steps(&format!("Log in as ann with password {password}."))),
                expected
            );
        }
        assert_eq!(
            format_sentences(&parse_steps(&format!(
                "Log in with:\nUser: ann\nPassword: {password}"
            ))),
            expected
        );
    }
}

#[test]
fn match_count_is_linear_in_text_length() {
    let count_matches = |text: String| {
        MATCH_COUNT.set(0);
        assert!(PARSERS.iter().all(|parse| !parse(&text).is_empty()));
        MATCH_COUNT.get()
    };
    let pieces = [
        "Click Save. ",
        "Click a in the b and\n",
        "Name: Ann\n",
        "when in a, ",
        "\"a ",
        "(a ",
        "${a ",
        "is it and ",
    ];
    for piece in pieces {
        let text = |times| format!("Tell me:\nx\n{})", piece.repeat(times));
        let (short, long) = (count_matches(text(200)), count_matches(text(800)));
        assert!(long < short * 5, "{piece:?}: {short} then {long}");
    }
}

#[test]
fn rejects_overlong_sentence() {
    let text = format!("Click {}", "a in the ".repeat(20_000));
    assert_eq!(format_sentences(&parse_steps(&text)), "not understood");
    assert!(parse_target(&text).within.is_none());
}
