//! Verdicts on expectations and tasks, and their generated specs.

use axum::routing::post;
use serde_json::{Value, json};

use crate::support::{Server, Workspace, build_fixture_router};

fn run_explore(workspace: &Workspace, url: &str, goals: Vec<Value>) -> Vec<Value> {
    let scenario = json!({ "name": "Goals", "url": url, "timeout": "700ms", "goals": goals });
    workspace.write("goals.yaml", scenario.to_string());
    let output = workspace.run_qa(&["explore", "goals.yaml", "--out", "out", "--jobs", "3"]);
    assert!(output.code < 2, "{}{}", output.stdout, output.stderr);
    workspace.read_json("out/run.json")["goals"].as_array().unwrap().clone()
}

/// The goals that pass on the pages in `fixtures/goals/`. The knockout benchmark mutates them.
#[derive(serde::Deserialize)]
struct PassingGoals {
    /// Expectations that hold on `statement.html`.
    claims: Vec<String>,
    /// A step on `office.html`, and what it writes.
    tasks: Vec<(String, String)>,
}

fn read_passing_goals() -> PassingGoals {
    serde_json::from_str(include_str!("../../fixtures/goals/passing.json")).unwrap()
}

const FALSE_CLAIMS: &[&str] = &[
    "The total is 1299 EUR",
    "The total is 303.90 EUR",
    "The total is $1303.90",
    "The total is under 1300 EUR",
    "The status is Paid",
    "The discount is not 5 EUR",
    "The amount in the row of invoice 1042 is $845.00",
    "The state is Overdue",
    "The Remind button in the row of invoice 1043 is disabled",
    "The Invoices table has 4 rows",
    "The wish list contains \"Blue mug\"",
    "\"Blue mug\" is not in the cart",
    "\"Blue mug\" is not in the archive",
    "The cart is empty",
    "\"Secret offer\" is visible",
    "\"104\" is visible",
    "The Postcode field is \"1234\"",
    "The Contact form is filled",
    "Country is Spain",
    "\"Paper copy\" is checked",
    "An error is shown",
    "I am not signed in",
    "I am on the office page",
];

#[test]
fn passes_only_true_expectations() {
    let (server, workspace) = (Server::with_fixtures(), Workspace::new());
    let PassingGoals { claims, .. } = read_passing_goals();
    let goal = |name: &str, claims: Value| json!({ "name": name, "do": "Wait", "expect": claims });
    let goals = FALSE_CLAIMS
        .iter()
        .map(|claim| goal(claim, json!([claim])))
        .chain([goal("All that is true", json!(claims))]);
    let results =
        run_explore(&workspace, &format!("{}/goals/statement.html", server.url()), goals.collect());
    let (truths, falsehoods) = results.split_last().unwrap();
    assert_eq!(truths["status"], "passed", "{}", truths["reason"]);
    for result in falsehoods {
        assert_eq!(result["status"], "failed", "{}", result["name"]);
        assert!(
            result["reason"].as_str().unwrap().contains("does not hold"),
            "{}",
            result["reason"]
        );
    }
    let spec = workspace.read(format!("out/{}", truths["spec"].as_str().unwrap()));
    assert_eq!(
        spec.matches("test.step(").count(),
        claims.len() + 1,
        "each claim is asserted:\n{spec}"
    );
    workspace.run_playwright("out", &[], &[]).assert_exit_code(0);
}

/// A step, and part of the reason why it fails.
const NOT_REACHED: &[(&str, &str)] = &[
    ("Delete member99", "found no member99"),
    ("Archive member3", "found nothing that would archive"),
    ("Complete member4", "nothing shows that this means done"),
    ("Make member5 a wizard", "found no field"),
    ("Create a secret project called Vostok", "found no field for \"secret\""),
    ("Create a project called taken", "That name is already in use."),
    ("Click \"Save\"", "found no \"Save\""),
];

#[test]
fn completes_task_or_fails_without_writing() {
    let (server, workspace) =
        (Server::start(build_fixture_router().route("/did", post(async || ""))), Workspace::new());
    let PassingGoals { tasks, .. } = read_passing_goals();
    let steps =
        tasks.iter().map(|(step, _)| &**step).chain(NOT_REACHED.iter().map(|(step, _)| *step));
    let goals = steps.map(|step| json!({ "name": step, "do": step }));
    let search = json!({ "name": "Search", "expect": "\"Administrator rights\" is visible" });
    let results = run_explore(
        &workspace,
        &format!("{}/goals/office.html", server.url()),
        goals.chain([search]).collect(),
    );
    let (reached, others) = results.split_at(tasks.len());
    for result in reached.iter().chain(others.last()) {
        assert_eq!(result["status"], "passed", "{}", result["reason"]);
    }
    for (result, (_, reason)) in others.iter().zip(NOT_REACHED) {
        assert_eq!(result["status"], "failed", "{}: {}", result["name"], result["reason"]);
        assert!(result["reason"].as_str().unwrap().contains(reason), "{}", result["reason"]);
    }
    let writes = || {
        let mut bodies: Vec<_> = server
            .requests()
            .into_iter()
            .filter(|request| request.method == "POST")
            .map(|request| request.body)
            .collect();
        bodies.sort();
        bodies
    };
    let mut expected: Vec<_> = tasks.iter().map(|(_, write)| &**write).collect();
    expected.sort();
    assert_eq!(writes(), expected);

    let spec = workspace.read(format!("out/{}", reached[0]["spec"].as_str().unwrap()));
    assert!(
        !spec.contains("Help") && !spec.contains("Projects"),
        "a detour is in the spec:\n{spec}"
    );
    workspace.run_playwright("out", &[], &[]).assert_exit_code(0);
    assert_eq!(writes(), expected.iter().flat_map(|write| [*write; 2]).collect::<Vec<_>>());
}
