use std::path::Path;

use fastrand::Rng;

use super::{VerificationVerdict, *};
use crate::{
    codegen::{ProjectSettings, Templates},
    scenario::{Origins, Scenario},
    trace::*,
};

/// Builds goals with `text` in every field that a page or a user controls.
fn build_results(text: &str, statuses: &[Status]) -> RunResults {
    let text = || text.to_owned();
    let mut scenario = Scenario::new("http://127.0.0.1:3000".parse().unwrap());
    scenario.origins = Origins::Listed(vec!["https://cdn.test".parse().unwrap()]);
    let mut results = RunResults::default();
    results.run.scenarios.push(ScenarioEntry {
        name: text(),
        spec_directory: "shop".into(),
        path: None,
        manages_app: false,
        disposable: false,
        storage_state: None,
        settings: ProjectSettings::from(&scenario),
        coverage: None,
    });
    for (index, &status) in statuses.iter().enumerate() {
        let mut trace = Trace::new(text(), status, text());
        trace.notes.push(text());
        trace.denials.push(Denial { rule: text(), operation: text() });
        trace.timeline.push(StepResult {
            model: Vec::new(),
            plain_steps: Vec::new(),
            sentence: text(),
            status,
            actions: vec![text()],
            url: text(),
            page_errors: vec![PageError {
                kind: PageErrorKind::Console,
                message: text(),
                not_tested: Some(text()),
            }],
            requests: vec![RecordedRequest {
                method: text(),
                url: text(),
                status: None,
                failure: Some(text()),
            }],
            duration_ms: 1,
        });
        let (browser, verdict) = ("chromium".into(), VerificationVerdict::Flaky);
        results.run.goals.push(GoalEntry {
            name: text(),
            status,
            reason: text(),
            answers: vec![Answer { question: text(), answer: text() }],
            recording: RecordingFiles {
                spec: Some("tests/shop/goal.spec.ts".into()),
                scenario: "shop".into(),
                trace: index.to_string(),
                writes: false,
                forbidden: Vec::new(),
                verified: vec![Verification {
                    browser,
                    verdict,
                    runs: 2,
                    passes: 1,
                    message: text(),
                    duration_ms: 1,
                }],
            },
        });
        results
            .evidence
            .insert(index.to_string(), RecordingEvidence { trace, screenshot_jpeg: None });
    }
    results
}

/// Builds a failed goal and a roam, with `text` in every field that a page or a user controls.
fn build_roam_results(text: &str) -> RunResults {
    let mut results = build_results(text, &[Status::Failed]);
    let text = || text.to_owned();
    let recording = results.run.goals[0].recording.clone();
    for (severity, accepted) in
        [(Severity::Bug, false), (Severity::Warning, false), (Severity::Bug, true)]
    {
        results.run.findings.push(FindingEntry {
            id: text(),
            kind: text(),
            code: text(),
            severity,
            title: text(),
            expected: text(),
            actual: text(),
            suggestion: text(),
            steps: vec![text()],
            seen_once: true,
            accepted,
            also_in: Vec::new(),
            recording: recording.clone(),
        });
    }
    results.run.features.push(FeatureEntry { name: text(), recording });
    let build_page_type = |reached_from| PageType {
        title: text(),
        url_pattern: text(),
        reached_from,
        tried_count: 1,
    };
    let denials = vec![Denial { rule: text(), operation: text() }];
    results.run.scenarios[0].coverage = Some(Coverage {
        page_types: vec![build_page_type(None), build_page_type(Some((0, text())))],
        checks: vec![CheckStats { kind: text(), title: text(), run_count: 4 }],
        areas: vec![RoamArea {
            name: text(),
            tried: vec![text()],
            findings: vec![text()],
            ..RoamArea::default()
        }],
        not_tested: denials.clone(),
        error: Some(text()),
        denials,
        ..Coverage::default()
    });
    results
}

