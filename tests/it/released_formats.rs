//! The files that release 0.1.0 stored, in `fixtures/released/0.1.0/`, load without data loss.

use std::{
    fs,
    path::Path,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
};

use axum::{response::Html, routing::get};
use serde_json::Value;
use sha2::{Digest, Sha256};

use crate::support::{
    ProcessOutput, QaProcess, Server, Workspace, create_http_client, fault_toggle,
    get_repository_path,
};

const RELEASE_DIRECTORY: &str = "released/0.1.0";
/// The directory in which the release ran. Stored files name it.
const STORED_PROJECT_DIRECTORY: &str = "/project";
const RUN_DIRECTORY: &str = ".qa-home/history/runs/1";

/// Returns a workspace with a copy of the release's project directory and `QA_HOME`.
fn copy_release() -> Workspace {
    let (workspace, source) =
        (Workspace::new(), get_repository_path("fixtures").join(RELEASE_DIRECTORY));
    for entry in walkdir::WalkDir::new(&source).into_iter().map(Result::unwrap) {
        if entry.file_type().is_file() {
            let path = entry.path().strip_prefix(&source).unwrap();
            let home_path = path.strip_prefix("home").map(|rest| Path::new(".qa-home").join(rest));
            workspace.write(home_path.as_deref().unwrap_or(path), fs::read(entry.path()).unwrap());
        }
    }
    let (index, directory) = (format!("{RUN_DIRECTORY}/run.json"), workspace.path("."));
    let relocated =
        workspace.read(&index).replace(STORED_PROJECT_DIRECTORY, directory.to_str().unwrap());
    workspace.write(index, relocated);
    workspace
}

/// Serves the release's app, and returns the server, the switch for its fault, and its origin.
fn serve_app(is_faulty: bool) -> (Server, Arc<AtomicBool>, String) {
    let page =
        fs::read(get_repository_path("fixtures").join(RELEASE_DIRECTORY).join("app.html")).unwrap();
    let (router, switch) = fault_toggle::build_router(is_faulty);
    let server = Server::start(router.route("/app.html", get(Html(page))));
    let url = server.url();
    (server, switch, url)
}

fn read_stored_run(workspace: &Workspace) -> Value {
    workspace.read_json(format!("{RUN_DIRECTORY}/run.json"))
}

fn list_entries(run: &Value) -> impl Iterator<Item = &Value> {
    ["goals", "features", "findings"].into_iter().flat_map(|key| run[key].as_array().unwrap())
}

#[test]
fn report_shows_and_merges_stored_run() {
    let workspace = copy_release();
    let ProcessOutput { stdout, .. } =
        workspace.run_qa(&["report", RUN_DIRECTORY, "--out", "merged"]).assert_exit_code(1);
    assert!(stdout.contains("2 passed, 1 bug") && stdout.contains("12.50 EUR"), "{stdout}");
    let (stored, merged) = (read_stored_run(&workspace), workspace.read_json("merged/run.json"));
    assert!(!stored["features"].as_array().unwrap().is_empty());
    assert_eq!(list_entries(&stored).count(), list_entries(&merged).count());
    for (stored, merged) in list_entries(&stored).zip(list_entries(&merged)) {
        assert_contains(merged, stored);
        let trace = stored["trace"].as_str().unwrap();
        assert_contains(
            &workspace.read_json(format!("merged/{trace}")),
            &workspace.read_json(format!("{RUN_DIRECTORY}/{trace}")),
        );
    }
    assert_contains(&merged["scenarios"], &stored["scenarios"]);
}

/// Asserts that `actual` has every value of `expected`. It may have further keys.
#[track_caller]
fn assert_contains(actual: &Value, expected: &Value) {
    match expected {
        Value::Object(fields) => {
            fields.iter().for_each(|(key, value)| assert_contains(&actual[key], value))
        }
        Value::Array(items) => {
            assert_eq!(actual.as_array().map(Vec::len), Some(items.len()), "{actual}");
            items
                .iter()
                .enumerate()
                .for_each(|(index, item)| assert_contains(&actual[index], item));
        }
        _ => assert_eq!(actual, expected),
    }
}

