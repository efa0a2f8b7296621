use jiff::{SignedDuration, Timestamp};
use proptest::{prelude::*, test_runner::RngSeed};
use tempfile::TempDir;

use super::*;
use crate::scenario::Secret;

fn parse_time(text: &str) -> Timestamp {
    text.parse().unwrap()
}

fn build_recurrence(start: &str, zone: &str, repeat: RepeatInterval) -> Recurrence {
    Recurrence::new(start.parse().unwrap(), zone, repeat).unwrap()
}

fn build_task_request(text: &str) -> RunRequest {
    RunRequest {
        apps: vec!["http://app.test".into()],
        task: Some(text.into()),
        ..RunRequest::default()
    }
}

fn create_history() -> (TempDir, RunHistory) {
    let home = TempDir::new().unwrap();
    let history = RunHistory::open(home.path()).unwrap();
    (home, history)
}

#[test]
fn recurrence_follows_daylight_saving_transitions() {
    use RepeatInterval::*;
    for (start, zone, repeat, times) in [
        // 02:30 is skipped on 28 March, and occurs twice on 31 October.
        (
            "2027-03-27T02:30",
            "Europe/Berlin",
            Daily,
            &["03-27T01:30", "03-28T01:30", "03-29T00:30"],
        ),
        (
            "2027-10-30T02:30",
            "Europe/Berlin",
            Daily,
            &["10-30T00:30", "10-31T00:30", "11-01T01:30"],
        ),
        (
            "2027-10-31T01:30",
            "Europe/Berlin",
            Hourly,
            &["10-30T23:30", "10-31T00:30", "10-31T01:30"],
        ),
        (
            "2027-03-12T09:00",
            "America/New_York",
            Weekdays,
            &["03-12T14:00", "03-15T13:00", "03-16T13:00"],
        ),
        (
            "2027-03-29T06:00",
            "Australia/Lord_Howe",
            Weekly,
            &["03-28T19:00", "04-04T19:30", "04-11T19:30"],
        ),
        (
            "2027-01-02T00:10",
            "Asia/Calcutta",
            Daily,
            &["01-01T18:40", "01-02T18:40", "01-03T18:40"],
        ),
    ] {
        let (recurrence, mut after) =
            (build_recurrence(start, zone, repeat), parse_time("2027-01-01T00:00Z"));
        for expected in times {
            after = recurrence.get_next_due_time(after).unwrap();
            assert_eq!(
                after,
                parse_time(&format!("2027-{expected}Z")),
                "{}",
                recurrence.format_description()
            );
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 24, rng_seed: RngSeed::Fixed(8), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn daily_recurrence_is_due_once_per_day(
        hour in prop::sample::select(vec![0, 1, 2, 3, 23]),
        minute in 0..60,
        zone in prop::sample::select(vec!["Europe/London", "America/Santiago", "America/Nuuk", "Africa/Cairo"]),
    ) {
        let daily = build_recurrence(&format!("2027-01-01T{hour:02}:{minute:02}"), zone, RepeatInterval::Daily);
        let first = daily.get_next_due_time(parse_time("2026-01-01T00:00Z"));
        let times: Vec<_> = std::iter::successors(first, |time| daily.get_next_due_time(*time)).take(366).collect();
        prop_assert!(times.windows(2).all(|pair| (23..=25).contains(&pair[1].duration_since(pair[0]).as_hours())));
        prop_assert_eq!(times[365].duration_since(times[0]).as_hours(), 365 * 24);
    }
}

#[test]
fn enqueues_missed_schedule_once_across_restarts() {
    let (home, history) = create_history();
    let first = parse_time("2027-01-01T03:00Z");
    for repeat in [RepeatInterval::Daily, RepeatInterval::Once] {
        let recurrence = build_recurrence("2027-01-01T03:00", "UTC", repeat);
        history
            .schedules()
            .add_schedule(
                &build_task_request("Click \"Go\""),
                &recurrence,
                super::ScheduleStart::DueAt(first),
            )
            .unwrap();
    }
    assert!(
        !history.schedules().enqueue_due_schedules(first - SignedDuration::from_secs(1)).unwrap()
    );
    assert!(history.schedules().enqueue_due_schedules(parse_time("2027-01-09T12:00Z")).unwrap());
    let history = RunHistory::open(home.path()).unwrap();
    assert!(!history.schedules().enqueue_due_schedules(parse_time("2027-01-09T12:00Z")).unwrap());
    let [daily] = &history.schedules().list_schedules().unwrap()[..] else {
        panic!("the other has had its time")
    };
    assert_eq!(daily.next_due_time, Some(parse_time("2027-01-10T03:00Z")));
    // The schedule's previous run is still queued.
    history.schedules().enqueue_due_schedules(parse_time("2027-01-10T03:00Z")).unwrap();
    assert_eq!(history.count_queued_runs().unwrap(), 2);
}

#[test]
fn marks_run_as_failed_only_after_its_lock_is_released() {
    let (home, history) = create_history();
    let id = history.enqueue_run(&build_task_request("Click \"Go\"")).unwrap();
    let run = history.begin_next_run(None).unwrap();
    let get_state = || RunHistory::open(home.path()).unwrap().get_run(id).unwrap().unwrap().state;
    assert_eq!(get_state(), RunState::Running);
    drop(run);
    assert_eq!(get_state(), RunState::Failed);
    assert!(history.begin_next_run(None).unwrap().is_none());
}

#[test]
fn dequeues_task_for_open_browser_first() {
    let (_home, history) = create_history();
    let [_, continuation_id, _] = [None, Some(77), None].map(|parent_run_id| {
        history
            .enqueue_run(&RunRequest { parent_run_id, ..build_task_request("Click \"Go\"") })
            .unwrap()
    });
    let begin_next_id =
        |open_run_id| history.begin_next_run(open_run_id).unwrap().unwrap().entry.id;
    assert_eq!(
        [begin_next_id(Some(77)), begin_next_id(Some(77)), begin_next_id(None)],
        [continuation_id, 1, 3]
    );
}

#[test]
fn prunes_logs_by_age() {
    let (_home, history) = create_history();
    let run = history.begin_run(&build_task_request("Click \"Go\"")).unwrap();
    let [trace, spec] = ["traces", "tests"].map(|name| run.directory.join(name));
    [&trace, &spec].into_iter().try_for_each(std::fs::create_dir).unwrap();
    run.abort_run(RunState::Error, "").unwrap();
    for (days, is_kept) in [(29, true), (31, false)] {
        history
            .log_pruner()
            .prune_logs(Timestamp::now() + SignedDuration::from_hours(24 * days))
            .unwrap();
        assert_eq!((trace.exists(), spec.exists()), (is_kept, true));
    }
}

#[test]
fn rejects_newer_schema_version() {
    let (home, history) = create_history();
    history.database.lock().pragma_update(None, "user_version", 99).unwrap();
    let error_message = format!("{:#}", RunHistory::open(home.path()).err().unwrap());
    assert!(error_message.contains("it has format 99"), "{error_message}");
}

#[test]
fn masking_removes_passwords_and_returns_them_as_secrets() {
    let mask_request = |request: &RunRequest, inherited_secrets: &[Secret]| {
        request
            .mask_secrets(&request.load_scenarios(inherited_secrets).unwrap(), 1, inherited_secrets)
            .unwrap()
    };
    let basic_auth_request =
        RunRequest { apps: vec!["http://me:p%40ss-77@app.test/".into()], ..RunRequest::default() };
    for (request, password) in [
        (build_task_request("Log in as ann@app.test / Plum-4711"), "Plum-4711"),
        (build_task_request("Sign in with the user \"ann\" and the password \"admin\""), "admin"),
        (build_task_request("Enter the details:\nPIN: 90210\nName: Ann"), "90210"),
        (build_task_request("Type \"${UNSET_PASSWORD:-Plum-4711}\" into \"Key\""), "Plum-4711"),
        (basic_auth_request, "p@ss-77"),
    ] {
        let first = mask_request(&request, &[]);
        let stored = to_json(&first.request);
        assert!(!stored.contains(&password[2..]), "{stored}");
        assert_eq!(
            Vec::from_iter(first.inline_secrets.iter().map(|secret| &*secret.value)),
            [password],
            "{stored}"
        );
        let second = mask_request(&first.request, &first.inline_secrets);
        assert_eq!(second.request, first.request);
        assert_eq!(
            Vec::from_iter(second.inline_secrets.iter().map(|secret| &*secret.value)),
            [password],
            "{stored}"
        );
    }
}
