//! Roaming's checks of lists, totals and usability, on correct and faulty pages.

use serde_json::Value;

use crate::support::{
    Server, Workspace,
    fault_toggle::{assert_specs_fail_until_fixed, collect_strings, serve_fixtures},
    findings::{ExpectedFinding, assert_findings, assert_has_finding},
};

fn run_roam(server: &Server, page: &str, exit_code: i32) -> (Workspace, Value) {
    let (workspace, url) = (Workspace::new(), format!("{}/lists/{page}.html", server.url()));
    workspace
        .run_qa(&["explore", &url, "--budget", "3m", "--out", "out"])
        .assert_exit_code(exit_code);
    let run = workspace.read_json("out/run.json");
    (workspace, run)
}

fn list_checked_kinds(run: &Value) -> Vec<&str> {
    collect_strings(&run["scenarios"][0]["coverage"]["checks"], "kind")
}

#[test]
fn correct_list_yields_features_and_no_finding() {
    let (_, run) = run_roam(&serve_fixtures(false).0, "books", 0);
    assert_findings(&run["findings"], &[]);
    for feature in [
        "The search on Books finds a row by its word",
        "Filtering Books by \"Novel\" keeps just those rows",
        "Sorting Books by \"Price\" orders it",
        "The next page of Books has other rows",
    ] {
        assert!(
            collect_strings(&run["features"], "name").contains(&feature),
            "{feature}: {}",
            run["features"]
        );
    }
}

#[test]
fn reports_each_list_fault_with_spec() {
    let (server, switch) = serve_fixtures(true);
    let (workspace, run) = run_roam(&server, "books", 1);
    assert_findings(
        &run["findings"],
        &[
            ("filter|search", "filter-shows-other-rows", &["Books", "Novel"]),
            ("sort", "sort-compares-as-text", &["Books", "Price"]),
            ("paging", "row-repeated-across-pages", &["Books"]),
            ("search", "search-case-sensitive", &["Books"]),
        ],
    );
    assert_eq!(collect_strings(&run["findings"], "severity"), ["bug"; 4]);
    assert_specs_fail_until_fixed(&workspace, &run, &switch);
}

#[test]
fn verifies_total_against_lines_and_surcharges() {
    let (server, switch) = serve_fixtures(true);
    let (workspace, run) = run_roam(&server, "bill", 1);
    assert_eq!(collect_strings(&run["findings"], "kind"), ["total"]);
    assert_specs_fail_until_fixed(&workspace, &run, &switch);

    let (_, run) = run_roam(&server, "bill", 0);
    assert!(list_checked_kinds(&run).contains(&"total"));
    assert_findings(&run["findings"], &[]);
}

#[test]
fn skips_total_with_unpriced_discount() {
    let (_, run) = run_roam(&serve_fixtures(false).0, "unclear", 0);
    assert!(!list_checked_kinds(&run).contains(&"total"));
    assert_findings(&run["findings"], &[]);
}

#[test]
fn reports_usability_warning_with_suggestion() {
    let (_, run) = run_roam(&serve_fixtures(false).0, "awkward", 0);
    let found = run["findings"].as_array().unwrap();
    let expected: [ExpectedFinding; _] = [
        ("usability", "languages-mixed", &["English", "German"]),
        ("phone", "horizontal-overflow", &["/lists/awkward.html"]),
        ("usability", "control-unlabelled", &["textbox"]),
        ("phone", "tap-target-too-small", &["/lists/awkward.html"]),
        ("usability", "text-overlaps", &["/lists/awkward.html"]),
    ];
    for entry in expected {
        assert_has_finding(&run["findings"], entry);
    }
    assert!(found.iter().all(|finding| finding["severity"] == "warning"
        && finding["advice"].as_str().is_some_and(|suggestion| !suggestion.is_empty())));
}
