use std::{fs, path::Path};

use super::*;
use crate::{
    scenario::{RequestPattern, Secret},
    trace::{
        Action, Assertion, CheckStats, Finding, PageType, ResourceUsage, StepGroup, StepPhase,
    },
};

const SPEC: &str = "tests/shop/open.spec.ts";

fn build_shop_scenario() -> Scenario {
    Scenario { name: "Shop".into(), ..Scenario::new("http://127.0.0.1:3000".parse().unwrap()) }
}

fn build_goal_trace(name: &str, status: Status, url: &str) -> Trace {
    let mut trace = Trace::new(name, status, "");
    let steps = vec![Step::Action(Action::Goto { url: url.into() }.into())];
    trace.flow.step_groups.push(StepGroup { title: "Open".into(), phase: StepPhase::Do, steps });
    trace
}

fn write_run(
    directory: &Path,
    scenario: &Scenario,
    traces: impl IntoIterator<Item = Trace>,
) -> WrittenFiles {
    let mut outputs = OutputCollector::open(directory, None).unwrap();
    traces.into_iter().for_each(|trace| outputs.add_goal(scenario, trace, Some(vec![1])));
    outputs.finish(false).unwrap()
}

fn read_text(directory: &Path, name: &str) -> String {
    fs::read_to_string(directory.join(name)).unwrap()
}

fn get_error_message<T>(outcome: Result<T, Failure>) -> String {
    outcome.err().expect("the call fails").report.to_string()
}

#[test]
fn writes_spec_only_for_passed_goal_and_removes_stale_spec() {
    let dir = tempfile::tempdir().unwrap();
    let dir = dir.path();
    assert_eq!(
        write_run(dir, &build_shop_scenario(), [build_goal_trace("Open", Status::Passed, "/")])
            .specs,
        [dir.join(SPEC)]
    );
    let unsuccessful = [Status::Failed, Status::Blocked, Status::Error]
        .map(|status| build_goal_trace("Open", status, "/"));
    assert!(write_run(dir, &build_shop_scenario(), unsuccessful).specs.is_empty());
    assert!(!dir.join("tests").exists());

    let json: serde_json::Value = serde_json::from_str(&read_text(dir, "run.json")).unwrap();
    assert_eq!(json["format"], 1);
    assert_eq!(json["goals"][1]["status"], "blocked");
    assert!(json["goals"][1]["spec"].is_null() && json["findings"].is_array());
    assert_eq!(json["usage"]["model_calls"], 0);
    assert!(dir.join("screenshots/shop.open-3.jpg").exists());
}

#[test]
fn generates_identical_files_for_same_flow() {
    let endpoints = ["/a", "/b"]
        .map(|path| crate::trace::Endpoint { method: "POST".into(), pattern: path.into() });
    let files = [(5, [0, 1, 0]), (900, [1, 0, 1])].map(|(duration_ms, order)| {
        let dir = tempfile::tempdir().unwrap();
        let suppressed_writes = order.map(|index| endpoints[index].clone()).into();
        write_run(
            dir.path(),
            &build_shop_scenario(),
            [Trace {
                duration_ms,
                suppressed_writes,
                ..build_goal_trace("Open", Status::Passed, "/")
            }],
        );
        [SPEC, "playwright.config.ts"].map(|name| read_text(dir.path(), name))
    });
    assert_eq!(files[0], files[1]);
}