/// Seeded texts that start and end with a letter, so that no report leaves one out as empty.
fn hostile_texts() -> impl Iterator<Item = String> {
    const PIECES: &str = "<script>,</p>,<,>,&,&lt;,\",',]]>,<!--,`,```,*,_,|,\\,[,[a](b),![,#,\n,\r,\n\n,\t, ,\0,\
        \u{1b}[2J,\u{9b},\u{202e},\u{ffff},@team,https://a.test,[[ATTACHMENT|/etc/passwd]],[\t[ATTACHMENT,\n::error::,{{ 1 }},é,😀";
    let (pieces, mut rng): (Vec<_>, _) = (PIECES.split(',').collect(), Rng::with_seed(7));
    (0..150).map(move |_| {
        let middle: String =
            (0..rng.usize(1..8)).map(|_| pieces[rng.usize(..pieces.len())]).collect();
        format!("a{middle}z")
    })
}

fn find_elements<'a>(xml: &'a roxmltree::Document, name: &str) -> Vec<roxmltree::Node<'a, 'a>> {
    xml.descendants().filter(|node| node.has_tag_name(name)).collect()
}

#[test]
fn junit_distinguishes_failures_from_errors_and_deduplicates_names() {
    use Status::*;
    let mut results = build_results("Pay\nsoon", &[Passed, Failed, Blocked, Error]);
    results.run.goals.iter_mut().for_each(|goal| goal.recording.verified.clear());
    results.run.interrupted = true;
    let xml = render_junit(&results, Path::new("out")).unwrap();
    let xml = roxmltree::Document::parse(&xml).unwrap();
    let counts =
        ["tests", "failures", "errors"].map(|name| xml.root_element().attribute(name).unwrap());
    assert_eq!(counts, ["5", "2", "2"]);
    let values = |element, name| -> Vec<_> {
        find_elements(&xml, element)
            .iter()
            .map(|node| node.attribute(name).unwrap().to_owned())
            .collect()
    };
    assert_eq!(values("failure", "type"), ["failed", "blocked"]);
    assert_eq!(values("failure", "message"), ["Pay", "Pay"]);
    assert_eq!(values("testcase", "classname"), ["shop", "shop", "shop", "shop", "qa"]);
    assert!(values("testcase", "name")[3].ends_with("soon (4)"));
}

#[test]
fn escapes_text_in_junit() {
    for text in hostile_texts() {
        let xml = render_junit(&build_roam_results(&text), Path::new("out")).unwrap();
        let xml =
            roxmltree::Document::parse(&xml).unwrap_or_else(|error| panic!("{text:?}: {error}"));
        assert_eq!(find_elements(&xml, "failure")[0].text().unwrap(), sanitize_text(&text));
        assert!(find_elements(&xml, "failure")[1].text().unwrap().contains(&sanitize_text(&text)));
        let outputs = find_elements(&xml, "system-out").into_iter().filter_map(|node| node.text());
        let attached = outputs.flat_map(|output| output.split("[[ATTACHMENT").skip(1));
        let attached: Vec<&str> = attached.map(str::trim).collect();
        assert_eq!(attached, ["|out/tests/shop/goal.spec.ts]]"; 7], "{text:?}");
    }
}

#[test]
fn escapes_text_in_html() {
    let templates = Templates::load(None).unwrap();
    let page = |text: &str| render_html(&templates, &build_roam_results(text)).unwrap();
    let markup = |page: &str| page.matches(['<', '>', '"', '\'']).collect::<String>();
    let expected_markup = markup(&page("az"));
    for text in hostile_texts() {
        let page = page(&text);
        assert_eq!(markup(&page), expected_markup, "{text:?}");
        assert!(html_escape::decode_html_entities(&page).contains(&text), "{text:?}");
    }
}

