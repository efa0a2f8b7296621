//! Matches the findings of `run.json` by kind and code.

use serde_json::Value;

/// A finding's kind, its code, and the app's labels or URLs that its title must contain. A violation
/// that several probes can report has their kinds separated by `|`.
pub type ExpectedFinding<'a> = (&'a str, &'a str, &'a [&'a str]);

fn matches_finding(finding: &Value, (kinds, code, subjects): ExpectedFinding) -> bool {
    let title = finding["title"].as_str().unwrap();
    kinds.split('|').any(|kind| finding["kind"] == kind)
        && finding["code"] == code
        && subjects.iter().all(|subject| title.contains(subject))
}

/// Asserts that the array `findings` has one match for each of `expected`, and nothing else.
#[track_caller]
pub fn assert_findings(findings: &Value, expected: &[ExpectedFinding]) {
    let mut unmatched: Vec<_> = findings.as_array().unwrap().iter().collect();
    let actual = format_findings(findings);
    for entry in expected {
        let Some(index) = unmatched.iter().position(|finding| matches_finding(finding, *entry))
        else {
            panic!("no finding matches {entry:?} in:\n{actual}");
        };
        unmatched.remove(index);
    }
    assert!(unmatched.is_empty(), "expected only {expected:?}, but found:\n{actual}");
}

/// Asserts that the array `findings` has a match for `expected`.
#[track_caller]
pub fn assert_has_finding(findings: &Value, expected: ExpectedFinding) {
    let has_match =
        findings.as_array().unwrap().iter().any(|finding| matches_finding(finding, expected));
    assert!(has_match, "no finding matches {expected:?} in:\n{}", format_findings(findings));
}

fn format_findings(findings: &Value) -> String {
    let format_line =
        |finding: &Value| format!("{} {} {}\n", finding["kind"], finding["code"], finding["title"]);
    findings.as_array().unwrap().iter().map(format_line).collect()
}
