use std::{path::Path, time::Duration};

use super::{super::language::Instruction, *};

#[test]
fn parses_every_key() {
    let scenario = load_scenario(
        "Name: Shop\nserve: npm start\nreset: ./reset.sh\nexplore: 1m 30s\ntimeout: 500ms\n\
         origins: [https://cdn.test]\nTrusted Origins: https://sso.test:8443\nallow: [Send message]\n\
         disposable: yes\nreads: [post /search]\nwrites: /unsubscribe/*\nstorageState: state.json\n\
         basic-auth: {user: bob, password: pw-1}\nheaders: {X-Key: k-1}\nproxy: http://proxy.test:3128\n\
         ignoreHTTPSErrors: true\ndevice: Pixel 7\nviewport: {width: 800, height: 600}\nlocale: no\n\
         timezone: Europe/Oslo\n",
    );
    assert_eq!(scenario.name, "Shop");
    assert_eq!(scenario.serve.unwrap(), "npm start");
    assert_eq!(scenario.reset.unwrap(), "./reset.sh");
    assert_eq!(scenario.explore, Some(Duration::from_secs(90)));
    assert_eq!(scenario.timeout, Duration::from_millis(500));
    assert_eq!(scenario.origins, Origins::Listed(vec!["https://cdn.test".parse().unwrap()]));
    assert_eq!(scenario.trusted_origins[0].as_str(), "https://sso.test:8443/");
    assert_eq!(scenario.allow, ["Send message"]);
    assert!(scenario.disposable && scenario.access.ignore_https_errors);
    assert_eq!(
        scenario.reads,
        [RequestPattern { method: Some("POST".into()), path: "/search".into() }]
    );
    assert_eq!(scenario.writes, [RequestPattern { method: None, path: "/unsubscribe/*".into() }]);
    assert_eq!(scenario.access.storage_state.unwrap(), Path::new("suite/state.json"));
    let (user, password) = scenario.access.basic_auth.unwrap();
    assert_eq!((&*user, &*password.value), ("bob", "pw-1"));
    assert_eq!(scenario.secrets, [password, scenario.access.headers[0].1.clone()]);
    assert_eq!(scenario.access.proxy.unwrap().port(), Some(3128));
    let emulation = Emulation {
        device: Some("Pixel 7".into()),
        viewport: Some((800, 600)),
        locale: Some("no".into()),
        timezone: Some("Europe/Oslo".into()),
    };
    assert_eq!(scenario.emulation, emulation);
}

#[test]
fn defaults_are_safe() {
    let scenario = load_scenario("goals:\norigins:\ndisposable: ${UNSET:-}\nexplore: no");
    assert_eq!(scenario.name, "shop");
    assert!(!scenario.disposable && scenario.explore.is_none() && scenario.goals.is_empty());
    assert_eq!(scenario.origins, Origins::Listed(Vec::new()));
    assert_eq!(load_scenario("origins: Any").origins, Origins::Any);
}

#[test]
fn preserves_scalar_values_verbatim() {
    let scenario = load_with_environment(
        "data:\n  Zip: 01234\n  Country: no\n  Price: 1.50\n  Surname: null\n  Empty:\n  City: “Köln”\n  \
         A: ${A}-${B:-b}-${C:-c}\n  Plain: $${A} $5 # a comment\n",
        &[("A", "${B}"), ("C", "")],
    );
    let values: Vec<_> = scenario.data.iter().map(|(_, value)| value).collect();
    assert_eq!(values, ["01234", "no", "1.50", "null", "", "Köln", "${B}-b-c", "${A} $5"]);
}

