//! Groups specs into ordered batches, and decides when the app's data is reset.

use std::path::Path;

use crate::{
    failure::Failure,
    report::{RunResults, ScenarioEntry},
    trace::Trace,
};

pub struct Spec<'a> {
    pub path: &'a str,
    pub writes: bool,
    pub is_bug: bool,
    pub trace: &'a Trace,
}

impl<'a> Spec<'a> {
    pub fn load_all(
        directory: &Path,
        results: &'a RunResults,
        scenario: &'a ScenarioEntry,
    ) -> Result<Vec<Self>, Failure> {
        let mut specs = Vec::new();
        for subject in results.run.get_scenario_subjects(scenario) {
            let recording = subject.recording();
            let Some(path) = &recording.spec else { continue };
            let code = std::fs::read(directory.join(path)).map_err(|error| {
                Failure::usage(format!(
                    "Cannot read {path}: {error}. `qa generate` writes it again."
                ))
            })?;
            // The user may have edited the spec to write, and tagged it.
            let writes = recording.writes || String::from_utf8_lossy(&code).contains("@writes");
            let trace = &results.get_evidence(recording).trace;
            specs.push(Spec { path, writes, is_bug: subject.finding().is_some(), trace });
        }
        Ok(specs)
    }
}

/// The specs of one Playwright invocation.
pub struct SpecBatch<'a> {
    pub specs: &'a [Spec<'a>],
    pub repeat: u32,
    /// `reset` runs first.
    pub resets: bool,
}

/// Groups `specs` into batches. An invocation costs seconds, so read-only specs share one. The
/// others keep the goals' order, since a goal may need what the previous one wrote.
pub fn plan_batches<'a>(
    specs: &'a [Spec],
    repeat: u32,
    has_reset: bool,
    has_written: bool,
) -> Vec<SpecBatch<'a>> {
    let can_share_batch = |one: &Spec, next: &Spec| {
        !one.writes && !next.writes && one.trace.secrets == next.trace.secrets
    };
    let writes = specs.iter().any(|spec| spec.writes);
    let in_rounds = writes && (has_reset || specs.len() > 1);
    let (rounds, repeat) = if in_rounds { (repeat, 1) } else { (1, repeat) };
    let mut is_stale = has_written;
    let batches = (0..rounds).flat_map(|_| specs.chunk_by(can_share_batch)).map(|specs| {
        let was_stale = std::mem::replace(&mut is_stale, specs[0].writes);
        SpecBatch { specs, repeat, resets: has_reset && (was_stale || specs[0].writes) }
    });
    batches.collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::trace::Status;

    /// Formats the batches for `names`. A capital letter is a spec that writes, and `!` a reset.
    fn format_plan(names: &str, repeat: u32, has_reset: bool) -> String {
        let trace = Trace::new("", Status::Passed, "");
        let spec = |path| Spec { path, writes: path < "a", is_bug: false, trace: &trace };
        let specs: Vec<Spec> = names.split(' ').map(spec).collect();
        let has_written = specs.iter().any(|spec| spec.writes);
        let formatted =
            plan_batches(&specs, repeat, has_reset, has_written).into_iter().map(|batch| {
                let names: String = batch.specs.iter().map(|spec| spec.path).collect();
                format!("{}{names}{}", if batch.resets { "!" } else { "" }, batch.repeat)
            });
        formatted.collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn batches_read_only_specs_and_keeps_order_of_writing_specs() {
        assert_eq!(format_plan("a b", 20, true), "ab20");
        assert_eq!(format_plan("A", 20, false), "A20");
        assert_eq!(format_plan("A", 2, true), "!A1 !A1");
        assert_eq!(format_plan("B a c", 2, false), "B1 ac1 B1 ac1");
        assert_eq!(format_plan("a B", 2, true), "!a1 !B1 !a1 !B1");
    }
}
