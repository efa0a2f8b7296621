//! A seeded property: a goal that passes on a generated page fails on each mutant of that page, as
//! does its spec, and neither changes another record.

use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering},
};

use axum::{
    Router,
    extract::Path,
    response::Html,
    routing::{get, post},
};
use serde_json::json;

use crate::support::{Server, Workspace};

const SEED: u64 = 20_270_109;
const PAGE_COUNT: usize = 14;

/// A verb, and its past participle.
const VERBS: [(&str, &str); 4] = [
    ("Delete", "deleted"),
    ("Archive", "archived"),
    ("Remove", "removed"),
    ("Approve", "approved"),
];

/// Three record names, and a near miss of the first.
const RECORD_SETS: [([&str; 3], &str); 4] = [
    (["Invoice 1042", "Invoice 1043", "Invoice 2077"], "Invoice 10421"),
    (["Acme", "Borealis", "Cygnus"], "Acme Holdings"),
    (["Ann Lee", "Bob Ray", "Cy Young"], "Joann Lee"),
    (["SKU-77", "SKU-78", "SKU-12"], "SKU-771"),
];

/// The markup of a list, and of one of its rows.
const LAYOUTS: [(&str, &str); 3] = [
    (
        "<table><thead><tr><th>Name<th>Notes<th>Actions<tbody>ROWS</table>",
        "<tr class=entry><td>NAME<td>NOTE<td>BUTTON",
    ),
    ("<ul>ROWS</ul>", "<li class=entry><b>NAME</b> <small>NOTE</small> BUTTON</li>"),
    ("<div>ROWS</div>", "<div class=entry><h3>NAME</h3><p>NOTE</p><div>BUTTON</div></div>"),
];

#[derive(Debug, Clone, Copy, PartialEq)]
enum Mutation {
    RecordRemoved,
    RecordRenamed,
    ControlRemoved,
    ControlNegated,
    ControlWidened,
    WriteDropped,
    MessageNegated,
}

const MUTATIONS: [Mutation; 7] = [
    Mutation::RecordRemoved,
    Mutation::RecordRenamed,
    Mutation::ControlRemoved,
    Mutation::ControlNegated,
    Mutation::ControlWidened,
    Mutation::WriteDropped,
    Mutation::MessageNegated,
];

#[derive(Debug, Clone)]
struct GeneratedPage {
    index: usize,
    verb: (&'static str, &'static str),
    records: Vec<&'static str>,
    target: &'static str,
    near_miss: &'static str,
    layout: (&'static str, &'static str),
    is_task: bool,
    mutation: Mutation,
}

impl GeneratedPage {
    fn generate(index: usize, rng: &mut fastrand::Rng) -> Self {
        let (names, near_miss) = rng.choice(RECORD_SETS).unwrap();
        let mut records = names.to_vec();
        rng.shuffle(&mut records);
        GeneratedPage {
            index,
            verb: rng.choice(VERBS).unwrap(),
            records,
            target: names[0],
            near_miss,
            layout: rng.choice(LAYOUTS).unwrap(),
            is_task: index < MUTATIONS.len(),
            mutation: MUTATIONS[index % MUTATIONS.len()],
        }
    }

    /// Only the goal whose message is mutated states an expectation.
    fn build_goal(&self) -> serde_json::Value {
        let (GeneratedPage { index, target, .. }, (verb, participle)) = (self, self.verb);
        let step = match self.is_task {
            true => format!("{verb} \"{target}\""),
            false => format!("Click \"{verb}\" in the row of \"{target}\""),
        };
        let claim = format!("\"{participle} successfully\" is visible");
        let claims = Vec::from_iter((self.mutation == Mutation::MessageNegated).then_some(claim));
        let steps = [format!("Open /pages/{index}"), step];
        json!({ "name": format!("{index} {:?}", self.mutation), "do": steps, "expect": claims })
    }