#[test]
fn preserves_user_edited_files() {
    let dir = tempfile::tempdir().unwrap();
    let dir = dir.path();
    let write = |name: &str| fs::write(dir.join(name), format!("my {name}")).unwrap();
    ["package.json", "junit.xml"].into_iter().for_each(write);
    write_run(
        dir,
        &build_shop_scenario(),
        ["Open", "Old"].map(|name| build_goal_trace(name, Status::Passed, "/")),
    );
    let edited =
        [SPEC, "tests/shop/open.spec.ts.new", "tests/shop/old.spec.ts", "traces/notes.txt"];
    edited.into_iter().for_each(write);

    for _ in 0..2 {
        let written = write_run(
            dir,
            &build_shop_scenario(),
            [build_goal_trace("Open", Status::Passed, "/new")],
        );
        assert!(written.preserved_files.contains(&dir.join(SPEC)), "{written:?}");
        for name in edited.into_iter().chain(["package.json"]) {
            assert_eq!(read_text(dir, name), format!("my {name}"));
        }
        assert!(read_text(dir, "tests/shop/open.spec.ts.new2").contains("'/new'"));
        assert!(!dir.join("tests/shop/open.spec.ts.new3").exists());
        assert_eq!(read_text(dir, "junit.xml.edited"), "my junit.xml");
        assert!(read_text(dir, "junit.xml").contains("<testsuites"));
        assert!(!dir.join("traces/shop.old.json").exists());
    }
}

#[cfg(unix)]
#[test]
fn does_not_write_through_symlinks() {
    let dir = tempfile::tempdir().unwrap();
    let dir = dir.path();
    fs::write(dir.join("theirs"), "theirs").unwrap();
    std::os::unix::fs::symlink("theirs", dir.join("report.md")).unwrap();
    std::os::unix::fs::symlink("absent", dir.join("run.json")).unwrap();
    write_run(dir, &build_shop_scenario(), []);
    assert_eq!(read_text(dir, "theirs"), "theirs");
    assert!(!dir.join("absent").exists());
}

#[test]
fn rejects_locked_directory_and_invalid_templates_on_open() {
    let dir = tempfile::tempdir().unwrap();
    let dir = dir.path();
    let _first = OutputCollector::open(dir, None).unwrap();
    assert!(get_error_message(OutputCollector::open(dir, None)).contains("another qa"));
    assert!(
        get_error_message(OutputCollector::open(&dir.join("out"), Some(dir)))
            .contains("holds no template")
    );
    fs::write(dir.join("report.md.j2"), "{% if %}").unwrap();
    assert!(
        get_error_message(OutputCollector::open(&dir.join("out"), Some(dir)))
            .contains("report.md.j2:1")
    );
}

#[test]
fn rejects_stored_run_with_newer_format_or_escaping_path() {
    let dir = tempfile::tempdir().unwrap();
    let dir = dir.path();
    write_run(dir, &build_shop_scenario(), [build_goal_trace("Open", Status::Passed, "/")]);
    let stored = read_text(dir, "run.json");
    for (from, to, expected_message) in [
        ("\"format\": 1", "\"format\": 2", "Update qa"),
        (SPEC, "../open.spec.ts", "not a file inside"),
        ("traces/", "/traces/", "not a file inside"),
        ("\"goals\"", "goals", "damaged"),
    ] {
        fs::write(dir.join("run.json"), stored.replace(from, to)).unwrap();
        assert!(
            get_error_message(RunDirectory::regenerate_outputs(dir, None))
                .contains(expected_message),
            "{to}"
        );
    }
}

#[test]
fn merges_runs() {
    let dirs = [(); 3].map(|()| tempfile::tempdir().unwrap());
    let [one, other, both] = dirs.each_ref().map(|dir| dir.path());
    write_run(one, &build_shop_scenario(), [build_goal_trace("Open", Status::Passed, "/one")]);
    write_run(
        other,
        &build_shop_scenario(),
        [
            build_goal_trace("Open", Status::Passed, "/other"),
            build_goal_trace("Pay", Status::Failed, "/"),
        ],
    );
    let mut merged = OutputCollector::open(both, None).unwrap();
    [one, other].into_iter().for_each(|dir| merged.merge_run(dir, &read_results(dir).unwrap()));
    merged.finish(false).unwrap();
    let RunResults { run, evidence } = read_results(both).unwrap();
    assert_eq!((run.scenarios.len(), run.format_totals()), (1, "2 passed, 1 failed".into()));
    assert!(read_text(both, "tests/shop/open-2.spec.ts").contains("/other"));
    assert!(evidence.values().all(|evidence| evidence.screenshot_jpeg.is_some()));
}

