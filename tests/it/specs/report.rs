//! `report.html` in a real browser.

use qa::test_api::{output::OutputCollector, trace::*};

use super::{bugs::build_bug, builders::*};
use crate::support::{Workspace, get_repository_path};

const HOSTILE: &str = "</title></svg><img src=x onerror=alert(1)>";

fn build_roam_result(page_type_count: usize) -> RoamResult {
    let mut rng = fastrand::Rng::with_seed(5);
    let titles = [
        "Orders",
        "Delivery addresses and other settings",
        "商品の一覧と検索の結果を表示",
        HOSTILE,
    ];
    let build_page_type = |index: usize| PageType {
        title: titles[index % titles.len()].into(),
        url_pattern: format!("/shop/{index}/orders/*{}", "/lines".repeat(index % 3)),
        reached_from: (index > 0).then(|| (rng.usize(..index), titles[index % 3].into())),
        tried_count: index as u64 % 7,
    };
    let found = |id: &str| {
        build_bug(id, build_click_action(build_button_locator("Save")), Assertion::Reacted)
    };
    let warning = |id, suggestion: &str| Finding {
        severity: Severity::Warning,
        suggestion: suggestion.into(),
        ..found(id)
    };
    let findings = vec![
        Finding { actual: "x".repeat(300), suggestion: HOSTILE.into(), ..found("total") },
        warning("label", "Give each field a label."),
        warning("healed", " await page\n-  .getByText('Save')\n+  .getByText('Keep')"),
        Finding { accepted: true, seen_once: true, ..found("crash") },
    ];
    let build_stats = |kind: &str, run_count| CheckStats {
        kind: kind.into(),
        title: format!("Each {kind}"),
        run_count,
    };
    let area = |name: &str, tried: &[&str]| RoamArea {
        name: name.into(),
        tried: tried.iter().map(|title| title.to_string()).collect(),
        ..RoamArea::default()
    };
    let denials =
        vec![Denial { rule: "Writes are held".into(), operation: "POST /api/orders".into() }];
    let coverage = Coverage {
        page_types: (0..page_type_count).map(build_page_type).collect(),
        checks: vec![
            build_stats("total", 3),
            build_stats("label", 12),
            build_stats("link", 40),
            build_stats("sort", 0),
        ],
        areas: vec![area("Search", &["Search for tea"]), area("Refunds", &[])],
        not_tested: denials.clone(),
        denials,
        pending_count: 4,
        unreplayed_count: 2,
        ..Coverage::default()
    };
    let features =
        vec![build_passed_trace("Search narrows the list", [("Open", vec![build_goto_step("/")])])];
    RoamResult { coverage, findings, features }
}

#[test]
fn report_is_readable_at_all_widths_and_color_schemes() {
    let workspace = Workspace::new();
    let mut outputs = OutputCollector::open(&workspace.path("out"), None).unwrap();
    for (name, page_type_count) in [("Small", 3), ("Large", 60)] {
        outputs.add_roam_result(
            &build_scenario(name, &format!("http://127.0.0.1:{page_type_count}")),
            build_roam_result(page_type_count),
        );
    }
    outputs.finish(false).unwrap();
    let spec = std::fs::read(get_repository_path("tests/it/specs/report.spec.ts")).unwrap();
    workspace.write("look/report.spec.ts", spec);
    let launch = "launchOptions: { executablePath: process.env.QA_BROWSER }";
    workspace
        .write("look/playwright.config.ts", format!("export default {{ use: {{ {launch} }} }};"));
    let report = url::Url::from_file_path(workspace.path("out/report.html")).unwrap();
    let output =
        workspace.run_playwright("look", &[], &[("REPORT", report.as_str())]).assert_exit_code(0);
    assert!(output.stdout.contains("2 passed"), "{}", output.stdout);
}
