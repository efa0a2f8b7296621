//! The regression cases in `tests/cases/`, one test for each group.

use crate::support::{Workspace, get_repository_path};

fn assert_group_passes(group: &str) {
    let output = Workspace::new()
        .run_node_script(get_repository_path("tests/cases/run.mjs"), &[group])
        .assert_exit_code(0);
    assert!(output.stdout.ends_with(" passed, 0 failed\n"), "{}", output.stdout);
}

#[test]
fn verdicts_are_right() {
    assert_group_passes("verdicts");
}

#[test]
fn correct_pages_have_no_bugs() {
    assert_group_passes("false-bugs");
}

#[test]
fn guard_blocks_writes_and_leaks() {
    assert_group_passes("guard");
}
