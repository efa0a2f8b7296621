//! The scenario's own `always` conditions.

use super::{Invariant, InvariantResult};
use crate::{
    roam::{
        probe_context::ProbeContext,
        violation::{Violation, negate_assertion},
    },
    scenario::language::Statement,
    semantics::{
        conditions::{
            GoalHistory, {self},
        },
        resolution::ResolutionContext,
    },
    session::{ActionEffect, Result, SettleMode},
};

pub const WATCHER: Invariant = Invariant {
    kind: "always",
    title: "The scenario's `always` conditions hold",
    evaluate: |roamer, effect| Box::pin(judge(roamer, effect)),
};

async fn judge(roamer: &mut ProbeContext<'_>, effect: &ActionEffect) -> Result<InvariantResult> {
    let scenario = roamer.environment.scenario;
    let mut suspicions = Vec::new();
    for clause in scenario.always.iter().flat_map(|sentence| &sentence.clauses) {
        let Statement::Verify(condition) = &clause.statement else { continue };
        let judge = |page| {
            conditions::evaluate_condition(
                page,
                condition,
                &ResolutionContext::default(),
                &GoalHistory::default(),
            )
        };
        // A page that lacks the subject says nothing either way.
        if judge(&effect.after).holds != Some(condition.negated) {
            continue;
        }
        let page = roamer.session.take_settled_snapshot(SettleMode::Extended).await?;
        let finding = conditions::evaluate_condition(
            &page,
            condition,
            &ResolutionContext::default(),
            &GoalHistory::default(),
        );
        let Some(proof) =
            finding.assertions.first().filter(|_| finding.holds == Some(condition.negated))
        else {
            continue;
        };
        let seen = roamer.build_assertions(proof).await?;
        let found = Violation::warning(
            "condition-violated",
            &clause.text,
            format!("Not always true: {}", clause.text),
            &clause.text,
            format!("On {}, {}.", ProbeContext::format_page_url(&page), finding.actual),
        );
        suspicions.push(match seen.last().cloned().and_then(negate_assertion) {
            Some(check) => found.into_bug(check).with_preconditions(seen),
            None => found,
        });
    }
    Ok((!scenario.always.is_empty()).then_some(suspicions))
}