    fn render_row(&self, name: &str, mutation: Option<Mutation>) -> String {
        let (verb, is_target) = (self.verb.0, name == self.target);
        let mutation = mutation.filter(|_| is_target);
        let name = if mutation == Some(Mutation::RecordRenamed) { self.near_miss } else { name };
        let label = match mutation {
            Some(Mutation::RecordRemoved) => return String::new(),
            Some(Mutation::ControlRemoved) => "Print".into(),
            Some(Mutation::ControlNegated) => format!("Don't {}", verb.to_lowercase()),
            Some(Mutation::ControlWidened) => format!("{verb} all"),
            _ => verb.into(),
        };
        let note = if is_target { "No remarks".into() } else { format!("See {}", self.target) };
        let button = format!("<button onclick=\"send(this, '{name}')\">{label}</button>");
        self.layout.1.replace("NAME", name).replace("NOTE", &note).replace("BUTTON", &button)
    }

    fn render(&self, is_mutated: bool) -> String {
        let mutation = is_mutated.then_some(self.mutation);
        let rows: String =
            self.records.iter().map(|name| self.render_row(name, mutation)).collect();
        let list = self.layout.0.replace("ROWS", &rows);
        let is_dead = mutation == Some(Mutation::WriteDropped);
        let negation = if mutation == Some(Mutation::MessageNegated) { "not " } else { "" };
        let (index, participle) = (self.index, self.verb.1);
        format!(
            "<!doctype html><title>Records</title><h1>Records</h1>{list}<p id=message></p><script>
            async function send(button, name) {{
              if ({is_dead}) return;
              await fetch('/write', {{ method: 'POST', body: `{index} ${{button.textContent}} ${{name}}` }});
              button.closest('.entry').remove();
              message.textContent = 'Record {negation}{participle} successfully';
            }}</script>"
        )
    }

    fn format_write(&self) -> String {
        format!("{} {} {}", self.index, self.verb.0, self.target)
    }
}

#[test]
fn mutants_of_generated_pages_fail_in_qa_and_in_specs() {
    let mut rng = fastrand::Rng::with_seed(SEED);
    let pages: Vec<_> =
        (0..PAGE_COUNT).map(|index| GeneratedPage::generate(index, &mut rng)).collect();
    let is_mutated = Arc::new(AtomicBool::new(false));
    let (served_pages, switch) = (pages.clone(), is_mutated.clone());
    let serve_page = async move |Path(index): Path<usize>| {
        Html(served_pages[index].render(switch.load(Ordering::SeqCst)))
    };
    let routes = Router::new().route("/", get(Html("<h1>Home</h1>"))).route("/write", post(()));
    let server = Server::start(routes.route("/pages/{index}", get(serve_page)));

    let mut seen_count = 0;
    let mut assert_writes = |is_expected: fn(&GeneratedPage) -> bool| {
        let requests = server.requests().split_off(seen_count);
        seen_count += requests.len();
        let writes = requests.into_iter().filter(|request| request.method == "POST");
        let mut actual: Vec<_> = writes.map(|request| request.body).collect();
        let writing_pages = pages.iter().filter(|page| is_expected(page));
        let mut expected: Vec<_> = writing_pages.map(GeneratedPage::format_write).collect();
        actual.sort();
        expected.sort();
        assert_eq!(actual, expected);
    };

    let workspace = Workspace::new();
    let goals: Vec<_> = pages.iter().map(GeneratedPage::build_goal).collect();
    let scenario = json!({ "url": server.url(), "timeout": "1s", "goals": goals });
    workspace.write("app.yaml", scenario.to_string());
    let explore = |out| workspace.run_qa(&["explore", "app.yaml", "--jobs", "3", "--out", out]);
    let replay = || workspace.run_playwright("original", &["--workers", "2"], &[]);

    explore("original").assert_exit_code(0);
    assert_writes(|_| true);
    replay().assert_exit_code(0);
    assert_writes(|_| true);

    is_mutated.store(true, Ordering::SeqCst);
    let output = explore("mutated").assert_exit_code(1).stdout;
    let run = workspace.read_json("mutated/run.json");
    assert!(
        run["goals"].as_array().unwrap().iter().all(|goal| goal["status"] != "passed"),
        "{output}"
    );
    assert_writes(|page| page.mutation == Mutation::MessageNegated);
    let output = replay().assert_exit_code(1).stdout;
    assert!(output.contains(&format!("{PAGE_COUNT} failed")), "{output}");
    assert_writes(|page| page.mutation == Mutation::MessageNegated);
}
