//! The case files have one case per line, `text  ⇒  expected parse`, with `⏎` for a line break.

mod properties;

use super::*;

type Parser = fn(&str) -> Vec<Sentence>;

fn format_sentences(sentences: &[Sentence]) -> String {
    let format_clause = |clause: &Clause| match &clause.statement {
        Statement::NotUnderstood(suggestion) if !suggestion.is_empty() => {
            "not understood".to_owned()
        }
        _ => clause.to_string(),
    };
    sentences
        .iter()
        .flat_map(|sentence| &sentence.clauses)
        .map(format_clause)
        .collect::<Vec<_>>()
        .join("; ")
}

const TABLES: [(&str, Parser); 4] = [
    (include_str!("steps.txt"), parse_steps),
    (include_str!("prompts.txt"), parse_steps),
    (include_str!("expectations.txt"), parse_expectations),
    (include_str!("questions.txt"), parse_questions),
];

fn cases() -> impl Iterator<Item = (String, &'static str, Parser)> {
    TABLES.into_iter().flat_map(|(table, parse)| {
        table.lines().filter(|line| !line.is_empty() && !line.starts_with("//")).map(move |line| {
            let (text, expected) = line.split_once("  ⇒  ").expect("a case has an expected parse");
            (text.replace('⏎', "\n"), expected, parse)
        })
    })
}

fn assert_cases_parse(transform: impl Fn(&str) -> String) {
    let mismatches: Vec<String> = cases()
        .filter_map(|(text, expected, parse)| {
            let actual = format_sentences(&parse(&transform(&text)));
            (actual != expected)
                .then(|| format!("{text:?}\n  expected: {expected}\n  actual:  {actual}"))
        })
        .collect();
    assert!(mismatches.is_empty(), "{}", mismatches.join("\n"));
}

#[test]
fn parses_every_case_as_expected() {
    assert!(cases().count() > 400);
    assert_cases_parse(str::to_owned);
}

#[test]
fn ignores_bom_and_line_endings() {
    assert_cases_parse(|text| format!("\u{feff}  {} \r\n\r\n", text.replace('\n', " \r\n\t")));
}

#[test]
fn spans_cover_sentences_without_their_bullets() {
    let text =
        "1. Öffnen: é\n\n- Click “Save”. Press Enter\nStep 3: Fill in the form:\n  Name: Ann\n";
    let sentences = parse_steps(text);
    let spans: Vec<&str> = sentences.iter().map(|sentence| &text[sentence.span.clone()]).collect();
    assert_eq!(
        spans,
        ["Öffnen: é", "Click “Save”.", "Press Enter", "Fill in the form:\n  Name: Ann"]
    );
    assert_eq!(sentences[3].text, "Fill in the form:");
}

#[test]
fn preserves_source_text_of_clauses_and_targets() {
    let sentences = parse_steps("Click Save and continue editing.");
    let texts: Vec<&str> = sentences[0].clauses.iter().map(|clause| clause.text.as_str()).collect();
    assert_eq!(texts, ["Click Save", "continue editing"]);

    assert_eq!(parse_target("the Sign up for free").phrase, "Sign up for free");
    assert_eq!(parse_target("the row of The Hobbit").name, "The Hobbit");
    assert_eq!(parse_target("“Save”").phrase, "Save");
    let Statement::Do(Instruction::Click(target, _)) =
        &parse_steps("Click Sign in to continue")[0].clauses[0].statement
    else {
        panic!("not a click");
    };
    assert_eq!(target.phrase, "Sign in to continue");
}

#[test]
fn parses_only_complete_amounts() {
    let amounts = [
        ("299 EUR", 299.0, "EUR"),
        ("$1,299.50", 1299.5, "$"),
        ("1.299,50 €", 1299.5, "€"),
        ("1\u{a0}299,50\u{a0}€", 1299.5, "€"),
        ("CHF 1'299.50", 1299.5, "CHF"),
        ("₹1,29,999", 129999.0, "₹"),
        ("1,299", 1299.0, ""),
        ("1.299 €", 1299.0, "€"),
        ("0.125", 0.125, ""),
        ("5,95", 5.95, ""),
        (".5", 0.5, ""),
        ("-£3", -3.0, "£"),
        ("US$ 5", 5.0, "US$"),
        ("299,- €", 299.0, "€"),
        ("4 stars", 4.0, "stars"),
        ("15%", 15.0, "%"),
    ];
    for (text, amount, unit) in amounts {
        assert_eq!(parse_amount(text), Some((amount, unit.to_owned())), "{text}");
    }
    for text in [
        "",
        "EUR",
        "user117",
        "Total 5",
        "4K Monitor Pro",
        "12/23/2016",
        "1.2.3",
        "127.0.0.1",
        "5 - 10",
        "1 2",
    ] {
        assert_eq!(parse_amount(text), None, "{text}");
    }
}

/// In the manual's tables, the first column has examples and the second their expected parse.
#[test]
fn parses_manual_examples_as_documented() {
    let mut parse: Parser = parse_steps;
    let mut checked = 0;
    for line in include_str!("../../../../docs/steps.md").lines() {
        match line {
            "## Expectations" => parse = parse_expectations,
            "## Questions" => parse = parse_questions,
            _ if line.starts_with("## ") => parse = parse_steps,
            _ => {}
        }
        let Some((example, rest)) =
            line.strip_prefix("| `").and_then(|row| row.split_once("` | `"))
        else {
            continue;
        };
        let expected = rest.split('`').next().unwrap_or_default().replace("\\|", "|");
        assert_eq!(format_sentences(&parse(example)), expected, "{example}");
        checked += 1;
    }
    assert!(checked > 80, "only {checked} examples were found");
}

#[test]
fn parses_manual_code_blocks() {
    let blocks = include_str!("../../../../docs/steps.md").split("```text\n").skip(1);
    let outputs: Vec<String> = blocks
        .map(|block| format_sentences(&parse_steps(block.split("```").next().unwrap_or_default())))
        .collect();
    assert!(!outputs.is_empty());
    assert!(outputs.iter().all(|output| !output.contains("not understood")), "{outputs:#?}");
}