#[test]
fn stored_and_regenerated_specs_verify_with_custom_template() {
    let (workspace, (_server, is_faulty, url)) = (copy_release(), serve_app(true));
    let verify = |flags: &[&str]| {
        let arguments = [&["verify", RUN_DIRECTORY, "--url", &url], flags].concat();
        workspace.run_qa_with_env(&arguments, &[("APP_URL", &url)])
    };
    let assert_verdicts = |bug_verdict: &str| {
        let run = read_stored_run(&workspace);
        for entry in list_entries(&run).filter(|entry| entry["spec"].is_string()) {
            let expected = if entry["severity"] == "bug" { bug_verdict } else { "passed" };
            assert_eq!(entry["verified"][0]["verdict"], expected, "{entry:#}");
        }
    };
    verify(&[]).assert_exit_code(1);
    assert_verdicts("reproduces");

    fs::remove_dir_all(workspace.path(RUN_DIRECTORY).join("tests")).unwrap();
    workspace.run_qa(&["generate", RUN_DIRECTORY, "--templates", "templates"]).assert_exit_code(0);
    let spec = workspace.read(format!("{RUN_DIRECTORY}/tests/library/a-book-is-added.spec.ts"));
    assert!(spec.starts_with("// Custom template: Library, A book is added, reads\n"), "{spec}");
    is_faulty.store(false, Ordering::SeqCst);
    verify(&[]).assert_exit_code(0);
    assert_verdicts("fixed");
}

#[test]
fn stored_baseline_finding_id_and_memory_still_apply() {
    let (workspace, (_server, is_faulty, url)) = (copy_release(), serve_app(true));
    let stored = read_stored_run(&workspace);
    let bug_id = stored["findings"][0]["id"].as_str().unwrap();
    // The plan cache file is named by the digest of the scenario's canonical path.
    let scenario_path = fs::canonicalize(workspace.path("library.yaml")).unwrap();
    let memory_directory = workspace.path(".qa-home/memory");
    let memory = fs::read_dir(&memory_directory).unwrap().next().unwrap().unwrap().path();
    let digest = Sha256::digest(scenario_path.to_str().unwrap());
    let file_name = format!("{:016x}.json", u64::from_be_bytes(digest[..8].try_into().unwrap()));
    fs::rename(memory, memory_directory.join(file_name)).unwrap();
    // The goal `Click photos` needs either the embedder or its stored scores.
    let explore = |flags: &[&str]| {
        let env = [("APP_URL", &*url), ("QA_EMBEDDER", "absent")];
        workspace
            .run_qa_with_env(&[&["explore", "library.yaml"], flags].concat(), &env)
            .assert_exit_code(0);
        workspace.read_json("qa-out/run.json")
    };

    workspace
        .write("library.yaml", workspace.read("library.yaml") + &format!("accept: [{bug_id}]\n"));
    let finding = &explore(&[])["findings"][0];
    assert!(finding["id"] == bug_id && finding["accepted"] == true, "{finding:#}");

    is_faulty.store(false, Ordering::SeqCst);
    let run = explore(&["--baseline", RUN_DIRECTORY]);
    let comparison = &run["scenarios"][0]["coverage"]["baseline"];
    assert_eq!(comparison["fixed"][0][0], bug_id, "{comparison}");
    assert_eq!(comparison["skipped"], 0, "{comparison}");
    assert_eq!(run["findings"], serde_json::json!([]));
}

#[test]
fn stored_history_lists_its_run_baseline_and_schedule() {
    let workspace = copy_release();
    let listing = workspace.run_qa(&["history"]).assert_exit_code(0).stdout;
    assert!(listing.contains("2 passed, 1 bug") && listing.contains("1 of 1"), "{listing}");
    let console = QaProcess::start(&workspace, &["console", "--port", "0"]);
    let url = console.wait_for_output("The console is at ").trim().to_owned();
    let fetch_page =
        |path| create_http_client().get(format!("{url}{path}")).send().unwrap().text().unwrap();
    let run_page = fetch_page("runs/1/");
    assert!(run_page.contains("A book is added") && run_page.contains("Unset the baseline"));
    assert!(fetch_page("schedules").contains("2094"));
}

#[test]
fn stored_pairing_survives_rewriting_the_extension() {
    let workspace = copy_release();
    let stored = workspace.read_json(".qa-home/own-browser.json");
    workspace.run_qa(&["extension", "--out", "extension"]).assert_exit_code(0);
    assert_contains(&workspace.read_json(".qa-home/own-browser.json"), &stored);
    assert!(
        workspace
            .run_qa(&["extension", "--revoke"])
            .assert_exit_code(0)
            .stdout
            .contains("is revoked")
    );
}