#[test]
fn redacts_scenario_secret_from_all_files() {
    use crate::scenario::{Guardrail, Rule};
    let (variable, value) = ("TOKEN".into(), "zebra4711zebra".to_owned());
    let rule = Rule::Request(RequestPattern { method: None, path: format!("/reset/{value}") });
    let mut scenario = build_shop_scenario();
    scenario.name = format!("Shop {value}");
    scenario.guardrails.push(Guardrail { text: value.clone(), rule });
    scenario.secrets.push(Secret { label: String::new(), variable, value, inline: false });
    let dir = tempfile::tempdir().unwrap();
    write_run(dir.path(), &scenario, [build_goal_trace("Open", Status::Passed, "/")]);
    for file in walkdir::WalkDir::new(dir.path()).into_iter().flatten() {
        let content = format!("{file:?}{}", fs::read_to_string(file.path()).unwrap_or_default());
        assert!(!content.contains("zebra"), "{content}");
    }
}

/// Builds a bug with `step_count` steps before its assertion.
fn build_bug(id: &str, step_count: usize) -> Finding {
    let mut trace = build_goal_trace(id, Status::Failed, "/");
    trace.flow.step_groups = vec![trace.flow.step_groups[0].clone(); step_count];
    let steps = vec![Step::Assertion(Assertion::Reacted)];
    trace.flow.step_groups.push(StepGroup {
        title: "It reacts".into(),
        phase: StepPhase::Expect,
        steps,
    });
    Finding {
        id: id.into(),
        kind: "dead".into(),
        code: "control-unresponsive".into(),
        severity: Severity::Bug,
        title: format!("{id} does nothing"),
        expected: format!("{id} does something"),
        actual: "Nothing changed.".into(),
        suggestion: String::new(),
        seen_once: false,
        accepted: false,
        trace,
        screenshot_jpeg: Some(vec![1]),
    }
}

fn write_roam(
    directory: &Path,
    scenario: &Scenario,
    urls: &[&str],
    findings: Vec<Finding>,
) -> WrittenFiles {
    let build_page_type = |(index, url): (usize, &&str)| PageType {
        title: String::new(),
        url_pattern: url.to_string(),
        reached_from: index.checked_sub(1).map(|from| (from, "Next".into())),
        tried_count: 1,
    };
    let coverage = Coverage {
        page_types: urls.iter().enumerate().map(build_page_type).collect(),
        checks: vec![CheckStats {
            kind: "dead".into(),
            title: "Controls react".into(),
            run_count: 2,
        }],
        blocked_origins: vec!["https://cdn.test".into()],
        usage: ResourceUsage { actions: 5, ..ResourceUsage::default() },
        ..Coverage::default()
    };
    let features = vec![build_goal_trace("Open", Status::Passed, "/")];
    let mut outputs = OutputCollector::open(directory, None).unwrap();
    outputs.add_roam_result(scenario, RoamResult { coverage, findings, features });
    outputs.finish(false).unwrap()
}