#[test]
fn prose_lists_and_maps_give_the_same_steps() {
    let block = "setup: |\n  Open: http://app.test/a\n  Click \"Go\"\n  Enter the details:\n  \
                 City: Testville\n  Zip: 01234\n  Reload\n";
    let expected = collect_statements(&load_scenario(block).setup);
    let fields = vec![("City".into(), "Testville".into()), ("Zip".into(), "01234".into())];
    assert_eq!(expected.len(), 4);
    assert!(
        matches!(&expected[2], Statement::Do(Instruction::FillForm { fields: actual, .. }) if *actual == fields)
    );
    for text in [
        "setup:\n- Open: http://app.test/a\n- Click \"Go\"\n- Enter the details:\n- City: Testville\n- Zip: '01234'\n- Reload",
        "setup:\n- Open: http://app.test/a\n- Click “Go”\n- Enter the details:\n    City: Testville\n    Zip: 01234\n- Reload",
        "setup:\n- Open: http://app.test/a\n- Click: \"Go\"\n- Enter the details:\n  - City: Testville\n  - Zip: 01234\n- Reload",
        &block.replace('\n', "\r\n"),
        &block.replace("  ", "\u{a0}\u{a0}"),
    ] {
        assert_eq!(collect_statements(&load_scenario(text).setup), expected, "{text}");
    }
}

#[test]
fn separates_lines_without_block_marker() {
    assert_eq!(load_scenario("setup:\n  Click Save\n  Reload\n").setup.len(), 2);
}

#[test]
fn maps_sentence_spans_to_source_lines() {
    let text = format!(
        "\u{feff}{URL}setup: |\n  Reload\n\n  Open ${{A}}\n  Reload\ngoals:\n- do:\n  - Reload"
    );
    let scenario =
        try_load(&text, &[("A", "/a/long/path/of/some/kind")], &Overrides::default()).unwrap();
    let source = SourceFile::new("", &text);
    let sentences = scenario.setup.iter().chain(&scenario.goals[0].steps);
    assert_eq!(
        sentences.map(|sentence| source.get_line_number(sentence.span.start)).collect::<Vec<_>>(),
        [3, 5, 6, 9]
    );
}

#[test]
fn accepts_bare_sentence_goals_and_anchors() {
    let scenario = load_scenario(
        "x-base: &base\n  do: Reload\ngoals:\n- Click \"A\".\n- <<: *base\n  name: B\n- *base\n- *base",
    );
    let names: Vec<_> = scenario.goals.iter().map(|goal| &goal.name).collect();
    assert_eq!(names, ["Click \"A\"", "B", "Reload", "Goal 4"]);
    assert_eq!(collect_statements(&scenario.goals[1].steps), [Statement::Do(Instruction::Reload)]);
}

#[test]
fn prohibitions_among_steps_are_guardrails() {
    let scenario =
        load_scenario("setup: Never click \"A\"\ngoals:\n- do: Reload. Do not click \"B\".");
    assert_eq!(scenario.guardrails[0].rule, Rule::Click("A".into()));
    assert_eq!(scenario.goals[0].guardrails[0].rule, Rule::Click("B".into()));
}

#[test]
fn url_override_skips_commands_and_clears_disposable_across_hosts() {
    let text = "url: http://localhost:3000\nserve: run ${UNSET}\nreset: wipe\ndisposable: true\n\
                setup: Open http://localhost:3000/a\nguardrails: Do not visit http://localhost:3000/admin";
    let load_with_url = |url: &str, disposable| {
        let overrides = Overrides { url: url.parse().ok(), disposable, ..Overrides::default() };
        try_load(text, &[], &overrides).unwrap()
    };
    assert!(load_with_url("http://127.0.0.1:4000", false).disposable);
    assert!(load_with_url("https://staging.test", true).disposable);
    let staging = load_with_url("https://staging.test", false);
    assert!(!staging.disposable && staging.serve.is_none() && staging.reset.is_none());
    let admin = RequestPattern { method: None, path: "https://staging.test/admin".into() };
    assert_eq!(staging.guardrails[0].rule, Rule::Request(admin));
    let open = Instruction::Open(Some("https://staging.test/a".into()));
    assert_eq!(collect_statements(&staging.setup), [Statement::Do(open)]);
}
