use std::path::PathBuf;

use crate::{
    failure::{ExitStatus, Failure},
    output::{
        OutputCollector, {self},
    },
    report::{Run, RunResults, format_fence_suggestions, format_summary},
    trace::Shard,
};

/// Shows a run's results, or merges several runs.
#[derive(clap::Args)]
pub struct ReportArgs {
    /// The directories of the runs.
    #[arg(required = true, value_name = "DIR")]
    dirs: Vec<PathBuf>,
    /// Writes the merged run, with specs and reports, to this directory.
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
}

pub async fn run_command(ReportArgs { mut dirs, out }: ReportArgs) -> Result<ExitStatus, Failure> {
    let mut runs =
        dirs.iter().map(|dir| output::read_results(dir)).collect::<Result<Vec<_>, _>>()?;
    let shards: Vec<_> =
        runs.iter().flat_map(|results| results.run.shards.iter().copied()).collect();
    let missing: Vec<_> = Shard::find_missing(&shards).iter().map(Shard::to_string).collect();
    // A missing shard must not be treated as a shard without findings.
    let is_incomplete = !missing.is_empty() && (out.is_some() || runs.len() > 1);
    if is_incomplete {
        eprintln!(
            "These shards are missing, so the run counts as interrupted: {}",
            missing.join(", ")
        );
    }
    if let Some(out) = out {
        let mut merged = OutputCollector::open(&out, runs[0].run.get_templates_directory())?;
        dirs.iter().zip(&runs).for_each(|(dir, results)| merged.merge_run(dir, results));
        merged.finish(is_incomplete)?.notices.iter().for_each(|notice| eprintln!("{notice}"));
        (runs, dirs) = (vec![output::read_results(&out)?], vec![out]);
    }
    let suggestions: Vec<String> = runs.iter().flat_map(format_fence_suggestions).collect();
    let mut combined_run = Run { interrupted: is_incomplete, ..Run::default() };
    for RunResults { run, .. } in runs {
        combined_run.interrupted |= run.interrupted;
        combined_run.goals.extend(run.goals);
        combined_run.features.extend(run.features);
        combined_run.scenarios.extend(run.scenarios);
        for finding in run.findings {
            if !combined_run
                .findings
                .iter()
                .any(|existing| existing.id == finding.id && existing.label() == finding.label())
            {
                combined_run.findings.push(finding);
            }
        }
    }
    print!("{}", format_summary(&combined_run));
    suggestions.iter().for_each(|suggestion| println!("{suggestion}"));
    dirs.iter().for_each(|dir| println!("Report: {}", dir.join("report.html").display()));
    Ok(match combined_run.has_passed() {
        true => ExitStatus::Passed,
        false if combined_run.has_error() => ExitStatus::Unusable,
        false => ExitStatus::Failed,
    })
}