#[test]
fn writes_specs_for_features_and_bugs_with_final_assertion() {
    let dir = tempfile::tempdir().unwrap();
    let dir = dir.path();
    let warning = Finding { severity: Severity::Warning, ..build_bug("Help", 1) };
    let unchecked =
        Finding { trace: build_goal_trace("Pay", Status::Failed, "/"), ..build_bug("Pay", 1) };
    let written = write_roam(
        dir,
        &build_shop_scenario(),
        &["/"],
        vec![warning, build_bug("Save", 1), unchecked],
    );
    let spec = "tests/shop/bug-save-does-nothing.spec.ts";
    assert_eq!(written.specs, [SPEC, spec].map(|name| dir.join(name)));
    assert!(written.fence_suggestions[0].contains("https://cdn.test"));

    let json: serde_json::Value = serde_json::from_str(&read_text(dir, "run.json")).unwrap();
    let first = &json["findings"][0];
    assert_eq!([&first["kind"], &first["severity"], &first["spec"]], ["dead", "bug", spec]);
    assert_eq!(first["steps"], serde_json::json!(["Open", "It reacts"]));
    assert_eq!(json["usage"]["actions"], 5);

    let code = read_text(dir, spec);
    assert!(
        code.contains("Nothing changed.\ntest('Save does something', { tag: '@bug' }"),
        "{code}"
    );
    fs::remove_file(dir.join(spec)).unwrap();
    RunDirectory::regenerate_outputs(dir, None).unwrap();
    assert_eq!(read_text(dir, spec), code);
}

#[test]
fn merges_findings_by_id_and_keeps_best_reproduction() {
    let dirs = [(); 4].map(|()| tempfile::tempdir().unwrap());
    let [one, other, moved, all] = dirs.each_ref().map(|dir| dir.path());
    let warning = Finding { severity: Severity::Warning, ..build_bug("Help", 1) };
    write_roam(one, &build_shop_scenario(), &["/", "/a"], vec![build_bug("Save", 3), warning]);
    write_roam(
        other,
        &build_shop_scenario(),
        &["/b", "/a", "/a"],
        vec![build_bug("Save", 1), build_bug("Help", 2)],
    );
    let other_port_scenario =
        Scenario { url: "http://127.0.0.1:4000".parse().unwrap(), ..build_shop_scenario() };
    write_roam(moved, &other_port_scenario, &["/"], vec![build_bug("Save", 2)]);
    let mut merged = OutputCollector::open(all, None).unwrap();
    [one, other, moved]
        .into_iter()
        .for_each(|dir| merged.merge_run(dir, &read_results(dir).unwrap()));
    merged.finish(false).unwrap();

    let results = read_results(all).unwrap();
    let run = &results.run;
    let found: Vec<_> = run
        .findings
        .iter()
        .map(|finding| (&*finding.id, finding.label(), finding.steps.len()))
        .collect();
    assert_eq!(found, [("Save", "bug", 2), ("Help", "bug", 3)]);
    assert_eq!(results.get_findings(&run.scenarios[1]).count(), 1);
    assert_eq!((results.get_features(&run.scenarios[0]).count(), run.usage.actions), (1, 15));
    let coverage = run.scenarios[0].coverage.as_ref().unwrap();
    let get_parent_index =
        |page_type: &PageType| page_type.reached_from.as_ref().map(|(from, _)| *from);
    assert_eq!(
        coverage.page_types.iter().map(get_parent_index).collect::<Vec<_>>(),
        [None, Some(0), None, Some(1)]
    );
    assert_eq!(coverage.checks[0].run_count, 4);
}

#[test]
fn interrupted_run_keeps_specs_of_unreadable_run() {
    for damaged_file in ["run.json", "traces/shop.other.json"] {
        let directory = tempfile::tempdir().unwrap();
        let directory = directory.path();
        write_run(
            directory,
            &build_shop_scenario(),
            ["Open", "Other"].map(|name| build_goal_trace(name, Status::Passed, "/")),
        );
        fs::write(directory.join(damaged_file), "{").unwrap();
        for _ in 0..2 {
            let mut outputs = OutputCollector::open(directory, None).unwrap();
            outputs.invalidate_previous_results().unwrap();
            outputs.finish(true).unwrap();
            for name in [SPEC, "tests/shop/other.spec.ts", "playwright.config.ts"] {
                assert!(directory.join(name).exists(), "{name} with a damaged {damaged_file}");
            }
        }
        write_run(
            directory,
            &build_shop_scenario(),
            [build_goal_trace("Open", Status::Passed, "/")],
        );
        assert!(!directory.join("tests/shop/other.spec.ts").exists());
    }
}