#[test]
fn escapes_text_in_markdown() {
    let templates = Templates::load(None).unwrap();
    let escaped = regex::Regex::new(r"\\[[:punct:]]|@&#8288;").unwrap();
    let active_markup = regex::Regex::new(r"[<>&`*_|\[\]#~$\\\n\p{Cc}\u{202e}]|://|\W@").unwrap();
    let markup = |text: &str| {
        let mut results = build_roam_results(text);
        // Only a reason keeps its lines.
        results.run.goals[0].reason = text.replace('\n', " ");
        let page = render_markdown(&templates, &results).unwrap();
        let page = escaped.replace_all(&page, "x");
        active_markup.find_iter(&page).map(|found| found.as_str()).collect::<String>()
    };
    let expected_markup = markup("az");
    hostile_texts().for_each(|text| assert_eq!(markup(&text), expected_markup, "{text:?}"));
}

#[test]
fn escapes_text_in_terminal_output() {
    console::set_colors_enabled(false);
    for text in hostile_texts() {
        let output = format_summary(&build_roam_results(&text).run);
        let is_control_character = |character: char| {
            (character.is_control() && !"\n\t".contains(character)) || character == '\u{202e}'
        };
        assert!(!output.contains(is_control_character), "{output:?}");
        assert!(!output.lines().any(|line| line.trim_start().starts_with("::")), "{output:?}");
    }
}

#[test]
fn suggests_origins_line_for_blocked_origins() {
    let mut results = build_results("Shop", &[Status::Passed]);
    assert!(format_fence_suggestions(&results).is_empty());
    let blocked = ["https://fonts.test", "http://[::1]:8", "https://${token}.test", "null"];
    results.evidence.get_mut("0").unwrap().trace.blocked_origins = blocked.map(String::from).into();
    let line = "origins: [https://cdn.test, 'http://[::1]:8', https://fonts.test]";
    let templates = Templates::load(None).unwrap();
    assert!(format_fence_suggestions(&results)[0].ends_with(line));
    assert!(render_markdown(&templates, &results).unwrap().contains(line));
    assert!(
        html_escape::decode_html_entities(&render_html(&templates, &results).unwrap())
            .contains(line)
    );
}

#[test]
fn fails_check_only_for_unaccepted_bug() {
    let mut results = build_roam_results("Sum");
    results.run.goals.clear();
    results.run.features.clear();
    results.run.findings.iter_mut().for_each(|finding| finding.recording.verified.clear());
    results.run.scenarios[0].coverage.as_mut().unwrap().error = None;
    let failures = |results: &RunResults| -> Vec<String> {
        let xml = render_junit(results, Path::new("out")).unwrap();
        let xml = roxmltree::Document::parse(&xml).unwrap();
        find_elements(&xml, "failure").iter().map(|node| node.text().unwrap().into()).collect()
    };
    let described = "Sum (bug Sum, seen once)\nExpected: Sum\nActual: Sum\nSteps:\n  1. Sum\n\
                     Recommended: Sum\nSpec: tests/shop/goal.spec.ts\n";
    assert_eq!(failures(&results), [described; 2], "the check, and the area");
    assert_eq!(results.run.format_totals(), "1 bug, 1 warning, 1 accepted");
    assert!(!results.run.has_passed());

    results.run.scenarios[0].coverage.as_mut().unwrap().checks.clear();
    assert_eq!(failures(&results).len(), 2, "a kind that was not tallied fails too");

    results.run.findings.remove(0);
    assert!(failures(&results).is_empty() && results.run.has_passed());
    assert_eq!(results.run.format_totals(), "no bug found, 1 warning, 1 accepted");
}

#[test]
fn diff_cannot_terminate_its_code_block() {
    let mut results = build_roam_results("Shop");
    results.run.findings[1].suggestion = "-old\n```\n+new".into();
    let page = render_markdown(&Templates::load(None).unwrap(), &results).unwrap();
    assert!(page.contains("\n\n````diff\n-old\n```\n+new\n````\n"), "{page}");
}
